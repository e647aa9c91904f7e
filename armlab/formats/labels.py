"""Files that name a model's classes: lists of one label a line, and tables.

docs/sources.md states the rules. Where they leave doubt, the file is refused with the reason.
"""

import csv
import io
import re
from collections.abc import Callable, Sequence

from armlab.errors import FormatError

MAX_LABELS = 200_000
_MAX_BYTES = 1 << 24

# Headings, in lower case and without spaces or punctuation. The most telling come first.
_LABEL_HEADING = (
    "displaynames?",
    "(label|class|category)(names?|labels?|text)",
    "names?",
    "labels?",
    "class(es)?|category|categories",
)
_NUMBER_HEADING = "(label|class|category)?(id|index|idx|number|no|#)|#?|label|class|category"
_COUNT_HEADING = r"\w*(counts?|total|frequency|samples|images|size|weight)|n"

# "0 person", "0 - person", "0. person", or "{0: 'tench'," from a Python dictionary.
_NUMBERED = re.compile(
    r"""\{?\s*['"]?(\d{1,9})['"]?(\s*[:,;=|]\s*|[.)]?\s+(?:[-–]\s+)?)(\S.*?)\}?"""
)
_QUOTED = re.compile(r"""^(['"])(.*)\1,?$""")
_SYNSET = re.compile(r"^n\d{8}\s+")
_WHOLE_NUMBER = re.compile(r"\d{1,9}(\.0+)?")
_ANY_NUMBER = re.compile(r"[-+\d.,%\s]*")
_ADVICE = "save it as a .csv table, with the labels under the heading 'label' and any numbers 'id'"

Column = Sequence[str]


def decode_lines(data: bytes, name: str) -> tuple[str, ...]:
    return _decode(data, name, _of_list)


def decode_table(data: bytes, name: str) -> tuple[str, ...]:
    return _decode(data, name, _of_table)


def decode_rows(data: bytes, name: str) -> list[list[str]]:
    """The cells of any table, for a reader that knows what they mean."""
    try:
        return _cells(_text(data)) if data else []
    except (FormatError, csv.Error) as error:
        raise FormatError(f"cannot read '{name}': {error}") from None


def _decode(data: bytes, name: str, parse: Callable[[str], Column]) -> tuple[str, ...]:
    try:
        labels = parse(_text(data).rstrip()) if data else []
        if not 0 < len(labels) <= MAX_LABELS:
            raise FormatError(f"it needs 1 to {MAX_LABELS:,} lines of labels")
    except (FormatError, csv.Error) as error:
        raise FormatError(f"cannot read '{name}': {error}") from None
    return tuple(_SYNSET.sub("", label) for label in labels)


def _text(data: bytes) -> str:
    from bs4.dammit import UnicodeDammit  # it would slow every start

    if len(data) > _MAX_BYTES:
        raise FormatError(f"labels have at most {_MAX_BYTES:,} bytes")
    decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
    text = decoded.unicode_markup or ""
    # Another script's code page would read as runs of accented letters.
    is_unicode = str(decoded.original_encoding).startswith("utf")
    is_western = decoded.original_encoding == "windows-1252" and not re.search(r"[^\0-~]{3}", text)
    if not (is_unicode or is_western) or decoded.contains_replacement_characters or "\0" in text:
        raise FormatError("it is not UTF-8 text; save it as that")
    return text.replace("\N{NO-BREAK SPACE}", " ")


def _of_list(text: str) -> Column:
    lines = [line.strip() for line in io.StringIO(text, None)]
    if sum("\t" in line for line in lines) > len(list(filter(None, lines))) / 2:
        return _of_table(text)  # a spreadsheet's "text" has tabs between its columns
    return _of_lines(lines)


def _of_lines(lines: Column) -> Column:
    """An empty line keeps its place, as a class with no name, unless the lines are numbered."""
    first = next((k for k, line in enumerate(lines) if line), None)
    if first is None:
        return []
    if _label_column([lines[first]]) is not None:
        lines = lines[first + 1 :]
    filled = [line for line in lines if line not in ("", "{", "}")]
    # Numbers from 0 show where the labels begin, whatever title or heading stands above them.
    start = next((k for k, line in enumerate(filled) if _NUMBERED.fullmatch(line)), 0)
    if start > len(filled) / 2 or not "".join(filled[start : start + 1]).lstrip("{").startswith(
        "0"
    ):
        start = 0
    matches = [match for line in filled[start:] if (match := _NUMBERED.fullmatch(line))]
    if len(matches) == len(filled) - start and _are_class_numbers(matches):
        numbers = [int(match[1]) for match in matches]
        return _by_number(numbers, [_QUOTED.sub(r"\2", match[3]) for match in matches])
    return [_QUOTED.sub(r"\2", line) for line in lines]


def _are_class_numbers(lines: list[re.Match[str]]) -> bool:
    """Whether the numbers that begin the lines count them, or are part of the labels."""
    numbers = [int(line[1]) for line in lines]
    if not _can_count(numbers):
        return False
    if all(line[2].strip() in (":", ",", ";", "=", "|") for line in lines):
        return True
    units = {line[3].lower().removesuffix("s") for line in lines}  # as in "1 cent", "2 cents"
    if len(units) <= len(lines) / 2:
        return False
    if max(numbers) - min(numbers) >= 2 * len(numbers):
        raise FormatError(
            f"the number in {max(lines, key=lambda line: int(line[1]))[0]!r} may be the class's "
            f"or a part of its label; {_ADVICE}"
        )
    return True


def _can_count(numbers: Sequence[int]) -> bool:
    is_distinct = len(set(numbers)) == len(numbers) > 0
    return is_distinct and min(numbers) <= 1 and max(numbers) < MAX_LABELS


def _by_number(numbers: Sequence[int], labels: Column) -> Column:
    """The lowest number is the first class."""
    named = dict(zip(numbers, labels, strict=True))
    return [named.get(number, "") for number in range(min(named), max(named) + 1)]


def _cells(text: str) -> list[list[str]]:
    readings = (list(csv.reader(io.StringIO(text, None), delimiter=mark)) for mark in "\t;,")
    return max(readings, key=lambda rows: sum(len(row) > 1 for row in rows))


def _of_table(text: str) -> Column:
    rows = [[" ".join(cell.split()) for cell in row] for row in _cells(text)]
    rows = [row for row in rows if any(row) and not row[0].startswith("sep=")]
    heading, body = _split_heading(rows)
    if len(heading) > 1 and body and _says("(grand)?total", body[-1][0]):
        body.pop()
    if not body:
        return []
    if not heading and len(body) == 1:
        return list(filter(None, body[0]))  # one row of labels
    width = max(map(len, [heading, *body]))
    if width * len(body) > _MAX_BYTES:
        raise FormatError(f"its table has more than {_MAX_BYTES:,} cells")
    titles, *cells = ([*row, *[""] * (width - len(row))] for row in (heading, *body))
    pairs = zip(titles, zip(*cells, strict=True), strict=True)
    titles, columns = map(list, zip(*(pair for pair in pairs if any(pair[1])), strict=True))
    if not heading and len(columns) == 1:
        return _of_lines(columns[0])
    chosen = _choose_labels(titles, columns)
    labels = columns.pop(chosen)
    del titles[chosen]
    numbers = _class_numbers(titles, columns, leads=chosen > 0)
    return _by_number(numbers, labels) if numbers else labels


def _split_heading(rows: list[list[str]]) -> tuple[list[str], list[list[str]]]:
    """The heading, which may be empty, and the rows below it. Titles above it are dropped."""
    widths = [sum(map(bool, row)) for row in rows]
    if sum(width > 1 for width in widths) > len(rows) / 2:
        rows = rows[next(k for k, width in enumerate(widths) if width > 1) :]
    for k, row in enumerate(rows[:10]):
        if any(cell and _ANY_NUMBER.fullmatch(cell) for cell in row):
            has_heading = k > 0 and sum(map(bool, row)) > 1  # words above a column of numbers
            return (rows[k - 1], rows[k:]) if has_heading else ([], rows)
        if _label_column(row) is not None and (len(row) > 1 or k < len(rows) / 3):
            return row, rows[k + 1 :]
    return [], rows


def _label_column(titles: Sequence[str]) -> int | None:
    return next((k for p in _LABEL_HEADING for k, t in enumerate(titles) if _says(p, t)), None)


def _says(pattern: str, title: str) -> bool:
    return re.fullmatch(pattern, re.sub(r"[^\w#]|_", "", title).lower()) is not None


def _choose_labels(titles: list[str], columns: list[Column]) -> int:
    """The column with a telling heading, or else the only one that has words."""
    worded = [k for k, cells in enumerate(columns) if not all(map(_ANY_NUMBER.fullmatch, cells))]
    if (headed := _label_column([titles[k] for k in worded])) is not None:
        return worded[headed]
    headed = _label_column(titles)
    if headed is not None and not (worded and _can_count(_whole_numbers(columns[headed]))):
        return headed  # the labels are numbers
    worded = [k for k in worded if not _says("m?id", titles[k])] or worded
    if len(worded) == 1:
        return worded[0]
    rivals = " or ".join(repr(titles[k] or columns[k][0]) for k in worded or range(len(columns)))
    raise FormatError(f"the labels may be the column of {rivals}; head the right one 'label'")


def _class_numbers(titles: list[str], columns: list[Column], leads: bool) -> list[int]:
    """The column that numbers the classes, if there is one. Without a heading, it must lead."""
    doubtful = None
    for k, (title, cells) in enumerate(zip(titles, columns, strict=True)):
        numbers = _whole_numbers(cells)
        is_headed = _says(_NUMBER_HEADING, title) and (bool(title) or (leads and k == 0))
        if is_headed and _can_count(numbers):
            return numbers
        if is_headed and title and not numbers and any(map(_WHOLE_NUMBER.fullmatch, cells)):
            odd = next(cell for cell in cells if not _WHOLE_NUMBER.fullmatch(cell))
            raise FormatError(f"the column {title!r} has {odd!r} where a class's number belongs")
        may_count = (is_headed or _can_count(numbers)) and not _says(_COUNT_HEADING, title)
        if may_count and numbers != sorted(set(numbers)):
            doubtful = repr(title) if title else f"that begins with {cells[0]}"
    if doubtful:
        raise FormatError(
            f"it is unclear whether the column {doubtful} orders the classes; if it does, head it "
            "'id' and give each class its own number from 0, and otherwise remove it"
        )
    return []


def _whole_numbers(cells: Column) -> list[int]:
    """Nothing, unless every cell has one."""
    return [int(float(c)) for c in cells] if all(map(_WHOLE_NUMBER.fullmatch, cells)) else []
