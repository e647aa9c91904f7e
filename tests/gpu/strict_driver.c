// Stands in front of the real OpenCL or EGL library, and takes away what no specification promises.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define REAL(function) ((__typeof__(&function))dlsym(RTLD_NEXT, #function))

enum { EGL_CONTEXT_MINOR_VERSION = 0x30FB, CL_CONTEXT_PLATFORM = 0x1084 };

// No extension but the one that finds a display without a window system.
const char *eglQueryString(void *display, int32_t name) {
  (void)name;
  return display ? "" : "EGL_EXT_platform_base EGL_MESA_platform_surfaceless";
}

// Asked for an extension that is not listed, it gives a function that must not be called.
void *eglGetProcAddress(const char *name) {
  if (!strcmp(name, "eglQueryDevicesEXT")) return (void *)abort;
  return strstr(name, "EXT") ? REAL(eglGetProcAddress)(name) : NULL;
}

void *eglCreateContext(void *display, void *configuration, void *shared, const int32_t *wanted) {
  if (wanted[2] != EGL_CONTEXT_MINOR_VERSION || wanted[3] < 1) return NULL;
  return REAL(eglCreateContext)(display, configuration, shared, wanted);
}

uint32_t eglMakeCurrent(void *display, void *draw, void *read, void *context) {
  return context && !draw ? 0 : REAL(eglMakeCurrent)(display, draw, read, context);
}

void *clCreateContext(const intptr_t *properties, uint32_t count, void *devices, void *notify,
                      void *data, int32_t *code) {
  if (!properties || properties[0] != CL_CONTEXT_PLATFORM) abort();
  return REAL(clCreateContext)(properties, count, devices, notify, data, code);
}

// A kernel must not write a buffer that was made read-only. armlab's kernels write their last one.
int32_t clGetMemObjectInfo(void *memory, uint32_t query, size_t bytes, void *answer, size_t *size);

int32_t clSetKernelArg(void *kernel, uint32_t index, size_t bytes, const void *value) {
  enum { CL_MEM_FLAGS = 0x1101, CL_MEM_READ_ONLY = 4 };
  static uint64_t flags;
  if (bytes == sizeof(void *)) {
    REAL(clGetMemObjectInfo)(*(void *const *)value, CL_MEM_FLAGS, sizeof flags, &flags, NULL);
  } else if (flags & CL_MEM_READ_ONLY) {
    abort();
  }
  return REAL(clSetKernelArg)(kernel, index, bytes, value);
}
