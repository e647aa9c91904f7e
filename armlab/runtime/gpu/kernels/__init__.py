"""The device kernels of each primitive, the most specialised first."""

from armlab.runtime.gpu.kernels.copy import copy
from armlab.runtime.gpu.kernels.elementwise import elementwise
from armlab.runtime.gpu.launch import DeviceKernel

# The keys are the names of the core's `al_primitive`.
KERNELS: dict[str, list[DeviceKernel]] = {
    "copy": [copy],
    "elementwise": [elementwise],
}
