// Programs, buffers and commands on OpenCL 1.2, through one queue that keeps their order.
// On a device that shares memory, a buffer lies over host memory, and a map gives that back. Other
// drivers, such as Mali's, would copy all of such a buffer at every map, so they allocate their
// own.
#include <string.h>

#include "gpu/opencl/opencl.h"
#include "runtime/error.h"

static al_opencl_device *opencl(al_device *device) { return (al_opencl_device *)device; }
static cl_object object_of(const al_resource *resource) { return (cl_object)resource->handle; }

static void leave(al_device *device) { al_cl.Flush(opencl(device)->queue); }

static al_status finish(al_device *device, al_error *error) {
  return al_opencl_check(al_cl.Finish(opencl(device)->queue), "finish its work", error);
}

static al_status build(al_program *program, const char *source, const char *entry, char *log,
                       size_t log_bytes, al_error *error) {
  const al_opencl_device *device = opencl(program->resource.device);
  int32_t code;
  cl_object built = al_cl.CreateProgramWithSource(device->context, 1, &source, NULL, &code);
  if (code) return al_opencl_check(code, "take the source", error);
  const char *action = "build the program";
  if ((code = al_cl.BuildProgram(built, 1, &device->id, device->build_options, NULL, NULL))) {
    al_opencl_text(built, device->id, CL_PROGRAM_BUILD_LOG, log, log_bytes);
  } else {
    action = "find the kernel in the program";
    program->resource.handle = (uintptr_t)al_cl.CreateKernel(built, entry, &code);
  }
  al_cl.ReleaseProgram(built);
  return al_opencl_check(code, action, error);
}

static void release_program(al_resource *program) { al_cl.ReleaseKernel(object_of(program)); }

static uint64_t access_flag(bool written) { return written ? CL_MEM_READ_WRITE : CL_MEM_READ_ONLY; }

static al_status create(al_buffer *buffer, const void *contents, al_error *error) {
  const al_opencl_device *device = opencl(buffer->resource.device);
  uint64_t source = contents ? CL_MEM_COPY_HOST_PTR : 0;
  if (buffer->host && device->device.facts.shares_memory) {
    source = CL_MEM_USE_HOST_PTR;
  } else if (device->has_unified_memory) {
    source |= CL_MEM_ALLOC_HOST_PTR;  // so that the driver maps it with no copy of its own
  }
  int32_t code;
  buffer->resource.handle = (uintptr_t)al_cl.CreateBuffer(
      device->context, access_flag(!buffer->read_only) | source, buffer->bytes, contents, &code);
  return al_opencl_check(code, "make a buffer", error);
}

static void release_buffer(al_resource *buffer) { al_cl.ReleaseMemObject(object_of(buffer)); }

static void end_map(al_buffer *buffer) {
  cl_object queue = opencl(buffer->resource.device)->queue;
  al_cl.EnqueueUnmapMemObject(queue, object_of(&buffer->resource), buffer->mapped, 0, NULL, NULL);
  al_cl.Finish(queue);  // the host memory may be freed next
  buffer->mapped = NULL;
}

// Maps for writing may not overlap, so all windows share one.
static al_status map(al_buffer *buffer, al_window *window, al_error *error) {
  if (buffer->mapped) {
    if (buffer->mapped_for_writing || !(window->written || buffer->stale)) return AL_OK;
    end_map(buffer);
  }
  int32_t code;
  buffer->mapped = al_cl.EnqueueMapBuffer(
      opencl(buffer->resource.device)->queue, object_of(&buffer->resource), true,
      CL_MAP_READ | (window->written ? CL_MAP_WRITE : 0), 0, buffer->bytes, 0, NULL, NULL, &code);
  buffer->mapped_for_writing = window->written;
  buffer->stale = false;
  return al_opencl_check(code, "map the buffer", error);
}

static void unmap(al_buffer *buffer) {
  if (buffer->mapped && !buffer->windows) end_map(buffer);
}

static al_status copy(const al_buffer *buffer, size_t offset, size_t bytes,
                      al_access_mode direction, al_error *error) {
  cl_object queue = opencl(buffer->resource.device)->queue, memory = object_of(&buffer->resource);
  const bool reads = direction == AL_READ;
  int32_t code;
  void *mapped = al_cl.EnqueueMapBuffer(queue, memory, true,
                                        reads ? CL_MAP_READ : CL_MAP_WRITE_INVALIDATE_REGION,
                                        offset, bytes, 0, NULL, NULL, &code);
  if (!code) {
    memcpy(reads ? buffer->host + offset : mapped, reads ? mapped : buffer->host + offset, bytes);
    code = al_cl.EnqueueUnmapMemObject(queue, memory, mapped, 0, NULL, NULL);
  }
  return al_opencl_check(code, "map the buffer", error);
}

// Only a map promises that host memory shows what a kernel wrote to it.
static int32_t hand_back(cl_object queue, cl_object imported, size_t bytes) {
  int32_t code;
  void *mapped =
      al_cl.EnqueueMapBuffer(queue, imported, false, CL_MAP_READ, 0, bytes, 0, NULL, NULL, &code);
  return code ? code : al_cl.EnqueueUnmapMemObject(queue, imported, mapped, 0, NULL, NULL);
}

// Whether the command writes the host memory of binding `first`, through any of its bindings.
static bool is_written(const al_command *command, const al_bound *bound, uint32_t first) {
  for (int32_t i = 0; i < command->binding_count; i++) {
    if (command->bindings[i].written && al_first_alike(bound, i) == (int32_t)first) return true;
  }
  return false;
}

static int32_t launch(const al_opencl_device *device, const al_command *command,
                      const al_bound *bound, cl_object *event) {
  cl_object kernel = object_of(&command->program->resource), imported[AL_MAX_BINDINGS] = {0};
  const uint32_t count = (uint32_t)command->binding_count;
  int32_t parameters[AL_MAX_PARAMETERS], code = 0;
  memcpy(parameters, command->parameters, sizeof parameters);
  for (uint32_t i = 0; i < count && !code; i++) {
    const uint32_t first = (uint32_t)al_first_alike(bound, (int32_t)i);
    if (bound[i].host && first == i) {
      const uint64_t flags = access_flag(is_written(command, bound, i)) | CL_MEM_USE_HOST_PTR;
      imported[i] =
          al_cl.CreateBuffer(device->context, flags, bound[i].bytes, bound[i].host, &code);
    }
    cl_object memory = bound[i].host ? imported[first] : object_of(&bound[i].buffer->resource);
    if (!code) code = al_cl.SetKernelArg(kernel, i, sizeof memory, &memory);
    parameters[i] = (int32_t)bound[i].offset + command->bindings[i].first;
  }
  size_t shape[3], grid[3];
  for (int axis = 0; axis < 3; axis++) {
    shape[axis] = (size_t)command->group_shape[axis];
    grid[axis] = shape[axis] * (size_t)command->groups[axis];
  }
  const size_t parameter_bytes = (size_t)command->parameter_count * sizeof *parameters;
  if (!code) code = al_cl.SetKernelArg(kernel, count, parameter_bytes, parameters);
  if (!code) {
    code = al_cl.EnqueueNDRangeKernel(device->queue, kernel, 3, NULL, grid, shape, 0, NULL, event);
  }
  for (uint32_t i = 0; i < count; i++) {
    if (!imported[i]) continue;
    if (!code && is_written(command, bound, i)) {
      code = hand_back(device->queue, imported[i], bound[i].bytes);
    }
    al_cl.ReleaseMemObject(imported[i]);  // it lasts until its commands are done
  }
  return code;
}

static al_status queue(al_device *base, const al_command *command, const al_bound *bound,
                       al_ticket *ticket, al_error *error) {
  const al_opencl_device *device = opencl(base);
  const al_bound *from = &bound[0], *to = &bound[1];
  cl_object event = NULL;
  int32_t code;
  ticket->queued_ns = al_now_ns();
  if (command->kind == AL_COMMAND_LAUNCH) {
    code = launch(device, command, bound, &event);
  } else if (command->kind == AL_COMMAND_UPLOAD) {
    code = al_cl.EnqueueWriteBuffer(device->queue, object_of(&to->buffer->resource), false,
                                    to->offset, to->bytes, from->host, 0, NULL, &event);
  } else {
    code = al_cl.EnqueueReadBuffer(device->queue, object_of(&from->buffer->resource), false,
                                   from->offset, from->bytes, to->host, 0, NULL, &event);
  }
  if (!code && command->flushes) al_cl.Flush(device->queue);
  if (code && event) al_cl.ReleaseEvent(event);
  ticket->handles[0] = (uintptr_t)event;
  return al_opencl_check(code, "queue the step", error);
}

static uint64_t time_of(cl_object event, uint32_t moment) {
  uint64_t time_ns = 0;
  al_cl.GetEventProfilingInfo(event, moment, sizeof time_ns, &time_ns, NULL);
  return time_ns;
}

static al_status collect(al_device *device, al_ticket *ticket, al_error *error) {
  (void)device;
  cl_object event = (cl_object)ticket->handles[0];
  int32_t state = 0;
  al_cl.GetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
  if (ticket->timed) {
    ticket->start_ns = time_of(event, CL_PROFILING_COMMAND_START);
    ticket->end_ns = time_of(event, CL_PROFILING_COMMAND_END);
    ticket->clock_offset_ns =
        (int64_t)(ticket->queued_ns - time_of(event, CL_PROFILING_COMMAND_QUEUED));
  }
  al_cl.ReleaseEvent(event);
  return al_opencl_check(state < 0 ? state : 0, "run the step", error);
}

const al_driver al_opencl_driver = {
    .backend = "opencl",
    .title = "OpenCL",
    .find = al_opencl_find,
    .leave = leave,
    .build = build,
    .release_program = release_program,
    .create = create,
    .release_buffer = release_buffer,
    .map = map,
    .unmap = unmap,
    .copy = copy,
    .queue = queue,
    .finish = finish,
    .collect = collect,
};
