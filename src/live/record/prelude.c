#include "live/record/prelude.h"

#include <sys/mman.h>
#include <sys/stat.h>

#include "base/io.h"

/* Time 0 makes a reader apply the record at once, and id 0 gives it to the first event. */
static struct trailer at_the_start(const struct plan *plan, int32_t pid, int32_t tid)
{
	return (struct trailer){ .attr = &plan->events.items[0].attr, .pid = pid, .tid = tid };
}

static bool samples_kernel(const struct plan *plan)
{
	vec_each(event, &plan->events)
		if (!attr_has(&event->attr, ATTR_EXCLUDE_KERNEL))
			return true;
	return false;
}

static enum sift_status pack_kernel_part(const struct plan *plan, const struct running_kernel *kernel,
					 const struct kernel_part *part, const struct trailer *stamp,
					 struct packer *records, struct sift_error *err)
{
	/* Since Linux 6.4 a module's size counts its data too, which lies elsewhere. */
	uint64_t end = MAX(part->end, part->start);
	vec_each(other, &kernel->parts)
		end = other->start > part->start ? MIN(end, other->start) : end;
	AUTO(out_free) struct out path = { 0 };
	out_printf(&path, "%s%s", part->name, part->first_symbol ?: "");
	struct mmap_record map = { .pid = -1,
				   .start = part->start,
				   .length = end - part->start,
				   .file_offset = part->first_symbol ? part->start : 0,
				   .protection = MAP_PROT_READ | MAP_PROT_EXEC,
				   .path = out_string(&path) };
	TRY_ALLOC(!path.failure, err);
	if (!plan->options->no_build_ids)
		map.build_id = part->build_id;
	if (part->start || part->first_symbol)
		pack_mmap(records, &map, MODE_KERNEL, stamp);
	return SIFT_OK;
}

enum sift_status pack_kernel_maps(const struct plan *plan, struct running_kernel *kernel, struct packer *records,
				  struct sift_error *err)
{
	if (!samples_kernel(plan))
		return SIFT_OK;
	struct trailer stamp = at_the_start(plan, 0, 0);
	if (!kernel->parts.count)
		TRY(running_kernel_read(kernel, plan->host->root, err));
	vec_each(part, &kernel->parts)
		TRY(pack_kernel_part(plan, kernel, part, &stamp, records, err));
	vec_each(code, &kernel->generated)
		pack_ksymbol(records, code, &stamp);
	if (!kernel->parts.items[0].start)
		notes_add(plan->notes, NOTE_WARNING,
			  "kernel.kptr_restrict hides the kernel's addresses, so its samples will lack names");
	return SIFT_OK;
}

/* Both lists have the newest module first, so the search usually ends where it starts. */
static bool lists_module(const struct running_kernel *kernel, const struct kernel_part *module, size_t *at)
{
	for (size_t left = kernel->parts.count; left; left--) {
		const struct kernel_part *known = &kernel->parts.items[(*at)++ % kernel->parts.count];
		if (known->start == module->start && same_text(known->name, module->name))
			return true;
	}
	return false;
}

enum sift_status pack_new_modules(const struct plan *plan, struct module_watch *watch, uint64_t time,
				  struct packer *records, struct sift_error *err)
{
	if (!samples_kernel(plan))
		return SIFT_OK;
	AUTO(running_kernel_free) struct running_kernel now = { 0 };
	TRY(running_kernel_read_modules(&now, plan->host->root, err));
	struct trailer stamp = at_the_start(plan, 0, 0);
	stamp.time = MAX(time, 1);
	size_t at = 0;
	vec_each(module, &now.parts) {
		if (lists_module(watch->looked ? &watch->last : &watch->first, module, &at))
			continue;
		module->build_id = running_module_build_id(plan->host->root, module->name);
		TRY(pack_kernel_part(plan, &now, module, &stamp, records, err));
		watch->changed = true;
	}
	SWAP(watch->last, now);
	watch->looked = true;
	return SIFT_OK;
}

/* START-END PERMISSIONS OFFSET MAJOR:MINOR INODE PATH */
static bool parse_map_line(char *line, struct mmap_record *map)
{
	map->start = strtoull(line, &line, 16);
	if (*line != '-')
		return false;
	map->length = strtoull(line + 1, &line, 16) - map->start;
	if (strnlen(line, 6) < 6)
		return false;
	map->protection = (line[1] == 'r' ? MAP_PROT_READ : 0) | (line[2] == 'w' ? MAP_PROT_WRITE : 0) |
			  (line[3] == 'x' ? MAP_PROT_EXEC : 0);
	map->flags = line[4] == 's' ? MAP_SHARED : MAP_PRIVATE;
	map->file_offset = strtoull(line + 5, &line, 16);
	map->major = (uint32_t)strtoul(line, &line, 16);
	map->minor = (uint32_t)strtoul(line + (*line == ':'), &line, 16);
	map->inode = strtoull(line, &line, 10);
	line += strspn(line, " ");
	map->path = *line ? line : "//anon";
	return true;
}

static void pack_maps(const struct plan *plan, struct packer *records, int32_t pid, char *lines)
{
	bool data = attr_has(&plan->events.items[plan->tracker].attr, ATTR_MMAP_DATA);
	struct trailer stamp = at_the_start(plan, pid, pid);
	for (char *line; lines && *lines && (line = strsep(&lines, "\n"));) {
		struct mmap_record map = { .pid = pid, .tid = pid };
		if (!parse_map_line(line, &map) || !(map.protection & (data ? ~0u : MAP_PROT_EXEC)))
			continue;
		pack_mmap(records, &map, MODE_USER, &stamp);
	}
}

static void pack_namespaces(struct host *host, const struct trailer *stamp, struct packer *records)
{
	static const char *const kinds[] = { "net", "uts", "ipc", "pid", "user", "mnt", "cgroup" };
	size_t start = pack_record_begin(records, RECORD_NAMESPACES, 0);
	pack_s32(records, stamp->pid);
	pack_s32(records, stamp->tid);
	pack_u64(records, COUNT_OF(kinds));
	for (size_t i = 0; i < COUNT_OF(kinds); i++) {
		struct stat status = { 0 };
		stat(arena_printf(&host->arena, "%s/proc/%d/ns/%s", host->root, stamp->tid, kinds[i]) ?: "", &status);
		pack_u64(records, status.st_dev);
		pack_u64(records, status.st_ino);
	}
	pack_trailer(records, stamp);
	pack_record_end(records, start);
}

/* A cgroup's id is the inode of its directory. */
static void pack_cgroups(struct host *host, const char *root, const char *path, const struct trailer *stamp,
			 struct packer *records)
{
	struct stat status;
	if (!path || stat(arena_printf(&host->arena, "%s%s%s", host->root, root, path) ?: "", &status) != 0)
		return;
	size_t start = pack_record_begin(records, RECORD_CGROUP, 0);
	pack_u64(records, status.st_ino);
	pack_string(records, *path ? path : "/");
	pack_trailer(records, stamp);
	pack_record_end(records, start);
	AUTO(close_directory)
	DIR *directory = opendir(arena_printf(&host->arena, "%s%s%s", host->root, root, path) ?: "");
	for (const struct dirent *entry; directory && (entry = readdir(directory));)
		if (entry->d_type == DT_DIR && !same_text(entry->d_name, ".") && !same_text(entry->d_name, ".."))
			pack_cgroups(host, root, arena_printf(&host->arena, "%s/%s", path, entry->d_name), stamp,
				     records);
}

static void pack_process(const struct plan *plan, struct packer *records, int32_t pid)
{
	AUTO(host_free) struct host host = host_for_a_moment(plan->host);
	struct id_list tasks = host_threads(&host, pid);
	char *maps = "";
	for (size_t i = 0; i < tasks.count; i++) {
		int32_t tid = tasks.items[i];
		struct comm_record comm = { pid, tid, host_text(&host, "/proc/%d/task/%d/comm", pid, tid) };
		struct trailer stamp = at_the_start(plan, pid, tid);
		if (*comm.name)
			pack_comm(records, &comm, 0, &stamp);
		if (*comm.name && plan->options->namespaces)
			pack_namespaces(&host, &stamp, records);
		/* A first thread that has ended shows no maps, though the others run on. */
		maps = *maps ? maps : host_text(&host, "/proc/%d/task/%d/maps", pid, tid);
	}
	pack_maps(plan, records, pid, maps);
}

void pack_running_tasks(const struct plan *plan, const task_ids *processes, struct packer *records)
{
	AUTO(host_free) struct host host = host_for_a_moment(plan->host);
	struct id_list wanted =
		plan->system_wide ? host_processes(&host) : (struct id_list){ processes->items, processes->count };
	const char *cgroups = plan->options->all_cgroups ? host_cgroup_root(&host) : NULL;
	struct trailer stamp = at_the_start(plan, 0, 0);
	if (cgroups)
		pack_cgroups(&host, cgroups, "", &stamp, records);
	for (size_t i = 0; i < wanted.count; i++)
		pack_process(plan, records, wanted.items[i]);
}
