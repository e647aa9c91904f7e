"""Tensors, their memory, pools and planners."""

from armlab.memory.info import Padding, TensorInfo
from armlab.memory.quantization import Quantization
from armlab.memory.tensor import Tensor

__all__ = ["Padding", "Quantization", "Tensor", "TensorInfo"]
