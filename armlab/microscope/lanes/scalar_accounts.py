"""A sentence for each common instruction that works on one number, or on none."""

import re

from armlab.microscope.lanes.armv7 import CONDITIONS

_WHEN = {
    "eq": "equal",
    "ne": "not equal",
    "mi": "negative",
    "pl": "not negative",
    **dict.fromkeys(("lt", "lo", "cc"), "less"),
    **dict.fromkeys(("le", "ls"), "less or equal"),
    **dict.fromkeys(("gt", "hi"), "greater"),
    **dict.fromkeys(("ge", "hs", "cs"), "greater or equal"),
    "vs": "an overflow",
    "vc": "no overflow",
}

# {0} is the first operand, and {rest} is all from the third on.
_WITH_RESULT = {
    "adds?": "Adds {1} and {rest}, into {0}",
    "subs?": "Subtracts {rest} from {1}, into {0}",
    "rsbs?": "Subtracts {1} from {rest}, into {0}",
    "adcs?": "Adds {1}, {rest} and the carry, into {0}",
    "sbcs?": "Subtracts {rest} and the borrow from {1}, into {0}",
    "rscs?": "Subtracts {1} and the borrow from {rest}, into {0}",
    "clz": "Counts the leading zeros of {1}, into {0}",
    "rbit": "Reverses the bits of {1}, into {0}",
    "bfc": "Clears some bits of {0}",
    "[su]sat": "Saturates {2} to {1} bits, into {0}",
    "mov[szw]?": "Sets {0} to {1}",
    "mov[kt]": "Sets 16 bits of {0} to {1}",
    "mvns?|movn": "Sets {0} to the complement of {1}",
    "negs?": "Negates {1}, into {0}",
    "adrp?": "Puts an address in the program into {0}",
    "[su]?mul[lh]?": "Multiplies, into {0}",
    "[su]?maddl?|mla": "Multiplies {1} by {2} and adds {3}, into {0}",
    "[su]?msubl?|mls": "Multiplies {1} by {2} and subtracts that from {3}, into {0}",
    "[su]div": "Divides {1} by {2}, into {0}",
    "ands?": "Keeps the bits that both {1} and {rest} have, in {0}",
    "orrs?": "Keeps the bits that {1} or {rest} has, in {0}",
    "eors?": "Keeps the bits in which {1} and {rest} differ, in {0}",
    "bics?": "Clears the bits of {rest} from {1}, into {0}",
    "lsls?": "Shifts {1} left by {2}, into {0}",
    "[la]srs?": "Shifts {1} right by {2}, into {0}",
    "[su]xt[bhw]": "Widens the low part of {1}, into {0}",
    "[su]bfx|[su]bfiz|bfi|bfxil": "Copies some bits of {1}, into {0}",
    "csel": "Takes {1} if the condition {3} holds, and else {2}, into {0}",
    "csetm?": "Sets {0} to say whether the condition {1} holds",
    "cs?inc|cs?inv|cs?neg": "Takes one of two values by the last comparison, into {0}",
}
_WITHOUT_RESULT = {
    "[fv]?cmpe?": "Compares {0} with {1}",
    "cmn": "Compares {0} with minus {1}",
    "f?ccm[pn]": "Compares {0} with {1} if the condition {3} holds",
    "tst": "Tests whether {0} shares a bit with {1}",
    "b|br|bx": "Jumps to {0}",
    "bl[rx]?": "Calls the function at {0}",
    "ret": "Returns to the caller",
    "cbz": "Jumps to {1} if {0} is zero",
    "cbnz": "Jumps to {1} unless {0} is zero",
    "tbz": "Jumps to {2} if bit {1} of {0} is clear",
    "tbnz": "Jumps to {2} if bit {1} of {0} is set",
    "prfu?m|pldw?": "Asks for a line of memory ahead of time, which the simulated cache ignores",
    "nop": "Does nothing",
    "vmrs": "Fetches the outcome of the last comparison of floats",
}


def scalar_account(mnemonic: str, names: list[str]) -> tuple[str, bool] | None:
    """The sentence, and whether the first operand is a result."""
    for suffix in ("", rf"\.?(?P<when>{CONDITIONS})"):
        for stem, account in (*_WITH_RESULT.items(), *_WITHOUT_RESULT.items()):
            if found := re.fullmatch(rf"(?:{stem}){suffix}(\.f\d+)?", mnemonic):
                text = account.format(*names, *"????", rest=" ".join(names[2:]))
                when = f", if the last comparison found {_WHEN[found['when']]}" if suffix else ""
                return f"{text}{when}.", stem in _WITH_RESULT
    return None
