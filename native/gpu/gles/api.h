// The parts of EGL 1.4 and GLES 3.1 that armlab calls, so that building needs no header and no
// library.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef void *egl_object;  // a device, display, configuration, context or surface

enum {
  EGL_CONTEXT_LOST = 0x300E,
  EGL_SURFACE_TYPE = 0x3033,
  EGL_NONE = 0x3038,
  EGL_RENDERABLE_TYPE = 0x3040,
  EGL_OPENGL_ES3_BIT = 0x40,
  EGL_PBUFFER_BIT = 1,
  EGL_EXTENSIONS = 0x3055,
  EGL_HEIGHT = 0x3056,
  EGL_WIDTH = 0x3057,
  EGL_DRAW = 0x3059,
  EGL_READ = 0x305A,
  EGL_CONTEXT_MAJOR_VERSION = 0x3098,
  EGL_CONTEXT_MINOR_VERSION = 0x30FB,
  EGL_OPENGL_ES_API = 0x30A0,
  EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY_EXT = 0x3138,
  EGL_PLATFORM_DEVICE_EXT = 0x313F,
  EGL_LOSE_CONTEXT_ON_RESET_EXT = 0x31BF,
  EGL_PLATFORM_SURFACELESS_MESA = 0x31DD,

  GL_OUT_OF_MEMORY = 0x0505,
  GL_CONTEXT_LOST = 0x0507,
  GL_VENDOR = 0x1F00,
  GL_RENDERER = 0x1F01,
  GL_VERSION = 0x1F02,
  GL_EXTENSIONS = 0x1F03,
  GL_MAJOR_VERSION = 0x821B,
  GL_MINOR_VERSION = 0x821C,
  GL_MAX_COMPUTE_SHARED_MEMORY_SIZE = 0x8262,
  GL_MAX_COMPUTE_SHADER_STORAGE_BLOCKS = 0x90DB,
  GL_MAX_SHADER_STORAGE_BUFFER_BINDINGS = 0x90DD,
  GL_MAX_SHADER_STORAGE_BLOCK_SIZE = 0x90DE,
  GL_SHADER_STORAGE_BUFFER_OFFSET_ALIGNMENT = 0x90DF,
  GL_MAX_COMPUTE_WORK_GROUP_INVOCATIONS = 0x90EB,
  GL_MAX_COMPUTE_WORK_GROUP_COUNT = 0x91BE,
  GL_MAX_COMPUTE_WORK_GROUP_SIZE = 0x91BF,

  GL_COMPUTE_SHADER = 0x91B9,
  GL_LINK_STATUS = 0x8B82,
  GL_SHADER_STORAGE_BUFFER = 0x90D2,
  GL_DYNAMIC_COPY = 0x88EA,
  GL_MAP_READ_BIT = 1,
  GL_MAP_WRITE_BIT = 2,
  GL_MAP_INVALIDATE_RANGE_BIT = 4,
  GL_BUFFER_UPDATE_BARRIER_BIT = 0x200,
  GL_SHADER_STORAGE_BARRIER_BIT = 0x2000,
  GL_QUERY_COUNTER_BITS_EXT = 0x8864,
  GL_QUERY_RESULT_EXT = 0x8866,
  GL_TIMESTAMP_EXT = 0x8E28,
  GL_GPU_DISJOINT_EXT = 0x8FBB,
};

// X(result, name without its prefix, parameters)
#define EGL_FUNCTIONS(X)                                                                   \
  X(void *, GetProcAddress, const char *)                                                  \
  X(egl_object, GetDisplay, void *)                                                        \
  X(uint32_t, Initialize, egl_object, int32_t *, int32_t *)                                \
  X(const char *, QueryString, egl_object, int32_t)                                        \
  X(uint32_t, BindAPI, uint32_t)                                                           \
  X(uint32_t, QueryAPI, void)                                                              \
  X(uint32_t, ChooseConfig, egl_object, const int32_t *, egl_object *, int32_t, int32_t *) \
  X(egl_object, CreateContext, egl_object, egl_object, egl_object, const int32_t *)        \
  X(uint32_t, DestroyContext, egl_object, egl_object)                                      \
  X(egl_object, CreatePbufferSurface, egl_object, egl_object, const int32_t *)             \
  X(uint32_t, DestroySurface, egl_object, egl_object)                                      \
  X(uint32_t, MakeCurrent, egl_object, egl_object, egl_object, egl_object)                 \
  X(egl_object, GetCurrentDisplay, void)                                                   \
  X(egl_object, GetCurrentContext, void)                                                   \
  X(egl_object, GetCurrentSurface, int32_t)                                                \
  X(int32_t, GetError, void)

#define EGL_EXTENSION_FUNCTIONS(X)                               \
  X(uint32_t, QueryDevicesEXT, int32_t, egl_object *, int32_t *) \
  X(egl_object, GetPlatformDisplayEXT, uint32_t, void *, const int32_t *)

#define GL_FUNCTIONS(X)                                                       \
  X(uint32_t, GetError, void)                                                 \
  X(const char *, GetString, uint32_t)                                        \
  X(void, GetInteger64v, uint32_t, int64_t *)                                 \
  X(void, GetIntegeri_v, uint32_t, uint32_t, int32_t *)                       \
  X(uint32_t, CreateShaderProgramv, uint32_t, int32_t, const char *const *)   \
  X(void, GetProgramiv, uint32_t, uint32_t, int32_t *)                        \
  X(void, GetProgramInfoLog, uint32_t, int32_t, int32_t *, char *)            \
  X(void, DeleteProgram, uint32_t)                                            \
  X(void, UseProgram, uint32_t)                                               \
  X(void, Uniform4iv, int32_t, int32_t, const int32_t *)                      \
  X(void, GenBuffers, int32_t, uint32_t *)                                    \
  X(void, DeleteBuffers, int32_t, const uint32_t *)                           \
  X(void, BindBuffer, uint32_t, uint32_t)                                     \
  X(void, BindBufferRange, uint32_t, uint32_t, uint32_t, intptr_t, ptrdiff_t) \
  X(void, BufferData, uint32_t, ptrdiff_t, const void *, uint32_t)            \
  X(void, BufferSubData, uint32_t, intptr_t, ptrdiff_t, const void *)         \
  X(void *, MapBufferRange, uint32_t, intptr_t, ptrdiff_t, uint32_t)          \
  X(uint8_t, UnmapBuffer, uint32_t)                                           \
  X(void, DispatchCompute, uint32_t, uint32_t, uint32_t)                      \
  X(void, MemoryBarrier, uint32_t)                                            \
  X(void, Flush, void)                                                        \
  X(void, Finish, void)

#define GL_TIMER_FUNCTIONS(X)                           \
  X(void, GenQueriesEXT, int32_t, uint32_t *)           \
  X(void, DeleteQueriesEXT, int32_t, const uint32_t *)  \
  X(void, QueryCounterEXT, uint32_t, uint32_t)          \
  X(void, GetQueryivEXT, uint32_t, uint32_t, int32_t *) \
  X(void, GetQueryObjectui64vEXT, uint32_t, uint32_t, uint64_t *)

#define GL_POINTER(result, name, ...) result (*name)(__VA_ARGS__);
typedef struct {
  EGL_FUNCTIONS(GL_POINTER)
  EGL_EXTENSION_FUNCTIONS(GL_POINTER)
} al_egl_api;

typedef struct {
  GL_FUNCTIONS(GL_POINTER)
  GL_TIMER_FUNCTIONS(GL_POINTER)
} al_gl_api;
