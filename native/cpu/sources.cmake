# The reference and SIMD back ends.
file(GLOB cpu_sources CONFIGURE_DEPENDS cpu/*.c cpu/reference/*.c)
target_sources(armlab PRIVATE ${cpu_sources})
