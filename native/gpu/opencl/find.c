// Opens the OpenCL library, and each device of each platform.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "gpu/opencl/opencl.h"
#include "runtime/error.h"

al_opencl_api al_cl;

static const char advice[] =
    "Install your GPU's OpenCL driver and ocl-icd-libopencl1 or, to run on the processor, "
    "pocl-opencl-icd.";

al_status al_opencl_check(int32_t code, const char *action, al_error *error) {
  if (!code) return AL_OK;
  const bool full = code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_HOST_MEMORY ||
                    code == CL_INVALID_BUFFER_SIZE;
  return al_fail(error, full ? AL_NO_MEMORY : AL_UNSUPPORTED, "OpenCL could not %s: %serror %d",
                 action, full ? "it has no room, " : "", code);
}

static int32_t ask(cl_object object, cl_object device, uint32_t query, size_t bytes, void *answer,
                   size_t *needed) {
  return device ? al_cl.GetProgramBuildInfo(object, device, query, bytes, answer, needed)
                : al_cl.GetDeviceInfo(object, query, bytes, answer, needed);
}

void al_opencl_text(cl_object object, cl_object device, uint32_t query, char *text, size_t bytes) {
  size_t needed = 0;
  char *whole = ask(object, device, query, 0, NULL, &needed) ? NULL : calloc(1, needed + 1);
  snprintf(text, bytes, "%s",
           whole && !ask(object, device, query, needed, whole, NULL) ? whole : "");
  free(whole);
}

// The answers have 4 or 8 bytes, and the host is little-endian.
static uint64_t number(cl_object device, uint32_t query) {
  uint64_t answer = 0;
  al_cl.GetDeviceInfo(device, query, sizeof answer, &answer, NULL);
  return answer;
}

static int32_t capped(uint64_t value) { return value < INT32_MAX ? (int32_t)value : INT32_MAX; }

// A driver may take a host pointer and still work in a copy, so it is tried, not asked. The device
// itself must do the work, and twice, since a driver may make its copy only at the first use.
static bool shares_memory(const al_opencl_device *device) {
  static _Alignas(AL_ALIGNMENT) uint32_t memory[3];  // a driver may write back after the release
  uint32_t *words = memory + 1;                      // as badly aligned as an import may be
  int32_t code;
  cl_object buffer = al_cl.CreateBuffer(device->context, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR,
                                        2 * sizeof *words, words, &code);
  if (code) return false;
  bool shared = true;
  for (uint32_t mark = 1; mark <= 2 && shared; mark++) {
    words[0] = mark;
    words[1] = 0;
    al_cl.EnqueueCopyBuffer(device->queue, buffer, buffer, 0, sizeof *words, sizeof *words, 0, NULL,
                            NULL);
    al_cl.Finish(device->queue);
    shared = words[1] == mark;
  }
  al_cl.ReleaseMemObject(buffer);
  return shared;
}

// The embedded profile scales sums in integers, four at a time.
static int32_t vector_lanes(cl_object device) {
  char profile[2];
  al_opencl_text(device, NULL, CL_DEVICE_PROFILE, profile, sizeof profile);
  const uint64_t preferred = number(device, CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT);
  return profile[0] != 'F' || preferred < 8 ? 4 : preferred < 16 ? 8 : 16;
}

static void describe(al_opencl_device *device) {
  al_device_facts *facts = &device->device.facts;
  cl_object id = device->id;
  al_opencl_text(id, NULL, CL_DEVICE_NAME, facts->name, sizeof facts->name);
  al_opencl_text(id, NULL, CL_DEVICE_VENDOR, facts->vendor, sizeof facts->vendor);
  al_opencl_text(id, NULL, CL_DEVICE_VERSION, facts->version, sizeof facts->version);
  facts->is_gpu = (number(id, CL_DEVICE_TYPE) & (CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_CPU)) ==
                  CL_DEVICE_TYPE_GPU;
  facts->shares_memory = shares_memory(device);
  device->has_unified_memory = number(id, CL_DEVICE_HOST_UNIFIED_MEMORY);
  facts->has_timestamps = true;
  facts->buffer_bytes = facts->binding_bytes = capped(number(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE));
  facts->bindings = AL_MAX_BINDINGS;
  facts->group_size = capped(number(id, CL_DEVICE_MAX_WORK_GROUP_SIZE));
  facts->shared_bytes = capped(number(id, CL_DEVICE_LOCAL_MEM_SIZE));
  facts->loop_iterations = INT32_MAX;
  facts->lanes = vector_lanes(id);
  size_t shape[16] = {0};
  al_cl.GetDeviceInfo(id, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof shape, shape, NULL);
  for (int axis = 0; axis < 3; axis++) {
    facts->group_shape[axis] = capped(shape[axis]);
    facts->groups[axis] = INT32_MAX;
  }
  // Without -w, warnings would go to the process's own stderr.
  const uint64_t floats = number(id, CL_DEVICE_SINGLE_FP_CONFIG);
  const bool rounds_division = floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
  snprintf(device->build_options, sizeof device->build_options, "-w%s%s",
           floats & CL_FP_FMA ? " -DAL_HAS_FMA" : "",
           rounds_division ? " -cl-fp32-correctly-rounded-divide-sqrt" : "");
}

static al_status open_device(al_opencl_device *device, cl_object platform, cl_object id,
                             al_error *error) {
  const intptr_t properties[] = {CL_CONTEXT_PLATFORM, (intptr_t)platform, 0};
  int32_t code;
  device->id = id;
  device->context = al_cl.CreateContext(properties, 1, &id, NULL, NULL, &code);
  if (code) return al_opencl_check(code, "open its device", error);
  device->queue = al_cl.CreateCommandQueue(device->context, id, CL_QUEUE_PROFILING_ENABLE, &code);
  if (code) {
    al_cl.ReleaseContext(device->context);
    return al_opencl_check(code, "make a queue", error);
  }
  describe(device);
  return AL_OK;
}

static al_status load(al_error *error) {
  static const char *const names[] = {"libOpenCL.so.1", "libOpenCL.so", "libmali.so",
                                      "/System/Library/Frameworks/OpenCL.framework/OpenCL", NULL};
  void *library = al_open_library("ARMLAB_OPENCL_LIBRARY", names, advice, error);
  if (!library) return AL_UNSUPPORTED;
#define LOAD(result, name, ...)                                                  \
  if (!(al_cl.name = (result (*)(__VA_ARGS__))dlsym(library, "cl" #name))) {     \
    return al_fail(error, AL_UNSUPPORTED, "the OpenCL library has no cl" #name); \
  }
  CL_FUNCTIONS(LOAD)
  return AL_OK;
}

al_status al_opencl_find(al_device **devices, int32_t *count, al_error *error) {
  static al_opencl_device opened[AL_MAX_DEVICES];
  const al_status status = load(error);
  if (status) return status;
  cl_object platforms[AL_MAX_DEVICES], ids[AL_MAX_DEVICES];
  uint32_t platform_count = 0;
  if (al_cl.GetPlatformIDs(AL_MAX_DEVICES, platforms, &platform_count) || !platform_count) {
    return al_fail(error, AL_UNSUPPORTED, "no OpenCL driver is installed. %s", advice);
  }
  al_fail(error, AL_UNSUPPORTED,
          "the OpenCL driver finds no device. Check that this user may open the GPU's file in "
          "/dev, often through the group 'video' or 'render'.");
  const uint64_t types = CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR;
  for (uint32_t p = 0; p < platform_count && p < AL_MAX_DEVICES; p++) {
    uint32_t found = 0;
    if (al_cl.GetDeviceIDs(platforms[p], types, AL_MAX_DEVICES, ids, &found)) continue;
    for (uint32_t i = 0; i < found && i < AL_MAX_DEVICES && *count < AL_MAX_DEVICES; i++) {
      if (open_device(&opened[*count], platforms[p], ids[i], error)) continue;
      devices[*count] = &opened[*count].device;
      ++*count;
    }
  }
  return *count ? AL_OK : AL_UNSUPPORTED;
}
