import itertools

import numpy as np
import pytest
from helpers.extending import Keeper, Recorder

import armlab as al
from armlab import ops
from armlab.compiler.partition import partition


def fewest_by_trying(sources, owners):
    """Numbers the partitions in every way, and keeps those in which no path leads back."""
    claimed = [node for node, owner in enumerate(owners) if owner]
    for count in range(len(claimed) + 1):
        for numbers in itertools.product(range(count), repeat=len(claimed)):
            number, time = dict(zip(claimed, numbers, strict=True)), []
            if len({(number[node], owners[node]) for node in claimed}) > len(set(numbers)):
                continue
            for node, read in enumerate(sources):
                latest = max((time[source] for source in read), default=-1)
                time.append(2 * number[node] if node in number else latest | 1)
                if time[node] < latest:
                    break
            else:
                return count
    raise AssertionError


@pytest.mark.parametrize("delegates", ["a", "ab", "abc"])
def test_partitions_are_the_fewest_and_have_no_cycle(delegates):
    random = np.random.default_rng(len(delegates))
    for _ in range(120):
        count = int(random.integers(1, 10 - len(delegates)))
        sources = [{s for s in range(node) if random.random() < 0.35} for node in range(count)]
        owners = [[None, *delegates][random.integers(len(delegates) + 1)] for _ in range(count)]
        groups = partition(sources, owners)
        order = [node for group in groups for node in group.nodes]
        assert sorted(order) == list(range(count))
        assert all(order.index(s) < order.index(node) for node in order for s in sources[node])
        assert all(owners[node] == group.owner for group in groups for node in group.nodes)
        assert sum(bool(group.owner) for group in groups) == fewest_by_trying(sources, owners)


def test_a_long_chain_of_turns():
    groups = partition([{n - 1} if n else set() for n in range(6000)], ["a", None, "b"] * 2000)
    assert len(groups) == 6000


@pytest.mark.parametrize("seed", range(25))
def test_random_graphs_give_the_same_results_through_two_delegates(seed):
    random, graph = np.random.default_rng(seed), al.Graph()
    values = [graph.input("x", (4, 6), "float32")]
    makers = [
        ops.add,
        ops.maximum,
        lambda a, b: ops.subtract(a, 0.5),
        lambda a, b: ops.reshape(ops.transpose(a, (1, 0)), (4, 6)),
        lambda a, b: ops.concatenate([ops.split(a, 2, axis=1)[1], ops.split(b, 2, axis=1)[0]], 1),
    ]
    for _ in range(9):
        make, *operands = (pool[random.integers(len(pool))] for pool in (makers, values, values))
        values.append(make(*operands))
    for index in {0, len(values) - 1, *random.integers(len(values), size=2)}:
        graph.output(f"out{index}", values[index])
    names = ["add", "maximum", "subtract", "reshape", "transpose", "concatenate", "split"]
    keeper, recorder = (kind(*random.choice(names, 3)) for kind in (Keeper, Recorder))
    x = random.normal(size=(4, 6)).astype("float32")
    with al.compile(graph, backends=[keeper, recorder, "cpu"], debug=seed % 2 == 1) as plan:
        np.testing.assert_equal(plan.run(x), al.compile(graph).run(x))
    assert not keeper.buffers
