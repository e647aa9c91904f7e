"""Tensors, their memory, pools and planners."""

from armlab.memory.info import Padding, TensorInfo
from armlab.memory.layout import Block, Layout
from armlab.memory.planners import plan
from armlab.memory.quantization import Quantization
from armlab.memory.tensor import Tensor

__all__ = ["Block", "Layout", "Padding", "Quantization", "Tensor", "TensorInfo", "plan"]
