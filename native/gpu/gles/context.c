// Opens EGL, and a GLES context without a window on each of its devices.
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "core/error.h"
#include "gpu/gles/gles.h"

// llvmpipe ends a shader's loops after this many iterations in all, and reports nothing.
enum { LLVMPIPE_LOOP_ITERATIONS = 65535 };

static al_egl_api egl;
al_gl_api al_gl;

static const char advice[] =
    "Install your GPU's driver or, for Mesa's, libegl1, libegl-mesa0 and libgl1-mesa-dri.";

al_status al_gles_enter(al_device *base, al_error *error) {
  al_gles_device *device = (al_gles_device *)base;
  device->displaced.api = egl.QueryAPI();
  device->displaced.display = egl.GetCurrentDisplay();
  device->displaced.context = egl.GetCurrentContext();
  device->displaced.draw = egl.GetCurrentSurface(EGL_DRAW);
  device->displaced.read = egl.GetCurrentSurface(EGL_READ);
  egl.BindAPI(EGL_OPENGL_ES_API);
  if (egl.MakeCurrent(device->display, NULL, NULL, device->context)) return AL_OK;
  const int32_t code = egl.GetError();
  egl.BindAPI(device->displaced.api);
  return al_fail(error, AL_UNSUPPORTED,
                 "EGL could not bring the GLES context to this thread: error 0x%x", code);
}

void al_gles_leave(al_device *base) {
  const al_gles_device *device = (al_gles_device *)base;
  egl.MakeCurrent(device->display, NULL, NULL, NULL);
  egl.BindAPI(device->displaced.api);
  if (device->displaced.context) {
    egl.MakeCurrent(device->displaced.display, device->displaced.draw, device->displaced.read,
                    device->displaced.context);
  }
}

static int32_t number(uint32_t query) {
  int64_t answer = 0;
  al_gl.GetInteger64v(query, &answer);
  return answer < INT32_MAX ? (int32_t)answer : INT32_MAX;
}

static const char *text(uint32_t query) {
  const char *answer = al_gl.GetString(query);
  return answer ? answer : "";
}

static bool has_timestamps(void) {
  int32_t bits = 0;
  if (strstr(text(GL_EXTENSIONS), "GL_EXT_disjoint_timer_query")) {
    al_gl.GetQueryivEXT(GL_TIMESTAMP_EXT, GL_QUERY_COUNTER_BITS_EXT, &bits);
  }
  return bits > 0;
}

static al_status describe(al_gles_device *device, al_error *error) {
  al_device_facts *facts = &device->device.facts;
  snprintf(facts->name, sizeof facts->name, "%s", text(GL_RENDERER));
  snprintf(facts->vendor, sizeof facts->vendor, "%s", text(GL_VENDOR));
  snprintf(facts->version, sizeof facts->version, "%s", text(GL_VERSION));
  if (number(GL_MAJOR_VERSION) * 10 + number(GL_MINOR_VERSION) < 31) {
    return al_fail(error, AL_UNSUPPORTED, "%.100s has %.100s, but compute shaders need GLES 3.1",
                   facts->name, facts->version);
  }
  const bool is_mesa_software = strstr(facts->name, "llvmpipe") || strstr(facts->name, "softpipe");
  const int32_t alignment = number(GL_SHADER_STORAGE_BUFFER_OFFSET_ALIGNMENT);
  const int32_t bindings = number(GL_MAX_COMPUTE_SHADER_STORAGE_BLOCKS);
  device->binding_alignment =
      (size_t)(alignment > AL_GLES_VECTOR_BYTES ? alignment : AL_GLES_VECTOR_BYTES);
  facts->is_gpu = !is_mesa_software && !strstr(facts->name, "SwiftShader");
  facts->has_timestamps = has_timestamps();
  facts->buffer_bytes = INT32_MAX - AL_GLES_VECTOR_BYTES;  // GLES states none
  facts->binding_bytes = number(GL_MAX_SHADER_STORAGE_BLOCK_SIZE) -
                         (int64_t)device->binding_alignment - AL_GLES_VECTOR_BYTES;
  facts->bindings = bindings < AL_MAX_BINDINGS ? bindings : AL_MAX_BINDINGS;
  facts->group_size = number(GL_MAX_COMPUTE_WORK_GROUP_INVOCATIONS);
  facts->shared_bytes = number(GL_MAX_COMPUTE_SHARED_MEMORY_SIZE);
  facts->loop_iterations = is_mesa_software ? LLVMPIPE_LOOP_ITERATIONS : INT32_MAX;
  for (uint32_t axis = 0; axis < 3; axis++) {
    al_gl.GetIntegeri_v(GL_MAX_COMPUTE_WORK_GROUP_SIZE, axis, &facts->group_shape[axis]);
    al_gl.GetIntegeri_v(GL_MAX_COMPUTE_WORK_GROUP_COUNT, axis, &facts->groups[axis]);
  }
  return AL_OK;
}

static al_status load_gl(al_error *error) {
#define LOAD_GL(result, name, ...) \
  al_gl.name = (result (*)(__VA_ARGS__))egl.GetProcAddress("gl" #name);
#define REQUIRE_GL(result, name, ...) \
  if (!al_gl.name) return al_fail(error, AL_UNSUPPORTED, "the GLES driver has no gl" #name);
  GL_FUNCTIONS(LOAD_GL)
  GL_TIMER_FUNCTIONS(LOAD_GL)
  GL_FUNCTIONS(REQUIRE_GL)
  return AL_OK;
}

// Leaves `error` alone if there is no such display.
static bool open_device(al_gles_device *device, egl_object display, al_error *error) {
  static const int32_t wanted[] = {EGL_RENDERABLE_TYPE, EGL_OPENGL_ES3_BIT, EGL_SURFACE_TYPE, 0,
                                   EGL_NONE};
  static const int32_t version[] = {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_NONE};
  if (!display || !egl.Initialize(display, NULL, NULL)) return false;
  egl_object configuration = NULL;
  int32_t found = 0;
  egl.ChooseConfig(display, wanted, &configuration, 1, &found);
  const uint32_t api = egl.QueryAPI();
  egl.BindAPI(EGL_OPENGL_ES_API);
  device->display = display;
  device->context = egl.CreateContext(display, found ? configuration : NULL, NULL, version);
  const int32_t code = egl.GetError();
  egl.BindAPI(api);
  if (!device->context) {
    al_fail(error, AL_UNSUPPORTED, "the device gives no GLES 3 context: EGL error 0x%x", code);
    return false;
  }
  al_status status = al_gles_enter(&device->device, error);
  if (!status) {
    if (!(status = load_gl(error))) status = describe(device, error);
    al_gles_leave(&device->device);
  }
  if (status) egl.DestroyContext(display, device->context);
  return !status;
}

static al_status load_egl(al_error *error) {
  static const char *const names[] = {"libEGL.so.1", "libEGL.so", "libmali.so", NULL};
  void *library = al_open_library("ARMLAB_EGL_LIBRARY", names, advice, error);
  if (!library) return AL_UNSUPPORTED;
#define LOAD_EGL(result, name, ...)                                            \
  if (!(egl.name = (result (*)(__VA_ARGS__))dlsym(library, "egl" #name))) {    \
    return al_fail(error, AL_UNSUPPORTED, "the EGL library has no egl" #name); \
  }
#define LOAD_EXTENSION(result, name, ...) \
  egl.name = (result (*)(__VA_ARGS__))egl.GetProcAddress("egl" #name);
  EGL_FUNCTIONS(LOAD_EGL)
  EGL_EXTENSIONS(LOAD_EXTENSION)
  return AL_OK;
}

al_status al_gles_find(al_device **devices, int32_t *count, al_error *error) {
  static al_gles_device opened[AL_MAX_DEVICES];
  const al_status status = load_egl(error);
  if (status) return status;
  al_fail(error, AL_UNSUPPORTED, "EGL finds no device. %s", advice);
  egl_object listed[AL_MAX_DEVICES];
  int32_t listed_count = 0;
  if (egl.GetPlatformDisplayEXT && egl.QueryDevicesEXT) {
    egl.QueryDevicesEXT(AL_MAX_DEVICES, listed, &listed_count);
  }
  for (int32_t i = 0; i < listed_count; i++) {
    egl_object display = egl.GetPlatformDisplayEXT(EGL_PLATFORM_DEVICE_EXT, listed[i], NULL);
    *count += open_device(&opened[*count], display, error);
  }
  // Drivers that list nothing, such as Arm's own, have one device behind one of these.
  if (!*count && egl.GetPlatformDisplayEXT) {
    egl_object display = egl.GetPlatformDisplayEXT(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL);
    *count = open_device(opened, display, error);
  }
  if (!*count) *count = open_device(opened, egl.GetDisplay(NULL), error);
  for (int32_t i = 0; i < *count; i++) devices[i] = &opened[i].device;
  return *count ? AL_OK : AL_UNSUPPORTED;
}
