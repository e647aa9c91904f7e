# The reference and SIMD back ends.
target_sources(armlab PRIVATE cpu/dispatch.c)
