"""The NEON convolutions' inner loops, as llvm-mca models them. Nothing is timed."""

import functools
import re
import subprocess
from pathlib import Path

from benchmarks.section import Section
from benchmarks.settings import Settings

NATIVE = Path(__file__).parents[2] / "native"
FLOOR = 0.85
ITERATIONS = 200
COMPILER, MCA = "aarch64-linux-gnu-gcc", "llvm-mca-19"
PROCESSORS = ("neoverse-n1", "cortex-a55")
# As in native/primitives/sources.cmake.
FLAGS = (
    "-O3 -std=gnu11 -D_GNU_SOURCE -ffp-contract=off -fno-math-errno -fno-trapping-math "
    "-fno-schedule-insns -fno-schedule-fusion -fno-peephole2 -mtune=cortex-a55"
)
SETS = {
    "neon": "",
    "neonfp16": "-march=armv8.2-a+fp16 -DAL_SET_neonfp16",
    "neondot": "-march=armv8.2-a+dotprod -DAL_SET_neondot",
}
LOOPS = [  # kernel, set, file, function
    ("convolution_f32", "neondot", "gemm_tile", "gemm_f32_4"),
    ("convolution_f16", "neonfp16", "gemm_tile", "gemm_f32_4"),
    ("convolution_q8", "neondot", "gemm_tile", "gemm_q8_4"),
    ("convolution_q8", "neon", "gemm_tile", "gemm_q8_4"),
    ("depthwise_f32", "neondot", "depthwise_f32", "row_3"),
    ("depthwise_f32", "neondot", "depthwise_f32", "row_5"),
    ("depthwise_q8_3x3", "neondot", "depthwise_q8_3x3", "slide_two_rows"),
    ("depthwise_q8_3x3", "neondot", "depthwise_q8_3x3", "slide_row_halved"),
    ("depthwise_q8_3x3", "neon", "depthwise_q8_3x3", "slide_two_rows"),
    ("depthwise_q8", "neondot", "depthwise_q8", "al_neondot_depthwise_q8_run"),
]
MULTIPLY = re.compile(r"\s*(fmla|sdot|smlal|smull)")
LEAVES = re.compile(r"\s*(ret|b)(\s|$)")
SPILL = re.compile(r"\s*(ld|st)\w+\s+[qdv{].*\[sp")


def output_of(*command: str, given: str = "", quietly: bool = False) -> str:
    errors = subprocess.DEVNULL if quietly else None
    return subprocess.run(
        command, input=given, stdout=subprocess.PIPE, stderr=errors, text=True, check=True
    ).stdout


@functools.cache
def assembly(isa: str, file: str) -> str:
    flags = f"{FLAGS} {SETS[isa]} -DAL_SET={isa} -DAL_SET_neon -S -o -".split()
    source = NATIVE / "primitives/tensor/convolution/kernels" / f"{file}.c"
    return output_of(COMPILER, *flags, f"-I{NATIVE}", f"-I{NATIVE / 'include'}", str(source))


def multiplies(lines: list[str]) -> list[str]:
    return list(filter(MULTIPLY.match, lines))


def inner_loop(text: str, function: str) -> list[str]:
    """Of the loops that hold no other, the shortest with the most multiplies."""
    lines = text.partition(f"\n{function}:")[2].partition(".size")[0].splitlines()
    labels = {line[:-1]: at for at, line in enumerate(lines) if line.endswith(":")}
    jumps = (
        (labels.get(line.split()[-1], at), at) for at, line in enumerate(lines) if line.strip()
    )
    spans = [
        (top, at)
        for top, at in jumps
        if multiplies(lines[top:at]) and not any(map(LEAVES.match, lines[top : at + 1]))
    ]
    loops = [
        [line for line in lines[top : end + 1] if re.match(r"\s+[a-z]", line)]
        for top, end in spans
        if not any(top <= other and at < end for other, at in spans)
    ]
    return max(loops, key=lambda loop: (len(multiplies(loop)), -len(loop)))


def cycles(processor: str, loop: list[str]) -> float:
    options = ["-mtriple=aarch64", f"-mcpu={processor}", f"-iterations={ITERATIONS}"]
    report = output_of(MCA, *options, given="\n".join(loop))
    return int(report.partition("Total Cycles:")[2].split()[0]) / ITERATIONS


def rate_and_peak(processor: str, loop: list[str]) -> tuple[float, float]:
    """Multiplies a cycle: of the loop, and of the same instruction with nothing to wait for."""
    mnemonic, target, *operands = multiplies(loop)[0].replace(",", " ").split()
    sources = ", ".join(re.sub(r"v\d+", "v0", operand) for operand in operands)
    lanes = target.partition(".")[2]
    alone = [f"{mnemonic} v{register}.{lanes}, {sources}" for register in range(1, 25)]
    rate, peak = (len(multiplies(each)) / cycles(processor, each) for each in (loop, alone))
    return rate, peak


def measure(section: Section, settings: Settings) -> None:
    section.say(f"""
        These are estimates, not times. They are the multiply instructions that each inner loop
        finishes in a cycle, as `{MCA}` models the code from `{COMPILER}`, and they leave out caches
        and everything outside the loop. The peak is the rate of the same instruction with nothing
        to wait for. The targets are that no loop spills a vector register, and that the matrix
        products reach {FLOOR:.0%} of the peak on `{PROCESSORS[0]}`.
    """)
    rows = []
    for kernel, isa, file, function in LOOPS:
        loop = inner_loop(assembly(isa, file), function)
        spills = len(list(filter(SPILL.match, loop)))
        rates = [rate_and_peak(processor, loop) for processor in PROCESSORS]
        cells = [cell for rate, peak in rates for cell in (f"{rate:.2f}", f"{rate / peak:.0%}")]
        counts = len(multiplies(loop)), len(loop), spills
        rows.append([f"`{kernel}_{isa}`", f"`{function}`", *counts, *cells])
        section.require(not spills, f"`{function}` spills a vector")
        if file == "gemm_tile":
            rate, peak = rates[0]
            section.require(rate >= FLOOR * peak, f"`{function}` is below {FLOOR:.0%} of the peak")
    columns = [name for each in PROCESSORS for name in (f"A cycle on `{each}`", "Of the peak")]
    section.table(["Kernel", "Loop", "Multiplies", "Instructions", "Spills", *columns], rows, 2)
    section.say("""
        The loops of `depthwise_q8_3x3` also gather their inputs, requantise and store. The other
        kernels do that outside the loop.
    """)
