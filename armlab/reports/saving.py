"""Writes runs as a trace, a CSV or a report."""

from armlab.errors import ArgumentError
from armlab.formats.files import FilePath, as_path, write_atomically
from armlab.memory.sizes import parse_bytes
from armlab.reports.runs import Runs
from armlab.reports.table import as_csv
from armlab.reports.trace import as_trace
from armlab.runtime.profiling.profile import Profile

_KINDS = {
    **dict.fromkeys((".json", ".trace", ""), "trace"),
    ".csv": "csv",
    **dict.fromkeys((".html", ".htm"), "report"),
}


def kind_of(path: FilePath) -> str:
    path = as_path(path)
    if (kind := _KINDS.get(path.suffix.lower())) is None:
        raise ArgumentError(
            f"cannot save a profile as '{path}': end the name in .json for a Perfetto trace, "
            ".csv for a table or .html for a report"
        )
    return kind


def export(
    kind: str, runs: Runs, title: str | None, budget: int | None, pinned: Runs | None = None
) -> bytes:
    """`kind` is "trace", "csv" or "report". Only a report uses the arguments after `runs`."""
    if kind == "report":
        from armlab.reports.page import as_page  # Jinja takes a while to import

        text = as_page(runs, title or runs.title or "Profile", budget, pinned)
    else:
        text = as_csv(runs) if kind == "csv" else as_trace(runs.latest)
    return text.encode(errors="backslashreplace")


def save(
    profile: Profile,
    path: FilePath,
    title: str | None = None,
    budget: int | str | None = None,
    kind: str | None = None,
) -> None:
    limit = None if budget is None else parse_bytes(budget)
    write_atomically(path, export(kind or kind_of(path), Runs.of(profile), title, limit))
