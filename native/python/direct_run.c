// The short way through Plan.run, for packed arrays in and new arrays out. Through cffi, each check
// and each pointer would cost as much as a tiny step. armlab/runtime/direct.py is the caller.
// The generated bindings include this file.
#include <Python.h>
#include <pthread.h>

#include "armlab/plan.h"

// The items of a binding, and of each port in its INPUTS and OUTPUTS.
enum { PLAN, ERROR, BUFFERS, STEPS, ACQUIRE, RELEASE, FAILURE, ARRAY_TYPE, EMPTY, INPUTS, OUTPUTS };
enum { NAME, SHAPE, DTYPE };
#define ITEM PyTuple_GetItem

static unsigned long main_thread;
static PyObject *dtype_word;

static bool has_dtype(PyObject *array, PyObject *dtype) {
  PyObject *own = PyObject_GetAttr(array, dtype_word);
  const bool same = own && PyObject_RichCompareBool(own, dtype, Py_EQ) == 1;
  Py_XDECREF(own);
  return same;
}

// 0 unless the array is packed and of that shape.
static uintptr_t address_of(PyObject *array, PyObject *shape) {
  Py_buffer view;
  if (PyObject_GetBuffer(array, &view, PyBUF_ND)) return 0;
  bool fits = view.ndim == PyTuple_Size(shape);
  for (int axis = 0; fits && axis < view.ndim; axis++) {
    fits = view.shape[axis] == PyLong_AsSsize_t(ITEM(shape, axis));
  }
  const uintptr_t address = fits ? (uintptr_t)view.buf : 0;
  PyBuffer_Release(&view);
  return address;
}

static bool find_inputs(PyObject *binding, PyObject *given, PyObject *named, uintptr_t *addresses) {
  PyObject *ports = ITEM(binding, INPUTS);
  const Py_ssize_t count = PyTuple_Size(ports), positional = PyTuple_Size(given);
  if (positional + PyDict_Size(named) != count) return false;
  for (Py_ssize_t i = 0; i < count; i++) {
    PyObject *port = ITEM(ports, i);
    PyObject *array = i < positional ? ITEM(given, i) : PyDict_GetItem(named, ITEM(port, NAME));
    if (!array || (PyObject *)Py_TYPE(array) != ITEM(binding, ARRAY_TYPE)) return false;
    if (!has_dtype(array, ITEM(port, DTYPE))) return false;
    if (!(addresses[i] = address_of(array, ITEM(port, SHAPE)))) return false;
  }
  return true;
}

static bool make_outputs(PyObject *binding, PyObject *results, uintptr_t *addresses) {
  PyObject *ports = ITEM(binding, OUTPUTS), *empty = ITEM(binding, EMPTY);
  for (Py_ssize_t i = 0; i < PyTuple_Size(ports); i++) {
    PyObject *port = ITEM(ports, i), *shape = ITEM(port, SHAPE);
    PyObject *array = PyObject_CallFunctionObjArgs(empty, shape, ITEM(port, DTYPE), NULL);
    const bool made = array && (addresses[i] = address_of(array, shape)) &&
                      !PyDict_SetItem(results, ITEM(port, NAME), array);
    Py_XDECREF(array);
    if (!made) return false;
  }
  return true;
}

// Returns the results, None or an exception, borrowing none.
static PyObject *run_in_turn(PyObject *binding, PyObject *given, PyObject *named,
                             PyObject *results) {
  uintptr_t *buffers = PyLong_AsVoidPtr(ITEM(binding, BUFFERS));
  uintptr_t *inputs = buffers + 1, *outputs = inputs + PyTuple_Size(ITEM(binding, INPUTS));
  if (!find_inputs(binding, given, named, inputs) || !make_outputs(binding, results, outputs)) {
    PyErr_Clear();
    Py_RETURN_NONE;
  }
  al_plan *plan = PyLong_AsVoidPtr(ITEM(binding, PLAN));
  al_error *error = PyLong_AsVoidPtr(ITEM(binding, ERROR));
  const int32_t steps = (int32_t)PyLong_AsLong(ITEM(binding, STEPS));
  const bool interruptible = PyThread_get_thread_ident() == main_thread;
  PyThreadState *paused = PyEval_SaveThread();
  const al_status status = al_plan_run(plan, buffers, 0, steps, NULL, interruptible, error);
  PyEval_RestoreThread(paused);
  if (!status) return Py_NewRef(results);
  if (status == AL_INVALID) Py_RETURN_NONE;  // an input is not aligned
  return PyObject_CallFunction(ITEM(binding, FAILURE), "i", (int)status);
}

static bool call(PyObject *function) {
  PyObject *result = PyObject_CallNoArgs(function);
  Py_XDECREF(result);
  return result;
}

static PyObject *direct_run(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
  (void)module;
  if (count != 3) return PyErr_Format(PyExc_TypeError, "it takes a binding, a tuple and a dict");
  PyObject *binding = arguments[0], *results = PyDict_New(), *answer = NULL;
  if (results && call(ITEM(binding, ACQUIRE))) {
    answer = run_in_turn(binding, arguments[1], arguments[2], results);
    PyObject *type, *value, *traceback;  // of Ctrl-C, if that came while the failure was worded
    PyErr_Fetch(&type, &value, &traceback);
    call(ITEM(binding, RELEASE));
    PyErr_Restore(type, value, traceback);
  }
  Py_XDECREF(results);
  if (!answer || !PyExceptionInstance_Check(answer)) return answer;
  PyErr_SetObject((PyObject *)Py_TYPE(answer), answer);
  Py_DECREF(answer);
  return NULL;
}

static void become_main_thread(void) { main_thread = PyThread_get_thread_ident(); }

// Adds `direct_run` to cffi's module, which has no way to hand over Python's objects.
static void al_python_extend(unsigned long main_thread_ident) {
  static PyMethodDef functions[] = {
      {"direct_run", (PyCFunction)(void (*)(void))direct_run, METH_FASTCALL, NULL}, {0}};
  main_thread = main_thread_ident;
  pthread_atfork(NULL, NULL, become_main_thread);
  const PyGILState_STATE state = PyGILState_Ensure();
  PyObject *module = PyImport_AddModule("armlab._native._core");
  dtype_word = PyUnicode_InternFromString("dtype");
  if (!module || !dtype_word || PyModule_AddFunctions(module, functions)) PyErr_Print();
  PyGILState_Release(state);
}
