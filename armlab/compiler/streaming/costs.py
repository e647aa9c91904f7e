"""A rough model of a step's time, from the target's costs. Only its ratios matter."""

import functools
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from armlab.compiler.streaming.dataflow import Task
from armlab.memory import TensorInfo
from armlab.targets.costs import Costs

REPEATED = 0.4  # of the work on a row that a kernel carries down, by each call that reads it
UNPAIRED = 0.3  # more work, if a kernel that prefers pairs of rows gets one


class Cost(NamedTuple):
    work: float  # of all rows, on whole tensors
    turn: float  # added by each call
    unpaired: float  # added by turns of one row


def farness(size: ArrayLike, costs: Costs) -> NDArray[Any]:
    """The share of a buffer's bytes that have left the cache when they are next used."""
    cached, uncached = costs.cached_bytes, costs.cache_bytes
    return np.asarray(np.clip((np.asarray(size) - cached) / (uncached - cached), 0, 1))


@functools.lru_cache
def far_time(size: int, threads: int, costs: Costs) -> float:
    """What one pass over a whole tensor takes, beyond its time in the threads' caches."""
    return size * costs.far_byte * float(farness(size / threads, costs))


def cost_of(task: Task, infos: Mapping[str, TensorInfo], threads: int, costs: Costs) -> Cost:
    operation = task.operation
    primitive, output = operation.primitive, infos[operation.output]
    sizes = [_size(infos[name]) for name in (*operation.inputs, *operation.outputs)]
    time, turn, unpaired = sum(sizes) * costs.byte, float(costs.call), UNPAIRED
    inputs = [infos[name] for name in operation.inputs]
    counts, carries_rows = primitive.cost(inputs, output), primitive.carries_rows
    time += counts.taps * sizes[-1] * costs.tap
    if counts.weights:
        products, element = counts.multiply_adds, inputs[0].dtype.itemsize
        time += sizes[-1] * costs.requantise if output.quantization else 0
        carries_rows = task.scratch > 0 and costs.stages_rows  # or it reads each where it lies
        if counts.depthwise:
            time += products * costs.depthwise_multiply_add
        else:
            time += products * (
                costs.int8_multiply_add if element == 1 else costs.float_multiply_add
            )
            unpaired = 1  # Winograd computes both rows of its squares
            turn += costs.idle_pixels * time / math.prod(output.shape[:-1])
        turn += counts.weights * element * costs.weight_byte
    if carries_rows and task.use and (read := task.use.reads[0]).rows:
        shared = np.maximum(read.end[:-1] - read.first[1:], 0).sum() / len(read.end)
        turn += REPEATED * time * min(shared / read.rows.height, 1) / read.rows.planes
    turn += costs.far_call * float(farness(sizes[0], costs)) * (not task.inputs[0].rows)
    wasted = unpaired * time if task.use and task.use.pairs_rows else 0
    return Cost(time + sum(far_time(size, threads, costs) for size in sizes), turn, wasted)


def _size(info: TensorInfo) -> int:
    return math.prod(info.shape) * info.dtype.itemsize
