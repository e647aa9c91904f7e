"""The device kernels of each primitive, the most specialised first."""

from armlab.primitives import core_primitives, require_all
from armlab.runtime.gpu.kernels.convolution import convolution
from armlab.runtime.gpu.kernels.copy import copy
from armlab.runtime.gpu.kernels.elementwise import elementwise
from armlab.runtime.gpu.kernels.images import IMAGE_KERNELS
from armlab.runtime.gpu.kernels.movement import gather, lookup, pad, select
from armlab.runtime.gpu.kernels.reduce import reduce
from armlab.runtime.gpu.launch import KernelBuilder

# The keys are the names of the primitives.
KERNELS: dict[str, list[KernelBuilder]] = {
    "copy": [copy],
    "elementwise": [elementwise],
    "convolution": [convolution],
    "reduce": [reduce],
    "select": [select],
    "lookup": [lookup],
    "pad": [pad],
    "gather": [gather],
    **IMAGE_KERNELS,
}

REFUSALS = {"normalize": "a device runs the steps of a softmax or a layer norm apart"}
# Irregular work stays on the CPU, and its primitive says why.
_REFUSED = [primitive for primitive in core_primitives() if primitive.irregular]
require_all([*KERNELS, *REFUSALS, *_REFUSED], "device kernel, nor a reason to have none")
