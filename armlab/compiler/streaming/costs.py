"""A rough model of time, in nanoseconds. Only its ratios matter.

The numbers were fitted to profiles on an x86 core with 1 MB of second-level cache.
"""

import functools
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from armlab.compiler.streaming.dataflow import Task
from armlab.memory import TensorInfo

BYTE = 0.015  # that a kernel reads or writes in the cache
FAR_BYTE = 0.015  # more, if it is not there
CACHED, UNCACHED = 256 << 10, 1 << 20  # the sizes between which a tensor comes to be far
TAP = 0.004  # of an image filter, for each byte of output
MULTIPLY_ADD = {1: 1 / 220, 4: 1 / 55}  # by the size of an element
DEPTHWISE_MULTIPLY_ADD = 1 / 60
REQUANTISE = 0.05  # an element
CALL = 100  # of a kernel
FAR_CALL = 700  # more, to start fetching an input that is not in the cache
WEIGHT_BYTE = 0.005  # that each call reads again
IDLE_PIXELS = 2  # in a call's last tile of a product
REPEATED = 0.4  # of the work on a row that a kernel carries down, by each call that reads it
UNPAIRED = 0.3  # more work, if a kernel that prefers pairs of rows gets one
THREAD = 1500  # the least work for which a thread is called
JOIN = 1000  # of threads, after a step or a stream


class Cost(NamedTuple):
    work: float  # of all rows, on whole tensors
    turn: float  # added by each call
    unpaired: float  # added by turns of one row


def farness(size: ArrayLike) -> NDArray[Any]:
    """The share of a buffer's bytes that have left the cache when they are next used."""
    return np.asarray(np.clip((np.asarray(size) - CACHED) / (UNCACHED - CACHED), 0, 1))


@functools.lru_cache
def far_time(size: int, threads: int) -> float:
    """What one pass over a whole tensor takes, beyond its time in the threads' caches."""
    return size * FAR_BYTE * float(farness(size / threads))


def cost_of(task: Task, infos: Mapping[str, TensorInfo], threads: int) -> Cost:
    operation = task.operation
    primitive, output = operation.primitive, infos[operation.output]
    sizes = [_size(infos[name]) for name in (*operation.inputs, *operation.outputs)]
    time, turn, unpaired = sum(sizes) * BYTE, float(CALL), UNPAIRED
    inputs = [infos[name] for name in operation.inputs]
    counts, carries_rows = primitive.cost(inputs, output), primitive.carries_rows
    time += counts.taps * sizes[-1] * TAP
    if counts.weights:
        products, element = counts.multiply_adds, inputs[0].dtype.itemsize
        time += sizes[-1] * REQUANTISE if output.quantization else 0
        carries_rows = task.scratch > 0  # or it reads each where it lies
        if counts.depthwise:
            time += products * DEPTHWISE_MULTIPLY_ADD
        else:
            time += products * MULTIPLY_ADD[element]
            unpaired = 1  # Winograd computes both rows of its squares
            turn += IDLE_PIXELS * time / math.prod(output.shape[:-1])
        turn += counts.weights * element * WEIGHT_BYTE
    if carries_rows and task.use and (read := task.use.reads[0]).rows:
        shared = np.maximum(read.end[:-1] - read.first[1:], 0).sum() / len(read.end)
        turn += REPEATED * time * min(shared / read.rows.height, 1) / read.rows.planes
    turn += FAR_CALL * float(farness(sizes[0])) * (not task.inputs[0].rows)
    wasted = unpaired * time if task.use and task.use.pairs_rows else 0
    return Cost(time + sum(far_time(size, threads) for size in sizes), turn, wasted)


def _size(info: TensorInfo) -> int:
    return math.prod(info.shape) * info.dtype.itemsize
