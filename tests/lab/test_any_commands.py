"""Whatever the commands and their order, results belong to what is named and nothing is lost."""

from itertools import permutations
from pathlib import Path

import numpy as np
import pytest

import armlab as al
from armlab import ops
from armlab.graph.graph import graph_of
from armlab.lab.commands import data, editing
from armlab.lab.commands.opening import new_document, open_files
from armlab.lab.inputs.files import at_path
from armlab.lab.pieces import cut_out
from armlab.lab.saving import save_pipeline
from armlab.lab.session import Session

GRAPHS = ["digits_int8.tflite", "edges.json", "camera.json", "mine.json"]
DATA = ["seven.png", "seven_56x56.nv21", "seven_56x56.i420", "photos", "photos/3_cut.png"]
OPERATORS = ["flip", "gaussian_blur", "sobel", "threshold", "add", "convert_color"]


def dropped(document, *paths):
    return open_files(document, [at_path(path) for path in paths], "drop")


def outcome(document):
    session = Session(document)
    session.refresh()
    return {
        "structure": repr([vars(node) for node in document.complete.nodes.values()]),
        "types": document.structure.inputs,
        "metadata": document.structure.metadata,
        "feeds": {name: (feed.title, feed.array) for name, feed in document.feeds.items()},
        "outputs": session.values().outputs,
        "waiting": document.waiting_labels,
    }


@pytest.mark.parametrize("source", ["seven.png", "seven_56x56.nv21", "photos"])
@pytest.mark.parametrize("graph", ["digits_int8.tflite", "edges.json", "camera.json"])
def test_the_order_of_drops_does_not_matter(folder, graph, source):
    if (graph, source) == ("edges.json", "seven_56x56.nv21"):
        source = "photos/1_gray.png"
    paths = [graph, source, "words.txt"]
    together = dropped(new_document(), *paths)
    assert not together.inference.faults
    assert (together.waiting_labels is None) == graph.endswith(".tflite")
    expected = outcome(together)
    for order in permutations(paths):
        document = new_document()
        for path in order:
            document = dropped(document, path)
        np.testing.assert_equal(outcome(document), expected, str(order))


class User:
    """Works a session at random, and keeps its own account of what must hold."""

    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.session = Session(new_document())
        self.session.refresh()
        self.pipelines = [0]  # a number for each pipeline in the history, up to the current one
        self.undone = []
        self.owners = {}  # for each file, the pipelines that came from its present bytes

    def pick(self, choices):
        return list(choices)[self.random.integers(len(choices))]

    def act(self):
        actions = ["drop"] * 3 + ["edit"] * 3 + ["step", "step", "undo", "undo", "redo", "save"]
        getattr(self, self.pick(actions))()

    def apply(self, command, opened=None):
        before = self.session.document
        try:
            self.session.apply(command)
        except al.ArmlabError:
            assert self.session.document is before
            return
        if (after := self.session.document) is before:
            return
        is_new = after.origin.identity is not before.origin.identity
        self.pipelines.append(self.random.random() if is_new else self.pipelines[-1])
        self.undone.clear()
        if is_new and opened:
            self.owners.setdefault(opened, set()).add(self.pipelines[-1])
        self.session.undo()
        assert self.session.document == before
        self.session.redo()
        assert self.session.document == after

    def drop(self):
        graph = self.pick([*GRAPHS, None, None, None])
        paths = [graph, self.pick([*DATA, None]), self.pick(["words.txt", None, None])]
        before = self.session.document
        self.apply(lambda document: dropped(document, *filter(None, paths)), graph)
        if before.is_drawn and not (graph or "").endswith(".json"):
            drawn = before.structure.nodes.keys() - {"to_rgb"}  # which only a raw frame needs
            assert self.session.document.structure.nodes.keys() >= drawn

    def edit(self):
        document = self.session.document
        value, name = self.pick(document.values()), self.pick([*document.structure.nodes, "none"])
        operator, piece = self.pick(OPERATORS), cut_out(document.structure, [name])
        commands = [
            lambda each: editing.add(each, operator, value),
            lambda each: editing.add(each, operator, next(iter(each.feeds))),
            lambda each: editing.remove(each, [name]),
            lambda each: editing.connect(each, value, name, 0),
            lambda each: editing.paste(each, piece),
            lambda each: editing.place(each, dict.fromkeys(each.structure.nodes, (3, 4))),
            lambda each: editing.set_parameters(each, "resize", {"interpolation": "nearest"}),
        ]
        self.apply(self.pick(commands))

    def step(self):
        before, by = self.session.document.structure, self.pick([-1, 1])
        self.apply(lambda document: data.step_folder(document, by))
        after = self.session.document.structure
        assert (after.positions, after.nodes.keys()) == (before.positions, before.nodes.keys())

    def undo(self):
        self.session.undo()
        if len(self.pipelines) > 1:
            self.undone.append(self.pipelines.pop())

    def redo(self):
        self.session.redo()
        if self.undone:
            self.pipelines.append(self.undone.pop())

    def save(self):
        offered = self.session.document.origin.path
        path = Path(self.pick([offered, offered, "mine.json", "edges.json"]))
        before, overwrite = path.exists() and path.read_bytes(), self.random.random() < 0.1
        if not save_pipeline(self.session, path, overwrite):
            assert path.read_bytes() == before
            return
        assert overwrite or not before or self.pipelines[-1] in self.owners[str(path)]
        unchanged = self.owners[str(path)] if path.read_bytes() == before and not overwrite else ()
        self.owners[str(path)] = {self.pipelines[-1], *unchanged}
        assert al.load(path)._structure.nodes.keys() == self.session.document.structure.nodes.keys()

    def check_results(self):
        document, values = self.session.document, self.session.values()
        computation = document.computation
        assert (values.computation, values.error) == (computation, None)
        for feed in document.feeds.values():
            assert (feed.array is None) == (feed.source.name == "3_cut.png")
            if feed.array is not None and feed.source.file:
                array = al.imread(feed.source.file.path).numpy()
                for conversion in feed.conversions:
                    array = getattr(ops, conversion.operator)(
                        array, **conversion.parameters
                    ).numpy()
                np.testing.assert_array_equal(feed.array.squeeze(), array)
        expected = {}
        if computation.structure.outputs:
            expected = al.compile(graph_of(computation.structure)).run(*computation.inputs.values())
        assert values.outputs.keys() == expected.keys()
        np.testing.assert_equal(values.outputs, dict(expected))


@pytest.mark.parametrize("seed", range(4))
def test_any_commands_keep_results_true_and_lose_nothing(folder, seed):
    user = User(seed)
    for _ in range(50):
        user.act()
        user.check_results()
    user.session.close()
