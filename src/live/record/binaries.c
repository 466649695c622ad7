#include "live/record/binaries.h"

#include "base/io.h"
#include "file/write/encode.h"
#include "live/record/keeper.h"
#include "symbols/live_process.h"

#define SAMPLED BIT(32)

/* The file's index, or INTERN_FAILED. */
static uint32_t find_file(struct binaries *binaries, const struct mmap_record *map, enum cpu_mode mode)
{
	const char *path = starts_with(map->path, KERNEL_NAME) ? KERNEL_NAME : map->path;
	const uint64_t identity[] = { mode, map->major, map->minor, map->inode, map->inode_generation };
	AUTO(out_free) struct out key = { 0 };
	out_bytes(&key, path, strlen(path) + 1);
	out_bytes(&key, map->build_id.bytes, map->build_id.size);
	out_bytes(&key, identity, sizeof identity);
	uint32_t index = key.failure ? INTERN_FAILED : intern(&binaries->keys, key.data, key.size);
	if (index != binaries->files.count)
		return index < binaries->files.count ? index : INTERN_FAILED;
	struct mapped_file file = { (const char *)binaries->keys.entries.items[index].data, mode, map->build_id,
				    map->inode };
	return vec_append(&binaries->files, file) ? index : INTERN_FAILED;
}

static struct cached_file cached_as(const struct mapped_file *file, const char *kind)
{
	return (struct cached_file){ file->id, file->path, same_text(file->path, "[vdso]") ? "vdso" : kind };
}

/* Gives the image back if it will have to be copied, or has no build id and so must be watched. */
static struct image *hold(struct binaries *binaries, struct image *image, struct cached_file copy)
{
	if (image && image_as_cached_file(image, &copy) && copy.id.size &&
	    (!binaries->cache.directory || cache_holds(&binaries->cache, &copy)))
		image_close(TAKE(image));
	return image;
}

static void reach(struct binaries *binaries, struct mapped_file *file, const struct mmap_record *map)
{
	/* What goes wrong with a binary here costs the recording nothing, and the reader will say what it lacks. */
	struct notes *notes = &binaries->unheard;
	struct image *image = same_text(map->path, "[vdso]")
				      ? image_of_own_vdso(notes)
				      : open_mapped_image(binaries->plan->host->root, map, notes);
	if (!image) {
		if (is_exhaustion(errno))
			notes_count(binaries->plan->notes, NOTE_WARNING, "%s was not kept: %m", map->path);
		return;
	}
	file->reached = true;
	file->id = image->build_id;
	const char *beside = ends_with(image->path, map->path) ? image->path : map->path;
	if (binaries->cache.directory)
		file->debug =
			hold(binaries, image_open_debug_file_beside(image, beside, notes), cached_as(file, "debug"));
	file->image = hold(binaries, image, cached_as(file, "elf"));
}

static bool add_user(struct binaries *binaries, uint32_t index, const struct mmap_record *map)
{
	struct mapped_file *file = &binaries->files.items[index];
	union table_value *known = table_put(&binaries->users, (uint32_t)map->pid, index);
	if (!known || known->number++)
		return known;
	bool is_file = same_text(map->path, "[vdso]") || (map->path[0] == '/' && map->path[1] != '/');
	if (is_file && !file->reached && (binaries->cache.directory || !file->id.size))
		reach(binaries, file, map);
	bool is_generated = !file->reached && !file->id.size && !same_text(map->path, "[vsyscall]");
	return !is_generated || !binaries->cache.directory ||
	       jit_files_expect(&binaries->jit, binaries->plan->host->root, map);
}

/* `mark` is its parent, SAMPLED or nothing. */
static void mark_process(struct binaries *binaries, int32_t pid, uint64_t mark)
{
	union table_value *process = table_put(&binaries->processes, (uint32_t)pid, 0);
	if (process)
		process->number = (uint32_t)mark ? (process->number & SAMPLED) | mark : process->number | mark;
	binaries->failed |= !process;
}

struct build_id binaries_take_map(struct binaries *binaries, const struct record *record)
{
	struct mmap_record map;
	if (!parse_mmap(record, &map) || !(map.protection & MAP_PROT_EXEC))
		return (struct build_id){ 0 };
	if (map.pid > 0)
		mark_process(binaries, map.pid, 0);
	if (binaries->plan->options->no_build_ids)
		return (struct build_id){ 0 };
	uint32_t index = find_file(binaries, &map, record_mode(record));
	if (index == INTERN_FAILED || (record_mode(record) == MODE_USER && !add_user(binaries, index, &map))) {
		binaries->failed = true;
		return (struct build_id){ 0 };
	}
	return map.inode ? binaries->files.items[index].id : (struct build_id){ 0 };
}

void binaries_take_fork(struct binaries *binaries, const struct record *record)
{
	struct task_record fork;
	if (!parse_task(record, &fork) || fork.pid == fork.parent_pid)
		return;
	mark_process(binaries, fork.parent_pid, 0);
	mark_process(binaries, fork.pid, (uint32_t)fork.parent_pid);
}

void binaries_take_sampled_process(struct binaries *binaries, int32_t pid)
{
	if (pid != binaries->last_sampled)
		mark_process(binaries, binaries->last_sampled = pid, SAMPLED);
}

/* One that was overwritten in place looks like the file that ran, so it gets an id that no file has. */
static struct build_id listed_id(const struct mapped_file *file)
{
	bool overwritten =
		!file->id.size && file->image && !image_as_cached_file(file->image, &(struct cached_file){ 0 });
	return overwritten ? stand_in_id(0, 0, file->path, file->inode) : file->id;
}

/* The list has one id for a path, which a reader would also take for a file of that path that has none. */
enum sift_status binaries_describe(const struct binaries *binaries, struct writer *writer, struct sift_error *err)
{
	AUTO(interner_free) struct interner settled = { 0 };
	TRY_ALLOC(!binaries->failed, err);
	vec_each(file, &binaries->files)
		TRY_ALLOC(listed_id(file).size || intern_string(&settled, file->path), err);
	vec_each(file, &binaries->files) {
		size_t before = settled.entries.count;
		TRY_ALLOC(intern_string(&settled, file->path), err);
		if (settled.entries.count > before)
			pack_build_id(writer_feature(writer, FEATURE_BUILD_ID),
				      &(struct build_id_record){ -1, file->mode, listed_id(file), file->path });
	}
	return SIFT_OK;
}

/* A child runs what its parent had mapped. */
static void mark_ancestors(struct binaries *binaries)
{
	struct table *processes = &binaries->processes;
	for (size_t i = 0; i < processes->capacity; i++) {
		for (uint64_t process = processes->slots[i].value.number; process & SAMPLED && (uint32_t)process;) {
			struct table_slot *parent = table_probe(processes, (uint32_t)process, 0);
			if (!parent->used || parent->value.number & SAMPLED)
				break;
			process = parent->value.number |= SAMPLED;
		}
	}
}

/* A forked worker compiles into inherited memory, of which no record tells. */
static void expect_maps_of_children(struct binaries *binaries)
{
	enum { MOST_GENERATIONS = 8 };
	const struct table *processes = &binaries->processes;
	for (const struct table_slot *slot = processes->slots; slot && slot < processes->slots + processes->capacity;
	     slot++) {
		uint32_t ancestor = slot->value.number & SAMPLED ? (uint32_t)slot->key : 0;
		for (uint32_t left = MOST_GENERATIONS;
		     ancestor && left &&
		     !jit_files_expect_of_child(&binaries->jit, (int32_t)slot->key, (int32_t)ancestor);
		     left--)
			ancestor = (uint32_t)table_get(processes, ancestor, 0).number;
	}
}

static bool is_needed(const struct binaries *binaries, int32_t pid)
{
	bool unknown = binaries->plan->options->all_build_ids;
	/* Which processes a trace is of shows only when it is decoded. */
	vec_each(event, &binaries->plan->events)
		unknown |= event->traces != 0;
	return unknown || table_get(&binaries->processes, (uint32_t)pid, 0).number & SAMPLED;
}

static void keep_image(struct keeper *keeper, struct image *image, struct cached_file copy)
{
	if (image && image_as_cached_file(image, &copy))
		keeper_add(keeper, &copy);
	else if (image)
		notes_count(keeper->notes, NOTE_WARNING, "%s was overwritten during the recording, so it was not kept",
			    copy.path);
	else
		keeper_use(keeper, &copy.id);
}

static void keep_kernel(struct keeper *keeper, const struct running_kernel *kernel)
{
	vec_each(part, &kernel->parts) {
		struct cached_file copy = { part->build_id, part->name, "kallsyms", part->kallsyms.data,
					    .size = part->kallsyms.size };
		/* Any boot's symbols serve, as the reader moves them. */
		if (copy.id.size && copy.size && part->start &&
		    !cache_holds(keeper->cache, &(struct cached_file){ copy.id, .kind = copy.kind }))
			keeper_add(keeper, &copy);
		else
			keeper_use(keeper, &copy.id);
	}
}

void binaries_keep(struct binaries *binaries, const struct running_kernel *kernel, uint64_t first_time,
		   uint64_t last_time)
{
	if (!binaries->cache.directory)
		return;
	struct keeper keeper =
		keeper_start(&binaries->cache, binaries->plan->options->cache_limit, binaries->plan->notes);
	mark_ancestors(binaries);
	expect_maps_of_children(binaries);
	jit_files_look(&binaries->jit, true);
	for (size_t i = 0; i < binaries->users.capacity; i++) {
		const struct table_slot *user = &binaries->users.slots[i];
		if (user->used && is_needed(binaries, (int32_t)user->key))
			binaries->files.items[user->subkey].needed = true;
	}
	vec_each(file, &binaries->files) {
		if (!file->id.size && file->image && first_time)
			file->id = stand_in_id(first_time, last_time, file->path, file->inode);
		if (!file->needed || !file->id.size)
			continue;
		keep_image(&keeper, file->image, cached_as(file, "elf"));
		keep_image(&keeper, file->debug, cached_as(file, "debug"));
	}
	vec_each(file, &binaries->jit.list) {
		struct cached_file copy = { stand_in_id(first_time, last_time, file->path, 0) };
		if (first_time && is_needed(binaries, file->pid) && jit_file_as_cached(file, &copy))
			keeper_add(&keeper, &copy);
	}
	keep_kernel(&keeper, kernel);
	keeper_finish(&keeper);
}

bool binaries_list_processes(const struct binaries *binaries, task_ids *processes)
{
	for (size_t i = 0; i < binaries->processes.capacity; i++)
		if (binaries->processes.slots[i].used &&
		    !vec_append(processes, (int32_t)binaries->processes.slots[i].key))
			return false;
	return true;
}

void binaries_forget_processes(struct binaries *binaries)
{
	table_free(&binaries->users);
	table_free(&binaries->processes);
}

void binaries_free(struct binaries *binaries)
{
	vec_each(file, &binaries->files) {
		image_close(file->image);
		image_close(file->debug);
	}
	vec_free(&binaries->files);
	interner_free(&binaries->keys);
	jit_files_free(&binaries->jit);
	binaries_forget_processes(binaries);
	cache_free(&binaries->cache);
	notes_free(&binaries->unheard);
}
