# The plan fuzzer: with libFuzzer, which needs clang, and as a seeded run, which does not.
add_library(plan_target OBJECT EXCLUDE_FROM_ALL
  ${test_step_sources} tests/steps.c tests/plans.c tests/random.c tests/fuzz/edits.c tests/fuzz/streaming.c tests/fuzz/target.c)
target_link_libraries(plan_target PUBLIC armlab armlab_options)

add_executable(plan_fuzzer EXCLUDE_FROM_ALL)
target_link_libraries(plan_fuzzer PRIVATE plan_target -fsanitize=fuzzer)

add_executable(seeded_plan_fuzzer EXCLUDE_FROM_ALL tests/fuzz/seeded.c)
target_link_libraries(seeded_plan_fuzzer PRIVATE plan_target)
