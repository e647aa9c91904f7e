"""What the commands print. Names come from files, so nothing is read as markup or as an escape."""

import json
import re
import sys
from collections.abc import Container, Iterable, Sequence

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn
from rich.table import Table

_UNWRAPPED_WIDTH = 10_000
_LONGEST_NAME = 48


def printable(text: str) -> str:
    """`text`, with escapes for control characters and for what the terminal cannot encode."""
    shown = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
    encoding = sys.stdout.encoding
    return shown.encode(encoding, "backslashreplace").decode(encoding)


def one_line(message: str) -> str:
    """An error's message, with its list of causes run together."""
    lines = re.sub(r":\n\s*", ": ", message).splitlines()
    return printable("; ".join(line.strip() for line in lines))


def print_line(text: str = "", above: Progress | None = None) -> None:
    if above and sys.stdout.isatty() and above.console.is_terminal:
        above.console.print(printable(text))
    else:
        print(printable(text), flush=True)


def progress_bar() -> Progress:
    console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)
    columns = BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(elapsed_when_finished=True)
    return Progress(*columns, console=console, redirect_stdout=False, redirect_stderr=False)


def print_json(document: object) -> None:
    print(json.dumps(document, indent=2, allow_nan=False), flush=True)


def print_table(
    headings: Sequence[str], rows: Iterable[Sequence[object]], numeric: Container[str] = ()
) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading in headings:
        table.add_column(
            heading, justify="right" if heading in numeric else "left", overflow="fold"
        )
    for row in rows:
        table.add_row(*(printable(f"{c:,}" if isinstance(c, int) else str(c)) for c in row))
    width = None if sys.stdout.isatty() else _UNWRAPPED_WIDTH
    Console(markup=False, emoji=False, highlight=False, width=width).print(table)
    print_line()


def shortened(name: str) -> str:
    """A converter names a layer after all that it fused, separated by semicolons."""
    first, fused, _ = name.partition(";")
    return f"{first};..." if fused and len(name) > _LONGEST_NAME else name


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
