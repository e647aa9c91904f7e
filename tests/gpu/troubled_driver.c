// Stands in front of the real OpenCL or EGL library, and acts as a small board's GPU might. Each
// trouble lasts while an environment variable of its name is set.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REAL(function) ((__typeof__(&function))dlsym(RTLD_NEXT, #function))

enum {
  GL_RENDERER = 0x1F01,
  GL_GPU_DISJOINT_EXT = 0x8FBB,
  GL_RESET_NOTIFICATION_STRATEGY = 0x8256,
  GL_LOSE_CONTEXT_ON_RESET = 0x8252,
  GL_GUILTY_CONTEXT_RESET = 0x8253,
  CL_DEVICE_SINGLE_FP_CONFIG = 0x101B,
  CL_FP_FMA = 1 << 5,
  CL_MEM_USE_HOST_PTR = 8,
  CL_MEM_ALLOC_HOST_PTR = 16,
  CL_MEM_COPY_HOST_PTR = 32,
};

void *eglGetProcAddress(const char *name);
#define REAL_GL(name, function) ((__typeof__(&function))REAL(eglGetProcAddress)(name))

static int was_reset, clock_jumped;

static const char *get_string(uint32_t name) {
  if (name == GL_RENDERER && getenv("PANFROST")) return "Mali-G31 (Panfrost)";
  return REAL_GL("glGetString", get_string)(name);
}

static void get_integer(uint32_t name, int64_t *answer) {
  REAL_GL("glGetInteger64v", get_integer)(name, answer);
  if (name != GL_GPU_DISJOINT_EXT) return;
  *answer = clock_jumped;
  clock_jumped = 0;
}

static void dispatch(uint32_t x, uint32_t y, uint32_t z) {
  if (getenv("PANFROST")) dprintf(1, "groups=%u\n", x * y * z);
  clock_jumped |= getenv("DISJOINT") != NULL;
  was_reset |= getenv("RESET") != NULL;
  if (!was_reset) REAL_GL("glDispatchCompute", dispatch)(x, y, z);
}

static void flush(void) { dprintf(1, "flush\n"); }

// Only a context that asked for it hears of a reset, and only until the reset is over.
static uint32_t reset_status(void) {
  int64_t strategy = 0;
  get_integer(GL_RESET_NOTIFICATION_STRATEGY, &strategy);
  const int reports = was_reset && strategy == GL_LOSE_CONTEXT_ON_RESET;
  was_reset &= !reports;
  return reports ? GL_GUILTY_CONTEXT_RESET : 0;
}

void *eglGetProcAddress(const char *name) {
  if (!strcmp(name, "glGetString")) return (void *)get_string;
  if (!strcmp(name, "glGetInteger64v")) return (void *)get_integer;
  if (!strcmp(name, "glDispatchCompute")) return (void *)dispatch;
  if (!strcmp(name, "glFlush")) return (void *)flush;
  if (strstr(name, "glGetGraphicsResetStatus")) return (void *)reset_status;
  return REAL(eglGetProcAddress)(name);
}

// Mali's driver takes a host pointer, but works in a copy.
void *clCreateBuffer(void *context, uint64_t flags, size_t bytes, void *host, int32_t *code) {
  if (getenv("MALI")) {
    const int uses = flags & CL_MEM_USE_HOST_PTR;
    dprintf(1, "%s\n", uses ? "USE" : flags & CL_MEM_ALLOC_HOST_PTR ? "ALLOC" : "plain");
    if (uses) flags ^= CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR;
  }
  return REAL(clCreateBuffer)(context, flags, bytes, host, code);
}

int32_t clGetDeviceInfo(void *device, uint32_t query, size_t bytes, void *answer, size_t *size) {
  const int32_t code = REAL(clGetDeviceInfo)(device, query, bytes, answer, size);
  if (query == CL_DEVICE_SINGLE_FP_CONFIG) {
    *(uint64_t *)answer |= CL_FP_FMA;
    if (getenv("NO_FMA")) *(uint64_t *)answer ^= CL_FP_FMA;
  }
  return code;
}
