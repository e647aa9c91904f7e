// Chooses the kernel for a step.
#include "cpu/kernel_lists.h"
#include "cpu/validate.h"
#include "runtime/error.h"

AL_DECLARE_KERNEL_LISTS(portable);
AL_DECLARE_KERNEL_LISTS(avx2);
AL_DECLARE_KERNEL_LISTS(avx512);
AL_DECLARE_KERNEL_LISTS(neon);
extern const al_kernel al_avx512vnni_convolution[], al_neondot_convolution[],
    al_neoni8mm_convolution[];

static const al_kernel *const kernel_lists[AL_ISA_COUNT][AL_PRIMITIVE_COUNT] = {
    [AL_ISA_REFERENCE] = AL_KERNEL_LISTS(reference),
    [AL_ISA_PORTABLE] = AL_KERNEL_LISTS(portable),
#if defined(__x86_64__)
    [AL_ISA_AVX2] = AL_KERNEL_LISTS(avx2),
    [AL_ISA_AVX512] = AL_KERNEL_LISTS(avx512),
    [AL_ISA_AVX512VNNI] = {[AL_PRIMITIVE_CONVOLUTION] = al_avx512vnni_convolution},
#elif defined(__aarch64__)
    [AL_ISA_NEON] = AL_KERNEL_LISTS(neon),
    [AL_ISA_NEONDOT] = {[AL_PRIMITIVE_CONVOLUTION] = al_neondot_convolution},
    [AL_ISA_NEONI8MM] = {[AL_PRIMITIVE_CONVOLUTION] = al_neoni8mm_convolution},
#endif
};

static const al_kernel *const irregular_kernels[AL_PRIMITIVE_COUNT] = {
    [AL_PRIMITIVE_LSTM] = al_reference_lstm,
    [AL_PRIMITIVE_FFT] = al_reference_fft,
    [AL_PRIMITIVE_SUPPRESS] = al_reference_suppress,
    [AL_PRIMITIVE_HYSTERESIS] = al_reference_hysteresis,
    [AL_PRIMITIVE_COLLECT] = al_reference_collect,
    [AL_PRIMITIVE_TRACK] = al_reference_track,
};

// The next set down from each. AVX2, NEON and plain C share their sources, so a step that one of
// them has no kernel for goes straight to the reference.
static const al_isa next_best[AL_ISA_COUNT] = {
    [AL_ISA_AVX512VNNI] = AL_ISA_AVX512,
    [AL_ISA_AVX512] = AL_ISA_AVX2,
    [AL_ISA_NEONI8MM] = AL_ISA_NEONDOT,
    [AL_ISA_NEONDOT] = AL_ISA_NEON,
};

static const al_kernel *first_to_accept(const al_kernel *list, const al_step *step) {
  for (const al_kernel *kernel = list; kernel && kernel->name; kernel++) {
    if (kernel->accepts(step)) return kernel;
  }
  return NULL;
}

al_status al_find_kernel(const al_step *step, al_isa *isa, const al_kernel **kernel,
                         al_error *error) {
  if (!al_isa_available(*isa)) {
    return al_fail(error, AL_UNSUPPORTED, "this machine cannot run %s kernels", al_isa_name(*isa));
  }
  const al_status status = al_validate_step(step, error);
  if (status != AL_OK) return status;
  if ((*kernel = irregular_kernels[step->primitive])) {
    *isa = AL_ISA_REFERENCE;
    return AL_OK;
  }
  for (;; *isa = next_best[*isa]) {
    *kernel = first_to_accept(kernel_lists[*isa][step->primitive], step);
    if (*kernel) return AL_OK;
    if (*isa == AL_ISA_REFERENCE) return al_fail(error, AL_UNSUPPORTED, "no kernel takes the step");
  }
}

al_status al_choose_kernel(const al_step *step, al_isa isa, al_kernel_choice *choice,
                           al_error *error) {
  const al_kernel *kernel = NULL;
  const al_status status = al_find_kernel(step, &isa, &kernel, error);
  if (status == AL_OK) *choice = (al_kernel_choice){kernel->name, isa};
  return status;
}
