// What a read outside the image gives.
#pragma once

typedef enum {
  AL_BORDER_REPLICATE,  // aaa|abcd
  AL_BORDER_CONSTANT,   // vvv|abcd
  AL_BORDER_REFLECT,    // dcb|abcd, folding as often as it takes
} al_border_mode;

// The longest side of a stencil's or a rank's window.
enum { AL_MAX_WINDOW = 63 };

typedef struct {
  al_border_mode mode;
  float value;  // for AL_BORDER_CONSTANT; representable in the input's type
} al_border;
