"""The device kernels of each primitive, the most specialised first."""

from armlab.runtime.gpu.kernels.convolution import convolution
from armlab.runtime.gpu.kernels.copy import copy
from armlab.runtime.gpu.kernels.elementwise import elementwise
from armlab.runtime.gpu.kernels.images import IMAGE_KERNELS
from armlab.runtime.gpu.kernels.movement import gather, lookup, pad
from armlab.runtime.gpu.kernels.reduce import reduce
from armlab.runtime.gpu.launch import KernelBuilder

# The keys are the names of the core's `al_primitive`.
KERNELS: dict[str, list[KernelBuilder]] = {
    "copy": [copy],
    "elementwise": [elementwise],
    "convolution": [convolution],
    "reduce": [reduce],
    "lookup": [lookup],
    "pad": [pad],
    "gather": [gather],
    **IMAGE_KERNELS,
}

# Why the other primitives stay on the CPU.
IRREGULAR = {
    "lstm": "each step in time waits for the one before it",
    "fft": "its short passes wait for each other",
    "suppress": "each box depends on the boxes that were kept before it",
    "hysteresis": "it follows edges from pixel to pixel",
    "collect": "it sorts a list whose length depends on the pixels",
    "track": "each point takes its own number of steps",
}
