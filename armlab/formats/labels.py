"""Files that name a model's classes, as people save them."""

import codecs
import csv
import io
import re

from armlab.errors import FormatError

MAX_LABELS = 200_000
_MAX_BYTES = 1 << 24
# "0 person", "0: 'tench',", perhaps as the lines of a Python dictionary.
_NUMBERED = re.compile(r"\{?\s*(\d{1,9})(?:\s*[:,;]\s*|\s+)(\S.*?)\}?")
_QUOTED = re.compile(r"""^(['"])(.*)\1,?$""")
_SYNSET = re.compile(r"^n\d{8}\s+")
_NUMBER = re.compile(r"\d{1,9}(\.0+)?")
_HEADINGS = ("displayname", "labelname", "classname", "label", "name", "class")  # the best first


def decode_lines(data: bytes, name: str) -> tuple[str, ...]:
    return _decode(data, name, False)


def decode_table(data: bytes, name: str) -> tuple[str, ...]:
    return _decode(data, name, True)


def _decode(data: bytes, name: str, is_table: bool) -> tuple[str, ...]:
    """One label a line, in order or after its number; or a table with a column of them."""
    if len(data) > _MAX_BYTES:
        raise FormatError(f"cannot read '{name}': labels have at most {_MAX_BYTES:,} bytes")
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if is_wide else "utf-8-sig").rstrip()
        labels = _of_table(text) if is_table else _of_lines(text)
    except UnicodeDecodeError:
        raise FormatError(f"cannot read '{name}': it is not UTF-8 text; save it as that") from None
    except csv.Error as error:
        raise FormatError(f"cannot read '{name}': {error}") from None
    if not 0 < len(labels) <= MAX_LABELS:
        raise FormatError(f"cannot read '{name}': it needs 1 to {MAX_LABELS:,} lines of labels")
    return tuple(_SYNSET.sub("", label) for label in labels)


def _of_lines(text: str) -> list[str]:
    lines = [line.strip() for line in text.splitlines()]
    matches = [_NUMBERED.fullmatch(line) for line in lines if line]
    numbered = [(int(match[1]), _QUOTED.sub(r"\2", match[2])) for match in matches if match]
    return (len(numbered) == len(matches) and _by_number(numbered)) or lines


def _by_number(numbered: list[tuple[int, str]]) -> list[str]:
    """Nothing, unless each has a number of its own and they start at 0 or 1."""
    labels = dict(numbered)
    if not labels or len(labels) < len(numbered) or min(labels) > 1 or max(labels) >= MAX_LABELS:
        return []
    return [labels.get(number, "") for number in range(min(labels), max(labels) + 1)]


def _of_table(text: str) -> list[str]:
    """The column with a telling heading, or else the last that has text. Titles may come first."""
    readings = (list(csv.reader(io.StringIO(text, None), delimiter=mark)) for mark in ",;\t")
    split = max(readings, key=lambda rows: sum(len(row) > 1 for row in rows))
    rows = [cells for row in split if any(cells := [cell.strip() for cell in row])]
    for place in (0, -1):  # of the numbers
        first = next((k for k, row in enumerate(rows) if _NUMBER.fullmatch(row[place])), len(rows))
        body = rows[first:]
        if body and all(len(row) > 1 and _NUMBER.fullmatch(row[place]) for row in body):
            labels = _column(rows[first - 1] if first else [], body)
            numbers = [int(float(row[place])) for row in body]
            return _by_number(list(zip(numbers, labels, strict=True))) or labels
    has_heading = bool(rows) and bool(_headed(rows[0]))
    return _column(rows[0] if has_heading else [], rows[has_heading:])


def _headed(heading: list[str]) -> list[int]:
    words = [re.sub(r"[\W_]", "", cell).lower() for cell in heading]
    return [words.index(word) for word in _HEADINGS if word in words]


def _column(heading: list[str], body: list[list[str]]) -> list[str]:
    worded = {
        k for row in body for k, cell in enumerate(row) if cell and not _NUMBER.fullmatch(cell)
    }
    column = next((k for k in _headed(heading) if k in worded), max(worded, default=0))
    return [row[column] if column < len(row) else "" for row in body]
