// Compares the kernels of every instruction set that this processor runs with the reference.
//
//     kernel_tests CASES [FIRST_SEED [FIRST_SET]]
//     kernel_tests write-plans CASES > FILE
//     kernel_tests check-plans < FILE         (on another machine)
//
// Prints "ran REQUESTED_SET KERNEL_SET KERNEL COUNT" for each kernel that ran, and a line that
// starts with FAIL for each fault. Each primitive gets CASES cases, and a case depends on its
// primitive and seed alone. Kernels of the sets before the number FIRST_SET are only chosen.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/compare.h"
#include "tests/cross_planning.h"
#include "tests/random.h"
#include "tests/refusals.h"
#include "tests/steps.h"
#include "tests/streams.h"

enum { MAX_TALLIES = 256, MAX_FAULTS = 20, STREAM_EVERY = 8 };

typedef struct {
  al_kernel_choice choice;
  int count;
} tally;

static char current_case[128];
static al_isa first_compared;

static void report_guard_page(int signal_number) {
  static const char ending[] = ": touched a guard page\n";
  if (write(STDOUT_FILENO, current_case, strlen(current_case)) < 0 ||
      write(STDOUT_FILENO, ending, sizeof ending - 1) < 0) {
    _exit(EXIT_FAILURE);
  }
  _exit(128 + signal_number);
}

static void add_to_tallies(tally *tallies, al_kernel_choice choice) {
  while (tallies->count &&
         (tallies->choice.isa != choice.isa || strcmp(tallies->choice.name, choice.name) != 0))
    tallies++;
  tallies->choice = choice;
  tallies->count++;
}

static bool run_case(al_isa isa, al_primitive primitive, int seed, tally *tallies) {
  static test_step test;
  al_kernel_choice choice = {.name = "no kernel"};
  al_error error;
  seed_random((uint64_t)seed);
  make_random_step(primitive, &test);
  const bool valid = al_choose_kernel(&test.step, isa, &choice, &error) == AL_OK;
  snprintf(current_case, sizeof current_case, "FAIL seed %d, %s, %s", seed, al_isa_name(isa),
           choice.name);
  const char *fault = valid ? NULL : error.message;
  // Another set's kernel gets this very case in that set's turn.
  if (valid && choice.isa == isa && isa >= first_compared) {
    fault = compare_with_reference(&test.step, isa);
    if (!fault && seed % STREAM_EVERY == 0) fault = compare_with_stream(&test.step, isa);
  }
  if (fault) {
    printf("%s: %s\n", current_case, fault);
  } else {
    add_to_tallies(tallies, choice);
  }
  return !fault;
}

int main(int argc, char **argv) {
  if (argc < 2) {
    fprintf(stderr, "usage: %s CASES [FIRST_SEED [FIRST_SET]]\n", argv[0]);
    return EXIT_FAILURE;
  }
  if (strcmp(argv[1], "check-plans") == 0) return count_changed_plans(stdin) != 0;
  if (strcmp(argv[1], "write-plans") == 0 && argc > 2) {
    write_plans(stdout, atoi(argv[2]));
    return EXIT_SUCCESS;
  }
  const int cases = atoi(argv[1]), first_seed = argc > 2 ? atoi(argv[2]) : 0;
  first_compared = (al_isa)(argc > 3 ? atoi(argv[3]) : 0);
  setvbuf(stdout, NULL, _IOLBF, 0);
  int faults = count_missed_refusals();
  signal(SIGSEGV, report_guard_page);
  signal(SIGBUS, report_guard_page);
  for (al_isa isa = 0; isa < AL_ISA_COUNT; isa++) {
    if (!al_isa_available(isa)) continue;
    tally tallies[MAX_TALLIES] = {0};
    for (int i = 0; i < cases * AL_PRIMITIVE_COUNT && faults < MAX_FAULTS; i++)
      faults += !run_case(isa, (al_primitive)(i / cases), first_seed + i % cases, tallies);
    for (const tally *t = tallies; t->count; t++) {
      printf("ran %s %s %s %d\n", al_isa_name(isa), al_isa_name(t->choice.isa), t->choice.name,
             t->count);
    }
  }
  return faults ? EXIT_FAILURE : EXIT_SUCCESS;
}
