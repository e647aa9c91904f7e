#pragma once

#include "gpu/driver.h"
#include "gpu/gles/api.h"

// A kernel reads whole vectors, so buffers and bindings end at a multiple of this.
enum { AL_GLES_VECTOR_BYTES = 16 };

typedef struct {
  al_device device;
  egl_object display, context;
  egl_object surface;  // NULL where a context needs none
  size_t binding_alignment;
  struct {
    uint32_t api;
    egl_object display, context, draw, read;
  } displaced;  // what the thread that is inside had current before
} al_gles_device;

extern al_gl_api al_gl;

al_status al_gles_find(al_device **devices, int32_t *count, al_error *error);

// A context works on one thread at a time, so it moves to whichever enters.
al_status al_gles_enter(al_device *device, al_error *error);
void al_gles_leave(al_device *device);
