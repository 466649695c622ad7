/* Writes an ELF file for each piece of code in a recording's jitdumps, and maps it at the time at which it was made. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include "export/inject/jit_elf.h"
#include "export/inject/stage.h"
#include "symbols/store.h"

enum { MAP_FLAG_PRIVATE = 2 };

struct code_file {
	const char *path; /* as the recording will have it */
	struct build_id id;
};

struct code_map {
	uint64_t time, address, size;
	size_t order;
	int32_t pid;
	const struct code_file *file;
};

struct jit_injector {
	struct stage *stage;
	struct object_store *objects;
	VEC(struct code_map) maps; /* by time */
	size_t written;
	struct table files;	/* by dump and code index */
	struct table processes; /* whose code is in the maps */
	struct packer elf;
};

struct code_folder {
	const char *root; /* what goes before the path on this host */
	const char *path; /* as the recording will have it */
	mode_t mode;	  /* of the files */
};

static void injector_free(struct jit_injector *injector)
{
	vec_free(&injector->maps);
	table_free(&injector->files);
	table_free(&injector->processes);
	packer_free(&injector->elf);
}

static struct arena *arena_of(const struct jit_injector *injector)
{
	return &injector->stage->recording->arena;
}

/* A recording may name any folder, so only one that really holds the dump is written to. */
static enum sift_status choose_folder(const struct jit_injector *injector, const struct object *dump,
				      struct code_folder *folder, struct sift_error *err)
{
	const char *path = dump->contents->file_path;
	const char *here = arena_printf(arena_of(injector), "%s%s", injector->objects->root, path);
	struct stat status;
	TRY_ALLOC(here, err);
	bool in_place = path[0] == '/' && stat(here, &status) == 0;
	folder->root = in_place ? injector->objects->root : "";
	folder->mode = in_place && status.st_mode & S_IROTH ? 0644 : 0600;
	folder->path = in_place ? arena_printf(arena_of(injector), "%.*s", directory_length(path), path)
				: injector->stage->options->jit_folder;
	TRY_ALLOC(folder->path, err);
	return SIFT_OK;
}

/* It is renamed into place, as a link may have been laid there. */
static enum sift_status write_whole(const struct code_folder *folder, const char *path, struct span bytes,
				    struct sift_error *err)
{
	char whole[PATH_MAX], draft[PATH_MAX];
	snprintf(whole, sizeof whole, "%s%s", folder->root, path);
	errno = ENAMETOOLONG;
	AUTO_CLOSE int fd =
		snprintf(draft, sizeof draft, "%s.XXXXXX", whole) < PATH_MAX ? mkostemp(draft, O_CLOEXEC) : -1;
	if (fd >= 0)
		(void)fchmod(fd, folder->mode);
	if (fd >= 0 && write_fully(fd, bytes.data, bytes.size) && rename(draft, whole) == 0)
		return SIFT_OK;
	error_set(err, "cannot write %s: %m", whole);
	if (fd >= 0)
		unlink(draft);
	return SIFT_IO;
}

static enum sift_status write_code(struct jit_injector *injector, const struct code_folder *folder, int32_t pid,
				   const struct jit_code *code, uint64_t line_bias, void **made, struct sift_error *err)
{
	struct code_file *file = *made = arena_new(arena_of(injector), struct code_file);
	TRY_ALLOC(file, err);
	injector->elf.out.size = 0;
	file->id = pack_jit_elf(&injector->elf, code, line_bias);
	file->path = arena_printf(arena_of(injector), "%s/jitted-%" PRId32 "-%" PRIu64 ".so", folder->path, pid,
				  code->index);
	TRY_ALLOC(file->id.size && file->path, err);
	return write_whole(folder, file->path, packer_bytes(&injector->elf), err);
}

static enum sift_status take_dump(struct jit_injector *injector, struct object *dump, struct sift_error *err)
{
	enum jit_timing timing = jitdump_timing(dump);
	if (timing == JIT_UNPLACED)
		return SIFT_OK;
	struct code_folder folder;
	TRY(choose_folder(injector, dump, &folder, err));
	int32_t pid = dump->contents->first_map.pid;
	uint64_t line_bias = jit_line_bias(dump);
	union table_value *process = table_put(&injector->processes, (uint32_t)pid, 0);
	TRY_ALLOC(process, err);
	process->number = true;
	struct jit_code code;
	for (size_t number = 0; jitdump_code_at(dump, number, &code); number++) {
		union table_value *file = table_put(&injector->files, dump->id, code.index);
		TRY_ALLOC(file, err);
		if (!code.moved || !file->pointer)
			TRY(write_code(injector, &folder, pid, &code, line_bias, &file->pointer, err));
		uint64_t time = MAX(timing == JIT_TIMED ? code.time : 0, dump->contents->announced_at);
		TRY_ALLOC(vec_append(&injector->maps, (struct code_map){ time, code.address, jit_mapped_size(&code),
									 injector->maps.count, pid, file->pointer }),
			  err);
	}
	return SIFT_OK;
}

static int compare_maps(const void *left, const void *right)
{
	const struct code_map *a = left, *b = right;
	return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->order, b->order);
}

/* A map goes before the first record that is later, which keeps the promise of every round. */
static void put_maps_before(struct jit_injector *injector, uint64_t time, struct packer *records)
{
	for (; injector->written < injector->maps.count; injector->written++) {
		const struct code_map *map = &injector->maps.items[injector->written];
		if (map->time > time)
			return;
		const struct mmap_record mmap = { map->pid,
						  map->pid,
						  map->address,
						  map->size,
						  JIT_TEXT_OFFSET,
						  .build_id = map->file->id,
						  .protection = MAP_PROT_READ | MAP_PROT_EXEC,
						  .flags = MAP_FLAG_PRIVATE,
						  .path = map->file->path };
		const struct event *event = injector->stage->recording->events.list.items[0];
		const struct trailer trailer = { &event->attr, event->ids.count ? event->ids.items[0] : 0, map->time,
						 map->pid, map->pid };
		pack_mmap(records, &mmap, MODE_USER, &trailer);
	}
}

/* The memory that holds the code would hide it each time that the JIT changes its protection. */
static enum sift_status is_replaced(const struct jit_injector *injector, const struct record *record, bool *replaced,
				    struct sift_error *err)
{
	struct mmap_record mmap;
	struct map map;
	if ((record->type != RECORD_MMAP && record->type != RECORD_MMAP2) || !parse_mmap(record, &mmap) ||
	    !table_get(&injector->processes, (uint32_t)mmap.pid, 0).number)
		return SIFT_OK;
	TRY(object_store_map(injector->objects, &mmap, record_mode(record), &map, err));
	*replaced = map.object && (map.object->kind == OBJECT_JIT || map.object->kind == OBJECT_JITDUMP ||
				   (map.jit && starts_with(mmap.path, "/memfd:")));
	return SIFT_OK;
}

static enum sift_status merge_maps(void *context, const struct record *record, struct packer *records,
				   struct sift_error *err)
{
	struct jit_injector *injector = context;
	const struct event *event = events_owner(&injector->stage->recording->events, record);
	uint64_t time = event ? record_peek(event, record).time : 0;
	bool replaced = false;
	/* Records without a time tell of the processes that were there at the start. */
	if (record->type == RECORD_SAMPLE || (time && time != NO_TIME))
		put_maps_before(injector, time, records);
	TRY(is_replaced(injector, record, &replaced, err));
	if (!replaced)
		pack_bytes(records, record_bytes(record));
	return SIFT_OK;
}

enum sift_status add_jit_code(struct stage *stage, struct sift_error *err)
{
	TRY(stage_start_session(stage, err));
	TRY(stage_survey(stage, &(struct consumer){ .without_symbols = true }, err));
	AUTO(injector_free) struct jit_injector injector = { stage, session_objects(stage->session) };
	struct object *object;
	for (uint32_t id = 0; (object = object_with_id(injector.objects, id)); id++)
		if (object->kind == OBJECT_JITDUMP)
			TRY(take_dump(&injector, object, err));
	vec_sort(&injector.maps, compare_maps);
	TRY(stage_make_writer(stage, err));
	TRY(stage_copy_records(stage, merge_maps, &injector, err));
	/* A trace may go on after the last record. */
	put_maps_before(&injector, UINT64_MAX, writer_records(stage->writer));
	return SIFT_OK;
}
