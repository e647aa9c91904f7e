"""The boards that qemu-system-arm has for each microcontroller's core."""

from typing import NamedTuple


class QemuBoard(NamedTuple):
    """Code lies at address 0, in 512 KiB, and all else in the board's large RAM."""

    name: str
    ram_address: int
    ram_bytes: int
    counter_address: int

    @property
    def arguments(self) -> list[str]:
        """The board's time advances by 2**7 ns an instruction, so its counter counts them."""
        silent = (each for kind in ("serial", "monitor", "nic") for each in (f"-{kind}", "none"))
        timing = "-icount", "shift=7,sleep=off"
        return ["-M", self.name, "-display", "none", *silent, "-semihosting", *timing]


QEMU_BOARDS = {
    "cortex-m4": QemuBoard("mps2-an386", 0x2100_0000, 16 << 20, 0x4002_8018),
    "cortex-m7": QemuBoard("mps2-an500", 0x6000_0000, 16 << 20, 0x4002_8018),
    "cortex-m55": QemuBoard("mps3-an547", 0x6000_0000, 1 << 30, 0x5930_2018),
}
