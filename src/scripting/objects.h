/*
 * Making Python objects quickly. Each function gives a new reference and takes over those of the values that it gets.
 * All accept NULL, which stands for an exception that has been raised, so a caller checks once, before it calls a
 * script.
 */
#pragma once

#include "base/table.h"
#include "base/vec.h"
#include "scripting/python_api.h"

/* All that a cached object depends on. The first word tells the kinds apart. */
struct object_key {
	uint64_t words[6];
};

struct cached_object {
	struct object_key key;
	py_object *object;
};

enum { CACHED_OBJECTS = 1 << 14 };

/* Zeroed, it is empty. */
struct objects {
	struct table names; /* by the address of the text */
	struct cached_object recent[CACHED_OBJECTS];
};

void objects_free(struct objects *objects);

/* The string of a text that lasts and never changes. The reference is borrowed. */
py_object *borrow_name(struct objects *objects, const char *text);
/* Its place in the cache, whose object is NULL if it is to be made. Another lookup may empty it. */
struct cached_object *cached_object(struct objects *objects, struct object_key key);

/* Bytes that are not UTF-8 come out as \xNN. */
py_object *new_text(const void *text, size_t size);
/* Calls the function, if there is one and nothing has been raised. False if something has been by the end. */
bool call_with(py_object *function, py_object *arguments);

static inline py_object *share(py_object *object)
{
	py.Py_IncRef(object);
	return object;
}

static inline py_object *new_name(struct objects *objects, const char *text)
{
	return share(borrow_name(objects, text));
}

static inline py_object *new_unsigned(uint64_t value)
{
	return py.PyLong_FromUnsignedLongLong(value);
}

static inline py_object *new_signed(int64_t value)
{
	return py.PyLong_FromLongLong(value);
}

static inline py_object *new_bytes(struct span bytes)
{
	return py.PyBytes_FromStringAndSize((const char *)bytes.data, (ssize_t)bytes.size);
}

static inline py_object *new_none(void)
{
	return py.Py_BuildValue("");
}

static inline py_object *copy_dict(py_object *dict)
{
	return dict ? py.PyDict_Copy(dict) : NULL;
}

/* `key` lasts, as for borrow_name(). */
static inline void put(struct objects *objects, py_object *dict, const char *key, py_object *value)
{
	py_object *name = dict && value ? borrow_name(objects, key) : NULL;
	if (name)
		py.PyDict_SetItem(dict, name, value);
	py.Py_DecRef(value);
}

static inline void set_list_item(py_object *list, size_t index, py_object *value)
{
	if (list && value)
		py.PyList_SetItem(list, (ssize_t)index, value);
	else
		py.Py_DecRef(value);
}

static inline void set_tuple_item(py_object *tuple, size_t index, py_object *value)
{
	if (tuple && value)
		py.PyTuple_SetItem(tuple, (ssize_t)index, value);
	else
		py.Py_DecRef(value);
}
