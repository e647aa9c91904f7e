#include "tests/fuzz/edits.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tests/steps.h"

enum { PARAMETER, LENGTH, LENGTHS, PLANES, STRIDE, TYPE, TYPES, COUNTS, TABLE, KINDS };
enum { PARAMETER_WORDS = (sizeof(al_step) - offsetof(al_step, elementwise)) / 4, SAMPLES = 64 };

al_operand *any_operand(al_step *step, int32_t number) {
  const int32_t inputs = (uint32_t)step->input_count <= AL_MAX_INPUTS ? step->input_count : 0;
  number %= inputs + 1;
  return number < inputs ? &step->inputs[number] : &step->outputs[0];
}

int64_t edge_number(int64_t now, uint8_t choice) {
  const int64_t nudge = choice % 3 - 1;
  if (choice < 96) return ((int64_t)1 << choice / 3) + nudge;
  if (choice < 112) return choice - 96;
  if (choice < 128) return -((int64_t)1 << (2 * (choice - 112) + 1)) + nudge;
  if (choice < 136) return (int64_t)((uint64_t)INT64_MAX / (choice - 127u) + (choice & 1));
  const uint64_t was = (uint64_t)now,
                 near[] = {was + 1, was - 1, was + 2, was * 2, -was, was / 2, 0};
  return (int64_t)near[choice % COUNT(near)];
}

static void edit_word(void *place, edit change) {
  static const float reals[] = {NAN,   INFINITY, -INFINITY, FLT_MAX, -FLT_MAX, FLT_MIN, 1e-45f,
                                -0.0f, 0.5f,     1,         -1,      4,        255,     256,
                                32767, -32767,   1024,      1e9f,    -3e9f,    1e-9f};
  int32_t word;
  memcpy(&word, place, sizeof word);
  word = (int32_t)edge_number(word, change.value);
  memcpy(place, change.which % 3 ? (const void *)&word : &reals[change.value % COUNT(reals)], 4);
}

void pack_operand(al_operand *operand) {
  uint64_t stride = al_dtype_size(operand->dtype);
  for (int axis = AL_MAX_RANK - 1; axis >= 0; axis--) {
    if (axis >= operand->rank) continue;
    operand->strides[axis] = (int64_t)stride;
    stride *= (uint64_t)operand->shape[axis];
  }
}

// Of every operand whose axis has that length, so that they still fit each other.
static void change_length(al_step *step, int axis, int32_t from, int32_t to) {
  for (int i = 0; i <= AL_MAX_INPUTS; i++) {
    al_operand *operand = i < AL_MAX_INPUTS ? &step->inputs[i] : &step->outputs[0];
    if (operand->shape[axis] != from) continue;
    operand->shape[axis] = to;
    pack_operand(operand);
  }
}

static void change_type(al_step *step, al_dtype from, al_dtype to) {
  for (int i = 0; i <= AL_MAX_INPUTS; i++) {
    al_operand *operand = i < AL_MAX_INPUTS ? &step->inputs[i] : &step->outputs[0];
    if (operand->dtype != from) continue;
    operand->dtype = to;
    pack_operand(operand);
  }
}

static char *parameters_of(al_step *step) { return (char *)step + offsetof(al_step, elementwise); }

// The bits that valid steps use in each word of their parameters.
static uint32_t used_bits[AL_PRIMITIVE_COUNT][PARAMETER_WORDS];

__attribute__((constructor)) static void survey_parameters(void) {
  static test_step sample;
  for (int i = 0; i < SAMPLES * AL_PRIMITIVE_COUNT; i++) {
    const al_primitive primitive = (al_primitive)(i % AL_PRIMITIVE_COUNT);
    uint32_t words[PARAMETER_WORDS];
    make_random_step(primitive, &sample);
    memcpy(words, parameters_of(&sample.step), sizeof words);
    for (size_t k = 0; k < PARAMETER_WORDS; k++) used_bits[primitive][k] |= words[k];
  }
}

// A bool may hold only 0 or 1, so what might be bools keeps to that. A lone one starts its word,
// and the padding after it holds anything.
static void edit_parameter(al_step *step, size_t index, edit change) {
  const uint32_t bools = 0x01010101, used = used_bits[step->primitive][index];
  uint32_t word;
  char *place = parameters_of(step) + sizeof word * index;
  memcpy(&word, place, sizeof word);
  edit_word(&word, change);
  if (!(used & ~bools)) word &= bools;
  if ((used & 0xff) == 1) word &= ~0xfeu;
  memcpy(place, &word, sizeof word);
}

bool edits_a_table(edit change) { return change.kind % KINDS == TABLE; }

void edit_step(al_step *step, edit change) {
  al_operand *operand = any_operand(step, change.where);
  const int axis = change.which % (change.which < 224 ? 4 : AL_MAX_RANK);
  const int32_t length = (int32_t)edge_number(operand->shape[axis], change.value);
  const al_dtype dtype = (al_dtype)(change.value % (AL_DTYPE_COUNT + 1));
  // Most primitives have few parameters, so the first words are picked most.
  const size_t word = change.where % (change.which < 176 ? 16 : PARAMETER_WORDS);
  int32_t *const counts[] = {&step->input_count, &step->output_count, &operand->rank};
  switch (change.kind % KINDS) {
    case PARAMETER:
      edit_parameter(step, word, change);
      break;
    case LENGTH:
      operand->shape[axis] = length;
      pack_operand(operand);
      break;
    case LENGTHS:
      change_length(step, axis, operand->shape[axis], length);
      break;
    case PLANES:
      change_length(step, 0, operand->shape[0], 2 + change.value % 3);
      break;
    case STRIDE:
      operand->strides[axis] = edge_number(operand->strides[axis], change.value);
      break;
    case TYPE:
      operand->dtype = dtype;
      pack_operand(operand);
      break;
    case TYPES:
      change_type(step, operand->dtype, dtype);
      break;
    case COUNTS:
      *counts[change.which % 3] = (int32_t)edge_number(*counts[change.which % 3], change.value);
  }
}

void *copy_tables(al_step *step, const al_step *original, const edit *change) {
  const size_t bytes = original->table_bytes, words = bytes / 4;
  char *copy = memcpy(malloc(bytes + !bytes), al_table_at(original, 0), bytes);
  if (change && words) {
    const size_t word =
        (change->kind / KINDS * words / (256 / KINDS + 1) + change->where / 2u) % words;
    edit_word(copy + 4 * (change->where % 2 ? words - 1 - word : word), *change);
  }
  step->tables = (intptr_t)((uintptr_t)copy - (uintptr_t)step);
  return copy;
}
