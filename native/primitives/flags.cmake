# The compilers' flags for the kernels. Exports get them too: armlab/deploy/flags.py reads this file,
# so it holds only plain calls of `set` and `tune_gcc`, each on one line.

# A set that extends others only adds ways to multiply matrices: it has convolutions, and its bases
# have the rest. The most basic comes first.
set(neonfp16_extends neon)
set(neondot_extends neon)
set(neoni8mm_extends neon neondot)
set(avx512vnni_extends avx512)

set(neonfp16_flags -march=armv8.2-a+fp16)
set(neondot_flags -march=armv8.2-a+dotprod)
set(neoni8mm_flags -march=armv8.2-a+dotprod+i8mm)
set(avx2_flags -mavx2 -mfma)
set(avx512_flags -mavx2 -mfma -mavx512f -mavx512bw -mavx512dq -mavx512vl)
set(avx512vnni_flags -mavx2 -mfma -mavx512f -mavx512bw -mavx512dq -mavx512vl -mavx512vnni)

# An export has one list of flags, and these plans may also have float16 kernels.
set(neondot_export_flags -march=armv8.2-a+fp16+dotprod)
set(neoni8mm_export_flags -march=armv8.2-a+fp16+dotprod+i8mm)

# tune_gcc takes an architecture, a regular expression for the kernels' sources, and their options.

# Where the system stops indirect jumps from being predicted, each costs more than a link of a chain.
# gcc's replacement of temporaries would undo the interleaving of a tile's vectors.
tune_gcc(any /elementwise/kernels -fno-jump-tables -fno-tree-ter)

# gcc's first scheduling pass hoists so many loads that a tile no longer fits the registers.
# A core that runs in order, such as the Cortex-A55, waits for a pair of vectors loaded together.
tune_gcc(aarch64 /convolution/kernels -fno-schedule-insns)
tune_gcc(aarch64 /convolution/kernels|/resize/kernels -fno-schedule-fusion -fno-peephole2)
tune_gcc(aarch64 /convolution/kernels -mtune=cortex-a55)
