// Steps that run on a device: each queues a few commands.
#pragma once

#include "armlab/device.h"
#include "armlab/hook.h"
#include "armlab/tensor.h"

enum { AL_MAX_BINDINGS = 8, AL_MAX_PARAMETERS = 64 };

typedef enum {
  AL_IN_FIXED_BUFFER,
  AL_IN_DEVICE_BUFFER,  // one of the plan's, given as an al_region
  AL_IN_HOST_BUFFER,    // one of the plan's; a launch imports it with no copy
} al_binding_kind;

typedef struct {
  al_binding_kind kind;
  al_buffer *fixed;
  int32_t buffer;
  int64_t offset, bytes;  // all that the command may touch
  int32_t first;          // bytes from `offset` to the first element
  bool written;
  char name[AL_NAME_BYTES];  // for the events of host memory
} al_binding;

// A transfer goes from binding 0 to binding 1, one of which is on the host.
typedef enum { AL_COMMAND_LAUNCH, AL_COMMAND_UPLOAD, AL_COMMAND_DOWNLOAD } al_command_kind;

// A kernel takes its bindings, then all the parameters as one value. In parameter i it finds the
// byte at which binding i has its first element.
typedef struct {
  al_command_kind kind;
  al_program *program;
  int32_t binding_count, parameter_count;
  al_binding bindings[AL_MAX_BINDINGS];
  int32_t parameters[AL_MAX_PARAMETERS];
  int32_t group_shape[3], groups[3];
  bool flushes;  // the driver must submit what it has, since a watchdog times each submission
} al_command;

// One plan's use of a device. `commands` is the most that a run queues.
al_status al_queue_create(al_device *device, int32_t commands, al_queue **queue, al_error *error);
void al_queue_destroy(al_queue *queue);

typedef struct {
  al_queue *queue;
  const al_command *commands;
  int32_t count;
} al_device_step;

// `step`, and all that it points to, must outlive the plan.
al_hook al_device_hook(al_device_step *step, double work);
