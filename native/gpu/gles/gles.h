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
  uint32_t (*reset_status)(void);  // NULL if the driver does not report a reset
  bool lost;                       // with all its buffers and programs, for good
  uint32_t timer_epoch;            // counts the times that the device's clock has jumped
  struct {
    uint32_t api;
    egl_object display, context, draw, read;
  } displaced;  // what the thread that is inside had current before
} al_gles_device;

extern al_gl_api al_gl;

al_status al_gles_find(al_device **devices, int32_t *count, al_error *error);

// Marks the device as lost to a reset, and says so.
al_status al_gles_lose(al_gles_device *device, al_error *error);

// A context works on one thread at a time, so it moves to whichever enters.
al_status al_gles_enter(al_device *device, al_error *error);
void al_gles_leave(al_device *device);
