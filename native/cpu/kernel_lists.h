// Each instruction set has one list of kernels for each primitive. A list holds the most
// specialised kernel first, and ends with a kernel that has no name.
#pragma once

#include "cpu/kernel.h"

#define AL_DECLARE_KERNEL_LISTS(set)                                                            \
  extern const al_kernel al_##set##_copy[], al_##set##_elementwise[], al_##set##_mix[],         \
      al_##set##_filter[], al_##set##_resize[], al_##set##_lookup[], al_##set##_pad[],          \
      al_##set##_gather[], al_##set##_reduce[], al_##set##_convolution[], al_##set##_stencil[], \
      al_##set##_rank[], al_##set##_warp[], al_##set##_yuv[], al_##set##_histogram[],           \
      al_##set##_scan[], al_##set##_ridges[], al_##set##_arcs[], al_##set##_hsv[]

#define AL_KERNEL_LISTS(set)                               \
  {                                                        \
      [AL_PRIMITIVE_COPY] = al_##set##_copy,               \
      [AL_PRIMITIVE_ELEMENTWISE] = al_##set##_elementwise, \
      [AL_PRIMITIVE_MIX] = al_##set##_mix,                 \
      [AL_PRIMITIVE_FILTER] = al_##set##_filter,           \
      [AL_PRIMITIVE_RESIZE] = al_##set##_resize,           \
      [AL_PRIMITIVE_LOOKUP] = al_##set##_lookup,           \
      [AL_PRIMITIVE_PAD] = al_##set##_pad,                 \
      [AL_PRIMITIVE_GATHER] = al_##set##_gather,           \
      [AL_PRIMITIVE_REDUCE] = al_##set##_reduce,           \
      [AL_PRIMITIVE_CONVOLUTION] = al_##set##_convolution, \
      [AL_PRIMITIVE_STENCIL] = al_##set##_stencil,         \
      [AL_PRIMITIVE_RANK] = al_##set##_rank,               \
      [AL_PRIMITIVE_WARP] = al_##set##_warp,               \
      [AL_PRIMITIVE_HISTOGRAM] = al_##set##_histogram,     \
      [AL_PRIMITIVE_SCAN] = al_##set##_scan,               \
      [AL_PRIMITIVE_RIDGES] = al_##set##_ridges,           \
      [AL_PRIMITIVE_ARCS] = al_##set##_arcs,               \
      [AL_PRIMITIVE_HSV] = al_##set##_hsv,                 \
      [AL_PRIMITIVE_YUV] = al_##set##_yuv}

AL_DECLARE_KERNEL_LISTS(reference);

// The irregular primitives have one plain kernel each, for all instruction sets.
extern const al_kernel al_reference_lstm[], al_reference_fft[], al_reference_suppress[],
    al_reference_hysteresis[], al_reference_collect[], al_reference_track[];
