// Tile lookup: each tile of an image has a table of its own, and a pixel blends the entries that it
// picks in the tables of the four nearest tiles. It is the last step of CLAHE.
// Input 0 and the output are uint8 of one channel. Pixel (y, x) of input 1 is a tile's 256 bytes.
// Along each axis, in float32, a pixel lies at position * (1 / the tile's side) - 0.5. That rounded
// down is the first tile, the rest is the weight w of the next, and both are held within the grid.
// A blend is first * (1 - w) + next * w, each step rounded to float32. The two across come first,
// then the one down, and that is rounded half to even.
#pragma once

#include "armlab/base.h"

typedef struct {
  int32_t tile_height, tile_width;
} al_tile_lookup;
