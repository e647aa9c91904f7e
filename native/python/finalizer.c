// Finalisers that cannot swallow Ctrl-C. Python raises KeyboardInterrupt in whatever bytecode runs
// next, and ignores it if that is a __del__ or a weak reference's callback.
#include <Python.h>

static void call_each(PyObject *function, PyObject *items) {
  PyObject *iterator = PyObject_GetIter(items);
  for (PyObject *item; iterator && !PyErr_Occurred() && (item = PyIter_Next(iterator));) {
    if (PyObject_IsTrue(item) == 1) Py_XDECREF(PyObject_CallFunctionObjArgs(function, item, NULL));
    Py_DECREF(item);
  }
  Py_XDECREF(iterator);
}

static void finalize(PyObject *capsule) {
  PyObject *type, *value, *traceback;
  PyErr_Fetch(&type, &value, &traceback);
  PyObject *held = PyCapsule_GetPointer(capsule, NULL), *function = PyTuple_GetItem(held, 0);
  call_each(function, PyTuple_GetItem(held, 1));
  if (PyErr_Occurred() && PyErr_ExceptionMatches(PyExc_KeyboardInterrupt)) {
    PyErr_Clear();  // the function was Python code, so the interrupt is sent again
    PyErr_SetInterrupt();
  }
  if (PyErr_Occurred()) PyErr_WriteUnraisable(function);
  Py_DECREF(held);
  PyErr_Restore(type, value, traceback);
}

// finalizer(function, items) returns an object that, when it is freed, calls the function on each
// item that is then true. In a garbage cycle, that is after every __del__ has run.
static PyObject *finalizer(PyObject *module, PyObject *arguments) {
  (void)module;
  PyObject *function, *items;
  if (!PyArg_ParseTuple(arguments, "OO", &function, &items)) return NULL;
  PyObject *capsule = PyCapsule_New(arguments, NULL, finalize);
  if (capsule) Py_INCREF(arguments);
  return capsule;
}
