"""Tensors, their memory, pools and planners."""

from armlab.memory.devices import Device
from armlab.memory.event_log import Event, events
from armlab.memory.info import Padding, TensorInfo
from armlab.memory.layout import Block, Layout
from armlab.memory.mapping import Mapping
from armlab.memory.planners import plan
from armlab.memory.pool import MemoryGroup, Pool
from armlab.memory.quantization import Quantization
from armlab.memory.tensor import Tensor

__all__ = [
    "Block",
    "Device",
    "Event",
    "Layout",
    "Mapping",
    "MemoryGroup",
    "Padding",
    "Pool",
    "Quantization",
    "Tensor",
    "TensorInfo",
    "events",
    "plan",
]
