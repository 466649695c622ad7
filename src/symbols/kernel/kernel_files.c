#include "symbols/kernel/kernel_files.h"

#include <stdio.h>

#include "symbols/store.h"

struct object *kernel_of(const struct object *object)
{
	return object->contents->store->kernel.object;
}

/* The length of the --kcore directory's path in that of its kallsyms, or 0. */
static int kcore_directory_length(const struct recording *recording)
{
	const char *kallsyms = recording->kallsyms_path;
	return kallsyms && ends_with(kallsyms, "/kallsyms") ? directory_length(kallsyms) : 0;
}

struct image *recorded_kernel_memory(const struct object *object)
{
	const struct recording *recording = object->contents->store->recording;
	struct kernel *kernel = &object->contents->store->kernel;
	if (kcore_directory_length(recording) && once_begin(&kernel->recorded_memory_once)) {
		char path[PATH_SIZE];
		snprintf(path, sizeof path, "%.*s/kcore", kcore_directory_length(recording), recording->kallsyms_path);
		kernel->recorded_memory = image_open(path, recording->notes);
		if (!kernel->recorded_memory && !is_absence(errno))
			notes_unreadable(recording->notes, path);
		once_end(&kernel->recorded_memory_once);
	}
	return kernel->recorded_memory;
}

/* Another boot of the same kernel has other addresses, or else the same code. */
static bool lies_as_recorded(const struct kernel *kernel, const struct object *object)
{
	struct build_id id = recorded_build_id(object);
	vec_each(part, &kernel->running.parts) {
		if (object->kind == OBJECT_KERNEL)
			return part->start && part->start == object->contents->first_map.file_offset;
		if (same_text(part->name, object->short_name))
			return object->contents->first_map.start - part->start < part->end - part->start &&
			       (!id.size || build_id_equal(&id, &part->build_id));
	}
	return false;
}

struct image *live_kernel_memory(const struct object *object)
{
	struct object_store *store = object->contents->store;
	struct kernel *kernel = &store->kernel;
	if (once_begin(&kernel->live_memory_once)) {
		struct sift_error err;
		if (!*store->root && is_host_kernel(store))
			kernel->live_memory = image_open_held("/proc/kcore", store->recording->notes);
		if (kernel->live_memory && running_kernel_read(&kernel->running, "", &err))
			image_close(TAKE(kernel->live_memory));
		once_end(&kernel->live_memory_once);
	}
	return is_kernel_code(object) && lies_as_recorded(kernel, object) ? kernel->live_memory : NULL;
}

uint64_t start_in_kernel_memory(const struct object *object)
{
	return object->kind == OBJECT_KERNEL ? 0 : object->contents->first_map.start;
}

struct image *object_kernel_memory(const struct object *object, uint64_t *start)
{
	*start = start_in_kernel_memory(object);
	return recorded_kernel_memory(object) ?: live_kernel_memory(object);
}

static bool is_running(const struct object *object)
{
	struct build_id recorded = recorded_build_id(object), running = recorded;
	if (object->kind == OBJECT_MODULE && recorded.size)
		running = running_module_build_id("", object->short_name);
	return is_host_kernel(object->contents->store) && build_id_equal(&recorded, &running);
}

struct blob object_btf(struct object *object)
{
	const struct object_store *store = object->contents->store;
	const struct recording *recording = store->recording;
	const char *name =
		object->kind == OBJECT_KERNEL ? "vmlinux" : object->short_name + (*object->short_name == '[');
	int length = (int)strcspn(name, "]/");
	struct blob btf = { 0 };
	if (kcore_directory_length(recording))
		btf = read_candidate(object, "%.*s/btf/%.*s", kcore_directory_length(recording),
				     recording->kallsyms_path, length, name);
	if (!btf.data && (*store->root || is_running(object)))
		btf = read_candidate(object, "%s/sys/kernel/btf/%.*s", store->root, length, name);
	struct image *image = btf.data ? NULL : object_runtime_image(object);
	/* A module that was built apart from its kernel has ids that only the kernel puts right. */
	const struct image_section *section =
		image && !image_find_section(image, ".BTF.base") ? image_find_section(image, ".BTF") : NULL;
	if (section && (btf.data = malloc((btf.size = image_section_size(image, section)) + 1)) &&
	    !image_copy_section(image, section, btf.data, btf.size))
		free(TAKE(btf.data));
	return btf;
}

bool object_symbol_address(struct object *object, const char *name, uint64_t *address)
{
	const struct symbol_table *table = object_table(object);
	vec_each(entry, &table->entries) {
		if (same_text(table_text(table, entry->name), name)) {
			*address = entry->start;
			return true;
		}
	}
	return false;
}

void kernel_files_free(struct kernel *kernel)
{
	image_close(kernel->recorded_memory);
	image_close(kernel->live_memory);
	running_kernel_free(&kernel->running);
}
