#include "host/tensors/geometry.h"

#include <string.h>

#include "host/allocator.h"
#include "runtime/error.h"

// Moves `*edge` by `count` strides. False on overflow.
static bool advance(int64_t *edge, int64_t count, int64_t stride) {
  int64_t distance;
  return !__builtin_mul_overflow(count, stride, &distance) &&
         !__builtin_add_overflow(*edge, distance, edge);
}

al_status al_geometry_check(const al_geometry *geometry, al_error *error) {
  const int64_t size = (int64_t)al_dtype_size(geometry->dtype);
  if (!size || geometry->rank < 0 || geometry->rank > AL_MAX_RANK || geometry->nbytes < size) {
    return al_fail(error, AL_INVALID, "its type, rank or size is out of range.");
  }
  int64_t lowest = geometry->offset, highest = geometry->offset;
  bool aligned = geometry->offset % size == 0, inside = true;
  for (int axis = 0; axis < geometry->rank; axis++) {
    const int64_t length = geometry->shape[axis], stride = geometry->strides[axis];
    const int32_t *padding = geometry->padding[axis], *valid = geometry->valid[axis];
    if (length < 1 || padding[0] < 0 || padding[1] < 0 || valid[0] < 0 || valid[1] < valid[0] ||
        valid[1] > length) {
      return al_fail(error, AL_INVALID, "axis %d has a bad length, padding or valid region.", axis);
    }
    inside &= advance(stride < 0 ? &highest : &lowest, -padding[0], stride);
    inside &= advance(stride < 0 ? &lowest : &highest, length - 1 + padding[1], stride);
    aligned &= length == 1 || stride % size == 0;
  }
  if (!inside || lowest < 0 || highest > geometry->nbytes - size) {
    return al_fail(error, AL_INVALID, "its strides reach outside its buffer.");
  }
  if (!aligned) {
    return al_fail(error, AL_INVALID,
                   "its strides and offset must be multiples of its %d-byte elements. "
                   "Copy the data to aligned memory first.",
                   (int)size);
  }
  return AL_OK;
}

bool al_geometry_same_bytes(const al_geometry *a, const al_geometry *b) {
  const size_t rank = (size_t)a->rank;
  return a->dtype == b->dtype && a->rank == b->rank && a->offset == b->offset &&
         a->nbytes == b->nbytes && !memcmp(a->shape, b->shape, rank * sizeof *a->shape) &&
         !memcmp(a->strides, b->strides, rank * sizeof *a->strides) &&
         !memcmp(a->padding, b->padding, rank * sizeof *a->padding);
}

size_t al_geometry_element_bytes(const al_geometry *geometry) {
  size_t bytes = al_dtype_size(geometry->dtype);
  for (int axis = 0; axis < geometry->rank; axis++) bytes *= (size_t)geometry->shape[axis];
  return bytes;
}

// A copy as nested loops round one memcpy of `run` bytes.
typedef struct {
  int rank;
  size_t run;
  const int64_t *shape, *to_strides, *from_strides;
} copy_loops;

static inline void copy_runs(const copy_loops *loops, uint8_t *to, const uint8_t *from,
                             size_t run) {
  const int axis = loops->rank - 1;
  const int64_t count = loops->shape[axis];
  const int64_t to_stride = loops->to_strides[axis], from_stride = loops->from_strides[axis];
  for (int64_t i = 0; i < count; i++) memcpy(to + i * to_stride, from + i * from_stride, run);
}

static void copy_axis(const copy_loops *loops, int axis, uint8_t *to, const uint8_t *from) {
  if (axis < loops->rank - 1) {
    for (int64_t i = 0; i < loops->shape[axis]; i++) {
      copy_axis(loops, axis + 1, to + i * loops->to_strides[axis],
                from + i * loops->from_strides[axis]);
    }
  } else if (loops->run == 1) {  // a constant size turns memcpy into one move
    copy_runs(loops, to, from, 1);
  } else if (loops->run == 2) {
    copy_runs(loops, to, from, 2);
  } else if (loops->run == 4) {
    copy_runs(loops, to, from, 4);
  } else {
    copy_runs(loops, to, from, loops->run);
  }
}

static void copy_apart(const al_geometry *geometry, const int64_t *shape, uint8_t *to,
                       const int64_t *to_strides, const uint8_t *from,
                       const int64_t *from_strides) {
  copy_loops loops = {geometry->rank, al_dtype_size(geometry->dtype), shape, to_strides,
                      from_strides};
  for (; loops.rank > 0; loops.rank--) {
    const int axis = loops.rank - 1;
    const int64_t run = (int64_t)loops.run;
    if (shape[axis] > 1 && (to_strides[axis] != run || from_strides[axis] != run)) break;
    loops.run *= (size_t)shape[axis];
  }
  if (loops.rank) {
    copy_axis(&loops, 0, to, from);
  } else {
    memmove(to, from, loops.run);
  }
}

typedef struct {
  uintptr_t begin, end;
} extent;

static extent extent_of(const al_geometry *geometry, const uint8_t *first, const int64_t *strides) {
  extent bytes = {(uintptr_t)first, (uintptr_t)first + al_dtype_size(geometry->dtype)};
  for (int axis = 0; axis < geometry->rank; axis++) {
    const int64_t span = (geometry->shape[axis] - 1) * strides[axis];
    *(span < 0 ? &bytes.begin : &bytes.end) += (uintptr_t)span;
  }
  return bytes;
}

al_status al_geometry_copy(const al_geometry *geometry, uint8_t *to, const int64_t *to_strides,
                           const uint8_t *from, const int64_t *from_strides, al_error *error) {
  int64_t shape[AL_MAX_RANK] = {0}, packed[AL_MAX_RANK] = {0};
  int64_t bytes = (int64_t)al_dtype_size(geometry->dtype);
  for (int axis = geometry->rank - 1; axis >= 0; axis--) {
    shape[axis] = geometry->shape[axis];
    packed[axis] = bytes;
    bytes *= shape[axis];
  }
  const extent target = extent_of(geometry, to, to_strides);
  const extent source = extent_of(geometry, from, from_strides);
  if (target.end <= source.begin || source.end <= target.begin) {
    copy_apart(geometry, shape, to, to_strides, from, from_strides);
    return AL_OK;
  }
  uint8_t *staging = al_allocate((size_t)bytes);
  if (!staging) return al_fail(error, AL_NO_MEMORY, "no memory to stage an overlapping copy.");
  copy_apart(geometry, shape, staging, packed, from, from_strides);
  copy_apart(geometry, shape, to, to_strides, staging, packed);
  al_release(staging);
  return AL_OK;
}

// The index in [0, length) that stands in for one outside it.
static int64_t fold(int64_t index, int64_t length, al_border_mode mode) {
  if (mode == AL_BORDER_REPLICATE || length == 1) return index < 0 ? 0 : length - 1;
  const int64_t period = 2 * (length - 1), phase = (index % period + period) % period;
  return phase < length ? phase : period - phase;
}

// Grows a filled box from the valid region, an axis and a slab at a time, so corners come out
// right.
al_status al_geometry_fill_border(const al_geometry *geometry, uint8_t *first, al_border_mode mode,
                                  const void *element, al_error *error) {
  static const int64_t repeated[AL_MAX_RANK] = {0};
  const int64_t *strides = geometry->strides;
  int64_t box[AL_MAX_RANK] = {0};
  uint8_t *corner = first;
  for (int axis = 0; axis < geometry->rank; axis++) {
    box[axis] = geometry->valid[axis][1] - geometry->valid[axis][0];
    if (!box[axis]) {
      return al_fail(error, AL_WRONG_STATE, "its valid region is empty, so it has no border.");
    }
    corner += geometry->valid[axis][0] * strides[axis];
  }
  for (int axis = geometry->rank - 1; axis >= 0; axis--) {
    const int64_t length = box[axis], start = geometry->valid[axis][0];
    const int64_t begin = -start - geometry->padding[axis][0];
    const int64_t end = geometry->shape[axis] - start + geometry->padding[axis][1];
    box[axis] = 1;
    for (int64_t index = begin; index < end; index++) {
      if (index >= 0 && index < length) continue;
      uint8_t *slab = corner + index * strides[axis];
      if (mode == AL_BORDER_CONSTANT) {
        copy_apart(geometry, box, slab, strides, element, repeated);
      } else {
        const uint8_t *source = corner + fold(index, length, mode) * strides[axis];
        copy_apart(geometry, box, slab, strides, source, strides);
      }
    }
    box[axis] = end - begin;
    corner += begin * strides[axis];
  }
  return AL_OK;
}
