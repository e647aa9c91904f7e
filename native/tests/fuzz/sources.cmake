# The plan fuzzer: with libFuzzer, which needs clang, and as a seeded run, which does not.
file(GLOB step_makers CONFIGURE_DEPENDS tests/*steps.c)
add_library(plan_target OBJECT EXCLUDE_FROM_ALL
  ${step_makers} tests/random.c tests/fuzz/edits.c tests/fuzz/streaming.c tests/fuzz/target.c)
target_link_libraries(plan_target PUBLIC armlab armlab_options)

add_executable(plan_fuzzer EXCLUDE_FROM_ALL)
target_link_libraries(plan_fuzzer PRIVATE plan_target -fsanitize=fuzzer)

add_executable(seeded_plan_fuzzer EXCLUDE_FROM_ALL tests/fuzz/seeded.c)
target_link_libraries(seeded_plan_fuzzer PRIVATE plan_target)
