#include "cpu/kernels/tiles.h"

const al_kernel AL_KERNELS(convolution)[] = {{0}};
