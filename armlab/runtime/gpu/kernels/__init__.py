"""The device kernels of each primitive, the most specialised first."""

from armlab.runtime.gpu.kernels.convolution import convolution
from armlab.runtime.gpu.kernels.copy import copy
from armlab.runtime.gpu.kernels.elementwise import elementwise
from armlab.runtime.gpu.kernels.movement import gather, lookup, pad
from armlab.runtime.gpu.kernels.reduce import reduce
from armlab.runtime.gpu.launch import DeviceKernel

# The keys are the names of the core's `al_primitive`.
KERNELS: dict[str, list[DeviceKernel]] = {
    "copy": [copy],
    "elementwise": [elementwise],
    "convolution": [convolution],
    "reduce": [reduce],
    "lookup": [lookup],
    "pad": [pad],
    "gather": [gather],
}
