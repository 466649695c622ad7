/* Which object a map record means, and what it is called. */
#include "symbols/store.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/parallel.h"
#include "file/features.h"
#include "symbols/live_process.h"

static enum sift_status check_file(const char *flag, const char *path, struct sift_error *err)
{
	struct stat status;
	if (path && (access(path, R_OK) != 0 || stat(path, &status) != 0))
		return fail(err, SIFT_IO, "%s %s: %m", flag, path);
	return path && S_ISDIR(status.st_mode) ? fail(err, SIFT_IO, "%s %s: is a directory", flag, path) : SIFT_OK;
}

enum sift_status symbol_options_check(const struct symbol_options *options, struct sift_error *err)
{
	if (options->symfs && (ends_with(options->symfs, ",flat") || ends_with(options->symfs, ",hierarchy")))
		return fail(err, SIFT_INVALID,
			    "--symfs takes no layout; binaries lie under it at their recorded paths");
	TRY(check_file("--kallsyms", options->kallsyms, err));
	return check_file("--vmlinux", options->vmlinux, err);
}

static bool set_directories(struct object_store *store)
{
	const struct symbol_options *options = &store->options;
	char *root = arena_string(&store->arena, options->symfs ? options->symfs : "");
	if (!root)
		return false;
	for (size_t length = strlen(root); length && root[length - 1] == '/';)
		root[--length] = '\0';
	store->root = root;

	store->cache = cache_directory(&store->arena, options->buildid_dir, *root ? root : NULL);
	return store->cache || (!*root && !getenv("HOME"));
}

struct object_store *object_store_new(const struct recording *recording, const struct symbol_options *options)
{
	struct object_store *store = calloc(1, sizeof *store);
	if (!store)
		return NULL;
	store->recording = recording;
	store->options = *options;
	if (set_directories(store) && bundle_locate(recording->bundle, recording->path, options->buildid_dir))
		return store;
	object_store_free(store);
	return NULL;
}

void object_store_free(struct object_store *store)
{
	if (!store)
		return;
	vec_each(object, &store->objects)
		object_contents_free((*object)->contents);
	kernel_free(&store->kernel);
	kernel_files_free(&store->kernel);

	vec_free(&store->objects);
	vec_free(&store->latest_by_path);
	interner_free(&store->keys);
	interner_free(&store->paths);
	arena_free(&store->arena);
	free(store);
}

struct object *object_with_id(const struct object_store *store, uint32_t id)
{
	return id < store->objects.count ? store->objects.items[id] : NULL;
}

static bool is_module_path(const char *path)
{
	if (path[0] == '[')
		return !starts_with(path, "[kernel.kallsyms") && !starts_with(path, "[guest.kernel") &&
		       !starts_with(path, "[vdso") && !same_text(path, "[vsyscall]");
	return ends_with(path, ".ko") || ends_with(path, ".ko.gz") || ends_with(path, ".ko.xz") ||
	       ends_with(path, ".ko.zst");
}

/* The header's entry for a path or, given NULL, for the kernel. */
static const struct build_id_record *listed_binary(const struct recording *recording, const char *path)
{
	vec_each(listed, &recording->build_ids) {
		if (listed->mode == MODE_GUEST_KERNEL || listed->mode == MODE_GUEST_USER)
			continue;
		if (path ? same_text(listed->path, path) : listed->mode == MODE_KERNEL && !is_module_path(listed->path))
			return listed;
	}
	return NULL;
}

struct build_id listed_build_id(const struct recording *recording, const char *path)
{
	static const uint8_t zeros[BUILD_ID_MAX_SIZE];
	const struct build_id_record *listed = listed_binary(recording, path);
	return listed && memcmp(listed->id.bytes, zeros, sizeof zeros) != 0 ? listed->id : (struct build_id){ 0 };
}

struct build_id recorded_build_id(const struct object *object)
{
	if (object->build_id.size)
		return object->build_id;
	return listed_build_id(object->contents->store->recording,
			       object->kind == OBJECT_KERNEL ? NULL : object->contents->file_path);
}

struct build_id object_key(const struct object *object)
{
	const struct object_contents *contents = object->contents;
	struct build_id id = recorded_build_id(object);
	struct cursor times = feature_cursor(contents->store->recording, FEATURE_SAMPLE_TIME);
	/* A cut has the times of the whole recording after its own. */
	if (cursor_left(&times) == 4 * sizeof(uint64_t))
		cursor_skip(&times, 2 * sizeof(uint64_t));
	uint64_t first = cursor_u64(&times), last = cursor_u64(&times);
	return id.size ? id : stand_in_id(first, last, contents->file_path, contents->identity.inode);
}

/* "/lib/modules/a-b.ko.xz" becomes "[a_b]". */
static const char *module_name(struct arena *arena, const char *path)
{
	const char *base = base_name(path);
	if (base[0] == '[')
		return base;
	const char *suffix = is_module_path(base) ? strstr(base, ".ko") : NULL;
	char *name = suffix ? arena_printf(arena, "[%.*s]", (int)(suffix - base), base) : arena_string(arena, base);
	for (char *dash = name; dash && (dash = strchr(dash, '-'));)
		*dash = '_';
	return name;
}

static void name_kernel(const struct object_store *store, struct object *object)
{
	const struct build_id_record *listed = listed_binary(store->recording, NULL);
	object->path = listed ? listed->path : KERNEL_NAME;
	object->short_name = strstr(object->path, "vmlinux") ? "[kernel.vmlinux]" : base_name(object->path);
}

static bool name_object(struct object_store *store, struct object *object, const struct mmap_record *mmap)
{
	const char *path = object->contents->file_path;
	object->path = path;
	object->short_name = base_name(path);
	if (object->kind == OBJECT_KERNEL) {
		name_kernel(store, object);
	} else if (object->kind == OBJECT_MODULE) {
		object->short_name = module_name(&store->arena, path);
		object->unlisted_module = !listed_binary(store->recording, path);
	} else if (object->kind == OBJECT_JIT) {
		object->short_name = arena_printf(&store->arena, "[JIT] tid %" PRId32, mmap->pid);
	} else if (object->kind == OBJECT_KSYMBOL) {
		object->short_name = path;
	}
	return object->short_name;
}

/* The header has one build id for a path, so it cannot vouch for two files that had the path in turn. */
static bool watch_for_replacement(struct object_store *store, struct object *object, uint32_t path_id)
{
	if (!vec_extend_to(&store->latest_by_path, (size_t)path_id + 1))
		return false;
	struct object *earlier = store->latest_by_path.items[path_id];
	const struct file_identity *now = &object->contents->identity;
	const struct file_identity *then = earlier ? &earlier->contents->identity : now;
	if (then->inode && now->inode && then->inode != now->inode && then->major == now->major &&
	    then->minor == now->minor)
		earlier->contents->replaced = true;
	store->latest_by_path.items[path_id] = object;
	return true;
}

/* A JIT that never has code writable and executable at once maps a file twice. .NET lists its compiled libraries too.
 */
static bool may_hold_generated_code(const struct mmap_record *mmap, const struct object *object)
{
	const char *path = mmap->path;
	/* Some kernels of 2014 have the start of the path where the protection and the flags now are. */
	bool is_shared = mmap->flags & MAP_FLAG_SHARED && mmap->protection < 2 * MAP_PROT_EXEC;
	return mmap->protection & MAP_PROT_EXEC && object->kind == OBJECT_FILE && !object->build_id.size &&
	       (is_shared || starts_with(path, "/memfd:") || starts_with(path, "/dev/shm/") ||
		path[undeleted_length(path)] || ends_with(path, ".dll"));
}

static struct object *add_object(struct object_store *store, enum object_kind kind, uint32_t path_id,
				 const struct mmap_record *mmap)
{
	struct object *object = arena_new(&store->arena, struct object);
	struct object_contents *contents = arena_new(&store->arena, struct object_contents);
	if (!object || !contents)
		return NULL;
	*object = (struct object){
		.id = (uint32_t)store->objects.count, .kind = kind, .build_id = mmap->build_id, .contents = contents
	};
	contents->store = store;
	contents->file_path = (const char *)store->paths.entries.items[path_id].data;
	contents->has_own_id = mmap->build_id.size;
	contents->first_map.pid = mmap->pid;
	contents->first_map.start = mmap->start;
	contents->first_map.length = mmap->length;
	contents->first_map.file_offset = mmap->file_offset;
	if (kind == OBJECT_FILE && !mmap->build_id.size)
		contents->identity =
			(struct file_identity){ mmap->inode, mmap->inode_generation, mmap->major, mmap->minor };
	object->build_id = recorded_build_id(object);
	object->may_be_generated = may_hold_generated_code(mmap, object);
	if (!name_object(store, object, mmap) || !watch_for_replacement(store, object, path_id) ||
	    !vec_append(&store->objects, object))
		return NULL;
	return object;
}

/* `variant` tells apart objects of one kind, path and build id. NULL when memory runs out. */
static struct object *find_or_add(struct object_store *store, enum object_kind kind, const char *path, uint64_t variant,
				  const struct mmap_record *mmap)
{
	struct {
		uint64_t variant;
		uint32_t path_id;
		uint8_t build_id[BUILD_ID_MAX_SIZE];
		uint64_t kind;
	} key = { .variant = variant, .path_id = intern(&store->paths, path, strlen(path)), .kind = kind };
	memcpy(key.build_id, mmap->build_id.bytes, sizeof key.build_id);
	uint32_t id = key.path_id == INTERN_FAILED ? INTERN_FAILED : intern(&store->keys, &key, sizeof key);
	if (id < store->objects.count)
		return store->objects.items[id];
	return id == store->objects.count ? add_object(store, kind, key.path_id, mmap) : NULL;
}

static bool is_anonymous(const struct mmap_record *mmap)
{
	const char *path = mmap->path;
	return same_text(path, "//anon") || starts_with(path, "/dev/zero") || starts_with(path, "/anon_hugepage") ||
	       starts_with(path, "[stack") || starts_with(path, "/SYSV") || same_text(path, "[heap]") ||
	       starts_with(path, "[anon:") || mmap->flags & MAP_FLAG_HUGETLB;
}

struct object *jit_object(struct object_store *store, int32_t pid)
{
	char path[sizeof "/tmp/perf--2147483648.map"];
	snprintf(path, sizeof path, "/tmp/perf-%" PRId32 ".map", pid);
	return find_or_add(store, OBJECT_JIT, path, 0, &(struct mmap_record){ .pid = pid });
}

static struct object *user_object(struct object_store *store, const struct mmap_record *mmap, uint64_t *bias)
{
	if (is_anonymous(mmap)) {
		if (mmap->protection & MAP_PROT_EXEC)
			return jit_object(store, mmap->pid);
		return find_or_add(store, OBJECT_ANONYMOUS, mmap->path, 0, mmap);
	}
	if (same_text(mmap->path, "[vdso]")) {
		*bias = mmap->start;
		/* A 64-bit kernel has another vdso for 32-bit tasks. */
		return find_or_add(store, OBJECT_VDSO, mmap->path, mmap->start <= UINT32_MAX, mmap);
	}
	*bias = mmap->start - mmap->file_offset;
	if (mmap->protection & MAP_PROT_EXEC && is_jitdump_path(mmap->path))
		return find_or_add(store, OBJECT_JITDUMP, mmap->path, 0, mmap);
	uint64_t file = mmap->build_id.size ? 0 : hash_u64((uint64_t)mmap->major << 32 | mmap->minor) + mmap->inode;
	return find_or_add(store, OBJECT_FILE, mmap->path, file, mmap);
}

void object_store_read_kernel_ahead(struct object_store *store)
{
	store->kernel.reads_ahead = true;
}

void object_store_stop_reading_ahead(struct object_store *store)
{
	if (store->kernel.reader_started)
		pthread_join(store->kernel.reader, NULL);
	store->kernel.reads_ahead = store->kernel.reader_started = false;
}

static void *read_ahead(void *object)
{
	return object_table(object);
}

static struct object *kernel_object(struct object_store *store, const struct mmap_record *mmap)
{
	struct object *kernel = store->kernel.object;
	if (kernel)
		return kernel;
	const char *bracket = strchr(mmap->path, ']');
	store->kernel.anchor = arena_string(&store->arena, bracket ? bracket + 1 : "");
	kernel = store->kernel.anchor ? find_or_add(store, OBJECT_KERNEL, KERNEL_NAME, 0, mmap) : NULL;
	store->kernel.object = kernel;
	if (kernel && store->kernel.reads_ahead && is_host_kernel(store))
		store->kernel.reader_started = start_thread(&store->kernel.reader, read_ahead, kernel);
	return kernel;
}

enum sift_status object_store_map(struct object_store *store, const struct mmap_record *mmap, enum cpu_mode mode,
				  struct map *map, struct sift_error *err)
{
	*map = (struct map){ .start = mmap->start,
			     .end = mmap->start + MIN(mmap->length, UINT64_MAX - mmap->start),
			     .protection = mmap->protection,
			     .flags = mmap->flags };
	if (mode == MODE_GUEST_KERNEL)
		return SIFT_OK;
	if (mode != MODE_KERNEL) {
		TRY_ALLOC(map->object = user_object(store, mmap, &map->bias), err);
		if (map->object->kind == OBJECT_JIT || may_hold_generated_code(mmap, map->object))
			TRY_ALLOC(map->jit = jit_object(store, mmap->pid), err);
	} else if (starts_with(mmap->path, "[kernel.kallsyms")) {
		map->object = kernel_object(store, mmap);
		if (!map->start && !map->end)
			map->end = UINT64_MAX;
	} else if (mmap->path[0] == '/' || mmap->path[0] == '[') {
		map->object = find_or_add(store, OBJECT_MODULE, mmap->path, mmap->start, mmap);
		map->bias = mmap->start;
	} else {
		/* x86 kernels of 2018 ran a copy of their entry code, whose original the offset gives. */
		if (same_text(mmap->path, "__entry_SYSCALL_64_trampoline")) {
			map->object = store->kernel.object;
			map->bias = mmap->start - mmap->file_offset;
		}
		return SIFT_OK;
	}
	TRY_ALLOC(map->object, err);
	return SIFT_OK;
}

enum sift_status object_store_map_ksymbol(struct object_store *store, const struct ksymbol_record *ksymbol,
					  struct map *map, struct sift_error *err)
{
	struct mmap_record mmap = { .start = ksymbol->address, .length = ksymbol->length };
	*map = (struct map){ .start = mmap.start,
			     .end = mmap.start + MIN(mmap.length, UINT64_MAX - mmap.start),
			     .bias = mmap.start,
			     .object = find_or_add(store, OBJECT_KSYMBOL, ksymbol->name, mmap.length, &mmap),
			     .protection = MAP_PROT_READ | MAP_PROT_EXEC };
	TRY_ALLOC(map->object, err);
	return SIFT_OK;
}

bool object_store_kernel_map(struct object_store *store, uint64_t address, const struct map *recorded, struct map *map)
{
	struct object *kernel = store->kernel.object;
	bool is_elsewhere = recorded && (recorded->object != kernel || recorded->bias);
	const struct symbol_table *table = kernel && !is_elsewhere ? object_table(kernel) : NULL;
	if (!table || !table->count) {
		if (recorded)
			*map = *recorded;
		return recorded;
	}
	*map = (struct map){ .start = table->symbols[0].start,
			     .end = table->symbols[table->count - 1].end,
			     .object = kernel,
			     .protection = MAP_PROT_READ | MAP_PROT_EXEC };
	if (UNLIKELY(address >= map->end) && recorded && store->kernel.cut_path)
		notes_add(store->recording->notes, NOTE_WARNING,
			  "%s is cut short, or lacks _etext: the kernel's code past its last line has no names",
			  store->kernel.cut_path);
	return address >= map->start && address < map->end;
}
