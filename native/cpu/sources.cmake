# The reference and SIMD back ends.
option(ARMLAB_KERNEL_TESTS "Build the program that compares every instruction set with the reference" OFF)
option(ARMLAB_EMULATE_AVX512 "Run the AVX-512 kernels on emulated intrinsics, to test them" OFF)

file(GLOB cpu_sources CONFIGURE_DEPENDS cpu/*.c cpu/reference/*.c)
file(GLOB kernel_sources CONFIGURE_DEPENDS cpu/kernels/*.c)
file(GLOB convolution_sources CONFIGURE_DEPENDS cpu/kernels/convolution/*.c)
target_sources(armlab PRIVATE ${cpu_sources})
# Otherwise the compiler does not vectorise a loop that chooses between floats.
set_source_files_properties(cpu/reference/lstm.c PROPERTIES COMPILE_OPTIONS -fno-trapping-math)

# Only these objects are compiled with a set's flags, so the rest runs on any processor.
function(add_instruction_set name)
  add_library(kernels_${name} OBJECT ${kernel_sources} ${convolution_sources} cpu/peak/loops.c)
  target_link_libraries(kernels_${name} PRIVATE armlab_options)
  target_compile_definitions(kernels_${name} PRIVATE AL_SET=${name} AL_SET_${name})
  target_compile_options(kernels_${name} PRIVATE -fno-math-errno -fno-trapping-math ${ARGN})
  target_sources(armlab PRIVATE $<TARGET_OBJECTS:kernels_${name}>)
endfunction()

# A set that only adds ways to multiply integers has convolutions, and its base has the rest.
function(extend_instruction_set base name)
  set(kernel_sources "")
  add_instruction_set(${name} ${ARGN})
  target_compile_definitions(kernels_${name} PRIVATE AL_SET_${base})
endfunction()

# The compiler is asked, since CMAKE_SYSTEM_PROCESSOR names the host when cross-compiling on macOS.
include(CheckSymbolExists)
check_symbol_exists(__x86_64__ "" ARMLAB_X86_64)
check_symbol_exists(__aarch64__ "" ARMLAB_AARCH64)

# Where the system stops indirect jumps from being predicted, each costs more than a link of a chain.
set_source_files_properties(cpu/kernels/elementwise.c PROPERTIES COMPILE_OPTIONS -fno-jump-tables)

# Beside a SIMD set this one is seldom chosen, and at -O3 it would take a third of the build's time.
if(ARMLAB_AARCH64 OR ARMLAB_X86_64)
  set(portable_flags $<$<CONFIG:Release>:-O2>)
endif()
add_instruction_set(portable ${portable_flags})
if(ARMLAB_AARCH64)
  # gcc's first scheduling pass hoists so many loads that a tile no longer fits the registers.
  # A core that runs in order, such as the Cortex-A55, waits for a pair of vectors loaded together.
  if(CMAKE_C_COMPILER_ID STREQUAL GNU)
    set_source_files_properties(${convolution_sources} PROPERTIES COMPILE_OPTIONS
      "-fno-schedule-insns;-fno-schedule-fusion;-fno-peephole2;-mtune=cortex-a55")
  endif()
  add_instruction_set(neon)
  extend_instruction_set(neon neondot -march=armv8.2-a+dotprod)
  extend_instruction_set(neon neoni8mm -march=armv8.2-a+dotprod+i8mm -DAL_SET_neondot)
elseif(ARMLAB_X86_64)
  add_instruction_set(avx2 -mavx2 -mfma)
  if(ARMLAB_EMULATE_AVX512)
    set(avx512_flags -mavx2 -mfma -Wno-psabi -include tests/emulated_avx512.h)
    target_compile_definitions(armlab PRIVATE AL_EMULATE_AVX512)
  else()
    set(avx512_flags -mavx2 -mfma -mavx512f -mavx512bw -mavx512dq -mavx512vl)
    set(vnni_flags -mavx512vnni)
  endif()
  add_instruction_set(avx512 ${avx512_flags})
  extend_instruction_set(avx512 avx512vnni ${avx512_flags} ${vnni_flags})
endif()

if(ARMLAB_KERNEL_TESTS)
  file(GLOB test_sources CONFIGURE_DEPENDS tests/*.c)
  add_executable(kernel_tests ${test_sources})
  target_link_libraries(kernel_tests PRIVATE armlab armlab_options)
endif()
