// Adds functions to cffi's module, which has no way to hand over Python's objects.
// The generated bindings include this file.
#include <Python.h>
#include <pthread.h>

#include "fast_path.c"
#include "finalizer.c"

static void become_main_thread(void) { main_thread = PyThread_get_thread_ident(); }

static void al_python_extend(unsigned long main_thread_ident) {
  static PyMethodDef functions[] = {
      {"fast_run", (PyCFunction)(void (*)(void))fast_run, METH_FASTCALL, NULL},
      {"finalizer", finalizer, METH_VARARGS, NULL},
      {0}};
  main_thread = main_thread_ident;
  pthread_atfork(NULL, NULL, become_main_thread);
  const PyGILState_STATE state = PyGILState_Ensure();
  PyObject *module = PyImport_AddModule("armlab._native._core");
  dtype_word = PyUnicode_InternFromString("dtype");
  handle_word = PyUnicode_InternFromString("_handle");
  address_word = PyUnicode_InternFromString("address");
  meaning_word = PyUnicode_InternFromString("meaning");
  if (PyErr_Occurred() || PyModule_AddFunctions(module, functions)) PyErr_Print();
  PyGILState_Release(state);
}
