"""Restates a 32-bit NEON or VFP instruction in the terms of 64-bit Arm, which has the same ones."""

import re

from armlab.microscope.lanes.operands import Lanes, Operand

CONDITIONS = "eq|ne|hs|cs|lo|cc|mi|pl|vs|vc|hi|ls|ge|lt|gt|le"
_TYPE = re.compile(r"([suifp]?)(\d+)")
_RENAMED = {
    "movl": "xtl",
    "movn": "xtn",
    "qmovn": "qxtn",
    "qmovun": "qxtun",
    "fma": "mla",
    "fms": "mls",
    "padd": "addp",
    "paddl": "addlp",
    "padal": "adalp",
    "pmax": "maxp",
    "pmin": "minp",
    **{name: f"cm{name.removeprefix('c')}" for name in ("ceq", "cgt", "cge", "clt", "cle", "tst")},
}


def lane_bytes(mnemonic: str) -> int:
    """Of its last type, as in vld3.8. With none, as in vorr, it works on bytes."""
    found = _TYPE.fullmatch(mnemonic.rpartition(".")[2])
    return int(found[2]) // 8 if found else 1


def as_64_bit(mnemonic: str, operands: list[Operand]) -> tuple[str, list[Operand]]:
    stem, *types = mnemonic.removeprefix("v").split(".")
    parsed = [(m[1], int(m[2]) // 8) for each in types if (m := _TYPE.fullmatch(each))]
    sign, size = parsed[-1] if parsed else ("", 1)
    registers = [each for each in operands if isinstance(each, Lanes) and each.is_vector]
    if stem == "cvt" and len(parsed) == 2:
        (to, to_size), (_, from_size) = parsed
        name = "fcvt" if to == sign else f"{sign}cvtf" if to == "f" else f"fcvtz{to}"
        return name, [_sized(operands[0], to_size), _sized(operands[1], from_size), *operands[2:]]
    if stem in ("mov", "mvn") and not isinstance(operands[-1], Lanes):
        stem, sign = "movi" if stem == "mov" else "mvni", "f" * (sign == "f")
    elif stem == "orr" and operands[1] == operands[-1] and len(operands) == 3:
        stem, operands = "mov", operands[:2]
    elif stem == "mov" and not parsed:
        size = 4
    stem = _RENAMED.get(stem, stem)
    widths = [each.nbytes for each in registers if each.index is None]
    sizes = dict.fromkeys((4, 8, 16), size)
    if len(set(widths)) > 1:  # its type is that of the source, or of the narrower one
        sizes |= {8: size // 2} if widths[0] == 8 else {16: 2 * size}
    sized = [
        _sized(e, sizes[e.nbytes]) if e in registers and isinstance(e, Lanes) else e
        for e in operands
    ]
    if stem in ("addlp", "adalp"):
        sized[0] = _sized(operands[0], 2 * size)
    return sign * (sign in ("s", "u", "f")) + stem, sized


def _sized(operand: Operand, size: int) -> Operand:
    return operand.sized(max(1, size)) if isinstance(operand, Lanes) else operand
