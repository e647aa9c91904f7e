"""Working bytes against LiteRT's arena."""

import statistics
from functools import partial
from pathlib import Path

from ai_edge_litert.interpreter import Interpreter, OpResolverType

import armlab as al
from benchmarks.section import Section, threads
from benchmarks.settings import Settings
from benchmarks.subjects import inputs_for, model_paths
from benchmarks.timing import paired_times

MODELS = (
    "mobilenet_v2_224_i8",
    "mobilenet_v1_025_224_f32",
    "ssd_mobilenet_v1_u8",
    "hand_landmark_lite_f16",
    "movenet_lightning_i8",
)
LEAST_MEAN_SAVING = 2.5
MOST_SLOWDOWN = 1.5


def litert_arena(path: Path) -> int:
    interpreter = Interpreter(str(path), experimental_op_resolver_type=OpResolverType.BUILTIN_REF)
    interpreter.allocate_tensors()
    computed = {each["index"] for each in interpreter.get_input_details()}
    for operator in interpreter._get_ops_details():
        if not computed.isdisjoint(operator["inputs"]):  # and not from constants alone
            computed.update(operator["outputs"])
    views = [interpreter.tensor(index)() for index in computed]
    return max(v.ctypes.data + v.nbytes for v in views) - min(v.ctypes.data for v in views)


def measure(section: Section, settings: Settings) -> None:
    section.say(f"""
        armlab's figure is `plan.working_bytes`: the arena, the kernels' scratch, the inputs and the
        outputs. LiteRT's is the span of its activations under its reference kernels, which need no
        scratch. Neither counts the weights or the list of steps. "Times smaller" compares the plan
        for memory with LiteRT's arena, and "Times as long" compares its time with that of armlab's
        plan for speed. The targets are a mean of {LEAST_MEAN_SAVING} times smaller on one thread,
        for the usual models, and at most {MOST_SLOWDOWN} times as long.
    """)
    paths, rows = model_paths(section, settings, MODELS), []
    savings: dict[int, list[float]] = {count: [] for count in settings.threads}
    for path in paths:
        graph, theirs = al.load(path), litert_arena(path)
        for count in settings.threads:
            small, fast = (
                al.compile(graph, threads=count, optimize=goal) for goal in ("memory", "speed")
            )
            runs = (partial(plan.run, *inputs_for(plan)) for plan in (small, fast))
            lean, quick = paired_times(*runs, settings.seconds(0.5))
            savings[count].append(theirs / small.working_bytes)
            sizes = (f"{size:,}" for size in (theirs, fast.working_bytes, small.working_bytes))
            rows.append(
                [path.stem, count, *sizes, f"{savings[count][-1]:.2f}", f"{lean / quick:.2f}"]
            )
            section.require(
                lean / quick <= MOST_SLOWDOWN,
                f"{path.stem} is {lean / quick:.2f} times as slow for memory on {threads(count)}",
            )
    means = {count: statistics.geometric_mean(values) for count, values in savings.items()}
    rows += [["Geometric mean", count, "", "", "", f"{x:.2f}", ""] for count, x in means.items()]
    columns = ["Model", "Threads", "LiteRT's arena", "armlab, for speed", "armlab, for memory"]
    section.table([*columns, "Times smaller", "Times as long"], rows)
    section.say("""
        armlab can need more bytes than LiteRT, which reuses those of inputs and outputs. That
        happens for a model of a few kilobytes, and for one whose output is most of its bytes, such
        as DeepLab. An SSD saves little, because `detect_boxes` reads all of its float scores at
        once.
    """)
    if tuple(path.stem for path in paths) == MODELS and 1 in means:
        section.require(
            means[1] >= LEAST_MEAN_SAVING, f"the mean saving is below {LEAST_MEAN_SAVING}"
        )
