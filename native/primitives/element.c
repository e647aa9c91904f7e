#include "primitives/element.h"

#include "primitives/float16.h"
#include "primitives/operands.h"

static const struct {
  int64_t lowest;
  uint64_t highest;
} limits[AL_DTYPE_COUNT] = {
    [AL_BOOL] = {0, 1},
    [AL_UINT8] = {0, UINT8_MAX},
    [AL_INT8] = {INT8_MIN, INT8_MAX},
    [AL_UINT16] = {0, UINT16_MAX},
    [AL_INT16] = {INT16_MIN, INT16_MAX},
    [AL_UINT32] = {0, UINT32_MAX},
    [AL_INT32] = {INT32_MIN, INT32_MAX},
    [AL_UINT64] = {0, UINT64_MAX},
    [AL_INT64] = {INT64_MIN, INT64_MAX},
};

int64_t al_read_integer(al_dtype dtype, const void *row, ptrdiff_t index) {
  switch (dtype) {
    case AL_BOOL:
      return ((const uint8_t *)row)[index] != 0;
    case AL_UINT8:
      return ((const uint8_t *)row)[index];
    case AL_INT8:
      return ((const int8_t *)row)[index];
    case AL_UINT16:
      return ((const uint16_t *)row)[index];
    case AL_INT16:
      return ((const int16_t *)row)[index];
    case AL_UINT32:
      return ((const uint32_t *)row)[index];
    case AL_INT32:
      return ((const int32_t *)row)[index];
    default:
      return ((const int64_t *)row)[index];
  }
}

void al_write_low_bits(al_dtype dtype, void *row, ptrdiff_t index, int64_t value) {
  if (dtype == AL_BOOL) value = value != 0;
  switch (al_dtype_size(dtype)) {
    case 1:
      ((uint8_t *)row)[index] = (uint8_t)value;
      break;
    case 2:
      ((uint16_t *)row)[index] = (uint16_t)value;
      break;
    case 4:
      ((uint32_t *)row)[index] = (uint32_t)value;
      break;
    default:
      ((uint64_t *)row)[index] = (uint64_t)value;
  }
}

static void write_integer(al_dtype dtype, void *row, ptrdiff_t index, int64_t value) {
  if (dtype == AL_BOOL) value = value != 0;
  if (value < limits[dtype].lowest) value = limits[dtype].lowest;
  if (value > 0 && (uint64_t)value > limits[dtype].highest) value = (int64_t)limits[dtype].highest;
  al_write_low_bits(dtype, row, index, value);
}

// For a value that may be past int64's range.
static void write_unsigned(al_dtype dtype, void *row, ptrdiff_t index, uint64_t value) {
  const uint64_t highest = limits[dtype].highest;
  al_write_low_bits(dtype, row, index, (int64_t)(value < highest ? value : highest));
}

static void write_rounded(al_dtype dtype, void *row, ptrdiff_t index, float value) {
  if (value >= 0x1p63f) {
    write_unsigned(dtype, row, index, value < 0x1p64f ? (uint64_t)value : UINT64_MAX);
  } else {
    write_integer(dtype, row, index,
                  isnan(value)       ? 0
                  : value > -0x1p63f ? llrintf(value)
                                     : INT64_MIN);
  }
}

float al_read_element(al_dtype dtype, const void *row, ptrdiff_t index) {
  switch (dtype) {
    case AL_FLOAT32:
      return ((const float *)row)[index];
    case AL_FLOAT16:
      return al_from_float16(((const uint16_t *)row)[index]);
    case AL_UINT64:
      return (float)((const uint64_t *)row)[index];
    default:
      return (float)al_read_integer(dtype, row, index);
  }
}

void al_write_element(al_dtype dtype, void *row, ptrdiff_t index, float value) {
  switch (dtype) {
    case AL_FLOAT32:
      ((float *)row)[index] = value;
      break;
    case AL_FLOAT16:
      ((uint16_t *)row)[index] = al_to_float16(value);
      break;
    case AL_BOOL:
      ((uint8_t *)row)[index] = value != 0;
      break;
    default:
      write_rounded(dtype, row, index, value);
  }
}

void al_convert_element(al_dtype from, const void *source, al_dtype to, void *target,
                        ptrdiff_t index) {
  if (al_is_float(from) || al_is_float(to)) {
    // An integer that float32 rounds is far past float16's range, so nothing is rounded twice.
    al_write_element(to, target, index, al_read_element(from, source, index));
  } else if (from == AL_UINT64) {
    write_unsigned(to, target, index, ((const uint64_t *)source)[index]);
  } else {
    write_integer(to, target, index, al_read_integer(from, source, index));
  }
}

bool al_can_hold(al_dtype dtype, float value) {
  if (al_is_float(dtype)) return true;
  return value == truncf(value) && value >= (double)limits[dtype].lowest &&
         value < (double)limits[dtype].highest + 1;
}
