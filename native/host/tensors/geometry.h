// Checking, copying and filling strided elements. Nothing here knows of handles.
#pragma once

#include "armlab/tensor.h"

// Fails unless every element, padding included, is aligned and lies inside the buffer.
al_status al_geometry_check(const al_geometry *geometry, al_error *error);

// Whether both put the same elements and padding at the same bytes.
bool al_geometry_same_bytes(const al_geometry *a, const al_geometry *b);

// The bytes of the elements alone.
size_t al_geometry_element_bytes(const al_geometry *geometry);

// Copies between two arrays of the geometry's shape and type, which may overlap.
al_status al_geometry_copy(const al_geometry *geometry, uint8_t *to, const int64_t *to_strides,
                           const uint8_t *from, const int64_t *from_strides, al_error *error);

al_status al_geometry_fill_border(const al_geometry *geometry, uint8_t *first, al_border_mode mode,
                                  const void *element, al_error *error);
