"""Files that name a model's classes, as people save them."""

import codecs
import csv
import re

from armlab.errors import FormatError

SUFFIXES = (".txt", ".csv", ".labels", ".names")
MAX_LABELS = 200_000
_MAX_BYTES = 1 << 24
# "0 person", "0: 'tench',", "0,/m/09x0r,Speech", perhaps as the lines of a Python dictionary.
_NUMBERED = re.compile(r"\{?\s*(\d{1,9})(?:\s*[:,;]\s*|\s+)(\S.*?)\}?")
_SYNSET = re.compile(r"^n\d{8}\s+")


def decode_labels(data: bytes, name: str) -> tuple[str, ...]:
    """One label a line, in order or after its number. A table has the label in its last column."""
    if len(data) > _MAX_BYTES:
        raise FormatError(f"cannot read '{name}': labels have at most {_MAX_BYTES:,} bytes")
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if is_wide else "utf-8-sig")
    except UnicodeDecodeError:
        raise FormatError(f"cannot read '{name}': it is not UTF-8 text; save it as that") from None
    lines = [line.strip() for line in text.rstrip().splitlines()]
    if not 0 < len(lines) <= MAX_LABELS:
        raise FormatError(f"cannot read '{name}': it needs 1 to {MAX_LABELS:,} lines of labels")
    is_table = name.lower().endswith(".csv")
    has_heading = is_table and len(lines) > 1 and lines[1][:1] == "0" and lines[0][:1].isalpha()
    numbered = [_NUMBERED.fullmatch(line) for line in lines[has_heading:] if line]
    by_number = {int(match[1]): match[2] for match in numbered if match}
    if len(by_number) == len(numbered) and min(by_number) <= 1 and max(by_number) < MAX_LABELS:
        first = min(by_number)
        lines = [by_number.get(number, "") for number in range(first, max(by_number) + 1)]
        if not is_table:
            lines = [re.sub(r"""^(['"])(.*)\1,?$""", r"\2", line) for line in lines]
    if is_table:
        try:
            lines = [row[-1].strip() if row else "" for row in csv.reader(lines)]
        except csv.Error as error:
            raise FormatError(f"cannot read '{name}': {error}") from None
    return tuple(_SYNSET.sub("", line) for line in lines)
