// Queues the commands of a plan's device steps, and collects their times when they are done.
#include "gpu/driver.h"
#include "host/allocator.h"
#include "host/tensors/memory_events.h"
#include "host/tensors/memory_lock.h"
#include "runtime/error.h"
#include "runtime/trace.h"

typedef struct {
  al_ticket ticket;
  int32_t step;
  al_span_kind kind;
} pending_command;

typedef struct {
  al_queue queue;  // first, so that the executor's pointer is this one
  al_device *device;
  uint64_t id;
  int32_t capacity, count;
  pending_command pending[];
} device_queue;

static al_status enter(al_queue *queue, al_error *error) {
  return al_device_enter(((device_queue *)queue)->device, error);
}

static void leave(al_queue *queue) { al_device_leave(((device_queue *)queue)->device); }

static al_status finish(al_queue *base, al_trace *trace, al_error *error) {
  device_queue *queue = (device_queue *)base;
  const al_driver *driver = queue->device->driver;
  al_status status = driver->finish(queue->device, error);
  uint64_t offset = 0;
  bool has_offset = false;
  for (int32_t i = 0; i < queue->count; i++) {
    pending_command *done = &queue->pending[i];
    al_error fault;
    const al_status outcome = driver->collect(queue->device, &done->ticket, &fault);
    if (outcome && !status) {
      status = outcome;
      *error = fault;
      error->step = done->step;
    }
    if (!trace || outcome) continue;
    al_span span = {.kind = done->kind, .step = done->step};
    if (done->ticket.unreliable) {
      // An empty span keeps the time that the host took to queue it from passing for the device's.
      span.start_ns = span.end_ns = done->ticket.queued_ns;
      al_trace_drop(trace);
    } else {
      // One offset for all, so that the gaps between commands are the device's own.
      if (!has_offset) offset = (uint64_t)done->ticket.clock_offset_ns;
      has_offset = true;
      span.start_ns = done->ticket.start_ns + offset;
      span.end_ns = done->ticket.end_ns + offset;
    }
    al_trace_add(trace, span);
  }
  queue->count = 0;
  return status;
}

al_status al_queue_create(al_device *device, int32_t commands, al_queue **queue, al_error *error) {
  if (commands < 0) return al_fail(error, AL_INVALID, "a queue cannot hold %d commands", commands);
  device_queue *made = al_record_allocate(sizeof *made + (size_t)commands * sizeof *made->pending);
  if (!made) return al_fail(error, AL_NO_MEMORY, "out of memory");
  made->queue = (al_queue){enter, leave, finish};
  made->device = device;
  made->capacity = commands;
  al_memory_lock();
  made->id = al_memory_next_id();
  al_memory_unlock();
  *queue = &made->queue;
  return AL_OK;
}

void al_queue_destroy(al_queue *queue) { al_record_release(queue); }

static al_status bind(const device_queue *queue, const al_binding *binding, const al_call *call,
                      al_bound *bound, al_error *error) {
  *bound = (al_bound){.offset = (size_t)binding->offset, .bytes = (size_t)binding->bytes};
  if (binding->kind == AL_IN_HOST_BUFFER) {
    bound->host = (uint8_t *)call->buffers[binding->buffer] + binding->offset;
    bound->offset = 0;
    return AL_OK;
  }
  const al_region region = binding->kind == AL_IN_FIXED_BUFFER
                               ? (al_region){binding->fixed, 0}
                               : *(const al_region *)call->buffers[binding->buffer];
  const int64_t begin = region.offset + binding->offset;
  al_buffer *buffer = bound->buffer = region.buffer;
  if (!buffer || buffer->resource.device != queue->device || begin < 0 || binding->bytes < 1 ||
      (size_t)(begin + binding->bytes) > buffer->bytes) {
    return al_fail(error, AL_INVALID, "'%s' does not lie in a buffer of this device",
                   binding->name);
  }
  bound->offset = (size_t)begin;
  buffer->stale |= binding->written;
  return al_buffer_realise(buffer, error);
}

static void report_host_traffic(const device_queue *queue, const al_command *command,
                                const al_binding *binding, const al_bound *bound) {
  static const char *const copies[] = {[AL_COMMAND_UPLOAD] = "to the device",
                                       [AL_COMMAND_DOWNLOAD] = "from the device"};
  const bool imported = command->kind == AL_COMMAND_LAUNCH;
  const char *use = binding->written ? "written by the device" : "read by the device";
  al_memory_lock();
  al_identity subject = al_identity_new(binding->name, queue->device->driver->backend);
  subject.id = queue->id;
  al_memory_event_emit(imported ? AL_MEMORY_IMPORT : AL_MEMORY_COPY, &subject, bound->host,
                       bound->bytes, imported ? use : copies[command->kind]);
  al_memory_unlock();
}

static al_status queue_command(device_queue *queue, const al_command *command, const al_call *call,
                               al_error *error) {
  if (queue->count == queue->capacity) return al_fail(error, AL_INVALID, "the queue is full");
  al_bound bound[AL_MAX_BINDINGS];
  for (int32_t i = 0; i < command->binding_count; i++) {
    const al_status status = bind(queue, &command->bindings[i], call, &bound[i], error);
    if (status) return status;
    if (bound[i].host && al_first_alike(bound, i) == i)
      report_host_traffic(queue, command, &command->bindings[i], &bound[i]);
  }
  pending_command *next = &queue->pending[queue->count];
  *next = (pending_command){
      .ticket = {.timed = call->trace != NULL},
      .step = call->step,
      .kind = command->kind == AL_COMMAND_LAUNCH ? AL_SPAN_KERNEL : AL_SPAN_TRANSFER,
  };
  const al_status status =
      queue->device->driver->queue(queue->device, command, bound, &next->ticket, error);
  queue->count += !status;
  return status;
}

static al_status run_step(void *data, const al_call *call, al_error *error) {
  const al_device_step *step = data;
  al_status status = AL_OK;
  for (int32_t i = 0; i < step->count && !status; i++) {
    status = queue_command((device_queue *)step->queue, &step->commands[i], call, error);
  }
  return status;
}

al_hook al_device_hook(al_device_step *step, double work) {
  return (al_hook){run_step, step, step->queue, work, step->count};
}
