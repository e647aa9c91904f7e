// OpenCV's model of a lens, on a vector of rays. Computing positions spares undistortion the eight
// bytes a pixel that maps would take.
#pragma once

#include "primitives/kernel.h"
#include "simd/vector.h"

// r (factors[0] + r (factors[1] + ...))
AL_INLINE vf32 power_series(const float *factors, int count, vf32 r) {
  vf32 sum = f32_multiply(r, f32_splat(factors[count - 1]));
  for (int k = count - 2; k >= 0; k--) sum = f32_multiply(r, f32_add(f32_splat(factors[k]), sum));
  return sum;
}

AL_INLINE void pass_through_lens(const al_lens *lens, vf32 *x, vf32 *y) {
  const vf32 ray[] = {*x, *y}, squares[] = {f32_multiply(*x, *x), f32_multiply(*y, *y)};
  const vf32 r = f32_add(squares[0], squares[1]), product = f32_multiply(*x, *y);
  const vf32 gain = f32_divide(f32_add(f32_splat(1), power_series(lens->radial[0], 3, r)),
                               f32_add(f32_splat(1), power_series(lens->radial[1], 3, r)));
  for (int axis = 0; axis < 2; axis++) {
    vf32 bent = f32_add(f32_multiply(ray[axis], gain),
                        f32_multiply(f32_splat(2 * lens->tangential[axis]), product));
    bent = f32_add(bent, f32_multiply(f32_splat(lens->tangential[!axis]),
                                      f32_add(r, f32_add(squares[axis], squares[axis]))));
    bent = f32_add(bent, power_series(lens->prism[axis], 2, r));
    bent = f32_add(f32_multiply(bent, f32_splat(lens->focus[axis])), f32_splat(lens->centre[axis]));
    *(axis ? y : x) = f32_multiply(f32_round(f32_multiply(bent, f32_splat(AL_LENS_STEPS))),
                                   f32_splat(1.0f / AL_LENS_STEPS));
  }
}
