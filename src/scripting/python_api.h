/*
 * The part of Python's stable ABI that we call, declared from its documentation. Neither the build nor the start of
 * the program needs Python, and any version from 3.8 on will do. A process has one interpreter, so these are globals.
 */
#pragma once

#include <sys/types.h>

#include "base/library.h"

typedef struct py_object py_object;

enum { PY_VARIABLE_ARGUMENTS = 1, PY_PRINT_RAW = 1 };

struct py_method {
	const char *name;
	py_object *(*function)(py_object *self, py_object *arguments);
	int flags;
	const char *doc;
};

/* clang-format off */
#define PYTHON_FUNCTIONS(X) \
	X(void, Py_InitializeEx, int) \
	X(int, Py_FinalizeEx, void) \
	X(void, Py_IncRef, py_object *) \
	X(void, Py_DecRef, py_object *) \
	X(py_object *, Py_BuildValue, const char *, ...) \
	X(py_object *, Py_CompileString, const char *, const char *, int) \
	X(int, PyArg_ParseTuple, py_object *, const char *, ...) \
	X(py_object *, PyBool_FromLong, long) \
	X(py_object *, PyByteArray_FromStringAndSize, const char *, ssize_t) \
	X(py_object *, PyBytes_FromStringAndSize, const char *, ssize_t) \
	X(py_object *, PyCapsule_New, void *, const char *, void *) \
	X(py_object *, PyCFunction_NewEx, struct py_method *, py_object *, py_object *) \
	X(py_object *, PyDict_Copy, py_object *) \
	X(py_object *, PyDict_GetItem, py_object *, py_object *) \
	X(py_object *, PyDict_New, void) \
	X(int, PyDict_SetItem, py_object *, py_object *, py_object *) \
	X(int, PyErr_CheckSignals, void) \
	X(void, PyErr_Clear, void) \
	X(int, PyErr_ExceptionMatches, py_object *) \
	X(void, PyErr_Fetch, py_object **, py_object **, py_object **) \
	X(py_object *, PyErr_NoMemory, void) \
	X(void, PyErr_NormalizeException, py_object **, py_object **, py_object **) \
	X(py_object *, PyErr_Occurred, void) \
	X(void, PyErr_Print, void) \
	X(void, PyErr_SetString, py_object *, const char *) \
	X(py_object *, PyEval_EvalCode, py_object *, py_object *, py_object *) \
	X(void, PyEval_RestoreThread, void *) \
	X(void *, PyEval_SaveThread, void) \
	X(int, PyFile_WriteObject, py_object *, py_object *, int) \
	X(py_object *, PyImport_AddModule, const char *) \
	X(py_object *, PyList_New, ssize_t) \
	X(int, PyList_SetItem, py_object *, ssize_t, py_object *) \
	X(long, PyLong_AsLong, py_object *) \
	X(py_object *, PyLong_FromLongLong, long long) \
	X(py_object *, PyLong_FromUnsignedLongLong, unsigned long long) \
	X(py_object *, PyModule_GetDict, py_object *) \
	X(py_object *, PyObject_CallObject, py_object *, py_object *) \
	X(py_object *, PyObject_GetAttrString, py_object *, const char *) \
	X(int, PyObject_IsTrue, py_object *) \
	X(py_object *, PySys_GetObject, const char *) \
	X(py_object *, PyTuple_New, ssize_t) \
	X(int, PyTuple_SetItem, py_object *, ssize_t, py_object *) \
	X(py_object *, PyUnicode_DecodeFSDefault, const char *) \
	X(py_object *, PyUnicode_DecodeUTF8, const char *, ssize_t, const char *) \
	X(void, PyUnicode_InternInPlace, py_object **)
/* clang-format on */
#define PYTHON_EXCEPTIONS(X) X(PyExc_BrokenPipeError) X(PyExc_KeyboardInterrupt) X(PyExc_OSError) X(PyExc_SystemExit)

#define PYTHON_FUNCTION_MEMBER(result, name, ...) result (*(name))(__VA_ARGS__);
#define PYTHON_EXCEPTION_MEMBER(name) py_object **(name);

struct python_api {
	PYTHON_FUNCTIONS(PYTHON_FUNCTION_MEMBER)
	PYTHON_EXCEPTIONS(PYTHON_EXCEPTION_MEMBER)
};

extern struct python_api py;

/* Fills `py` from PERFSIFT_LIBPYTHON, else from the library of the python3 in PATH, else from the newest one. */
MUST_CHECK enum sift_status load_python(struct sift_error *err);
