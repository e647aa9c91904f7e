"""A profile in the Chrome trace event format, which Perfetto opens."""

import json
from os import PathLike
from typing import Any

from armlab._native import lib
from armlab.formats.files import write_atomically
from armlab.runtime.profile import Profile, spans_of


def save(profile: Profile, path: str | PathLike[str]) -> None:
    """Thread 0 shows each run, its steps nested inside, and the rows that it computed itself."""
    spans = spans_of(profile)
    origin = int(spans["start_ns"].min())
    events = [_label("process_name", 0, "armlab")]
    events += [
        _label("thread_name", t, f"thread {t}") for t in sorted(set(spans["thread"].tolist()))
    ]
    for start, end, kind, index, thread, run, row_begin, row_end in sorted(
        spans.tolist(), key=lambda span: (span[0], span[2])
    ):
        details: dict[str, Any] = {"run": run}
        if kind == lib.AL_SPAN_RUN:
            name, category = "run", "run"
        else:
            step = profile.steps[index]
            details |= {"step": index, "backend": step.backend, "kernel": step.kernel}
            if kind == lib.AL_SPAN_STEP:
                name, category = step.node, "step"
                details["values"] = list(step.values)
            else:
                name, category = step.kernel, "rows"
                details["rows"] = [row_begin, row_end]
        times = {"ts": (start - origin) / 1e3, "dur": (end - start) / 1e3}
        where = {"pid": 1, "tid": thread}
        events.append({"name": name, "cat": category, "ph": "X", **times, **where, "args": details})
    write_atomically(path, json.dumps({"traceEvents": events, "displayTimeUnit": "ns"}).encode())


def _label(kind: str, thread: int, name: str) -> dict[str, Any]:
    return {"name": kind, "ph": "M", "pid": 1, "tid": thread, "args": {"name": name}}
