// The part of OpenCL 1.2 that armlab calls, so that building needs no header and no library.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef void *cl_object;  // a platform, device, context, queue, buffer, program, kernel or event

enum {
  CL_MEM_OBJECT_ALLOCATION_FAILURE = -4,
  CL_OUT_OF_HOST_MEMORY = -6,
  CL_INVALID_BUFFER_SIZE = -61,

  CL_DEVICE_TYPE_CPU = 2,
  CL_DEVICE_TYPE_GPU = 4,
  CL_DEVICE_TYPE_ACCELERATOR = 8,
  CL_DEVICE_TYPE = 0x1000,
  CL_DEVICE_MAX_WORK_GROUP_SIZE = 0x1004,
  CL_DEVICE_MAX_WORK_ITEM_SIZES = 0x1005,
  CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT = 0x100A,
  CL_DEVICE_MAX_MEM_ALLOC_SIZE = 0x1010,
  CL_DEVICE_SINGLE_FP_CONFIG = 0x101B,
  CL_DEVICE_LOCAL_MEM_SIZE = 0x1023,
  CL_DEVICE_NAME = 0x102B,
  CL_DEVICE_VENDOR = 0x102C,
  CL_DEVICE_PROFILE = 0x102E,
  CL_DEVICE_VERSION = 0x102F,
  CL_DEVICE_HOST_UNIFIED_MEMORY = 0x1035,
  CL_CONTEXT_PLATFORM = 0x1084,
  CL_FP_FMA = 1 << 5,
  CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT = 1 << 7,

  CL_QUEUE_PROFILING_ENABLE = 2,
  CL_MEM_READ_WRITE = 1,
  CL_MEM_READ_ONLY = 4,
  CL_MEM_USE_HOST_PTR = 8,
  CL_MEM_ALLOC_HOST_PTR = 16,
  CL_MEM_COPY_HOST_PTR = 32,
  CL_MAP_READ = 1,
  CL_MAP_WRITE = 2,
  CL_MAP_WRITE_INVALIDATE_REGION = 4,
  CL_PROGRAM_BUILD_LOG = 0x1183,
  CL_EVENT_COMMAND_EXECUTION_STATUS = 0x11D3,
  CL_PROFILING_COMMAND_QUEUED = 0x1280,
  CL_PROFILING_COMMAND_START = 0x1282,
  CL_PROFILING_COMMAND_END = 0x1283,
};

#define CL_ANSWER uint32_t, size_t, void *, size_t *  // the question, then room for the answer
#define CL_EVENTS uint32_t, const cl_object *, cl_object *  // those to wait for, then its own

// X(result, name without "cl", parameters)
#define CL_FUNCTIONS(X)                                                                            \
  X(int32_t, GetPlatformIDs, uint32_t, cl_object *, uint32_t *)                                    \
  X(int32_t, GetDeviceIDs, cl_object, uint64_t, uint32_t, cl_object *, uint32_t *)                 \
  X(int32_t, GetDeviceInfo, cl_object, CL_ANSWER)                                                  \
  X(cl_object, CreateContext, const intptr_t *, uint32_t, const cl_object *, void *, void *,       \
    int32_t *)                                                                                     \
  X(int32_t, ReleaseContext, cl_object)                                                            \
  X(cl_object, CreateCommandQueue, cl_object, cl_object, uint64_t, int32_t *)                      \
  X(cl_object, CreateBuffer, cl_object, uint64_t, size_t, const void *, int32_t *)                 \
  X(int32_t, ReleaseMemObject, cl_object)                                                          \
  X(cl_object, CreateProgramWithSource, cl_object, uint32_t, const char **, const size_t *,        \
    int32_t *)                                                                                     \
  X(int32_t, BuildProgram, cl_object, uint32_t, const cl_object *, const char *, void *, void *)   \
  X(int32_t, GetProgramBuildInfo, cl_object, cl_object, CL_ANSWER)                                 \
  X(int32_t, ReleaseProgram, cl_object)                                                            \
  X(cl_object, CreateKernel, cl_object, const char *, int32_t *)                                   \
  X(int32_t, SetKernelArg, cl_object, uint32_t, size_t, const void *)                              \
  X(int32_t, ReleaseKernel, cl_object)                                                             \
  X(int32_t, EnqueueNDRangeKernel, cl_object, cl_object, uint32_t, const size_t *, const size_t *, \
    const size_t *, CL_EVENTS)                                                                     \
  X(int32_t, EnqueueReadBuffer, cl_object, cl_object, uint32_t, size_t, size_t, void *, CL_EVENTS) \
  X(int32_t, EnqueueWriteBuffer, cl_object, cl_object, uint32_t, size_t, size_t, const void *,     \
    CL_EVENTS)                                                                                     \
  X(int32_t, EnqueueCopyBuffer, cl_object, cl_object, cl_object, size_t, size_t, size_t,           \
    CL_EVENTS)                                                                                     \
  X(void *, EnqueueMapBuffer, cl_object, cl_object, uint32_t, uint64_t, size_t, size_t, CL_EVENTS, \
    int32_t *)                                                                                     \
  X(int32_t, EnqueueUnmapMemObject, cl_object, cl_object, void *, CL_EVENTS)                       \
  X(int32_t, Flush, cl_object)                                                                     \
  X(int32_t, Finish, cl_object)                                                                    \
  X(int32_t, GetEventInfo, cl_object, CL_ANSWER)                                                   \
  X(int32_t, GetEventProfilingInfo, cl_object, CL_ANSWER)                                          \
  X(int32_t, ReleaseEvent, cl_object)

#define CL_POINTER(result, name, ...) result (*name)(__VA_ARGS__);
typedef struct {
  CL_FUNCTIONS(CL_POINTER)
} al_opencl_api;
