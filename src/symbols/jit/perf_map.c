/* The text file in which a JIT compiler lists its code: a line of "START SIZE name" for each function. */
#include <stdio.h>

#include "symbols/live_process.h"
#include "symbols/store.h"

static struct blob read_from_process(const struct object *object)
{
	int32_t pid = object->contents->first_map.pid;
	char path[PATH_SIZE];
	struct stat status;
	if (object->kind == OBJECT_JIT)
		snprintf(path, sizeof path, "/proc/%d/root/tmp/perf-%d.map", pid, own_process_id("", pid));
	else
		snprintf(path, sizeof path, "/proc/%d/root%s", pid, object->contents->file_path);
	/* A link that a container has laid would be followed in our root. */
	return lstat(path, &status) == 0 && S_ISLNK(status.st_mode) ? (struct blob){ 0 }
								    : read_candidate(object, "%s", path);
}

static bool extends(struct blob longer, struct blob start)
{
	return longer.data && longer.size >= start.size &&
	       (!start.data || memcmp(longer.data, start.data, start.size) == 0);
}

/* Process ids are used again, so a file at the path yields to the recorder's copy unless it merely has more. */
static struct blob read_after_exit(const struct object *object)
{
	const struct object_store *store = object->contents->store;
	struct blob kept = read_cached_text(object, "jit"), left = { 0 };
	if (is_recording_host(store))
		left = read_candidate(object, "%s", object->contents->file_path);
	if (extends(left, kept))
		SWAP(left, kept);
	free(left.data);
	return kept;
}

struct blob read_jit_file(const struct object *object)
{
	const struct object_store *store = object->contents->store;
	struct blob file = { 0 };
	if (store->options.symfs && *store->options.symfs)
		file = read_candidate(object, "%s%s", store->root, object->contents->file_path);
	if (!file.data)
		file = read_bundled_text(object, "jit");
	if (!file.data && is_process_alive(object))
		file = read_from_process(object);
	return file.data ? file : read_after_exit(object);
}

bool read_perf_map(struct object *object)
{
	struct object_contents *contents = object->contents;
	contents->text = read_jit_file(object);
	if ((contents->flaw = flaw_of_text(contents->text)))
		return true;
	if (ends_in_a_line(contents->text))
		contents->flaw = "does not list these addresses, and ends within a line, as if it was cut short";
	struct line_reader lines = lines_of(contents->text);
	size_t malformed = 0;
	bool last_is_malformed = false;
	for (char *line; (line = next_line(&lines)); malformed += last_is_malformed) {
		uint64_t start, size;
		last_is_malformed = !take_hex_field(&line, &start) || !take_hex_field(&line, &size);
		if (!last_is_malformed &&
		    !symbol_table_add(&contents->symbols, (struct symbol_entry){ start, start + MAX(size, 1), line }))
			return false;
	}
	if (contents->flaw) {
		notes_add(object_notes(object), NOTE_WARNING,
			  last_is_malformed ? "%s is cut short within its last line"
					    : "%s ends within a line, so its last name may be cut short",
			  object->path);
		malformed -= last_is_malformed;
	}
	if (malformed)
		notes_add(object_notes(object), NOTE_WARNING,
			  "%s: skipped %zu line%s not of the form \"START SIZE name\"", object->path, malformed,
			  malformed == 1 ? "" : "s");
	return symbol_table_finish(&contents->symbols, LATEST_WINS);
}
