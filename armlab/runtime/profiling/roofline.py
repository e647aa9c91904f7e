"""The most that this machine's cores do in a second, and how near each step comes."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from armlab._native import call, ffi, lib
from armlab.runtime.loads import Arithmetic, Load
from armlab.runtime.profiling.profile import Profile
from armlab.targets.host import ISA_CODES, current_isa, thread_count

# Every first-level cache holds the smallest working set, and few last-level ones the largest.
_SMALLEST_SET, _LARGEST_SET = 16 << 10, 128 << 20
_PEAKS = {"float32": lib.AL_PEAK_FLOAT32, "int8": lib.AL_PEAK_INT8}
_MOST_RETRIES = 3  # since Winograd is above the roof for good reason

_peaks: dict[tuple["Roofline", int, int], float] = {}
_retries: Counter["Roofline"] = Counter()


class StepRate(NamedTuple):
    """A step's multiply-adds and bytes a second, in units of 10⁹, and the roof above them.

    `share` is the least time that the roof allows over the time taken, and `bound` says which
    part of the roof that is. Only the CPU's own kernels have a roof; for other steps it is None.
    """

    gmacs: float
    gbs: float
    share: float | None = None
    bound: Literal["arithmetic", "memory"] | None = None
    peak_gmacs: float | None = None
    peak_gbs: float | None = None
    arithmetic: Arithmetic | None = None


@dataclass(frozen=True)
class Roofline:
    """Each figure is measured when the process first asks for it."""

    threads: int
    isa: str

    def gmacs(self, arithmetic: Arithmetic) -> float:
        return _measure(self, _PEAKS[arithmetic], 0)

    def gbs(self, nbytes: int) -> float:
        """Reading or copying, whichever is faster, in memory of about that size."""
        size = 1 << min(max(nbytes, _SMALLEST_SET), _LARGEST_SET).bit_length() - 1
        return max(_measure(self, peak, size) for peak in (lib.AL_PEAK_READ, lib.AL_PEAK_COPY))

    def rate(self, load: Load, seconds: float) -> StepRate:
        if not seconds > 0:
            return StepRate(0.0, 0.0)
        moved, arithmetic = load.moved + load.through_rings, load.arithmetic
        gmacs, gbs = load.multiply_adds / seconds / 1e9, moved / seconds / 1e9
        if arithmetic is None:
            return StepRate(gmacs, gbs)
        peak_gmacs, peak_gbs = self.gmacs(arithmetic), self.gbs(int(load.moved))
        if load.through_rings:
            in_rings = load.through_rings / self.gbs(load.ring_bytes)
            peak_gbs = moved / (load.moved / peak_gbs + in_rings)
        computing, moving = gmacs / peak_gmacs, gbs / peak_gbs
        return StepRate(
            gmacs,
            gbs,
            max(computing, moving),
            "arithmetic" if computing > moving else "memory",
            peak_gmacs,
            peak_gbs,
            arithmetic,
        )


def roofline(threads: int | None = None, isa: str | None = None) -> Roofline:
    """By default, for the threads and the instruction set that `compile` would use."""
    return Roofline(thread_count(threads), isa or current_isa())


def step_rates(profile: Profile, seconds: Iterable[float]) -> tuple[StepRate, ...]:
    """For the profile's steps, if each took that long."""
    roof = Roofline(profile.threads, profile.isa)
    loads = profile._loads
    if profile._is_remote:  # this machine's roof says nothing of a board's
        loads = tuple(load._replace(arithmetic=None) for load in loads)
    return tuple(map(roof.rate, loads, map(float, seconds)))


def checked_step_rates(profile: Profile, seconds: Sequence[float]) -> tuple[StepRate, ...]:
    """A step above the roof may show that the machine was busy when that was measured."""
    rates, roof = step_rates(profile, seconds), Roofline(profile.threads, profile.isa)
    if all((rate.share or 0) <= 1 for rate in rates) or _retries[roof] == _MOST_RETRIES:
        return rates
    _retries[roof] += 1
    for key in [key for key in list(_peaks) if key[0] == roof]:
        _peaks[key] = max(_peaks[key], _measure_now(*key))
    return step_rates(profile, seconds)


def _measure(roof: Roofline, peak: int, nbytes: int) -> float:
    key = roof, peak, nbytes
    return _peaks.get(key) or _peaks.setdefault(key, _measure_now(*key))


def _measure_now(roof: Roofline, peak: int, nbytes: int) -> float:
    rate, threads = ffi.new("double *"), min(roof.threads, thread_count())  # more only take turns
    call(lib.al_measure_peak, peak, ISA_CODES[roof.isa], threads, nbytes, rate)
    return float(rate[0]) / 1e9
