/*
 * The module perfsift._native: the library's calls on plain Python values, which _native.pyi declares. It is C, not
 * ctypes, because consumers call a stream from any thread, and release it while an exception is on its way.
 */
#pragma once

#define Py_LIMITED_API 0x030a0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <perfsift/perfsift.h>

#define ERRORS_MODULE "perfsift._errors"

#pragma GCC visibility push(hidden)

/* Takes a stream of the library over, even if it fails. */
PyObject *source_new(struct ArrowArrayStream *stream);

PyObject *source_columns(PyObject *module, PyObject *owner);
PyObject *source_schema(PyObject *module, PyObject *owner);
PyObject *source_export(PyObject *module, PyObject *arguments);

void watch_interrupts(void);
uint32_t interrupt_count(void);

#pragma GCC visibility pop
