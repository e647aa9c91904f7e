#include "tests/plans.h"

#include "host/allocator.h"
#include "runtime/error.h"
#include "runtime/program.h"

al_status write_plan(const al_plan_description *description, test_plan *made, al_error *error) {
  *made = (test_plan){.first_packed = description->buffer_count};
  CHECK(al_image_write(description, &made->image, error));
  const al_image *image = made->image;
  const al_program_view program = al_program_of(image);
  made->source = (al_plan_source){image, (size_t)image->program_bytes,
                                  .memory_bytes = (size_t)image->memory_bytes};
  CHECK(al_block_create(made->source.memory_bytes, &made->source.memory, error));
  void *block;
  CHECK(al_block_create((size_t)image->buffers.count * sizeof(uintptr_t), &block, error));
  made->source.segments = made->segments = block, made->segment_count = image->buffers.count;
  for (int32_t i = 0; description->constants && i < description->buffer_count; i++) {
    made->segments[i] = description->constants[i];
  }
  for (int32_t i = 0; i < image->steps.count; i++) {
    const int32_t packed = program.steps[i].packed;
    if (packed < 0) continue;
    CHECK(al_block_create((size_t)program.buffers[packed].bytes, &block, error));
    made->segments[packed] = (uintptr_t)block;
    al_image_prepare_state(image, i, description->constants, block);
  }
  return AL_OK;
}

al_status load_plan(test_plan *made, al_error *error) {
  return al_plan_load(&made->source, &made->plan, error);
}

void free_plan(test_plan *made) {
  for (int32_t i = made->first_packed; i < made->segment_count; i++) {
    al_block_destroy((void *)made->segments[i]);
  }
  al_block_destroy(made->segments);
  al_block_destroy(made->source.memory);
  al_image_destroy(made->image);
}
