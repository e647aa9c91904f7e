// The primitives that operators lower to. Each has a folder in native/primitives, where
// definition.h states its exact arithmetic. Integer results have the same bits on every back end.
#pragma once

#include "armlab/base.h"
#include "primitives/features/components/definition.h"
#include "primitives/features/edge_thinning/definition.h"
#include "primitives/features/fast_corners/definition.h"
#include "primitives/features/non_max_suppression/definition.h"
#include "primitives/features/optical_flow/definition.h"
#include "primitives/features/peaks/definition.h"
#include "primitives/image/box/definition.h"
#include "primitives/image/demosaic/definition.h"
#include "primitives/image/filter/definition.h"
#include "primitives/image/histogram/definition.h"
#include "primitives/image/hsv/definition.h"
#include "primitives/image/mix/definition.h"
#include "primitives/image/rank/definition.h"
#include "primitives/image/resize/definition.h"
#include "primitives/image/stencil/definition.h"
#include "primitives/image/tile_lookup/definition.h"
#include "primitives/image/warp/definition.h"
#include "primitives/image/yuv/definition.h"
#include "primitives/tensor/convolution/definition.h"
#include "primitives/tensor/elementwise/definition.h"
#include "primitives/tensor/fft/definition.h"
#include "primitives/tensor/filter_bank/definition.h"
#include "primitives/tensor/gather/definition.h"
#include "primitives/tensor/gru/definition.h"
#include "primitives/tensor/lstm/definition.h"
#include "primitives/tensor/normalize/definition.h"
#include "primitives/tensor/pad/definition.h"
#include "primitives/tensor/reduce/definition.h"
#include "primitives/tensor/select/definition.h"
#include "primitives/tensor/top_k/definition.h"

typedef enum {
  AL_PRIMITIVE_COPY,
  AL_PRIMITIVE_ELEMENTWISE,
  AL_PRIMITIVE_SELECT,
  AL_PRIMITIVE_LOOKUP,
  AL_PRIMITIVE_PAD,
  AL_PRIMITIVE_GATHER,
  AL_PRIMITIVE_REDUCE,
  AL_PRIMITIVE_NORMALIZE,
  AL_PRIMITIVE_CONVOLUTION,
  AL_PRIMITIVE_LSTM,
  AL_PRIMITIVE_GRU,
  AL_PRIMITIVE_TOP_K,
  AL_PRIMITIVE_FFT,
  AL_PRIMITIVE_FILTER_BANK,
  AL_PRIMITIVE_MIX,
  AL_PRIMITIVE_HSV,
  AL_PRIMITIVE_YUV,
  AL_PRIMITIVE_FILTER,
  AL_PRIMITIVE_STENCIL,
  AL_PRIMITIVE_RANK,
  AL_PRIMITIVE_RESIZE,
  AL_PRIMITIVE_WARP,
  AL_PRIMITIVE_HISTOGRAM,
  AL_PRIMITIVE_SCAN,
  AL_PRIMITIVE_DEMOSAIC,
  AL_PRIMITIVE_BOX,
  AL_PRIMITIVE_TILE_LOOKUP,
  AL_PRIMITIVE_COMPONENTS,
  AL_PRIMITIVE_EDGE_THINNING,
  AL_PRIMITIVE_HYSTERESIS,
  AL_PRIMITIVE_FAST_CORNERS,
  AL_PRIMITIVE_PEAKS,
  AL_PRIMITIVE_OPTICAL_FLOW,
  AL_PRIMITIVE_NON_MAX_SUPPRESSION,
  AL_PRIMITIVE_COUNT,
} al_primitive;

// Every table of primitives is made from this list, so one that lacks a part fails to link.
#define AL_PRIMITIVES(X)          \
  X(COPY, copy)                   \
  X(ELEMENTWISE, elementwise)     \
  X(SELECT, select)               \
  X(LOOKUP, lookup)               \
  X(PAD, pad)                     \
  X(GATHER, gather)               \
  X(REDUCE, reduce)               \
  X(NORMALIZE, normalize)         \
  X(CONVOLUTION, convolution)     \
  X(LSTM, lstm)                   \
  X(GRU, gru)                     \
  X(TOP_K, top_k)                 \
  X(FFT, fft)                     \
  X(FILTER_BANK, filter_bank)     \
  X(MIX, mix)                     \
  X(HSV, hsv)                     \
  X(YUV, yuv)                     \
  X(FILTER, filter)               \
  X(STENCIL, stencil)             \
  X(RANK, rank)                   \
  X(RESIZE, resize)               \
  X(WARP, warp)                   \
  X(HISTOGRAM, histogram)         \
  X(SCAN, scan)                   \
  X(DEMOSAIC, demosaic)           \
  X(BOX, box)                     \
  X(TILE_LOOKUP, tile_lookup)     \
  X(COMPONENTS, components)       \
  X(EDGE_THINNING, edge_thinning) \
  X(HYSTERESIS, hysteresis)       \
  X(FAST_CORNERS, fast_corners)   \
  X(PEAKS, peaks)                 \
  X(OPTICAL_FLOW, optical_flow)   \
  X(NON_MAX_SUPPRESSION, non_max_suppression)

enum { AL_MAX_OUTPUTS = 2 };

// A tensor as a step sees it. Axis 0 counts planes, which are computed independently; axis 1
// counts rows; the other axes make up a row. Except in a copy, the axes are (planes, height, width,
// channels) and a row is contiguous. Plane and row strides may be padded, zero or negative.
typedef struct {
  al_dtype dtype;
  int32_t rank;  // 4 to AL_MAX_RANK
  int32_t shape[AL_MAX_RANK];
  int64_t strides[AL_MAX_RANK];  // bytes
  int64_t offset;                // bytes from its buffer's start to the first element
  int32_t buffer;                // which of the plan's buffers holds it
  bool constant;                 // its elements never change, so a kernel may pack them
} al_operand;

// One primitive on its operands. It holds no address, and has one layout for 32 and 64 bits, so it
// can be read where it lies in a plan's image.
typedef struct {
  al_primitive primitive;
  int32_t input_count, output_count;
  uint32_t table_bytes;
  int64_t tables;  // bytes from this step to its tables, so a copy of it needs al_copy_step
  al_operand inputs[AL_MAX_INPUTS];
  al_operand outputs[AL_MAX_OUTPUTS];
  union {
    al_elementwise elementwise;
    al_pad pad;
    al_gather gather;
    al_reduce reduce;
    al_normalize normalize;
    al_convolution convolution;
    al_lstm lstm;
    al_gru gru;
    al_top_k top_k;
    al_fft fft;
    al_filter_bank filter_bank;
    al_mix mix;
    al_hsv hsv;
    al_yuv yuv;
    al_filter filter;
    al_stencil stencil;
    al_rank rank;
    al_resize resize;
    al_warp warp;
    al_histogram histogram;
    al_demosaic demosaic;
    al_box box;
    al_tile_lookup tile_lookup;
    al_components components;
    al_edge_thinning edge_thinning;
    al_fast_corners fast_corners;
    al_peaks peaks;
    al_optical_flow optical_flow;
    al_non_max_suppression non_max_suppression;
  };
} al_step;
