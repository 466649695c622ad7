#include "symbols/index/index_file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <time.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/io.h"
#include "base/vec.h"
#include "symbols/files.h"

#define SUFFIX ".index"

struct heading {
	uint64_t size, checksum; /* the latter is seeded with the key */
};

struct index_key index_key_of(const struct out *description)
{
	XXH128_hash_t hash = XXH3_128bits(description->data, description->size);
	return description->failure ? (struct index_key){ 0 } : (struct index_key){ hash.low64 | 1, hash.high64 };
}

static bool path_of(char path[PATH_MAX], const char *directory, struct index_key key, const char *ending)
{
	return directory && key.low &&
	       snprintf(path, PATH_MAX, "%s/%016" PRIx64 "%016" PRIx64 SUFFIX "%s", directory, key.high, key.low,
			ending) < PATH_MAX;
}

struct index_file index_file_open(const char *directory, struct index_key key)
{
	enum { SECONDS_BETWEEN_RENEWALS = 3600 };
	char path[PATH_MAX];
	struct stat status;
	AUTO_CLOSE int fd = path_of(path, directory, key, "") ? open_regular_file(path, &status) : -1;
	if (fd < 0 || status.st_uid != geteuid() || status.st_mode & (S_IWGRP | S_IWOTH) ||
	    (size_t)status.st_size <= sizeof(struct heading))
		return (struct index_file){ 0 };
	const struct heading *heading =
		mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, fd, 0);
	if (heading == MAP_FAILED)
		return (struct index_file){ 0 };
	struct index_file file = { { (const uint8_t *)(heading + 1), (size_t)status.st_size - sizeof *heading } };
	if (heading->size != file.contents.size ||
	    heading->checksum != XXH3_64bits_withSeed(file.contents.data, file.contents.size, key.low))
		index_file_close(&file);
	else if (time(NULL) - status.st_mtime > SECONDS_BETWEEN_RENEWALS)
		futimens(fd, NULL);
	return file;
}

void index_file_close(struct index_file *file)
{
	if (file->contents.data)
		munmap((void *)(file->contents.data - sizeof(struct heading)),
		       file->contents.size + sizeof(struct heading));
	*file = (struct index_file){ 0 };
}

bool index_draft_start(struct index_draft *draft, const char *directory, struct index_key key)
{
	if (!path_of(draft->path, directory, key, "") || !path_of(draft->draft_path, directory, key, "-XXXXXX") ||
	    !make_folders(draft->path))
		return false;
	int fd = mkostemp(draft->draft_path, O_CLOEXEC);
	if (fd < 0)
		return false;
	draft->key = key;
	draft->contents = out_to_fd(fd);
	out_repeat(&draft->contents, '\0', sizeof(struct heading));
	return true;
}

/* The contents are read back for their checksum, as they never were in memory whole. */
static bool write_heading(int fd, struct index_key key)
{
	struct heading heading = { 0 };
	uint8_t piece[32768];
	XXH3_state_t hash;
	XXH3_INITSTATE(&hash);
	XXH3_64bits_reset_withSeed(&hash, key.low);
	ssize_t size;
	while ((size = pread(fd, piece, sizeof piece, (off_t)(sizeof heading + heading.size))) > 0) {
		XXH3_64bits_update(&hash, piece, (size_t)size);
		heading.size += (uint64_t)size;
	}
	heading.checksum = XXH3_64bits_digest(&hash);
	return size == 0 && write_fully_at(fd, &heading, sizeof heading, 0);
}

void index_draft_finish(struct index_draft *draft)
{
	struct sift_error ignored;
	AUTO_CLOSE int fd = draft->contents.fd;
	if (out_flush(&draft->contents, &ignored) != SIFT_OK || !write_heading(fd, draft->key) ||
	    rename(draft->draft_path, draft->path) != 0)
		unlink(draft->draft_path);
	out_free(&draft->contents);
}

struct listed_file {
	uint64_t last_use, size;
	char name[64];
};

static int compare_last_uses(const void *left, const void *right)
{
	return COMPARE(((const struct listed_file *)left)->last_use, ((const struct listed_file *)right)->last_use);
}

void index_files_trim(const char *directory, uint64_t limit)
{
	AUTO(close_directory) DIR *folder = opendir(directory);
	AUTO_VEC VEC(struct listed_file) files = { 0 };
	uint64_t total = 0;
	for (const struct dirent *entry; folder && (entry = readdir(folder));) {
		struct stat status;
		struct listed_file file;
		if (!strstr(entry->d_name, SUFFIX) || strlen(entry->d_name) >= sizeof file.name ||
		    fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0)
			continue;
		file = (struct listed_file){ nanoseconds(status.st_mtim), (uint64_t)status.st_size };
		memcpy(file.name, entry->d_name, strlen(entry->d_name));
		if (vec_append(&files, file))
			total += file.size;
	}
	vec_sort(&files, compare_last_uses);
	for (size_t i = 0; i < files.count && total > limit; total -= files.items[i++].size)
		unlinkat(dirfd(folder), files.items[i].name, 0);
}
