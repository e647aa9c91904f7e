"""Machine code as the model of pipes sees it: each instruction's kind, size and registers."""

import re
from functools import cache, lru_cache
from typing import Any, Literal, NamedTuple

from armlab.extras import require_extra

Encoding = Literal["a64", "a32", "thumb"]

_ORIGIN = 0x1000_0000  # each instruction is read as if it lay here, so that it is read only once


def _kinds(**patterns: str) -> list[tuple[str, re.Pattern[str]]]:
    return [(kind, re.compile(pattern)) for kind, pattern in patterns.items()]


# The first whose pattern starts the mnemonic. The kinds are the rows of targets/pipes.py.
_SCALAR_KINDS = _kinds(
    load=r"ld|pop|prfm|pld",
    store=r"st|push",
    jump=r"(b|bl|blr|br|bx|blx|ret|tbb|tbh)(\.w)?$",
    branch=r"b\.?(eq|ne|hs|lo|cs|cc|mi|pl|vs|vc|hi|ls|ge|lt|gt|le)(\.w)?$|[ct]bn?z|bx",
    divide=r"[su]div",
    multiply=r"[su]?m(ul|la|ls|add|sub|neg|ua|us|ml|mu|aa)",
    packed=r"[su]xta?b16|[su]sat|pkh|[su]?[qh]?(add|sub)(8|16)|usad|sel$",
    integer="",
)
_VECTOR_KINDS = _kinds(
    unzipping_load=r"v?ld[234]",
    zipping_store=r"v?st[234]",
    vector_load=r"v?ld|vpop",
    vector_store=r"v?st|vpush",
    float_divide=r"[fv](div|sqrt)",
    convert=r"[fv](cvt|rint)|[su]cvtf",
    multiply_add=r"fn?m(l[as]|add|sub)|vfn?m[as]|vn?ml[as]\w*\.f",
    permute=r"(zip|uzp|trn|ext|rev|dup|ins|f?mov|xtn)|v(zip|uzp|trn|ext|rev|dup|swp|mov(?![ln]))",
    float=r"f|v\w+\.f",
    dot=r"v?[su]+(dot|mmla)",
    long_multiply=r"(v|[su])?(qd)?m(ul|la|ls)l",
    vector_multiply=r"(v|s)?(qr?d)?m(ul|la|ls)",
    table=r"v?tb[lx]",
    across=r"[su]?(addl?|max|min)v",
    shift=r"(v|[su])?(q?r?sh[lr]|r?sra|s[lr]i|qxtu?n|qmovu?n|xtl|adalp|padal|aba)",
    vector="",
)
_ACCUMULATES = re.compile(
    r"v?(f|[su]+)?(qr?d)?(ml[as]|dot|mmla|adalp|padal|aba|r?sra|s[lr]i|bsl|bi[tf]|tbx|mov[kt])"
    r"|vfn?m[as]|bf[ix]|\w*n2$"
)
_WRITES_NOTHING = re.compile(r"f?c?cm[pn]e?(\.w)?$|vcmp|tst|teq|it[te]*$|prfm|pld")
_A64_REGISTER = re.compile(r"\b([xwvqdshb])(\d+)(?:\.(\d*)([bhsd]))?(\[\d+\])?")
_A32_REGISTER = re.compile(r"\b([rqds])(\d+)()()(\[\d*\])?")
_A32_NAMES = {"sb": "r9", "sl": "r10", "fp": "r11", "ip": "r12", "lr": "r14"}
_BYTES = {"b": 1, "h": 2, "s": 4, "w": 4, "r": 4, "d": 8, "x": 8, "q": 16}
_FIRST_VECTOR = 32  # the number of the first vector register, or of its first word on 32-bit Arm


class Instruction(NamedTuple):
    kind: str
    nbytes: int  # that it moves or computes; 16 for the scalar kinds, which have one size
    reads: tuple[int, ...]
    writes: tuple[int, ...]
    accumulates: bool  # it also reads what it writes, and late
    advances: tuple[int, ...] = ()  # the register of an address, if it adds to that
    jumps_by: int | None = None


class _Register(NamedTuple):
    numbers: tuple[int, ...]
    nbytes: int
    is_lane: bool

    @property
    def is_vector(self) -> bool:
        return self.numbers[0] >= _FIRST_VECTOR


def split_instructions(code: bytes, encoding: Encoding) -> list[bytes]:
    words, at = [], 0
    while at < len(code):
        nbytes = 2 if encoding == "thumb" and code[at + 1] < 0xE8 else 4
        words.append(code[at : at + nbytes])
        at += nbytes
    return words


@lru_cache(1 << 16)
def decode(word: bytes, encoding: Encoding) -> Instruction:
    """What Capstone does not know is taken for plain integer work."""
    known = next(_disassembler(encoding).disasm_lite(word, _ORIGIN), (0, 0, "nop", ""))
    mnemonic, operands = known[2], known[3]
    data, address = re.fullmatch(r"(.*?)(\[[a-z].*)?", operands).groups("")  # type: ignore[union-attr]
    if re.match(r"v?(ld|st)m", mnemonic):
        address, _, data = operands.partition(",")
    registers, in_address = _registers(data, encoding), _registers(address, encoding)
    kinds = _VECTOR_KINDS if any(each.is_vector for each in registers) else _SCALAR_KINDS
    kind = next(kind for kind, pattern in kinds if pattern.match(mnemonic))
    if kind.endswith(("load", "store")):
        return _transfer(kind, mnemonic, operands, registers, in_address)
    if kind in ("jump", "branch"):
        target = re.search(r"#(0x[\da-f]+)$", operands)
        jumps_by = int(target[1], 16) - _ORIGIN if target else None
        return Instruction(kind, 16, _numbers(registers), (), False, jumps_by=jumps_by)
    written = 0 if _WRITES_NOTHING.match(mnemonic) else 1
    results, sources = registers[:written], registers[written:]
    accumulates = bool(_ACCUMULATES.match(mnemonic)) or any(each.is_lane for each in results)
    nbytes = max((each.nbytes for each in registers), default=16) if kinds is _VECTOR_KINDS else 16
    if kinds is _VECTOR_KINDS and not all(each.is_vector for each in registers):
        kind = "transfer"
    elif kind == "table":
        nbytes = sum(each.nbytes for each in sources[:-1]) * results[0].nbytes // 16
    elif kinds is _SCALAR_KINDS and accumulates and len(sources) == 3:  # its sum is the last
        accumulates = sources[-1] == results[0]
        sources = sources[:-1] if accumulates else sources
    return Instruction(kind, nbytes, _numbers(sources), _numbers(results), accumulates)


def _transfer(
    kind: str, mnemonic: str, operands: str, data: list[_Register], address: list[_Register]
) -> Instruction:
    advances = _numbers(address[:1]) if re.search(r"!|\], (?!\[|\w+\[)[#\w-]+$", operands) else ()
    is_lane = "}[" in operands or any(each.is_lane for each in data)
    nbytes = sum(4 if is_lane or re.match(r"ld\dr", mnemonic) else each.nbytes for each in data)
    if kind.endswith("store"):
        return Instruction(kind, nbytes, _numbers([*data, *address]), (), False, advances)
    keeps_others = is_lane and "[]" not in operands
    return Instruction(kind, nbytes, _numbers(address), _numbers(data), keeps_others, advances)


def _registers(text: str, encoding: Encoding) -> list[_Register]:
    if encoding != "a64":
        text = re.sub(r"\b[a-z]{2}\b", lambda found: _A32_NAMES.get(found[0], ""), text)
    registers = []
    pattern = _A64_REGISTER if encoding == "a64" else _A32_REGISTER
    for letter, digits, lanes, element, lane in pattern.findall(text):
        nbytes, number = int(lanes or 1) * _BYTES[element or letter], int(digits)
        if letter in "xwr":
            first, count = number, 1
        else:  # on 32-bit Arm, the registers of each size overlap those of the others
            count = 1 if encoding == "a64" else nbytes // 4
            first = _FIRST_VECTOR + number * count
        registers.append(_Register(tuple(range(first, first + count)), nbytes, bool(lane)))
    return registers


def _numbers(registers: list[_Register]) -> tuple[int, ...]:
    return tuple(number for each in registers for number in each.numbers)


@cache
def _disassembler(encoding: Encoding) -> Any:
    capstone = require_extra("capstone", "targets", "estimating a time")
    if encoding == "a64":
        return capstone.Cs(capstone.CS_ARCH_ARM64, capstone.CS_MODE_ARM)
    thumb = capstone.CS_MODE_THUMB | capstone.CS_MODE_V8  # the Cortex-M7 has ARMv8's floats
    return capstone.Cs(capstone.CS_ARCH_ARM, thumb if encoding == "thumb" else capstone.CS_MODE_ARM)
