#include "armlab/base.h"

size_t al_dtype_size(al_dtype dtype) {
  static const uint8_t sizes[AL_DTYPE_COUNT] = {
      [AL_BOOL] = 1,  [AL_UINT8] = 1,   [AL_INT8] = 1,    [AL_UINT16] = 2,
      [AL_INT16] = 2, [AL_UINT32] = 4,  [AL_INT32] = 4,   [AL_UINT64] = 8,
      [AL_INT64] = 8, [AL_FLOAT16] = 2, [AL_FLOAT32] = 4,
  };
  return (unsigned)dtype < AL_DTYPE_COUNT ? sizes[dtype] : 0;
}
