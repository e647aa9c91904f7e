// One run of an export on a board of qemu's. It reads its memory from the file "given", and writes
// it to "left" with each step's instructions. qemu.py defines the macros.
#include "model.h"

enum { OPEN = 1, WRITE = 5, READ = 6, EXIT = 0x20, READING = 1, WRITING = 5 };
enum { FAULTED = 101 };

static uint32_t ask_host(uint32_t operation, uint32_t a, uint32_t b, uint32_t c) {
  const uint32_t arguments[] = {a, b, c};
  register uint32_t r0 __asm__("r0") = operation;
  register const void *r1 __asm__("r1") = arguments;
  __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
  return r0;
}

static void quit(int status) { ask_host(EXIT, 0x20026, (uint32_t)status, 0); }
static void fault(void) { quit(FAULTED); }

static uint32_t ticks_now(void) { return *(volatile uint32_t *)COUNTER_ADDRESS; }

// An instruction takes 2^7 ns. A loop of 2^16 gives the counter's rate, which is in whole
// megahertz.
static uint32_t instructions_in_2_32_ticks(void) {
  uint32_t turns = 1 << 15;
  const uint32_t start = ticks_now();
  __asm__ volatile("1: subs %0, #1\n bne 1b" : "+l"(turns) : : "cc");
  const uint32_t megahertz = ((ticks_now() - start) * 1000 + (1 << 22)) >> 23;
  return (uint32_t)((1000ull << 25) / megahertz);
}

static uint32_t rate, last_ticks, total, own_instructions;

// An instruction takes several ticks, so rounding gives the exact count since the last call.
__attribute__((noinline)) static uint32_t count_instructions(void) {
  const uint32_t ticks = ticks_now();
  const uint64_t passed = ticks - last_ticks;
  last_ticks = ticks;
  return total += (uint32_t)((passed * rate + (1u << 31)) >> 32) - own_instructions;
}

int model_connect(void *memory);

int al_entry(void) {
  static _Alignas(128) void (*const vectors[])(void) = {0, 0, fault, fault, fault, fault, fault};
  static uint64_t counts[MODEL_STEPS];
  *(volatile uint32_t *)0xE000ED08 = (uint32_t)vectors;  // VTOR
  *(volatile uint32_t *)0xE000ED88 |= 0xF << 20;         // CPACR: turns the FPU and Helium on
  __asm__ volatile("dsb\n isb" ::: "memory");
  void *const memory = (void *)MEMORY_ADDRESS;
  if (model_init(memory)) quit(FAULTED);
  const uint32_t given = ask_host(OPEN, (uint32_t)"given", READING, 5);
  ask_host(READ, given, MEMORY_ADDRESS, TENSOR_BYTES);
  ask_host(READ, given, MEMORY_ADDRESS + MODEL_MEMORY_BYTES, FRAME_BYTES);
  model_connect(memory);
  rate = instructions_in_2_32_ticks();
  const uint32_t before = count_instructions();
  own_instructions = count_instructions() - before;
  const int status = model_run_counted(memory, count_instructions, counts);
  const uint32_t left = ask_host(OPEN, (uint32_t)"left", WRITING, 4);
  ask_host(WRITE, left, MEMORY_ADDRESS, TENSOR_BYTES);
  ask_host(WRITE, left, (uint32_t)counts, sizeof counts);
  quit(status);
  return 0;
}
