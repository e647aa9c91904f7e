// A record is a step and its tables as they lie in memory, its inputs, and then for each set a line
// that names the kernel, its needs and a hash of its state.
#include "tests/cross_planning.h"

#include "tests/compare.h"
#include "tests/steps.h"

enum { LINE = 160 };

static size_t bytes_of(const al_operand *input) {
  return (size_t)input->strides[1] * (size_t)al_height(input);
}

static void describe(const al_step *step, al_isa isa, const al_rows *inputs, char *line) {
  al_kernel_choice choice;
  al_error error;
  if (al_choose_kernel(step, isa, &choice, &error) != AL_OK) abort();
  const void *constants[AL_MAX_INPUTS];
  for (int i = 0; i < step->input_count; i++)
    constants[i] = inputs[i].base + first_in_row(&step->inputs[i]);
  const al_kernel_needs needs = choice.needs;
  uint8_t *state = aligned_alloc(AL_ALIGNMENT, (needs.state_bytes | (AL_ALIGNMENT - 1)) + 1);
  al_prepare_state(step, &choice, constants, state);
  uint32_t hash = 2166136261u;  // FNV-1a
  for (size_t i = 0; i < needs.state_bytes; i++) hash = (hash ^ state[i]) * 16777619u;
  free(state);
  memset(line, 0, LINE);
  snprintf(line, LINE, "%s %s %d: state %zu (%08x), scratch %zu, slices %d, pairs %d, packed %u",
           choice.name, al_isa_name(choice.isa), choice.index, needs.state_bytes, hash,
           needs.scratch_bytes, needs.slices, needs.pairs_rows, needs.packed_inputs);
}

static test_step test;

void write_plans(FILE *file, int cases) {
  al_step *step = &test.step;
  for (int n = 0; n < cases * AL_PRIMITIVE_COUNT; n++) {
    al_rows inputs[AL_MAX_INPUTS];
    seed_random((uint64_t)(n % cases));
    make_random_step((al_primitive)(n / cases), &test);
    make_random_inputs(step, inputs);
    for (int i = 0; i < step->input_count; i++) {
      step->inputs[i].strides[1] = inputs[i].pitch;
      step->inputs[i].constant = i > 0 && !one_in(8);
    }
    fwrite(step, sizeof *step, 1, file);
    fwrite(test.tables, 1, step->table_bytes, file);
    for (int i = 0; i < step->input_count; i++)
      fwrite(inputs[i].base, 1, bytes_of(&step->inputs[i]), file);
    for (al_isa isa = 0; isa < AL_ISA_COUNT; isa++) {
      char line[LINE];
      describe(step, isa, inputs, line);
      fwrite(line, 1, LINE, file);
    }
    for (int i = 0; i < step->input_count; i++) free(inputs[i].base);
  }
}

static void *read_bytes(FILE *file, void *target, size_t bytes) {
  if (fread(target, 1, bytes, file) != bytes) abort();
  return target;
}

int count_changed_plans(FILE *file) {
  al_step *step = &test.step;
  int changed = 0, steps = 0;
  for (; fread(step, sizeof *step, 1, file); steps++) {
    al_rows inputs[AL_MAX_INPUTS];
    read_bytes(file, test.tables, step->table_bytes);
    for (int i = 0; i < step->input_count; i++) {
      const size_t bytes = bytes_of(&step->inputs[i]);
      inputs[i].base = read_bytes(file, malloc(bytes), bytes);
    }
    for (al_isa isa = 0; isa < AL_ISA_COUNT; isa++) {
      char here[LINE], there[LINE];
      describe(step, isa, inputs, here);
      if (strcmp(here, read_bytes(file, there, LINE)) == 0) continue;
      printf("FAIL step %d: %s here, but %s there\n", steps, here, there);
      changed++;
    }
    for (int i = 0; i < step->input_count; i++) free(inputs[i].base);
  }
  printf("planned %d steps\n", steps);
  return changed;
}
