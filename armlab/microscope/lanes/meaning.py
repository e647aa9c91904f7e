"""An instruction's account, its registers as lanes, and where each lane comes from."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from armlab.microscope.lanes import armv7, wirings
from armlab.microscope.lanes.operands import Lanes, Number, Operand, operands_of
from armlab.microscope.lanes.scalar_accounts import scalar_account
from armlab.microscope.lanes.vector_operations import Operation, find_operation
from armlab.microscope.lanes.wirings import Feed

Kind = Literal["load", "store", "multiply", "arithmetic", "shuffle", "scalar"]
KINDS: tuple[Kind, ...] = get_args(Kind)

_STRUCTURES = re.compile(r"v?(ld|st)([1-4])(r?)(\.\d+)?")
_WHOLE = re.compile(
    r"(?:v?(?:ld|st)(?:u?r|n?p|[al]?x?r|m(?:ia|ib|da|db)?)(?P<signed>s?)(?P<part>[bhwd]?)"
    rf"|v?push|v?pop)(?:{armv7.CONDITIONS})?"
)
_NUMBERS: dict[str, Number] = {"": "", "s": "i", "u": "u", "f": "f"}
_ORDINALS = {2: "second", 3: "third", 4: "fourth"}
_UNKNOWN = "There is no account of this instruction. The lanes show what it changed."


class Meaning(NamedTuple):
    """A load has only results, and a store only sources."""

    account: str
    kind: Kind
    sources: tuple[Lanes, ...] = ()
    results: tuple[Lanes, ...] = ()
    feeds: tuple[tuple[Feed, ...], ...] = ()  # for each lane of each result
    # Of a load or store: for each byte of each register, its place in the access, or -1.
    places: tuple[tuple[int, ...], ...] | None = None
    is_typeless: bool = False  # it moves bytes alike whatever the size of the lanes
    operation: str = ""  # the stem of a vector operation's name
    is_known: bool = True  # otherwise every source is taken to feed every lane

    @property
    def is_lookup(self) -> bool:
        """Whether its feeds depend on the last source's values: see `with_indices`."""
        return self.operation in ("tbl", "tbx")


@lru_cache(8192)
def meaning_of(text: str, is_32_bit: bool) -> Meaning:
    mnemonic, _, rest = text.partition(" ")
    operands = operands_of(rest, is_32_bit)
    if found := _STRUCTURES.fullmatch(mnemonic):
        return _structures(found, operands, "[]" in rest)
    if found := _WHOLE.fullmatch(mnemonic):
        return _whole(found, operands)
    registers = [each for each in operands if isinstance(each, Lanes)]
    if any(each.is_vector for each in registers):
        name, lanes = armv7.as_64_bit(mnemonic, operands) if is_32_bit else (mnemonic, operands)
        if is_32_bit and name in ("zip", "uzp", "trn", "swp"):
            return _exchange(name, [each for each in lanes if isinstance(each, Lanes)])
        if name == "mov" and len(lanes) == 3:
            return _split_move(registers)
        if operation := find_operation(name):
            return _vector(*operation, lanes)
    elif mnemonic.startswith("v") and mnemonic != "vmrs":
        return Meaning(_UNKNOWN, "scalar", is_known=False)
    known = scalar_account(mnemonic, [_name(each) for each in operands])
    account, has_result = known or (_UNKNOWN, True)
    results = registers[:1] if has_result and operands[:1] == registers[:1] else []
    sources = registers[len(results) :]
    if not known and results and results[0].is_vector:
        sources.append(results[0])
    feeds = tuple((wirings.across(0, each, sources, 0),) * each.count for each in results)
    is_vector = any(each.is_vector and each.count > 1 for each in registers)
    kind: Kind = "arithmetic" if is_vector else "scalar"
    return Meaning(account, kind, tuple(sources), tuple(results), feeds, is_known=bool(known))


def with_indices(meaning: Meaning, registers: NDArray[np.uint8]) -> Meaning:
    """A table lookup, given the registers before it."""
    *tables, indices = meaning.sources
    feeds = []
    for lane, index in enumerate(registers[indices.start :][: indices.count].tolist()):
        entry = [divmod(index, tables[0].count)] if index < len(tables) * tables[0].count else []
        is_kept = not entry and meaning.operation == "tbx"
        feeds.append(None if is_kept else (*entry, (len(tables), lane)))
    return meaning._replace(feeds=(tuple(feeds),))


def _vector(name: re.Match[str], operation: Operation, operands: list[Operand]) -> Meaning:
    stem, result, others = name["stem"], operands[0], operands[1:]
    assert isinstance(result, Lanes)
    if stem in ("orr", "bic") and not isinstance(others[0], Lanes):
        others = [result, " ".join(map(str, others))]
    gives, takes = _numbers_of(name)
    result = replace(result, number=gives)
    sources = [replace(each, number=takes) for each in others if isinstance(each, Lanes)]
    if stem == "shl" and len(sources) == 2:
        sources[1] = replace(sources[1], number="i")
    if name[0] in ("fmlal2", "fmlsl2"):  # its text has the lanes of half a register
        sources = [s if s.index is not None else replace(s, count=2 * s.count) for s in sources]
    immediate = int(last, 0) if stem == "ext" and isinstance(last := others[-1], str) else 0
    feeds = [operation.wiring(lane, result, sources, immediate) for lane in range(result.count)]
    account = _account(name, operation, result, sources, others)
    if operation.accumulates:
        feeds = [feed and (*feed, (len(sources), lane)) for lane, feed in enumerate(feeds)]
        sources.append(result)
    is_scalar = all(each.count == 1 for each in (result, *sources))
    kind: Kind = "scalar" if is_scalar else operation.kind
    return Meaning(account, kind, tuple(sources), (result,), (tuple(feeds),), operation=stem)


def _numbers_of(name: re.Match[str]) -> tuple[Number, Number]:
    """Of the result, and of the sources."""
    stem, own = name["stem"], _NUMBERS[name["sign"]]
    if stem == "cvtf":
        return "f", own
    if re.fullmatch("cvt.[su]", stem):
        return _NUMBERS[stem[-1]], own
    if stem.startswith(("cm", "ac")):
        return "i", own or ("u" if stem[2:] in ("hi", "hs") else "")
    return "u" if stem.endswith(("un", "lu")) else own, own


def _account(
    name: re.Match[str],
    operation: Operation,
    result: Lanes,
    sources: Sequence[Lanes],
    others: Sequence[Operand],
) -> str:
    stem, is_upper = name["stem"], name[0].endswith("2") and operation.kind != "shuffle"
    narrowest = min([each.size for each in (result, *sources)])

    def named(operand: Operand) -> str:
        is_half = is_upper and isinstance(operand, Lanes) and operand.size == narrowest
        if isinstance(operand, Lanes) and operand.index is not None:
            unit = "group" if stem.endswith("dot") else "lane"
            return f"{unit} {operand.index} of {operand.register}"
        return f"the upper half of {_name(operand)}" if is_half else _name(operand)

    names = [named(each) for each in others]
    account = "Copies {a} into {d}" if stem == "shll" and names[-1] == "0" else operation.account
    text = account.format(
        d=named(result), z=names[-1], **dict(zip("abc", [*names, "0", "0"], strict=False))
    )
    manner = ["rounding"] * bool(name["r"]) + ["saturating"] * bool(name["q"])
    sizes = {each.size for each in sources if each.is_vector} - {result.size}
    if sizes and result.is_vector and not stem.endswith("dot"):
        verb = "widening" if (size := sizes.pop()) < result.size else "narrowing"
        manner.append(f"{verb} {8 * size} bits to {8 * result.size}")
    if name["sign"] == "f" and not stem.startswith(("cvt", "mov")):
        text += ", as floats"
    if manner:
        text += f", {_listed(manner)}"
    if stem == "shl" and len(sources) == 2:
        text += ". A negative count shifts right"
    if stem in ("tbl", "tbx"):
        text += f". An index past the end {'gives 0' if stem == 'tbl' else 'keeps its lane'}"
    return f"{text}."


def _exchange(name: str, registers: Sequence[Lanes]) -> Meaning:
    """32-bit NEON does both halves of a zip at once, in place."""
    a, b = registers
    verb, wiring = {
        "zip": ("Interleaves the lanes of", wirings.zipped),
        "uzp": ("Parts the even lanes from the odd ones in", wirings.unzipped),
        "trn": ("Transposes each two by two lanes of", wirings.transposed),
        "swp": ("Swaps", lambda half: lambda lane, *_: ((1 - half, lane),)),
    }[name]
    feeds = tuple(tuple(wiring(n)(lane, a, (a, b), 0) for lane in range(a.count)) for n in (0, 1))
    return Meaning(f"{verb} {a.register} and {b.register}.", "shuffle", (a, b), (a, b), feeds)


def _split_move(registers: Sequence[Lanes]) -> Meaning:
    """Between one vector register of 64 bits and two general ones of 32."""
    lanes = tuple(each.sized(4) for each in registers)
    results, sources = (lanes[:1], lanes[1:]) if lanes[0].is_vector else (lanes[:2], lanes[2:])
    origins = iter([(n, k) for n, each in enumerate(sources) for k in range(each.count)])
    feeds = tuple(tuple((next(origins),) for _ in range(each.count)) for each in results)
    account = f"Copies {_listed(sources)} into {_listed(results)}."
    return Meaning(account, "shuffle", sources, results, feeds)


def _structures(name: re.Match[str], operands: list[Operand], has_empty_index: bool) -> Meaning:
    """`ld1` to `ld4` and their stores, whose number says how many elements make a structure."""
    is_load, ways = name[1] == "ld", int(name[2])
    lanes = [each for each in operands if isinstance(each, Lanes) and each.is_vector]
    lanes = [each.sized(armv7.lane_bytes(name[0])) for each in lanes] if name[4] else lanes
    size, count, index = lanes[0].size, lanes[0].count, lanes[0].index
    repeats, in_a_way = bool(name[3]) or has_empty_index, len(lanes) // ways

    def element(number: int, lane: int) -> int:
        way, part = divmod(number, in_a_way)
        if repeats or index is not None:
            return way if repeats or lane == index else -1
        return (part * count + lane) * ways + way

    places = tuple(
        tuple(
            -1 if (e := element(n, b // size)) < 0 else e * size + b % size
            for b in range(size * count)
        )
        for n in range(len(lanes))
    )
    nbytes, where = max(map(max, places)) + 1, _listed(lanes)
    what = f"{nbytes} byte{'s' * (nbytes > 1)}"
    if repeats:
        copied = "each element" if ways > 1 else "that"
        account = f"Loads {what}, and copies {copied} into every lane of {where}."
    elif index is not None or ways == 1:
        where = where if index is None else f"lane {index} of {where}"
        account = f"Loads {what} into {where}." if is_load else f"Stores {what} from {where}."
    elif is_load:
        share = f"every {_ORDINALS[ways]} element"
        account = f"Loads {what} and deals them out to {where}, so each gets {share}."
    else:
        account = f"Interleaves the lanes of {where}, and stores those {what}."
    is_typeless = ways == 1 and index is None and not repeats
    return _transfer(account, is_load, lanes, places, is_typeless)


def _whole(name: re.Match[str], operands: list[Operand]) -> Meaning:
    """Registers that are loaded or stored one after the other, each as it is."""
    is_load = bool(re.match("v?(ld|pop)", name[0]))
    end = next((n for n, each in enumerate(operands) if str(each).startswith("[")), len(operands))
    listed = operands[bool(re.match("v?(ld|st)m", name[0])) : end]
    part = {"b": 1, "h": 2, "w": 4}.get(name["part"] or "", 16)
    lanes, places, nbytes = [], [], 0
    for each in listed:
        if isinstance(each, Lanes):
            lanes.append(
                replace(each, size=min(each.size, part), number="i" if name["signed"] else "")
            )
            places.append(tuple(range(nbytes, nbytes + lanes[-1].size)))
            nbytes += lanes[-1].size
        elif each in ("wzr", "xzr"):
            nbytes += min(part, 4 if each == "wzr" else 8)
    names = _listed([each for each in listed if isinstance(each, Lanes) or each.endswith("zr")])
    what = f"{nbytes} byte{'s' * (nbytes > 1)}"
    account = f"Loads {what} into {names}." if is_load else f"Stores {what} from {names}."
    return _transfer(account, is_load, lanes, tuple(places), True)


def _transfer(
    account: str,
    is_load: bool,
    lanes: Sequence[Lanes],
    places: tuple[tuple[int, ...], ...],
    is_typeless: bool,
) -> Meaning:
    sources, results = ((), tuple(lanes)) if is_load else (tuple(lanes), ())
    return Meaning(
        account, "load" if is_load else "store", sources, results, (), places, is_typeless
    )


def _name(operand: Operand) -> str:
    if isinstance(operand, Lanes):
        return operand.register
    return "zero" if operand in ("wzr", "xzr") else operand


def _listed(items: Sequence[Operand]) -> str:
    *first, last = map(_name, items or ["nothing"])
    return f"{', '.join(first)} and {last}" if first else last
