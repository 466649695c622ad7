/* The text file in which a JIT compiler lists its code: a line of "START SIZE name" for each function. */
#include <stdio.h>

#include "symbols/store.h"

struct blob read_jit_file(const struct object *object)
{
	const struct object_contents *contents = object->contents;
	struct blob file = { 0 };
	if (*contents->store->root)
		file = read_candidate(object, "%s%s", contents->store->root, contents->file_path);
	return file.data ? file : read_candidate(object, "%s", contents->file_path);
}

bool read_perf_map(struct object *object)
{
	struct object_contents *contents = object->contents;
	contents->text = read_jit_file(object);
	struct line_reader lines = lines_of(contents->text);
	size_t malformed = 0;
	for (char *line; (line = next_line(&lines));) {
		uint64_t start, size;
		if (!take_hex_field(&line, &start) || !take_hex_field(&line, &size))
			malformed++;
		else if (!symbol_table_add(&contents->symbols,
					   (struct symbol_entry){ start, start + MAX(size, 1), line }))
			return false;
	}
	if (malformed)
		notes_add(contents->store->recording->notes, NOTE_WARNING,
			  "%s: skipped %zu line%s not of the form \"START SIZE name\"", object->path, malformed,
			  malformed == 1 ? "" : "s");
	return symbol_table_finish(&contents->symbols, LATEST_WINS);
}
