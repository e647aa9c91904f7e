"""NEON's operations, by the stems of their 64-bit names.

A name is a sign (s, u or f), q for saturating, r for rounding, the stem, and 2 for the upper half.
In an account, {d} is the result, {a}, {b} and {c} are the other operands, and {z} is the last.
"""

import re
from functools import cache
from typing import Literal, NamedTuple

from armlab.microscope.lanes import wirings
from armlab.microscope.lanes.wirings import Wiring, across, fours, pairs, same


class Operation(NamedTuple):
    stem: str
    account: str
    kind: Literal["multiply", "arithmetic", "shuffle"] = "arithmetic"
    wiring: Wiring = same
    accumulates: bool = False  # its result is a source too


def _multiply(
    stem: str, account: str, accumulates: bool = False, wiring: Wiring = same
) -> Operation:
    return Operation(stem, account, "multiply", wiring, accumulates)


def _shuffle(stem: str, account: str, wiring: Wiring = same) -> Operation:
    return Operation(stem, account, "shuffle", wiring)


def _accumulate(stem: str, account: str, wiring: Wiring = same) -> Operation:
    return Operation(stem, account, "arithmetic", wiring, accumulates=True)


_ROUNDINGS = {
    "n": "to the nearest, ties to even",
    "a": "to the nearest, ties away from zero",
    "z": "towards zero",
    "m": "down",
    "p": "up",
}
_COMPARISONS = {
    "eq": "equals",
    "(gt|hi)": "is above",
    "(ge|hs)": "is at least",
    "lt": "is below",
    "le": "is at most",
    "tst": "shares a bit with",
}
_MASK = "Sets all bits of each lane of {d} where "

OPERATIONS = (
    _multiply(
        "(us|su)?dot",
        "Multiplies the bytes of {a} by those of {b}, and adds each four products to a lane of {d}",
        True,
        fours,
    ),
    _multiply("mul[lx]?", "Multiplies {a} by {b}, into {d}"),
    _multiply("nmul", "Multiplies {a} by {b} and negates that, into {d}"),
    _multiply("mlal?", "Multiplies {a} by {b}, and adds the products to {d}", True),
    _multiply("mlsl?", "Multiplies {a} by {b}, and subtracts the products from {d}", True),
    _multiply("madd", "Multiplies {a} by {b} and adds {c}, into {d}"),
    _multiply("msub", "Multiplies {a} by {b} and subtracts that from {c}, into {d}"),
    _multiply("dmulh", "Multiplies {a} by {b} as fractions, keeping the upper bits, into {d}"),
    _multiply("dmull", "Multiplies {a} by {b} and doubles that, into {d}"),
    _multiply("dmlal", "Multiplies {a} by {b}, and adds twice the products to {d}", True),
    _multiply("dmlah", "Multiplies {a} by {b} as fractions, and adds that to {d}", True),
    Operation("add[lw]?", "Adds {a} and {b}, into {d}"),
    Operation("sub[lw]?", "Subtracts {b} from {a}, into {d}"),
    Operation("hadd", "Averages {a} and {b}, into {d}"),
    Operation("hsub", "Halves the difference of {a} and {b}, into {d}"),
    Operation("addhn", "Adds {a} and {b}, and keeps the upper bits of each sum, in {d}"),
    Operation("subhn", "Subtracts {b} from {a}, and keeps the upper bits, in {d}"),
    Operation("abdl?", "Takes the distance between {a} and {b}, into {d}"),
    _accumulate("abal?", "Adds the distance between {a} and {b} to {d}"),
    Operation("max(nm)?", "Takes the larger of {a} and {b}, into {d}"),
    Operation("min(nm)?", "Takes the smaller of {a} and {b}, into {d}"),
    Operation("abs", "Drops the sign of {a}, into {d}"),
    Operation("neg", "Negates {a}, into {d}"),
    Operation("div", "Divides {a} by {b}, into {d}"),
    Operation("sqrt", "Takes the square root of {a}, into {d}"),
    Operation("recpe", "Estimates 1 over {a}, into {d}"),
    Operation("rsqrte", "Estimates 1 over the square root of {a}, into {d}"),
    Operation("recps|rsqrts", "Takes a Newton step's factor from {a} and {b}, into {d}"),
    Operation("addl?p", "Adds each pair of neighbouring lanes, into {d}", wiring=pairs),
    _accumulate("adalp", "Adds each pair of neighbours in {a} to a lane of {d}", pairs),
    Operation("max(nm)?p", "Takes the larger of each pair of neighbours, into {d}", wiring=pairs),
    Operation("min(nm)?p", "Takes the smaller of each pair of neighbours, into {d}", wiring=pairs),
    Operation("addl?v", "Adds up all the lanes of {a}, into {d}", wiring=across),
    Operation("max(nm)?v", "Finds the largest lane of {a}, into {d}", wiring=across),
    Operation("min(nm)?v", "Finds the smallest lane of {a}, into {d}", wiring=across),
    Operation("shl[lu]?", "Shifts {a} left by {b}, into {d}"),
    Operation("shr(u?n)?", "Shifts {a} right by {b}, into {d}"),
    _accumulate("sra", "Shifts {a} right by {b}, and adds that to {d}"),
    _accumulate("sli", "Shifts {a} left by {b}, over the upper bits of {d}"),
    _accumulate("sri", "Shifts {a} right by {b}, over the lower bits of {d}"),
    Operation("xtl|xtu?n", "Copies {a} into {d}"),
    Operation("cvtf", "Turns the integers in {a} into floats, in {d}"),
    Operation("cvt(l|x?n)?", "Converts the floats in {a}, into {d}"),
    *(
        Operation(f"cvt{letter}[su]", f"Rounds {{a}} {way}, into integers in {{d}}")
        for letter, way in _ROUNDINGS.items()
    ),
    *(
        Operation(f"rint{letter}", f"Rounds {{a}} {way}, into {{d}}")
        for letter, way in _ROUNDINGS.items()
    ),
    Operation("rint[xi]", "Rounds {a} to whole numbers, into {d}"),
    *(Operation(f"cm{name}", f"{_MASK}{{a}} {verb} {{b}}") for name, verb in _COMPARISONS.items()),
    Operation("acg[te]", f"{_MASK}{{a}} is further from zero than {{b}}"),
    Operation("and", "Keeps the bits that both {a} and {b} have, in {d}"),
    Operation("orr", "Keeps the bits that {a} or {b} has, in {d}"),
    Operation("orn", "Keeps the bits that {a} has or {b} lacks, in {d}"),
    Operation("eor", "Keeps the bits in which {a} and {b} differ, in {d}"),
    Operation("bic", "Clears the bits of {b} from {a}, into {d}"),
    Operation("mvn|not", "Flips every bit of {a}, into {d}"),
    Operation("rbit", "Reverses the bits of each byte of {a}, into {d}"),
    _accumulate("bsl", "Takes {a} where the mask {d} is set, and {b} elsewhere, into {d}"),
    _accumulate("bit", "Copies {a} into {d} where the mask {b} is set"),
    _accumulate("bif", "Copies {a} into {d} where the mask {b} is clear"),
    Operation("csel", "Takes {a} if the condition {z} holds, and else {b}, into {d}"),
    Operation("cnt", "Counts the set bits of {a}, into {d}"),
    Operation("clz", "Counts the leading zeros of {a}, into {d}"),
    Operation("cls", "Counts the leading sign bits of {a}, into {d}"),
    _shuffle("mov|ins", "Copies {a} into {d}"),
    _shuffle("dup", "Copies {a} into every lane of {d}"),
    _shuffle("movi", "Fills {d} with a constant"),
    _shuffle("mvni", "Fills {d} with a constant's complement"),
    _shuffle("zip1", "Interleaves the lower halves of {a} and {b}, into {d}", wirings.zipped(0)),
    _shuffle("zip2", "Interleaves the upper halves of {a} and {b}, into {d}", wirings.zipped(1)),
    _shuffle("uzp1", "Gathers the even lanes of {a} and {b}, into {d}", wirings.unzipped(0)),
    _shuffle("uzp2", "Gathers the odd lanes of {a} and {b}, into {d}", wirings.unzipped(1)),
    _shuffle("trn1", "Takes even lanes from {a} and {b} in turn, into {d}", wirings.transposed(0)),
    _shuffle("trn2", "Takes odd lanes from {a} and {b} in turn, into {d}", wirings.transposed(1)),
    _shuffle("ext", "Slides {z} lanes along {a} followed by {b}, into {d}", wirings.window),
    *(
        _shuffle(
            f"rev{bits}",
            f"Reverses the lanes within each {bits} bits of {{a}}, into {{d}}",
            wirings.reversed_within(bits // 8),
        )
        for bits in (16, 32, 64)
    ),
    _shuffle("tb[lx]", "Looks up each byte of {z} in a table that starts at {a}, into {d}", across),
)


@cache
def find_operation(name: str) -> tuple[re.Match[str], Operation] | None:
    for each in OPERATIONS:
        pattern = f"(?P<sign>[suf]??)(?P<q>q??)(?P<r>r??)(?P<stem>{each.stem})2?"
        if found := re.fullmatch(pattern, name):
            return found, each
    return None
