// Which kernel takes a convolution. Each has a file in kernels/, which says how it works.
#include "primitives/tensor/convolution/kernels/channels.h"

enum { MAX_PATCH_SPAN = 1 << 24, MAX_PHASES = 256 };

static bool is_depthwise(const al_step *step) {
  const al_convolution *convolution = &step->convolution;
  const al_filter_shape shape = al_filter_shape_of(step);
  const ptrdiff_t reach = larger((ptrdiff_t)shape.height * convolution->vertical.dilation,
                                 (ptrdiff_t)shape.width * convolution->horizontal.dilation);
  return shape.inputs == 1 && shape.outputs == 1 && convolution->groups >= LANES &&
         larger(shape.height, shape.width) <= MAX_DEPTHWISE_SIDE &&
         reach <= 8 * MAX_DEPTHWISE_SIDE && convolution->horizontal.stride <= MAX_DEPTHWISE_SIDE &&
         convolution->vertical.spacing == 1 && convolution->horizontal.spacing == 1;
}

// Channels that leave a 64-byte vector ragged are left to the next set down.
static bool fills_a_vector(const al_step *step) {
  return VECTOR_BYTES < 64 || al_channels(&step->outputs[0]) >= LANES;
}

// A stage holds all that lies between a patch's taps, which a vast dilation makes absurd.
static bool fits_a_stage(const al_step *step) {
  const al_filter_shape shape = al_filter_shape_of(step);
  const double rows = (shape.height - 1.0) * step->convolution.vertical.dilation + 1;
  const double columns = (shape.width - 1.0) * step->convolution.horizontal.dilation + 1;
  return rows * columns * al_channels(&step->inputs[AL_IMAGE]) <= MAX_PATCH_SPAN;
}

static bool depthwise_real(const al_step *step) { return is_real(step) && is_depthwise(step); }
static bool gemm_real(const al_step *step) {
  return is_real(step) && fills_a_vector(step) && fits_a_stage(step);
}

// Each phase needs a tap and an output.
static bool axis_has_phases(const al_step *step, const al_convolution_axis *axis, int index) {
  return axis->stride == 1 && axis->dilation == 1 && axis->spacing <= MAX_PHASES &&
         axis->spacing <= step->inputs[AL_WEIGHTS].shape[index + 1] &&
         axis->spacing <= step->outputs[0].shape[index];
}
static bool has_phases(const al_step *step) {
  const al_convolution_axis *down = &step->convolution.vertical,
                            *across = &step->convolution.horizontal;
  return axis_has_phases(step, down, 1) && axis_has_phases(step, across, 2) &&
         down->spacing * across->spacing > 1 && down->spacing * across->spacing <= MAX_PHASES;
}
static bool transposed_real(const al_step *step) { return gemm_real(step) && has_phases(step); }

// With fewer channels or pixels, the transforms cost more than they save.
static bool winograd_real(const al_step *step) {
  const al_convolution_axis *down = &step->convolution.vertical,
                            *across = &step->convolution.horizontal;
  const al_filter_shape shape = al_filter_shape_of(step);
  const bool plain = down->stride == 1 && down->dilation == 1 && down->spacing == 1 &&
                     across->stride == 1 && across->dilation == 1 && across->spacing == 1;
  return is_real(step) && plain && step->convolution.groups == 1 && shape.height == 3 &&
         shape.width == 3 && smaller(shape.inputs, shape.outputs) >= 16 &&
         smaller(al_height(&step->outputs[0]), al_width(&step->outputs[0])) >= 4;
}

#if !REAL_IS_FLOAT16

static bool gemm_q8(const al_step *step) {
  return al_is_quantized(step) && fills_a_vector(step) && fits_a_stage(step);
}
static bool transposed_q8(const al_step *step) { return gemm_q8(step) && has_phases(step); }
static bool depthwise_q8(const al_step *step) {
  return al_is_quantized(step) && is_depthwise(step);
}

// Only a zero point at the very bottom of its type leaves weights that two parts cannot hold.
static bool fits_two_parts(const al_step *step) { return weight_excess(step) <= INT8_MAX; }

static bool depthwise_q8_column(const al_step *step) {
  const al_filter_shape shape = al_filter_shape_of(step);
  return al_is_quantized(step) && shape.inputs == 1 && shape.outputs == 1 &&
         step->convolution.groups >= LANES && al_width(&step->outputs[0]) == 1 &&
         al_filter_length(shape) <= MAX_COLUMN_TAPS && fits_two_parts(step);
}

#endif

#if defined(HAS_DEPTHWISE_3X3)
static bool depthwise_q8_3x3(const al_step *step) {
  const al_convolution_axis *across = &step->convolution.horizontal;
  const al_filter_shape shape = al_filter_shape_of(step);
  return depthwise_q8(step) && shape.height == 3 && shape.width == 3 && across->stride <= 2 &&
         across->dilation == 1 && step->convolution.groups >= 2 * LANES && fits_two_parts(step);
}
#endif

#define KERNEL(name, accepts, prepare, file) \
  {name, accepts, AL_OWN(file##_needs), prepare, AL_OWN(file##_pack), AL_RUN(AL_OWN(file##_run))}

const al_kernel AL_KERNELS(convolution)[] = {
#if REAL_IS_FLOAT16
    KERNEL("depthwise_f16", depthwise_real, NULL, depthwise_f32),
    KERNEL("convolution_winograd_f16", winograd_real, NULL, winograd),
    KERNEL("convolution_transposed_f16", transposed_real, AL_OWN(transposed_prepare), transposed),
    KERNEL("convolution_f16", gemm_real, AL_OWN(gemm_prepare), gemm),
#else
    KERNEL("depthwise_f32", depthwise_real, NULL, depthwise_f32),
    KERNEL("depthwise_q8_column", depthwise_q8_column, AL_OWN(depthwise_q8_column_prepare),
           depthwise_q8_column),
#if defined(HAS_DEPTHWISE_3X3)
    KERNEL("depthwise_q8_3x3", depthwise_q8_3x3, AL_OWN(depthwise_q8_3x3_prepare),
           depthwise_q8_3x3),
#endif
    KERNEL("depthwise_q8", depthwise_q8, AL_OWN(depthwise_q8_prepare), depthwise_q8),
    KERNEL("convolution_winograd_f32", winograd_real, NULL, winograd),
    KERNEL("convolution_transposed_f32", transposed_real, AL_OWN(transposed_prepare), transposed),
    KERNEL("convolution_transposed_q8", transposed_q8, AL_OWN(transposed_prepare), transposed),
    KERNEL("convolution_f32", gemm_real, AL_OWN(gemm_prepare), gemm),
    KERNEL("convolution_q8", gemm_q8, AL_OWN(gemm_prepare), gemm),
#endif
    {0},
};
