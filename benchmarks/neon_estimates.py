"""Estimates the NEON convolutions' inner loops with llvm-mca, as a Markdown table.

Nothing is timed, so it needs no Arm processor: only a compiler for AArch64 and llvm-mca. A share is
the cycles that a loop's multiplies would take alone, over those of the whole loop. It leaves out
caches and all that is outside the loop. The exit status is 1 if a loop spills a vector, or if a
matrix product is below the floor on the first processor.
"""

import argparse
import functools
import re
import subprocess
import sys
from pathlib import Path

NATIVE = Path(__file__).parents[1] / "native"
FLOOR = 0.85
ITERATIONS = 200
# As in native/primitives/sources.cmake.
FLAGS = (
    "-O3 -std=gnu11 -D_GNU_SOURCE -ffp-contract=off -fno-math-errno -fno-trapping-math "
    "-fno-schedule-insns -fno-schedule-fusion -fno-peephole2 -mtune=cortex-a55"
)
SETS = {"neon": "", "neondot": "-march=armv8.2-a+dotprod -DAL_SET_neondot"}
LOOPS = [  # kernel, set, file, function
    ("convolution_f32", "neondot", "gemm_tile", "gemm_f32_4"),
    ("convolution_q8", "neondot", "gemm_tile", "gemm_q8_4"),
    ("convolution_q8", "neon", "gemm_tile", "gemm_q8_4"),
    ("depthwise_f32", "neondot", "depthwise_f32", "row_3"),
    ("depthwise_f32", "neondot", "depthwise_f32", "row_5"),
    ("depthwise_q8_3x3", "neondot", "depthwise_q8_3x3", "slide_two_rows"),
    ("depthwise_q8_3x3", "neondot", "depthwise_q8_3x3", "slide_row_halved"),
    ("depthwise_q8", "neondot", "depthwise_q8", "al_neondot_depthwise_q8_run"),
]
MULTIPLY = re.compile(r"\s*(fmla|sdot|smlal)")
LEAVES = re.compile(r"\s*(ret|b)(\s|$)")
SPILL = re.compile(r"\s*(ld|st)\w+\s+[qdv{].*\[sp")


def output_of(*command: str, given: str = "") -> str:
    return subprocess.run(
        command, input=given, stdout=subprocess.PIPE, text=True, check=True
    ).stdout


@functools.cache
def assembly(compiler: str, isa: str, file: str) -> str:
    flags = f"{FLAGS} {SETS[isa]} -DAL_SET={isa} -DAL_SET_neon -S -o -".split()
    source = NATIVE / "primitives/tensor/convolution/kernels" / f"{file}.c"
    return output_of(compiler, *flags, f"-I{NATIVE}", f"-I{NATIVE / 'include'}", str(source))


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


def cycles(mca: str, processor: str, loop: list[str]) -> float:
    options = ["-mtriple=aarch64", f"-mcpu={processor}", f"-iterations={ITERATIONS}"]
    report = output_of(mca, *options, given="\n".join(loop))
    return int(report.partition("Total Cycles:")[2].split()[0]) / ITERATIONS


def rate_and_peak(mca: str, processor: str, loop: list[str]) -> tuple[float, float]:
    """Multiplies a cycle: of the loop, and of the same instruction with nothing to wait for."""
    mnemonic, _, *operands = multiplies(loop)[0].replace(",", " ").split()
    sources = ", ".join(re.sub(r"v\d+", "v0", operand) for operand in operands)
    alone = [f"{mnemonic} v{register}.4s, {sources}" for register in range(1, 25)]
    rate, peak = (len(multiplies(each)) / cycles(mca, processor, each) for each in (loop, alone))
    return rate, peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("processors", nargs="*", default=["neoverse-n1", "cortex-a55"])
    parser.add_argument("--compiler", default="aarch64-linux-gnu-gcc")
    parser.add_argument("--mca", default="llvm-mca-19")
    args, faults = parser.parse_args(), []
    columns = " | ".join(f"`{name}`: a cycle | Of peak" for name in args.processors)
    print(f"| Kernel | Loop | Multiplies | Instructions | Spills | {columns} |")
    print(f"| --- | --- |{' ---: |' * (3 + 2 * len(args.processors))}")
    for kernel, isa, file, function in LOOPS:
        loop = inner_loop(assembly(args.compiler, isa, file), function)
        spills = len(list(filter(SPILL.match, loop)))
        rates = [rate_and_peak(args.mca, processor, loop) for processor in args.processors]
        counts = f"{len(multiplies(loop))} | {len(loop)} | {spills}"
        cells = " | ".join(f"{rate:.2f} | {rate / peak:.0%}" for rate, peak in rates)
        print(f"| `{kernel}_{isa}` | `{function}` | {counts} | {cells} |", flush=True)
        if spills:
            faults.append(f"{function} spills")
        if file == "gemm_tile" and rates[0][0] < FLOOR * rates[0][1]:
            faults.append(f"{function} is below {FLOOR:.0%} of peak on {args.processors[0]}")
    if faults:
        sys.exit("; ".join(faults))


if __name__ == "__main__":
    main()
