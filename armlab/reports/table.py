"""A row for each step: what the report's table and the CSV hold."""

import csv
import io
from typing import Any

from armlab.reports.runs import Runs, step_names

_STARTS_OF_FORMULAS = ("=", "+", "-", "@")
COLUMNS = (
    *("step", "node", "operator", "backend", "kernel", "values"),
    *("median_ms", "p10_ms", "p90_ms", "share_of_time"),
    *("multiply_adds", "bytes_read", "bytes_written"),
    *("gmac_per_s", "gb_per_s", "share_of_roof", "bound_by", "reason"),
)


def rows_of(runs: Runs) -> list[dict[str, Any]]:
    spreads = (runs.step_spread.T * 1e3).tolist()
    total = sum(median for _, median, _ in spreads) or 1
    names = step_names(runs.steps)
    rows = [
        (
            *(step.index, names[step.index], step.operator, step.backend, step.kernel),
            " | ".join(step.values),
            *(median, low, high, median / total),
            *(step.multiply_adds, step.bytes_read, step.bytes_written),
            *(rate.gmacs, rate.gbs, rate.share, rate.bound, step.reason),
        )
        for step, rate, (low, median, high) in zip(runs.steps, runs.rates, spreads, strict=True)
    ]
    return [dict(zip(COLUMNS, row, strict=True)) for row in rows]


def as_csv(runs: Runs) -> str:
    text = io.StringIO()
    csv.writer(text).writerows([COLUMNS, *(map(_cell, row.values()) for row in rows_of(runs))])
    return text.getvalue()


def _cell(value: Any) -> object:
    """A spreadsheet would run a name such as =A1, unless an apostrophe comes first."""
    if isinstance(value, str) and value.lstrip().startswith(_STARTS_OF_FORMULAS):
        return f"'{value}"
    return f"{value:.6g}" if isinstance(value, float) else value
