"""A profile's timeline: a lane for each thread, for the host's waits, and two for each device."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from armlab.runtime.profiling.profile import Profile

_KEPT_SPANS = 4000
_KINDS = ("transfer", "kernel")


def timeline(profile: Profile) -> tuple[NDArray[Any], list[str]]:
    """The last run's spans, whose `thread` is an index into the lanes' names."""
    last = len(profile.run_seconds) - 1
    rows = profile.events[profile.events["run"] == last]
    lanes = [str(thread) for thread in range(int(rows["thread"].max(initial=0)) + 1)]
    queued = profile.device_events[profile.device_events["run"] == last]
    if profile.devices:
        lanes += ["host waits", *(f"{name} {kind}s" for name in profile.devices for kind in _KINDS)]
    names = [
        "host waits" if kind == "wait" else f"{profile.steps[step].backend} {kind}s"
        for kind, step in zip(queued["kind"].tolist(), queued["step"].tolist(), strict=True)
    ]
    lanes += [name for name in dict.fromkeys(names) if name not in lanes]
    spans = np.zeros(len(rows) + len(queued), rows.dtype)
    spans[: len(rows)] = rows
    for field in ("step", "start_ns", "end_ns"):
        spans[field][len(rows) :] = queued[field]
    spans["thread"][len(rows) :] = [lanes.index(name) for name in names]
    return spans[np.argsort(spans["start_ns"])[:_KEPT_SPANS]], lanes


def device_totals(profile: Profile) -> list[dict[str, Any]]:
    """Each device's seconds: in compiling the plan, and in the last run."""
    events = profile.device_events
    last = events[events["run"] == len(profile.run_seconds) - 1]
    totals = {name: dict.fromkeys(("build", "constants", *_KINDS), 0.0) for name in profile.devices}
    for kind, step, start, end in (
        *profile.preparations,
        *last[["kind", "step", "start_ns", "end_ns"]].tolist(),
    ):
        if kind != "wait" and (total := totals.get(profile.steps[step].backend)):
            total[kind] += (end - start) / 1e9
    return [
        {"backend": name, "name": device.name, "timestamps": device.has_timestamps, **totals[name]}
        for name, device in profile.devices.items()
    ]
