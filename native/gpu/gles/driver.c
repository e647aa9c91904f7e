// Programs, buffers and commands on GLES 3.1. A mapped pointer dies at the unmap, so the host sees
// a buffer in a mirror, which is copied through glMapBufferRange.
#include <string.h>

#include "gpu/gles/gles.h"
#include "runtime/error.h"

enum { TARGET = GL_SHADER_STORAGE_BUFFER, ERROR_KINDS = 8 };

static uint32_t name_of(const al_resource *resource) { return (uint32_t)resource->handle; }

static size_t whole_vectors(size_t bytes) {
  return (bytes + AL_GLES_VECTOR_BYTES - 1) / AL_GLES_VECTOR_BYTES * AL_GLES_VECTOR_BYTES;
}

// After a reset, calls do nothing and buffers hold anything, so no result may be trusted.
static al_status check(al_device *base, const char *action, al_error *error) {
  al_gles_device *device = (al_gles_device *)base;
  const uint32_t code = al_gl.GetError();
  if (device->lost || code == GL_CONTEXT_LOST || (device->reset_status && device->reset_status()))
    return al_gles_lose(device, error);
  if (!code) return AL_OK;
  // A driver may hold a flag for each kind of error, and the next call must not be blamed for them.
  for (int kind = 0; kind < ERROR_KINDS; kind++) al_gl.GetError();
  const bool full = code == GL_OUT_OF_MEMORY;
  return al_fail(error, full ? AL_NO_MEMORY : AL_UNSUPPORTED, "GLES could not %s: %serror 0x%x",
                 action, full ? "it has no room, " : "", code);
}

static al_status finish(al_device *device, al_error *error) {
  al_gl.Finish();
  return check(device, "finish its work", error);
}

static al_status build(al_program *program, const char *source, const char *entry, char *log,
                       size_t log_bytes, al_error *error) {
  (void)entry;
  const uint32_t name = al_gl.CreateShaderProgramv(GL_COMPUTE_SHADER, 1, &source);
  if (!name) return al_fail(error, AL_UNSUPPORTED, "GLES could not make a program");
  int32_t linked = 0;
  program->resource.handle = name;
  al_gl.GetProgramiv(name, GL_LINK_STATUS, &linked);
  if (linked) return check(program->resource.device, "build the program", error);
  al_gl.GetProgramInfoLog(name, log_bytes < INT32_MAX ? (int32_t)log_bytes : INT32_MAX, NULL, log);
  return al_fail(error, AL_UNSUPPORTED, "GLES could not build the program");
}

static void release_program(al_resource *program) { al_gl.DeleteProgram(name_of(program)); }

static void release_buffer(al_resource *buffer) {
  al_gl.DeleteBuffers(1, &(uint32_t){name_of(buffer)});
}

static al_status create(al_buffer *buffer, const void *contents, al_error *error) {
  uint32_t name = 0;
  al_gl.GenBuffers(1, &name);
  al_gl.BindBuffer(TARGET, name);
  al_gl.BufferData(TARGET, (ptrdiff_t)whole_vectors(buffer->bytes), NULL, GL_DYNAMIC_COPY);
  if (contents) al_gl.BufferSubData(TARGET, 0, (ptrdiff_t)buffer->bytes, contents);
  const al_status status = check(buffer->resource.device, "make a buffer", error);
  if (status) al_gl.DeleteBuffers(1, &name);
  buffer->resource.handle = status ? 0 : name;
  return status;
}

// Waits for the commands that use the buffer.
static al_status copy_mapped(const al_buffer *buffer, size_t offset, size_t bytes, void *host,
                             al_access_mode direction, al_error *error) {
  const bool reads = direction == AL_READ;
  al_gl.BindBuffer(TARGET, name_of(&buffer->resource));
  void *mapped = al_gl.MapBufferRange(
      TARGET, (intptr_t)offset, (ptrdiff_t)bytes,
      reads ? GL_MAP_READ_BIT : GL_MAP_WRITE_BIT | GL_MAP_INVALIDATE_RANGE_BIT);
  if (mapped) memcpy(reads ? host : mapped, reads ? mapped : host, bytes);
  const bool kept = mapped && al_gl.UnmapBuffer(TARGET);
  const al_status status = check(buffer->resource.device, "map the buffer", error);
  if (status || kept) return status;
  return al_fail(error, AL_UNSUPPORTED, "GLES lost the buffer's contents");
}

static al_status copy(const al_buffer *buffer, size_t offset, size_t bytes,
                      al_access_mode direction, al_error *error) {
  uint8_t *host = buffer->host + offset;
  const al_status status = copy_mapped(buffer, offset, bytes, host, direction, error);
  // An unmap cannot fail. This way needs no mapping, and the next call reports its error.
  if (status && direction == AL_WRITE) {
    al_gl.BufferSubData(TARGET, (intptr_t)offset, (ptrdiff_t)bytes, host);
  }
  return status;
}

static al_status launch(al_gles_device *device, const al_command *command, const al_bound *bound,
                        al_error *error) {
  int32_t parameters[AL_MAX_PARAMETERS];
  memcpy(parameters, command->parameters, sizeof parameters);
  for (int32_t i = 0; i < command->binding_count; i++) {
    if (!bound[i].buffer) return al_fail(error, AL_INVALID, "GLES cannot import host memory");
    const size_t lead = bound[i].offset % device->binding_alignment;
    al_gl.BindBufferRange(TARGET, (uint32_t)i, name_of(&bound[i].buffer->resource),
                          (intptr_t)(bound[i].offset - lead),
                          (ptrdiff_t)whole_vectors(lead + bound[i].bytes));
    parameters[i] = (int32_t)lead + command->bindings[i].first;
  }
  al_gl.UseProgram(name_of(&command->program->resource));
  al_gl.Uniform4iv(0, (command->parameter_count + 3) / 4, parameters);
  al_gl.DispatchCompute((uint32_t)command->groups[0], (uint32_t)command->groups[1],
                        (uint32_t)command->groups[2]);
  al_gl.MemoryBarrier(GL_SHADER_STORAGE_BARRIER_BIT | GL_BUFFER_UPDATE_BARRIER_BIT);
  if (command->flushes) al_gl.Flush();
  return check(&device->device, "queue the step", error);
}

static al_status perform(al_gles_device *device, const al_command *command, const al_bound *bound,
                         al_error *error) {
  const al_bound *from = &bound[0], *to = &bound[1];
  if (command->kind == AL_COMMAND_LAUNCH) return launch(device, command, bound, error);
  if (command->kind == AL_COMMAND_DOWNLOAD) {
    return copy_mapped(from->buffer, from->offset, from->bytes, to->host, AL_READ, error);
  }
  al_gl.BindBuffer(TARGET, name_of(&to->buffer->resource));
  al_gl.BufferSubData(TARGET, (intptr_t)to->offset, (ptrdiff_t)to->bytes, from->host);
  return check(&device->device, "queue the step", error);
}

// Pairs of timestamps are used, since GL_TIME_ELAPSED_EXT is wrong on llvmpipe.
static void stamp(const al_device *device, uintptr_t *query, uint64_t *host_ns) {
  if (device->facts.has_timestamps) {
    uint32_t name = 0;
    al_gl.GenQueriesEXT(1, &name);
    al_gl.QueryCounterEXT(name, GL_TIMESTAMP_EXT);
    *query = name;
  } else {
    al_gl.Finish();
    *host_ns = al_now_ns();
  }
}

static void read_stamp(uintptr_t query, uint64_t *time_ns) {
  al_gl.GetQueryObjectui64vEXT((uint32_t)query, GL_QUERY_RESULT_EXT, time_ns);
  al_gl.DeleteQueriesEXT(1, &(uint32_t){(uint32_t)query});
}

// A change of the GPU's frequency or power may make its clock jump. Asking clears the flag.
static uint32_t timer_epoch(al_device *device) {
  int64_t jumped = 0;
  if (device->facts.has_timestamps) al_gl.GetInteger64v(GL_GPU_DISJOINT_EXT, &jumped);
  return ((al_gles_device *)device)->timer_epoch += jumped != 0;
}

static al_status collect(al_device *device, al_ticket *ticket, al_error *error) {
  if (!ticket->timed || !device->facts.has_timestamps) return AL_OK;
  read_stamp(ticket->handles[0], &ticket->start_ns);
  read_stamp(ticket->handles[1], &ticket->end_ns);
  int64_t device_ns = 0;
  al_gl.GetInteger64v(GL_TIMESTAMP_EXT, &device_ns);
  ticket->clock_offset_ns = (int64_t)al_now_ns() - device_ns;
  ticket->unreliable = timer_epoch(device) != ticket->timer_epoch;
  return check(device, "read its clock", error);
}

static al_status queue(al_device *device, const al_command *command, const al_bound *bound,
                       al_ticket *ticket, al_error *error) {
  if (ticket->timed) {
    ticket->queued_ns = al_now_ns();
    ticket->timer_epoch = timer_epoch(device);
    stamp(device, &ticket->handles[0], &ticket->start_ns);
  }
  const al_status status = perform((al_gles_device *)device, command, bound, error);
  if (ticket->timed) stamp(device, &ticket->handles[1], &ticket->end_ns);
  if (status) collect(device, ticket, &(al_error){0});
  return status;
}

const al_driver al_gles_driver = {
    .backend = "gles",
    .title = "GLES",
    .find = al_gles_find,
    .enter = al_gles_enter,
    .leave = al_gles_leave,
    .build = build,
    .release_program = release_program,
    .create = create,
    .release_buffer = release_buffer,
    .copy = copy,
    .queue = queue,
    .finish = finish,
    .collect = collect,
};
