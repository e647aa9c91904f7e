// Convolution, which with the right groups and shapes is also a depthwise convolution, a transposed
// one and a matrix product.
//
// Input 0 is the image (planes, height, width, C) and the output is (planes, height, width, O).
// Input 1 is the weights (planes, O, kernel height, kernel width, C / groups), with any strides.
// Input 2, if there is one, is the bias (planes, 1, 1, O). Output channel o reads the input
// channels of group o / (O / groups). A tap that lands on no input pixel adds nothing.
//
// float32: sum = bias + the sum of pixel * weight, in any order, fused or not, and the output is
// the sum clamped to [low, high]; NaN stays. The bias is float32 or float16. So are the weights, or
// they are 8-bit and stand for scales[o] * (weight - weight_zero). Where a weight is not finite,
// the output's channel is unspecified. A kernel may regroup the sum, so an infinite pixel may give
// NaN.
//
// float16, for the image, the output and any residual: as float32, but the weights and the bias are
// first rounded to float16, and so is the sum after each fused multiply-add. The taps come in the
// order of the weights' axes, unless a kernel regroups the sum. What follows the sum has the bits
// that float32 arithmetic gives when each of the clamp, the activation and the residual sum is
// rounded to float16. Only the CPU's kernels take float16.
//
// int8 or uint8, with weights of either type and an int32 bias:
//   sum = bias + the sum of (pixel - input_zero) * (weight - weight_zero), wrapping in int32
//   output = clamp(round((float)sum * scales[o]) + output_zero, low, high)
// The conversion, the product and `round` each go to the nearest, ties to even. A device that does
// not promise this of its floats gets the same bits from one 24-bit by 24-bit integer product.
//
// The output of bytes may also be float32. It is then (float)sum * scales[o], and the step has one
// group, no spacing, open limits, no activation and no residual.
//
// An activation may follow the clamp. For float32 it is hard swish, with the bits of
// AL_OP_HARD_SWISH. For bytes it is any function, as a table of its 256 results.
//
// Input 3, if there is one, is a residual of the output's type, height and width. It is added to
// the output above, with the bits that an elementwise sum and clamp would give. A float32 residual
// may have fewer channels, and the rest count as zero.
#pragma once

#include "armlab/base.h"
#include "primitives/tensor/elementwise/definition.h"

// Tap k of output i lies at i * stride + k * dilation - before, and input j at j * spacing.
typedef struct {
  int32_t stride, dilation, before;
  int32_t spacing;  // more than 1 in a transposed convolution
} al_convolution_axis;

typedef enum { AL_ACTIVATION_NONE, AL_ACTIVATION_HARD_SWISH, AL_ACTIVATION_TABLE } al_activation;

typedef struct {
  float low, high;  // clamp the real sum
  // If it is quantised: how the convolution's result and the residual are read, and the sum
  // written.
  al_affine affines[3];
} al_residual;

typedef struct {
  al_convolution_axis vertical, horizontal;
  int32_t groups;
  int32_t input_zero, weight_zero, output_zero;
  float low, high;
  al_table scales;  // a float for each output channel, if the weights are 8-bit
  al_residual residual;
  al_activation activation;
  al_table activation_table;  // indexed by the byte, read as unsigned
} al_convolution;
