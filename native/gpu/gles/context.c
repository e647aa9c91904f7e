// Opens EGL, and a GLES context without a window on each of its devices.
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "gpu/gles/gles.h"
#include "runtime/error.h"

// llvmpipe ends a shader's loops after this many iterations in all, and reports nothing.
enum { LLVMPIPE_LOOP_ITERATIONS = 65535 };

static void *egl_library;
static al_egl_api egl;
al_gl_api al_gl;

static const char advice[] =
    "Install your GPU's driver or, for Mesa's, libegl1, libegl-mesa0 and libgl1-mesa-dri.";

al_status al_gles_lose(al_gles_device *device, al_error *error) {
  device->lost = true;
  return al_fail(error, AL_UNSUPPORTED,
                 "the GPU was reset, and GLES lost its results and all tensors and plans on it. "
                 "Restart Python to use it again; dmesg may give the cause.");
}

al_status al_gles_enter(al_device *base, al_error *error) {
  al_gles_device *device = (al_gles_device *)base;
  if (device->lost) return al_gles_lose(device, error);
  device->displaced.api = egl.QueryAPI();
  device->displaced.display = egl.GetCurrentDisplay();
  device->displaced.context = egl.GetCurrentContext();
  device->displaced.draw = egl.GetCurrentSurface(EGL_DRAW);
  device->displaced.read = egl.GetCurrentSurface(EGL_READ);
  egl.BindAPI(EGL_OPENGL_ES_API);
  if (egl.MakeCurrent(device->display, device->surface, device->surface, device->context)) {
    return AL_OK;
  }
  const int32_t code = egl.GetError();
  egl.BindAPI(device->displaced.api);
  if (code == EGL_CONTEXT_LOST) return al_gles_lose(device, error);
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

static bool lists(const char *extensions, const char *name) {
  const size_t length = strlen(name);
  for (const char *at = extensions; at && (at = strstr(at, name)); at += length) {
    if (!at[length] || at[length] == ' ') return true;
  }
  return false;
}

// With no display, it asks about the library. eglGetProcAddress may answer to any name.
static bool egl_has(egl_object display, const char *extension) {
  return lists(egl.QueryString(display, EGL_EXTENSIONS), extension);
}

static bool has_timestamps(void) {
  int32_t bits = 0;
  if (lists(text(GL_EXTENSIONS), "GL_EXT_disjoint_timer_query")) {
    al_gl.GetQueryivEXT(GL_TIMESTAMP_EXT, GL_QUERY_COUNTER_BITS_EXT, &bits);
  }
  return bits > 0;
}

static void *reset_status_function(void) {
  const char *extensions = text(GL_EXTENSIONS);
  if (lists(extensions, "GL_KHR_robustness"))
    return egl.GetProcAddress("glGetGraphicsResetStatusKHR");
  if (lists(extensions, "GL_EXT_robustness"))
    return egl.GetProcAddress("glGetGraphicsResetStatusEXT");
  return NULL;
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
  const int32_t blocks = number(GL_MAX_COMPUTE_SHADER_STORAGE_BLOCKS);
  const int32_t points = number(GL_MAX_SHADER_STORAGE_BUFFER_BINDINGS);
  const int32_t bindings = blocks < points ? blocks : points;
  device->binding_alignment =
      (size_t)(alignment > AL_GLES_VECTOR_BYTES ? alignment : AL_GLES_VECTOR_BYTES);
  device->reset_status = (uint32_t (*)(void))reset_status_function();
  facts->is_gpu = !is_mesa_software && !strstr(facts->name, "SwiftShader");
  facts->has_timestamps = has_timestamps();
  facts->buffer_bytes = INT32_MAX - AL_GLES_VECTOR_BYTES;  // GLES states none
  facts->binding_bytes = number(GL_MAX_SHADER_STORAGE_BLOCK_SIZE) -
                         (int64_t)device->binding_alignment - AL_GLES_VECTOR_BYTES;
  facts->bindings = bindings < AL_MAX_BINDINGS ? bindings : AL_MAX_BINDINGS;
  facts->group_size = number(GL_MAX_COMPUTE_WORK_GROUP_INVOCATIONS);
  facts->shared_bytes = number(GL_MAX_COMPUTE_SHARED_MEMORY_SIZE);
  facts->loop_iterations = is_mesa_software ? LLVMPIPE_LOOP_ITERATIONS : INT32_MAX;
  facts->lanes = 4;
  for (uint32_t axis = 0; axis < 3; axis++) {
    al_gl.GetIntegeri_v(GL_MAX_COMPUTE_WORK_GROUP_SIZE, axis, &facts->group_shape[axis]);
    al_gl.GetIntegeri_v(GL_MAX_COMPUTE_WORK_GROUP_COUNT, axis, &facts->groups[axis]);
  }
  return AL_OK;
}

// Before EGL 1.5, eglGetProcAddress need not know the functions that are no extension.
static void *core_function(const char *name) {
  void *found = egl.GetProcAddress(name);
  if (!found) found = dlsym(egl_library, name);
  if (found) return found;
  void *gles = dlopen("libGLESv2.so.2", RTLD_NOW | RTLD_LOCAL);
  return gles ? dlsym(gles, name) : NULL;
}

static al_status load_gl(al_error *error) {
#define LOAD_CORE(result, name, ...)                                          \
  if (!(al_gl.name = (result (*)(__VA_ARGS__))core_function("gl" #name))) {   \
    return al_fail(error, AL_UNSUPPORTED, "the GLES driver has no gl" #name); \
  }
#define LOAD_TIMER(result, name, ...) \
  al_gl.name = (result (*)(__VA_ARGS__))egl.GetProcAddress("gl" #name);
  GL_FUNCTIONS(LOAD_CORE)
  GL_TIMER_FUNCTIONS(LOAD_TIMER)
  return AL_OK;
}

static egl_object try_context(egl_object display, egl_object configuration, bool has_compute,
                              bool reports_resets) {
  int32_t wanted[7] = {EGL_CONTEXT_MAJOR_VERSION, 3}, *next = wanted + 2;
  if (has_compute) {
    *next++ = EGL_CONTEXT_MINOR_VERSION;
    *next++ = 1;
  }
  if (reports_resets) {
    *next++ = EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY_EXT;
    *next++ = EGL_LOSE_CONTEXT_ON_RESET_EXT;
  }
  *next = EGL_NONE;
  return egl.CreateContext(display, configuration, NULL, wanted);
}

static al_status create_context(al_gles_device *device, al_error *error) {
  const bool needs_surface = !egl_has(device->display, "EGL_KHR_surfaceless_context");
  const int32_t wanted[] = {EGL_RENDERABLE_TYPE, EGL_OPENGL_ES3_BIT, EGL_SURFACE_TYPE,
                            needs_surface ? EGL_PBUFFER_BIT : 0, EGL_NONE};
  egl_object configuration = NULL;
  int32_t found = 0;
  egl.ChooseConfig(device->display, wanted, &configuration, 1, &found);
  if (!found) configuration = NULL;
  const uint32_t api = egl.QueryAPI();
  egl.BindAPI(EGL_OPENGL_ES_API);
  // A driver may give no more than is asked for. A 3.0 context can still say what the device is.
  if (egl_has(device->display, "EGL_EXT_create_context_robustness"))
    device->context = try_context(device->display, configuration, true, true);
  if (!device->context) device->context = try_context(device->display, configuration, true, false);
  if (!device->context) device->context = try_context(device->display, configuration, false, false);
  const int32_t code = egl.GetError();
  egl.BindAPI(api);
  if (!device->context) {
    return al_fail(error, AL_UNSUPPORTED, "the device gives no GLES 3 context: EGL error 0x%x",
                   code);
  }
  static const int32_t one_pixel[] = {EGL_WIDTH, 1, EGL_HEIGHT, 1, EGL_NONE};
  if (needs_surface) {
    device->surface = egl.CreatePbufferSurface(device->display, configuration, one_pixel);
  }
  return AL_OK;
}

// Leaves `error` alone if there is no such display.
static bool open_device(al_gles_device *device, egl_object display, al_error *error) {
  *device = (al_gles_device){.display = display};
  if (!display || !egl.Initialize(display, NULL, NULL) || create_context(device, error))
    return false;
  al_status status = al_gles_enter(&device->device, error);
  if (!status) {
    if (!(status = load_gl(error))) status = describe(device, error);
    al_gles_leave(&device->device);
  }
  if (status && device->surface) egl.DestroySurface(display, device->surface);
  if (status) egl.DestroyContext(display, device->context);
  return !status;
}

static al_status load_egl(al_error *error) {
  static const char *const names[] = {"libEGL.so.1", "libEGL.so", "libmali.so", NULL};
  egl_library = al_open_library("ARMLAB_EGL_LIBRARY", names, advice, error);
  if (!egl_library) return AL_UNSUPPORTED;
#define LOAD_EGL(result, name, ...)                                             \
  if (!(egl.name = (result (*)(__VA_ARGS__))dlsym(egl_library, "egl" #name))) { \
    return al_fail(error, AL_UNSUPPORTED, "the EGL library has no egl" #name);  \
  }
#define LOAD_EXTENSION(result, name, ...) \
  egl.name = (result (*)(__VA_ARGS__))egl.GetProcAddress("egl" #name);
  EGL_FUNCTIONS(LOAD_EGL)
  EGL_EXTENSION_FUNCTIONS(LOAD_EXTENSION)
  return AL_OK;
}

al_status al_gles_find(al_device **devices, int32_t *count, al_error *error) {
  static al_gles_device opened[AL_MAX_DEVICES];
  const al_status status = load_egl(error);
  if (status) return status;
  al_fail(error, AL_UNSUPPORTED, "EGL finds no device. %s", advice);
  egl_object listed[AL_MAX_DEVICES];
  int32_t listed_count = 0;
  if (egl_has(NULL, "EGL_EXT_platform_device")) {
    egl.QueryDevicesEXT(AL_MAX_DEVICES, listed, &listed_count);
  }
  for (int32_t i = 0; i < listed_count; i++) {
    egl_object display = egl.GetPlatformDisplayEXT(EGL_PLATFORM_DEVICE_EXT, listed[i], NULL);
    *count += open_device(&opened[*count], display, error);
  }
  // Drivers that list nothing, such as Arm's own, have one device behind one of these.
  if (!*count && egl_has(NULL, "EGL_MESA_platform_surfaceless")) {
    egl_object display = egl.GetPlatformDisplayEXT(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL);
    *count = open_device(opened, display, error);
  }
  if (!*count) *count = open_device(opened, egl.GetDisplay(NULL), error);
  for (int32_t i = 0; i < *count; i++) devices[i] = &opened[i].device;
  return *count ? AL_OK : AL_UNSUPPORTED;
}
