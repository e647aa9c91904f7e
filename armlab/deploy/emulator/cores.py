"""What Zig and Unicorn call each kind of core, and the registers of its calling convention."""

from typing import Literal, NamedTuple

from armlab.targets.target import CORTEX_A7, Target


class Core(NamedTuple):
    # Zig's names. `cpu` stands for the export's -march or -mcpu, which Zig spells another way.
    linux: str
    bare: str
    cpu: str
    library_cpu: str  # Zig builds its libraries once for each
    # Unicorn's names.
    architecture: str
    model: str
    arguments: tuple[str, str]
    enabling_vectors: tuple[tuple[str, int], ...]  # what an operating system would have set
    pointer_bytes: int
    is_thumb: bool = False

    @property
    def encoding(self) -> Literal["a64", "a32", "thumb"]:
        return "a64" if self.architecture == "ARM64" else "thumb" if self.is_thumb else "a32"


_ARMV8 = Core(
    linux="aarch64-linux-musl",
    bare="aarch64-freestanding",
    cpu="generic",
    library_cpu="generic",
    architecture="ARM64",
    model="A72",
    arguments=("X0", "X1"),
    enabling_vectors=(("CPACR_EL1", 3 << 20),),
    pointer_bytes=8,
)
_ARMV7 = Core(
    linux="arm-linux-musleabihf",
    bare="arm-freestanding-eabihf",
    cpu="cortex_a7",
    library_cpu="cortex_a7",
    architecture="ARM",
    model="CORTEX_A7",
    arguments=("R0", "R1"),
    enabling_vectors=(("C1_C0_2", 15 << 20), ("FPEXC", 1 << 30)),
    pointer_bytes=4,
)


def _cortex_m(cpu: str, model: str) -> Core:
    """With no `model`, Unicorn lacks the core, and qemu runs it."""
    names = "thumb-linux-musleabihf", "thumb-freestanding-eabihf", cpu, cpu
    return Core(*names, "ARM", model, ("R0", "R1"), (), pointer_bytes=4, is_thumb=True)


# By the target's core, or else by its instruction set.
_CORES = {
    "neoni8mm": _ARMV8._replace(cpu="generic+v8_2a+fullfp16+dotprod+i8mm", model="MAX"),
    "neondot": _ARMV8._replace(cpu="generic+v8_2a+fullfp16+dotprod", model="MAX"),
    "neonfp16": _ARMV8._replace(cpu="generic+v8_2a+fullfp16", model="MAX"),
    "neon": _ARMV8,
    CORTEX_A7: _ARMV7,
    "cortex-m4": _cortex_m("cortex_m4+vfp4d16sp", "CORTEX_M4"),
    "cortex-m7": _cortex_m("cortex_m7+fp_armv8d16sp", "CORTEX_M7"),
    "cortex-m55": _cortex_m("cortex_m55+mve_fp", ""),
}


def core_for(target: Target) -> Core:
    return _CORES.get(target.core) or _CORES[target.isa]
