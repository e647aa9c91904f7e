"""A profile's timeline: lanes for threads, delegates, the host's waits and devices."""

from typing import Any, TypedDict

import numpy as np
from numpy.typing import NDArray

from armlab._native import lib
from armlab.runtime.profiling.profile import Profile, spans_of

_KEPT_SPANS = 4000
_KINDS = ("transfer", "kernel")


class DeviceTimes(TypedDict):
    """Seconds: `build` and `constants` once, in compiling the plan; the others in the last run."""

    backend: str
    name: str
    timestamps: bool
    build: float
    constants: float
    transfer: float
    kernel: float


def timeline(profile: Profile) -> tuple[NDArray[Any], list[str]]:
    """The last run's spans, whose `thread` is an index into the lanes' names."""
    last = len(profile.run_seconds) - 1
    rows = profile.events[profile.events["run"] == last]
    lanes = [str(thread) for thread in range(int(rows["thread"].max(initial=-1)) + 1)]
    queued = profile.device_events[profile.device_events["run"] == last]
    if profile.devices:
        lanes += ["host waits", *(f"{name} {kind}s" for name in profile.devices for kind in _KINDS)]
    names = [
        "host waits" if kind == "wait" else f"{profile.steps[step].backend} {kind}s"
        for kind, step in zip(queued["kind"].tolist(), queued["step"].tolist(), strict=True)
    ]
    # A delegate or a custom operator records no rows, so its step is drawn whole.
    whole = spans_of(profile)
    whole = whole[(whole["run"] == last) & (whole["kind"] == lib.AL_SPAN_STEP)]
    busy = {step.index for step in profile.steps if step.bytes_read or step.bytes_written}
    whole = whole[np.isin(whole["step"], list(busy - {*rows["step"], *queued["step"]}))]
    names += [profile.steps[step].backend for step in whole["step"].tolist()]
    lanes += [name for name in dict.fromkeys(names) if name not in lanes]
    spans = np.zeros(len(rows) + len(names), rows.dtype)
    spans[: len(rows)] = rows
    for field in ("step", "start_ns", "end_ns"):
        spans[field][len(rows) :] = np.concatenate([queued[field], whole[field]])
    spans["thread"][len(rows) :] = [lanes.index(name) for name in names]
    return spans[np.argsort(spans["start_ns"])[:_KEPT_SPANS]], lanes


def device_totals(profile: Profile) -> list[DeviceTimes]:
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
        DeviceTimes(
            backend=name,
            name=device.name,
            timestamps=device.has_timestamps,
            build=totals[name]["build"],
            constants=totals[name]["constants"],
            transfer=totals[name]["transfer"],
            kernel=totals[name]["kernel"],
        )
        for name, device in profile.devices.items()
    ]
