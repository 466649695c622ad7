#include "scripting/objects.h"

void objects_free(struct objects *objects)
{
	for (size_t i = 0; i < objects->names.capacity; i++)
		py.Py_DecRef(objects->names.slots[i].used ? objects->names.slots[i].value.pointer : NULL);
	for (size_t i = 0; i < CACHED_OBJECTS; i++)
		py.Py_DecRef(objects->recent[i].object);
	table_free(&objects->names);
}

py_object *new_text(const void *text, size_t size)
{
	return py.PyUnicode_DecodeUTF8(size ? text : "", (ssize_t)size, "backslashreplace");
}

py_object *borrow_name(struct objects *objects, const char *text)
{
	py_object *name = table_get(&objects->names, (uintptr_t)text, 0).pointer;
	if (LIKELY(name))
		return name;
	union table_value *place = table_put(&objects->names, (uintptr_t)text, 0);
	if (!place)
		return py.PyErr_NoMemory();
	/* Dictionaries then find it by its address. */
	if ((name = new_text(text, strlen(text))))
		py.PyUnicode_InternInPlace(&name);
	return place->pointer = name;
}

struct cached_object *cached_object(struct objects *objects, struct object_key key)
{
	uint64_t hash = 0;
	for (size_t i = 0; i < COUNT_OF(key.words); i++)
		hash = hash_u64(hash + key.words[i]);
	struct cached_object *cached = &objects->recent[hash % CACHED_OBJECTS];
	if (memcmp(&cached->key, &key, sizeof key) != 0) {
		py.Py_DecRef(cached->object);
		*cached = (struct cached_object){ key };
	}
	return cached;
}

bool call_with(py_object *function, py_object *arguments)
{
	if (function && !py.PyErr_Occurred()) {
		/* It may take itself out of the script. */
		py.Py_DecRef(py.PyObject_CallObject(share(function), arguments));
		py.Py_DecRef(function);
	}
	py.Py_DecRef(arguments);
	return !py.PyErr_Occurred();
}
