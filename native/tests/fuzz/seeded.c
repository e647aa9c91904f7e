// A short run of the plan fuzzer that needs no libFuzzer, and is the same each time.
//
//     seeded_plan_fuzzer CASES
#include <stdio.h>
#include <stdlib.h>

#include "tests/fuzz/target.h"
#include "tests/random.h"

int main(int argc, char **argv) {
  for (int seed = 0; argc > 1 && seed < atoi(argv[1]); seed++) {
    uint8_t data[24];
    seed_random((uint64_t)seed);
    fill_randomly(data, AL_UINT8, sizeof data, NOISE);
    LLVMFuzzerTestOneInput(data, (size_t)random_between(1, sizeof data));
  }
  const fuzz_counts all = plans_fuzzed;
  printf("%ld plans, %ld accepted, %ld ran, %ld streamed\n", all.tried, all.accepted, all.ran,
         all.streamed);
  // With nearly all or nearly none accepted, the edits would have missed their aim.
  return all.streamed > all.tried / 50 && all.accepted < all.tried * 9 / 10 ? EXIT_SUCCESS
                                                                            : EXIT_FAILURE;
}
