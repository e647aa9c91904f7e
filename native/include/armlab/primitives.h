// The primitives that operators lower to, and the exact arithmetic of each.
// Integer results have the same bits on every back end.
#pragma once

#include "armlab/base.h"
#include "armlab/border.h"
#include "armlab/convolution.h"
#include "armlab/elementwise.h"
#include "armlab/features.h"
#include "armlab/irregular.h"
#include "armlab/movement.h"
#include "armlab/reduce.h"
#include "armlab/statistics.h"
#include "armlab/vision.h"

enum { AL_MAX_OUTPUTS = 2 };

// A tensor as a step sees it. Axis 0 counts planes, which are computed independently; axis 1
// counts rows; the other axes make up a row. Except in a copy, the axes are (planes, height, width,
// channels) and a row is contiguous. Plane and row strides may be padded, zero or negative.
typedef struct {
  al_dtype dtype;
  int32_t rank;  // 4 to AL_MAX_RANK
  int32_t shape[AL_MAX_RANK];
  int64_t strides[AL_MAX_RANK];  // bytes
  int32_t buffer;                // which of the plan's buffers holds it
  int64_t offset;                // bytes from that buffer's start to the first element
  const void *constant;  // that element, if it never changes: a kernel may then pack it. Or NULL.
} al_operand;

// Mix: each output channel is an offset plus a weighted sum of the pixel's channels, counted
// through all inputs. uint8 -> uint8 scales the weights and the offset by 2^15 and rounds them half
// to even, sums, then rounds half up and saturates. float32 -> float32 sums in float32.
enum { AL_MAX_MIX_CHANNELS = 4 };

typedef struct {
  float weights[AL_MAX_MIX_CHANNELS][AL_MAX_MIX_CHANNELS];  // [output][input], each within +-4
  float offsets[AL_MAX_MIX_CHANNELS];                       // each within +-1024
} al_mix;

// Separable filter: correlation with the outer product of two odd, centred tap lists, channel by
// channel. The output has the input's shape.
// uint8 -> uint8 or int16: the taps are whole numbers whose magnitudes sum to at most 256 on each
// axis; the exact sum is divided by 2^shift, rounded half up and saturated.
// float32 -> float32: any finite taps, summed in any order, and shift is 0. A tap of 0 adds
// nothing, even where it lies on a NaN.
enum { AL_MAX_TAPS = 63 };

typedef struct {
  int32_t count;
  float weights[AL_MAX_TAPS];
} al_taps;

typedef struct {
  al_taps vertical, horizontal;
  int32_t shift;
  al_border border;
} al_filter;

// Resize: along each axis, output i is the sum over k < taps of
// weights[i * taps + k] * input[first[i] + k]. `first` never decreases, and may point outside the
// image. An output's weights are not negative and sum to 1; a tap of weight 0 adds nothing, even
// where it lies on a NaN. One tap on both axes moves elements of any type untouched. Otherwise
// input and output are both uint8 (rounded half up) or both float32. Each sum runs over ascending k
// in float32, with the products rounded. The vertical sums are taken first, unless the output is
// taller than the input.
typedef struct {
  int32_t taps;
  const int32_t *first;
  const float *weights;
} al_resampling;

typedef struct {
  al_resampling vertical, horizontal;
  al_border border;
} al_resize;

typedef enum {
  AL_PRIMITIVE_COPY,  // between operands of one shape and type, with any strides
  AL_PRIMITIVE_ELEMENTWISE,
  AL_PRIMITIVE_MIX,
  AL_PRIMITIVE_FILTER,
  AL_PRIMITIVE_RESIZE,
  AL_PRIMITIVE_CONVOLUTION,
  AL_PRIMITIVE_LOOKUP,
  AL_PRIMITIVE_PAD,
  AL_PRIMITIVE_GATHER,
  AL_PRIMITIVE_REDUCE,
  AL_PRIMITIVE_LSTM,
  AL_PRIMITIVE_FFT,
  AL_PRIMITIVE_SUPPRESS,
  AL_PRIMITIVE_STENCIL,
  AL_PRIMITIVE_RANK,
  AL_PRIMITIVE_WARP,
  AL_PRIMITIVE_YUV,
  AL_PRIMITIVE_HISTOGRAM,
  AL_PRIMITIVE_SCAN,
  AL_PRIMITIVE_RIDGES,
  AL_PRIMITIVE_ARCS,
  AL_PRIMITIVE_HYSTERESIS,
  AL_PRIMITIVE_COLLECT,
  AL_PRIMITIVE_TRACK,
  AL_PRIMITIVE_HSV,
  AL_PRIMITIVE_COUNT,
} al_primitive;

// One primitive on its operands. The tables that it points to must outlive the plan.
typedef struct {
  al_primitive primitive;
  int32_t input_count, output_count;
  al_operand inputs[AL_MAX_INPUTS];
  al_operand outputs[AL_MAX_OUTPUTS];
  union {
    al_elementwise elementwise;
    al_mix mix;
    al_filter filter;
    al_resize resize;
    al_convolution convolution;
    al_pad pad;
    al_gather gather;
    al_reduce reduce;
    al_lstm lstm;
    al_fft fft;
    al_suppress suppress;
    al_stencil stencil;
    al_rank rank;
    al_warp warp;
    al_yuv yuv;
    al_hsv hsv;
    al_histogram histogram;
    al_ridges ridges;
    al_arcs arcs;
    al_collect collect;
    al_track track;
  };
} al_step;
