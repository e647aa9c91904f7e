// Checks an image, and binds its kernels, segments and hooks in the caller's memory.
#include "runtime/check.h"
#include "runtime/error.h"
#include "runtime/plan.h"

enum { PLAN_BYTES = 2 * AL_ALIGNMENT, POINTER_BYTES = 8 };
_Static_assert(sizeof(al_plan) <= PLAN_BYTES && sizeof(void *) <= POINTER_BYTES, "a plan fits");

// Where each part of a plan's memory starts.
typedef struct {
  int64_t queues, kernels, buffers, scratch;
} layout;

static layout layout_of(const al_image *image) {
  layout at = {.queues = PLAN_BYTES};
  at.kernels = at.queues + image->threads * (int64_t)sizeof(al_piece_queue);
  at.buffers = at.kernels + image->steps.count * (int64_t)POINTER_BYTES;
  at.scratch = at.buffers + image->buffers.count * (int64_t)POINTER_BYTES;
  at.scratch += -at.scratch & (AL_ALIGNMENT - 1);
  return at;
}

int64_t al_plan_bytes(const al_image *image) {
  return al_advance(layout_of(image).scratch, image->scratch_pitch, image->threads);
}

static al_status bind_kernels(al_plan *plan, al_error *error) {
  for (int32_t i = 0; i < plan->program.image->steps.count; i++) {
    const al_image_step *record = &plan->program.steps[i];
    if (record->kind != AL_STEP_KERNEL) continue;
    const al_isa isa = (al_isa)record->isa;
    plan->kernels[i] = al_kernel_at(isa, al_step_at(&plan->program, i)->primitive, record->index);
    if (!plan->kernels[i] || !al_isa_available(isa)) {
      return al_fail(error, AL_UNSUPPORTED, "this machine cannot run %s kernels", al_isa_name(isa));
    }
  }
  return AL_OK;
}

static al_status bind_segments(al_plan *plan, const uintptr_t *segments, al_error *error) {
  const al_image *image = plan->program.image;
  for (int32_t i = 0; i < image->buffers.count; i++) {
    const al_image_buffer *buffer = &plan->program.buffers[i];
    plan->buffers[i] = 0;
    if (buffer->kind == AL_BUFFER_VARIABLE) plan->variables_end = i + 1;
    if (!al_is_segment(buffer)) continue;
    plan->buffers[i] = segments ? segments[i] : (uintptr_t)al_image_at(image, buffer->offset);
    REQUIRE(al_is_usable(buffer, plan->buffers[i]), "segment %d is missing or not aligned", i);
  }
  return AL_OK;
}

al_status al_plan_load(const al_plan_source *source, al_plan **plan, al_error *error) {
  const al_image *image = source->image;
  uint8_t *memory = source->memory;
  REQUIRE((uintptr_t)memory % AL_ALIGNMENT == 0, "a plan's memory must be aligned to %d bytes",
          AL_ALIGNMENT);
  CHECK(al_check_image(image, source->image_bytes, memory, source->memory_bytes, error));
  REQUIRE(source->segments || (uint64_t)image->bytes <= source->image_bytes,
          "the image is cut short");
  REQUIRE(source->hook_count == image->hook_count, "the image needs %d hooks, but got %d",
          image->hook_count, source->hook_count);
  if ((uint64_t)al_plan_bytes(image) > source->memory_bytes) {
    return al_fail(error, AL_NO_MEMORY, "the plan needs %lld bytes of memory, but got %zu",
                   (long long)al_plan_bytes(image), source->memory_bytes);
  }
  const layout at = layout_of(image);
  al_plan *made = source->memory;
  *made = (al_plan){
      .program = al_program_of(image),
      .hooks = source->hooks,
      .kernels = (const al_kernel **)(memory + at.kernels),
      .buffers = (uintptr_t *)(memory + at.buffers),
      .queues = (al_piece_queue *)(memory + at.queues),
      .scratch = memory + at.scratch,
  };
  CHECK(bind_kernels(made, error));
  CHECK(bind_segments(made, source->segments, error));
  *plan = made;
  return AL_OK;
}
