"""A profile in the Chrome trace event format, which Perfetto opens."""

import json
from os import PathLike
from typing import Any

from armlab._native import lib
from armlab.formats.files import write_atomically
from armlab.runtime.profile import DEVICE_KINDS, Profile, spans_of

_LANES = ("building", "transfers", "kernels")


def save(profile: Profile, path: str | PathLike[str]) -> None:
    """Thread 0 shows each run, its steps nested inside, and the rows that it computed itself.

    Each device is a process, with a lane each for building, transfers and kernels.
    """
    spans = spans_of(profile)
    origin = min([int(spans["start_ns"].min()), *(each.start_ns for each in profile.preparations)])
    events = [_label("process_name", 0, "armlab")]
    events += [
        _label("thread_name", t, f"thread {t}") for t in sorted(set(spans["thread"].tolist()))
    ]
    processes = {backend: number for number, backend in enumerate(profile.devices, start=2)}
    for backend, device in profile.devices.items():
        events.append(_label("process_name", 0, f"{backend}: {device.name}", processes[backend]))
        events += [_label("thread_name", *lane, processes[backend]) for lane in enumerate(_LANES)]

    def add(name: str, category: str, start: int, end: int, **rest: Any) -> None:
        times = {"ts": (start - origin) / 1e3, "dur": (end - start) / 1e3}
        events.append({"name": name, "cat": category, "ph": "X", **times, **rest})

    for each in profile.preparations:
        step = profile.steps[each.step]
        lane = _LANES.index("building" if each.kind == "build" else "transfers")
        where = {"pid": processes[step.backend], "tid": lane, "args": {"step": step.index}}
        add(step.kernel, each.kind, each.start_ns, each.end_ns, **where)
    for start, end, kind, index, thread, run, row_begin, row_end in sorted(
        spans.tolist(), key=lambda span: (span[0], span[2])
    ):
        details: dict[str, Any] = {"run": run}
        process = 1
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
                name, category = step.node, "step"
                details["values"] = list(step.values)
            elif kind in DEVICE_KINDS:
                name, category = step.node, DEVICE_KINDS[kind]
                process, thread = processes[step.backend], _LANES.index(f"{category}s")
            else:
                name, category = step.kernel, "rows"
                name = name if step.stream is None else step.node  # it has no span of its own
                details["rows"] = [row_begin, row_end]
        add(name, category, start, end, pid=process, tid=thread, args=details)
    write_atomically(path, json.dumps({"traceEvents": events, "displayTimeUnit": "ns"}).encode())


def _label(kind: str, thread: int, name: str, process: int = 1) -> dict[str, Any]:
    return {"name": kind, "ph": "M", "pid": process, "tid": thread, "args": {"name": name}}
