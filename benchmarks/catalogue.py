"""The parts of the benchmarks, in the page's order, and what each needs."""

import importlib
import multiprocessing
import shutil
import traceback
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from importlib.util import find_spec

from benchmarks.section import Section
from benchmarks.settings import Settings

PIP_NAMES = {
    "ai_edge_litert": "ai-edge-litert",
    "cv2": "opencv-python-headless",
    "onnx": "onnx",
    "onnxruntime": "onnxruntime",
    "playwright": "playwright",
    "pytest": "pytest",
    "unicorn": "armlab[targets]",
}


@dataclass(frozen=True)
class Part:
    title: str
    modules: tuple[str, ...] = ()
    programs: tuple[str, ...] = ()

    def lack(self) -> str:
        """Why it cannot run here, or nothing."""
        if absent := [PIP_NAMES[name] for name in self.modules if not find_spec(name)]:
            return f"it needs `pip install {' '.join(absent)}` in armlab's environment"
        if absent := [name for name in self.programs if not shutil.which(name)]:
            return f"it needs `{absent[0]}`"
        return ""


LITERT, OPENCV = ("ai_edge_litert",), ("cv2",)
BROWSER = ("playwright", "pytest"), ("chromium",)
PARTS = {
    "models": Part("Models", LITERT),
    "transformers": Part("Transformers", ("onnx", "onnxruntime")),
    "pipelines": Part("Pipelines", OPENCV),
    "images": Part("Image operators", OPENCV),
    "camera": Part("Camera operators", OPENCV),
    "layers": Part("Single layers", LITERT),
    "memory": Part("Working bytes", LITERT),
    "start": Part("Time to the first result", LITERT),
    "planners": Part("Planners"),
    "kernels": Part("The roofline"),
    "overheads": Part("Overheads"),
    "exports": Part("Exported programs", (), ("cc",)),
    "microcontrollers": Part("Microcontrollers", (), ("arm-none-eabi-gcc", "qemu-system-arm")),
    "delegate": Part("Inside LiteRT", LITERT),
    "devices": Part("Devices"),
    "limits": Part("Ten times the usual size"),
    "compiling": Part("Time to compile"),
    "quantizing": Part("Time to quantise"),
    "lab": Part("The Lab", *BROWSER),
    "views": Part("The views", *BROWSER),
    "microscope": Part("The microscope", (*BROWSER[0], "unicorn"), BROWSER[1]),
    "live": Part("Live updates", *BROWSER),
    "arm_cores": Part("Modelled Arm cores"),
    "neon_estimates": Part("Estimates for NEON", (), ("aarch64-linux-gnu-gcc", "llvm-mca-19")),
}


def run(name: str, settings: Settings) -> Section:
    section = Section(PARTS[name].title, skipped=PARTS[name].lack())
    if not section.skipped:
        try:
            importlib.import_module(f"benchmarks.parts.{name}").measure(section, settings)
        except Exception as error:
            traceback.print_exc()
            section.failure = f"{type(error).__name__}: {error}".strip().splitlines()[0]
    return section


def run_in_new_process(name: str, settings: Settings) -> Section:
    """So that no part meets another's threads, heap or drivers."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        try:
            return pool.submit(run, name, settings).result()
        except BrokenProcessPool:
            return Section(PARTS[name].title, failure="its process crashed")
