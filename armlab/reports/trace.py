"""A profile in the Chrome trace event format, which Perfetto opens."""

import json
from typing import Any

from armlab._native import lib
from armlab.reports.runs import step_names
from armlab.runtime.profiling.profile import DEVICE_KINDS, Profile, spans_of

_LANES = ("building", "transfers", "kernels")
_HOST = 1
# Viewers take thread ids for an operating system's: unique across processes, and never 0.
_IDS_IN_A_PROCESS = 1000


def as_trace(profile: Profile) -> str:
    """Thread 0 shows each run, its steps nested inside, and the rows that it computed itself.

    Each device is a process, with a lane each for building, transfers and kernels.
    """
    spans, names = spans_of(profile), step_names(profile.steps)
    origin = min([int(spans["start_ns"].min()), *(each.start_ns for each in profile.preparations)])
    threads = [f"thread {thread}" for thread in range(int(spans["thread"].max()) + 1)]
    labels = _labels(_HOST, "armlab", threads)
    processes = {backend: number for number, backend in enumerate(profile.devices, _HOST + 1)}
    for backend, device in profile.devices.items():
        labels += _labels(processes[backend], f"{backend}: {device.name}", list(_LANES))
    events: list[dict[str, Any]] = []

    def add(name: str, category: str, start: int, end: int, **rest: Any) -> None:
        times = {"ts": (start - origin) / 1e3, "dur": (end - start) / 1e3}
        events.append({"name": name, "cat": category, "ph": "X", **times, **rest})

    for each in profile.preparations:
        step = profile.steps[each.step]
        lane = _LANES.index("building" if each.kind == "build" else "transfers")
        where = _ids(processes[step.backend], lane)
        add(step.kernel, each.kind, each.start_ns, each.end_ns, **where, args={"step": step.index})
    # A viewer nests in the order that it reads, so of two that start together the longer is first.
    for start, end, kind, index, thread, run, row_begin, row_end in sorted(
        spans.tolist(), key=lambda span: (span[0], -span[1], span[2])
    ):
        details: dict[str, Any] = {"run": run}
        process = _HOST
        if kind == lib.AL_SPAN_RUN:
            name, category = "run", "run"
        elif kind == lib.AL_SPAN_WAIT:
            name, category = "wait for the device", "wait"
        elif kind == lib.AL_SPAN_STREAM:
            name, category = f"stream {profile.steps[index].stream}", "stream"
        else:
            step = profile.steps[index]
            details |= {"step": index, "backend": step.backend, "kernel": step.kernel}
            if kind == lib.AL_SPAN_STEP:
                name, category = names[index], "step"
                details["values"] = list(step.values)
            elif kind in DEVICE_KINDS:
                name, category = names[index], DEVICE_KINDS[kind]
                process, thread = processes[step.backend], _LANES.index(f"{category}s")
            else:
                name, category = names[index], "rows"
                details["rows"] = [row_begin, row_end]
        add(name, category, start, end, **_ids(process, thread), args=details)
    about = {"threads": profile.threads, "isa": profile.isa, "dropped": profile.dropped}
    trace = {"traceEvents": labels + events, "displayTimeUnit": "ns", "otherData": about}
    return json.dumps(trace, separators=(",", ":"))


def _ids(process: int, lane: int) -> dict[str, int]:
    """The first lane is the process's main thread, whose id is the process's."""
    return {"pid": process * _IDS_IN_A_PROCESS, "tid": process * _IDS_IN_A_PROCESS + lane}


def _labels(process: int, name: str, lanes: list[str]) -> list[dict[str, Any]]:
    def label(kind: str, lane: int, **args: object) -> dict[str, Any]:
        return {"name": kind, "ph": "M", **_ids(process, lane), "args": args}

    # Without the indices, chrome://tracing would sort by name: thread 10 before thread 2.
    return [
        label("process_name", 0, name=name),
        label("process_sort_index", 0, sort_index=process),
        *(label("thread_name", lane, name=text) for lane, text in enumerate(lanes)),
        *(label("thread_sort_index", lane, sort_index=lane) for lane in range(len(lanes))),
    ]
