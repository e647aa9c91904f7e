"""Exports for Cortex-M cores beside TensorFlow Lite Micro with CMSIS-NN."""

import re
import subprocess
import tempfile
from statistics import geometric_mean

import armlab as al
from benchmarks.section import Section
from benchmarks.settings import Settings
from benchmarks.subjects import data_files

# The peer's instructions, RAM and flash. The first paragraph below says how they were taken.
PEER = {
    "cortex-m4": {
        "ad01_i8": (573_205, 3_392, 304_056),
        "kws_i8": (7_226_395, 25_188, 107_320),
        "resnet8_i8": (28_504_548, 57_364, 149_204),
        "vww_i8": (22_608_981, 103_076, 386_672),
        "mobilenet_v2_224_i8": (749_035_362, 1_662_520, 4_121_998),
    },
    "cortex-m7": {
        "ad01_i8": (582_521, 3_408, 304_472),
        "kws_i8": (7_617_897, 25_172, 108_260),
        "resnet8_i8": (29_623_238, 57_348, 151_452),
        "vww_i8": (23_960_829, 103_060, 387_612),
        "mobilenet_v2_224_i8": (787_559_530, 1_662_504, 4_123_194),
    },
    "cortex-m55": {
        "ad01_i8": (63_302, 10_128, 297_004),
        "kws_i8": (1_696_642, 29_908, 104_540),
        "resnet8_i8": (4_421_977, 57_384, 145_004),
        "vww_i8": (6_034_847, 103_332, 383_892),
        "mobilenet_v2_224_i8": (165_305_795, 1_667_240, 4_121_226),
    },
}
PARTS = "instructions", "RAM", "flash"
LEAST_RATIOS = {"cortex-m4": (1.15, 2, 1), "cortex-m7": (1.15, 2, 1), "cortex-m55": (1.1, 2, 1)}
MOBILENET, MOST_RAM = "mobilenet_v2_224_i8", {"whole": 300_000, "rows": 200_000}


def figures_of(plan: al.Plan) -> tuple[int, int, int]:
    with tempfile.TemporaryDirectory() as folder:
        command = ["sh", plan.export(folder) / "example/run.sh"]
        printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    (instructions,) = re.findall(r"(\d+)  in all", printed)
    return int(instructions), plan.footprint.ram, plan.footprint.flash


def measure(section: Section, settings: Settings) -> None:
    paths = {path.stem: path for path in data_files("models/*.tflite")}
    jobs = [(core, name) for core, names in PEER.items() for name in names if name in paths]
    if not jobs:
        section.say("The models that TensorFlow Lite Micro was measured on are not here.")
        return
    section.say("""
        These are instructions on qemu, and not cycles: no chip has been timed. Each model has one
        plan, with `optimize="memory"`. Its instructions are those that the export's
        `example/run.sh` counts with GCC, and its RAM and flash are its footprint. In brackets is
        the peer's figure over armlab's. The peer is TensorFlow Lite Micro 90b983c with CMSIS-NN
        4ab83cc and only each model's operators. Its figures are not measured again here. They are
        those of the best of GCC 12.2 and Clang 19, at `-O2` and `-O3`, on qemu 7.2.
    """)
    rows, ratios = [], dict[str, list[list[float]]]()
    for core, name in jobs[: settings.count(len(jobs), 1)]:
        ours = figures_of(al.compile(al.load(paths[name]), target=core, optimize="memory"))
        found = [theirs / each for theirs, each in zip(PEER[core][name], ours, strict=True)]
        ratios.setdefault(core, []).append(found)
        rows.append([core, name, *(f"{n:,} ({x:.2f})" for n, x in zip(ours, found, strict=True))])
    for core, found_for in ratios.items():
        means = [geometric_mean(column) for column in zip(*found_for, strict=True)]
        rows.append([core, "geometric mean", *(f"({mean:.2f})" for mean in means)])
        for part, mean, least in zip(PARTS, means, LEAST_RATIOS[core], strict=True):
            is_met = mean >= least or len(found_for) < len(PEER[core])
            section.require(is_met, f"on the {core}, the ratio of {part} is under {least}")
    section.table(["Core", "Model", "Instructions", "RAM (bytes)", "Flash (bytes)"], rows, words=2)
    if MOBILENET in paths:
        model, rams = al.load(paths[MOBILENET]), {}
        for feed, most in MOST_RAM.items():
            plan = al.compile(model, target="cortex-m4", optimize="memory", feed=feed)
            rams[feed] = plan.footprint.ram
            section.require(rams[feed] <= most, f"{MOBILENET} takes over {most:,} bytes ({feed})")
        section.say(f"Fed by rows, {MOBILENET} takes {rams['rows']:,} bytes of RAM on the M4.")
