// The fast path of Plan.run, for packed arrays or tensors in and new arrays out. Through cffi, each
// check and each pointer would cost as much as a tiny step. Its other half is fast_path.py.
#include <Python.h>

#include "armlab/plan.h"
#include "armlab/tensor.h"

// The items of a binding, and of each port in its INPUTS and OUTPUTS.
enum { PLAN, ERROR, BUFFERS, STEPS, ACQUIRE, RELEASE, FAILURE };
enum { ARRAY_TYPE = FAILURE + 1, TENSOR_TYPE, EMPTY, GEOMETRIES, INPUTS, OUTPUTS, STATES };
enum { NAME, SHAPE, DTYPE, ACCEPTS };
#define ITEM PyTuple_GetItem

static unsigned long main_thread;
static PyObject *dtype_word, *handle_word, *address_word, *meaning_word;

// The inputs that are tensors, whose bytes a run borrows.
enum { MOST_TENSORS = 8 };
typedef struct {
  al_tensor *tensor;
  const al_geometry *planned;
  uintptr_t *address;  // its place among the buffers
} lender;
typedef struct {
  int count;
  lender each[MOST_TENSORS];
} lenders;

// Few tensors say more of their elements than the type, so Python is seldom asked.
static bool means_as_planned(PyObject *handle, PyObject *port) {
  PyObject *meaning = PyObject_GetAttr(handle, meaning_word);
  PyObject *answer = meaning && meaning != Py_None
                         ? PyObject_CallFunctionObjArgs(ITEM(port, ACCEPTS), meaning, NULL)
                         : NULL;
  const bool fits = meaning == Py_None || answer == Py_True;
  Py_XDECREF(answer);
  Py_XDECREF(meaning);
  return fits;
}

static bool add_lender(lenders *found, PyObject *tensor, PyObject *port, PyObject *geometry,
                       uintptr_t *target) {
  PyObject *handle = PyObject_GetAttr(tensor, handle_word);
  PyObject *address =
      handle && means_as_planned(handle, port) ? PyObject_GetAttr(handle, address_word) : NULL;
  al_tensor *native = address ? PyLong_AsVoidPtr(address) : NULL;
  Py_XDECREF(address);
  Py_XDECREF(handle);
  const al_geometry *planned = native ? PyLong_AsVoidPtr(geometry) : NULL;
  if (!planned || found->count == MOST_TENSORS) return false;
  found->each[found->count++] = (lender){native, planned, target};
  return true;
}

static bool lies_as_planned(const al_access *loan, const al_geometry *planned) {
  const al_geometry *own = al_access_geometry(loan);
  bool fits = !loan->on_device && own->dtype == planned->dtype && own->rank == planned->rank;
  for (int axis = 0; fits && axis < own->rank; axis++) {
    fits = own->shape[axis] == planned->shape[axis] && own->strides[axis] == planned->strides[axis];
  }
  return fits;
}

// AL_INVALID says that nothing ran: a tensor does not fit, or an input is not aligned.
static al_status run_on_loans(al_plan *plan, const uintptr_t *buffers, int32_t steps,
                              const lenders *tensors, al_error *error) {
  al_access *loans[MOST_TENSORS];
  int taken = 0;
  bool fit = true;
  while (fit && taken < tensors->count) {
    const lender *next = &tensors->each[taken];
    if (!(fit = !al_access_begin(next->tensor, AL_FOR_RUN, AL_READ, &loans[taken], error))) break;
    const al_access *loan = loans[taken++];
    fit = lies_as_planned(loan, next->planned);
    *next->address = (uintptr_t)loan->buffer + (uintptr_t)loan->first;
  }
  const bool interruptible = PyThread_get_thread_ident() == main_thread;
  const al_status status =
      fit ? al_plan_run(plan, buffers, 0, steps, NULL, interruptible, error) : AL_INVALID;
  while (taken) al_access_destroy(loans[--taken]);
  return status;
}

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

static bool find_inputs(PyObject *binding, PyObject *given, PyObject *named, uintptr_t *addresses,
                        lenders *tensors) {
  PyObject *ports = ITEM(binding, INPUTS);
  const Py_ssize_t count = PyTuple_Size(ports), positional = PyTuple_Size(given);
  if (positional + PyDict_Size(named) != count) return false;
  for (Py_ssize_t i = 0; i < count; i++) {
    PyObject *port = ITEM(ports, i);
    PyObject *array = i < positional ? ITEM(given, i) : PyDict_GetItem(named, ITEM(port, NAME));
    PyObject *type = array ? (PyObject *)Py_TYPE(array) : NULL;
    if (type == ITEM(binding, TENSOR_TYPE)) {
      if (add_lender(tensors, array, port, ITEM(ITEM(binding, GEOMETRIES), i), &addresses[i]))
        continue;
      return false;
    }
    if (type != ITEM(binding, ARRAY_TYPE)) return false;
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
static PyObject *run_locked(PyObject *binding, PyObject *given, PyObject *named,
                            PyObject *results) {
  uintptr_t *buffers = PyLong_AsVoidPtr(ITEM(binding, BUFFERS));
  // The addresses of any state follow those of the inputs and of the outputs, and are already set.
  uintptr_t *inputs = buffers + 1, *outputs = inputs + PyTuple_Size(ITEM(binding, INPUTS)) +
                                              PyLong_AsSsize_t(ITEM(binding, STATES));
  lenders tensors;
  tensors.count = 0;
  if (!find_inputs(binding, given, named, inputs, &tensors) ||
      !make_outputs(binding, results, outputs)) {
    if (PyErr_Occurred() && !PyErr_ExceptionMatches(PyExc_Exception)) return NULL;  // Ctrl-C
    PyErr_Clear();
    Py_RETURN_NONE;
  }
  al_plan *plan = PyLong_AsVoidPtr(ITEM(binding, PLAN));
  al_error *error = PyLong_AsVoidPtr(ITEM(binding, ERROR));
  const int32_t steps = (int32_t)PyLong_AsLong(ITEM(binding, STEPS));
  PyThreadState *paused = PyEval_SaveThread();
  const al_status status = run_on_loans(plan, buffers, steps, &tensors, error);
  PyEval_RestoreThread(paused);
  if (!status) return Py_NewRef(results);
  if (status == AL_INVALID) Py_RETURN_NONE;
  return PyObject_CallFunction(ITEM(binding, FAILURE), "i", (int)status);
}

static bool call(PyObject *function) {
  PyObject *result = PyObject_CallNoArgs(function);
  Py_XDECREF(result);
  return result;
}

static PyObject *fast_run(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
  (void)module;
  if (count != 3) return PyErr_Format(PyExc_TypeError, "it takes a binding, a tuple and a dict");
  PyObject *binding = arguments[0], *results = PyDict_New(), *answer = NULL;
  if (results && call(ITEM(binding, ACQUIRE))) {
    answer = run_locked(binding, arguments[1], arguments[2], results);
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
