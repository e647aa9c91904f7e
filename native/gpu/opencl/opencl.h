#pragma once

#include "gpu/driver.h"
#include "gpu/opencl/api.h"

typedef struct {
  al_device device;
  cl_object id, context, queue;
  bool has_unified_memory;  // the processor's own, even if it does not take the host's pointers
  char build_options[64];
} al_opencl_device;

extern al_opencl_api al_cl;

al_status al_opencl_find(al_device **devices, int32_t *count, al_error *error);

// AL_OK for the code 0, and otherwise a failure to do `action`.
al_status al_opencl_check(int32_t code, const char *action, al_error *error);

// The text that a query gives, cut to fit. `device` is NULL unless `object` is a program.
void al_opencl_text(cl_object object, cl_object device, uint32_t query, char *text, size_t bytes);
