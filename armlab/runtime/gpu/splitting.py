"""Cuts a launch into pieces that the device accepts, and that end well before its watchdog fires.

Work is counted in loop iterations, over all invocations. The heaviest is the convolution's, with
128 multiply-adds. No GPU was timed for these limits.
"""

import itertools
import math
import re
from typing import NamedTuple

from armlab.memory import Device
from armlab.runtime.gpu.launch import Launch, groups_of
from armlab.runtime.gpu.source import group_shape

_OUTSIDE_LOOPS = 4  # what the rest of an invocation is worth
# Linux resets a small board's GPU after a job of 500 ms. At 2 billion multiply-adds a second, which
# is a guess for the slowest of them, this much takes 130 ms.
_SMALL_GPU, _SMALL_GPU_WORK = re.compile("panfrost|mali|v3d", re.IGNORECASE), 1 << 21
_OTHER_GPU_WORK = 1 << 25


class Piece(NamedTuple):
    origin: tuple[int, ...]  # its first point
    groups: tuple[int, ...]
    work: int


def work_limit(device: Device) -> float:
    """For one piece. A driver that runs on the processor has no watchdog."""
    if _SMALL_GPU.search(device.name):
        return _SMALL_GPU_WORK
    return _OTHER_GPU_WORK if device.is_gpu else math.inf


def group_work(launch: Launch, device: Device) -> int:
    return math.prod(group_shape(launch, device)) * (launch.iterations + _OUTSIDE_LOOPS)


def split_launch(launch: Launch, device: Device) -> list[Piece]:
    """A user's program reads its own global ids, so it stays in one piece."""
    shape, work = group_shape(launch, device), group_work(launch, device)
    room = math.inf if launch.is_program else work_limit(device) / work  # in groups
    axes = []
    for points, size, most in zip(launch.points, shape, device.limits.groups, strict=True):
        total = groups_of(points, size)
        step = max(int(min(total, most, room)), 1)
        axes.append([(k * size, min(step, total - k)) for k in range(0, total, step)])
        room /= step
    pieces = (zip(*piece, strict=True) for piece in itertools.product(*axes))
    return [Piece(origin, groups, math.prod(groups) * work) for origin, groups in pieces]
