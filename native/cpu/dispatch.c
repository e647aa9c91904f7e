// Chooses the kernel for a step.
#include "core/error.h"
#include "cpu/kernel.h"

const char *al_isa_name(al_isa isa) {
  static const char *const names[AL_ISA_COUNT] = {"reference", "portable", "avx2",    "avx512",
                                                  "neon",      "neondot",  "neoni8mm"};
  return (unsigned)isa < AL_ISA_COUNT ? names[isa] : "unknown";
}

bool al_isa_available(al_isa isa) { return isa == AL_ISA_REFERENCE; }

al_status al_choose_kernel(const al_step *step, al_isa isa, al_kernel_choice *choice,
                           al_error *error) {
  (void)choice;
  return al_fail(error, AL_UNSUPPORTED, "%s has no kernel for primitive %d", al_isa_name(isa),
                 (int)step->primitive);
}
