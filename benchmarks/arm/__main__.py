"""Models the Arm cores again, and keeps the results for `make bench`. It takes some minutes.

With a core, models or --images, it only prints. It needs Debian on x86-64, with the packages
gcc-aarch64-linux-gnu, qemu-user and llvm-19.
"""

import argparse
import datetime
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from armlab.targets.host import thread_count
from benchmarks.arm import cycles, results
from benchmarks.parts.arm_cores import describe
from benchmarks.parts.neon_estimates import COMPILER, output_of
from benchmarks.section import Section
from benchmarks.subjects import data_files

MODELS = (
    "mobilenet_v2_224_i8",
    "vww_i8",
    "resnet8_i8",
    "mobilenet_v2_224_u8",
    "mobilenet_v1_025_224_f32",
    "face_detect_short_f16",
    "resnet8_f32",
)
PEERS = {"ai_edge_litert": "LiteRT", "opencv_python_headless": "OpenCV"}


def origin() -> str:
    peers = [
        f"{title} {path.stem.partition('-')[2]}"
        for name, title in PEERS.items()
        for path in cycles.aarch64_python.PACKAGES.glob(f"{name}-*.dist-info")
    ]
    compiler = output_of(COMPILER, "-dumpfullversion").strip()
    return f"on {datetime.date.today()}, with GCC {compiler}, {' and '.join(peers)}"


def main(words: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.arm", description=__doc__)
    parser.add_argument("models", nargs="*", type=Path, help=".tflite files")
    parser.add_argument("--images", action="store_true", help="the image jobs")
    parser.add_argument("--core", choices=cycles.CORES, help="by default, all")
    given = parser.parse_args(words)
    jobs = [str(path.resolve()) for path in given.models] + ["images"] * given.images
    if not jobs:
        jobs = [str(path) for name in MODELS for path in data_files(f"models/{name}.tflite")]
        if len(jobs) < len(MODELS):
            parser.error(f"ARMLAB_TEST_DATA must name a folder with models/: {', '.join(MODELS)}")
        jobs.append("images")
    if absent := [name for name in cycles.PROGRAMS if not shutil.which(name)]:
        parser.error(f"it needs {absent[0]}")
    cycles.set_up()
    cores = [given.core] if given.core else cycles.CORES
    with ThreadPoolExecutor(thread_count()) as threads:
        found = [r for each in threads.map(lambda c: cycles.model(c, jobs), cores) for r in each]
    if not words:
        results.write(origin(), found)
    describe(section := Section("Modelled Arm cores"), found)
    print(section.markdown())
    return int(bool(section.misses))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
