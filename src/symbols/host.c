/* Whether what this host has is what the recording saw. */
#include <link.h>
#include <linux/fs.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>
#include <sys/utsname.h>

#include "file/features.h"
#include "symbols/kernel/running_kernel.h"
#include "symbols/live_process.h"
#include "symbols/store.h"

static bool feature_is(const struct recording *recording, enum feature feature, const char *text)
{
	const char *recorded = feature_string(recording, feature);
	return recorded && same_text(recorded, text);
}

bool is_recording_host(const struct object_store *store)
{
	const struct recording *recording = store->recording;
	struct utsname host;
	return uname(&host) == 0 &&
	       (!has_feature(recording, FEATURE_HOSTNAME) || feature_is(recording, FEATURE_HOSTNAME, host.nodename)) &&
	       (!has_feature(recording, FEATURE_OSRELEASE) || feature_is(recording, FEATURE_OSRELEASE, host.release));
}

bool is_process_alive(const struct object *object)
{
	const struct object_store *store = object->contents->store;
	return !*store->root && has_feature(store->recording, FEATURE_HOSTNAME) && is_recording_host(store) &&
	       process_predates(object->contents->first_map.pid, store->recording->status.st_mtime);
}

bool is_host_kernel(const struct object_store *store)
{
	const struct object *kernel = store->kernel.object;
	struct build_id recorded = kernel ? recorded_build_id(kernel) : (struct build_id){ 0 };
	if (recorded.size) {
		struct build_id running = running_kernel_build_id("");
		return build_id_equal(&recorded, &running);
	}
	struct utsname host;
	return uname(&host) == 0 && feature_is(store->recording, FEATURE_HOSTNAME, host.nodename) &&
	       feature_is(store->recording, FEATURE_OSRELEASE, host.release) &&
	       feature_is(store->recording, FEATURE_ARCH, host.machine);
}

struct image *image_of_own_vdso(struct notes *notes)
{
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
	if (!header)
		return NULL;
	size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
	uint8_t *copy = malloc(size);
	struct image *image = copy ? image_adopt("[vdso]", memcpy(copy, header, size), size, notes) : NULL;
	if (!image)
		notes_unreadable(notes, "[vdso]");
	return image;
}

struct image *open_host_vdso(const struct object *vdso, const struct build_id *id)
{
	const struct object_store *store = vdso->contents->store;
	bool same_width = (vdso->contents->first_map.start > UINT32_MAX) == (UINTPTR_MAX > UINT32_MAX);
	if (*store->root || !same_width || (!id->size && !is_host_kernel(store)))
		return NULL;
	struct image *image = image_of_own_vdso(store->recording->notes);
	if (!image || !id->size || build_id_equal(id, &image->build_id))
		return image;
	image_close(image);
	return NULL;
}

bool is_after_recording(struct timespec time, const struct recording *recording)
{
	return S_ISREG(recording->status.st_mode) && nanoseconds(time) > nanoseconds(recording->status.st_mtim);
}

/* A linker removes its output first, and the new file often gets the same inode number but a new generation. */
static bool is_other_inode(int fd, const struct stat *file, const struct file_identity *identity)
{
	long generation = 0;
	if (file->st_ino != identity->inode)
		return true;
	return identity->generation && ioctl(fd, FS_IOC_GETVERSION, &generation) == 0 &&
	       (uint32_t)(HOST_BIG_ENDIAN && sizeof generation == 8
				  ? (uint64_t)generation >> 32
				  : (uint64_t)generation) != (uint32_t)identity->generation;
}

static bool is_on_recorded_device(const struct object *object, const struct stat *file)
{
	const struct file_identity *identity = &object->contents->identity;
	return !*object->contents->store->root && identity->inode &&
	       file->st_dev == makedev(identity->major, identity->minor);
}

bool was_replaced_while_recording(const struct object *object, const struct stat *file)
{
	const struct object_store *store = object->contents->store;
	return is_on_recorded_device(object, file) && file->st_ino != object->contents->identity.inode &&
	       is_recording_host(store) && S_ISREG(store->recording->status.st_mode) &&
	       !is_after_recording(file->st_ctim, store->recording);
}

/* Whether the recorded map ends on the page where one of the file's segments does, for some size of page. */
static bool fits_recorded_map(const struct object *object, const struct image *binary)
{
	enum { SMALLEST_PAGE = 4096, LARGEST_PAGE = 65536 };
	const __auto_type map = &object->contents->first_map;
	for (const struct image_segment *part = binary->segments; part < binary->segments + binary->segment_count;
	     part++)
		for (uint64_t page = SMALLEST_PAGE; part->type == PT_LOAD && page <= LARGEST_PAGE; page *= 4)
			if (round_up(part->offset + part->file_size, page) ==
				    round_up(map->file_offset + map->length, SMALLEST_PAGE) &&
			    part->offset / page * page == map->file_offset)
				return true;
	return false;
}

enum refusal check_unidentified_file(const struct object *object, const struct image *binary)
{
	const struct object_store *store = object->contents->store;
	struct stat file;
	AUTO_CLOSE int fd = open_regular_file(binary->path, &file);
	if (fd < 0)
		return NOT_REFUSED;
	bool newer = is_after_recording(file.st_mtim, store->recording);
	/* The user has named the place, and a copy is as new as the copying. */
	if (store->options.symfs && *store->options.symfs) {
		object->contents->doubt = newer ? "is newer than the recording" : NULL;
		return NOT_REFUSED;
	}
	bool in_place = is_on_recorded_device(object, &file);
	struct file_identity identity = object->contents->identity;
	/* `perf inject --jit` makes its maps up, with a generation of 1. */
	if (identity.generation == 1 && starts_with(object->short_name, "jitted-"))
		identity.generation = 0;
	bool is_mapped = in_place && !is_other_inode(fd, &file, &identity);
	if (is_mapped || is_recording_host(store))
		return newer || (in_place && !is_mapped) ? REFUSED_CHANGED : NOT_REFUSED;
	/* Hosts share files through images and network mounts, and each container has a name of its own. */
	if (newer || !fits_recorded_map(object, binary))
		return REFUSED_OTHER_HOST;
	object->contents->doubt = "fits the map that another host recorded";
	return NOT_REFUSED;
}
