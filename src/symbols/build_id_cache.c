#include "symbols/build_id_cache.h"

#include <ctype.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <sys/sendfile.h>

#define XXH_INLINE_ALL
#include <time.h>
#include <xxhash.h>

#include "base/io.h"
#include "base/out.h"

/* An empty file in each entry that may expire. Its time is that of the last recording that needed the entry. */
#define EXPIRY_MARK ".recorded"

const char *cache_directory(struct arena *arena, const char *given, const char *home)
{
	home = home ?: getenv("HOME");
	return given || !home ? given : arena_printf(arena, "%s/.debug", home);
}

struct build_id stand_in_id(uint64_t first_time, uint64_t last_time, const char *path, uint64_t inode)
{
	/* An archive made on one host is read on another, so this must not depend on the byte order. */
	XXH128_canonical_t hash;
	XXH128_canonicalFromHash(&hash,
				 XXH3_128bits_withSeed(path, strlen(path),
						       hash_u64(hash_u64(hash_u64(first_time) + last_time) + inode)));
	return build_id_from((struct span){ hash.digest, sizeof hash.digest });
}

const char *entry_folder(struct arena *arena, const char *path, const struct build_id *id)
{
	char hex[BUILD_ID_TEXT_SIZE];
	path += strspn(path, "/");
	char *folder = arena_printf(arena, "%s/%s", *path ? path : "_", build_id_text(id, hex));
	for (char *dots = folder; dots && (dots = strstr(dots, "../"));)
		*dots++ = '_';
	return folder;
}

const char *entry_link(struct arena *arena, const struct build_id *id)
{
	char hex[BUILD_ID_TEXT_SIZE];
	build_id_text(id, hex);
	return arena_printf(arena, ".build-id/%.2s/%s", hex, hex + 2);
}

/* "" when memory runs out, which no call accepts. */
static const char *in_entry(struct build_id_cache *cache, const struct build_id *id, const char *name)
{
	const char *link = entry_link(&cache->arena, id);
	return (link ? arena_printf(&cache->arena, "%s/%s%s%s", cache->directory, link, *name ? "/" : "", name) : NULL)
		       ?: "";
}

bool cache_holds(struct build_id_cache *cache, const struct cached_file *file)
{
	struct stat status;
	return stat(in_entry(cache, &file->id, file->kind), &status) == 0 && (uint64_t)status.st_size >= file->size;
}

enum sift_status cache_pin(struct build_id_cache *cache, const struct build_id *id, struct sift_error *err)
{
	const char *mark = in_entry(cache, id, EXPIRY_MARK);
	return unlink(mark) == 0 || errno == ENOENT ? SIFT_OK : fail(err, SIFT_IO, "cannot remove %s: %m", mark);
}

void cache_renew(struct build_id_cache *cache, const struct build_id *id)
{
	struct timespec now[2];
	clock_gettime(CLOCK_REALTIME, &now[0]);
	now[1] = now[0];
	utimensat(AT_FDCWD, in_entry(cache, id, EXPIRY_MARK), now, 0);
}

static bool make_entry(struct build_id_cache *cache, const struct cached_file *file)
{
	const char *link = in_entry(cache, &file->id, ""), *mark = in_entry(cache, &file->id, EXPIRY_MARK);
	struct stat status;
	if (stat(link, &status) == 0 && S_ISDIR(status.st_mode))
		return true;

	const char *name = entry_folder(&cache->arena, file->path, &file->id);
	const char *folder = name ? arena_printf(&cache->arena, "%s/%s/", cache->directory, name) : NULL;
	const char *target = name ? arena_printf(&cache->arena, "../../%s", name) : NULL;
	if (!*link || !folder || !target || !make_folders(folder) || !make_folders(link))
		return false;
	unlink(link);
	if (symlink(target, link) != 0 && errno != EEXIST)
		return false;
	AUTO_CLOSE int fd = open(mark, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	return fd >= 0;
}

static bool write_contents(int fd, const struct cached_file *file)
{
	if (file->bytes)
		return write_fully(fd, file->bytes, (size_t)file->size);
	for (off_t done = 0; (uint64_t)done < file->size;) {
		errno = ENODATA;
		if (sendfile(fd, file->fd, &done, (size_t)(file->size - (uint64_t)done)) <= 0 && errno != EINTR)
			return false;
	}
	return true;
}

enum sift_status cache_add(struct build_id_cache *cache, const struct cached_file *file, struct sift_error *err)
{
	char *draft = arena_string(&cache->arena, in_entry(cache, &file->id, "draft-XXXXXX"));
	TRY_ALLOC(draft, err);
	AUTO_CLOSE int fd = make_entry(cache, file) ? mkostemp(draft, O_CLOEXEC) : -1;
	/* A kept program can be run again, as one that perf kept can. */
	mode_t mode = same_text(file->kind, "elf") ? 0700 : 0600;
	if (fd >= 0 && fchmod(fd, mode) == 0 && write_contents(fd, file) &&
	    rename(draft, in_entry(cache, &file->id, file->kind)) == 0)
		return SIFT_OK;
	error_set(err, "cannot copy %s to %s: %m", file->path, cache->directory);
	if (fd >= 0)
		unlink(draft);
	return SIFT_IO;
}

static bool parse_id(const char *hex, struct build_id *id)
{
	for (*id = (struct build_id){ 0 };
	     id->size < BUILD_ID_MAX_SIZE && isxdigit((uint8_t)hex[0]) && isxdigit((uint8_t)hex[1]); hex += 2)
		id->bytes[id->size++] = (uint8_t)strtoul((char[]){ hex[0], hex[1], '\0' }, NULL, 16);
	return id->size && !*hex;
}

static void measure(struct cache_entry *entry)
{
	AUTO(close_directory) DIR *folder = opendir(entry->folder);
	struct stat status;
	if (!folder || fstatat(dirfd(folder), EXPIRY_MARK, &status, 0) != 0)
		return;
	entry->last_use = nanoseconds(status.st_mtim);
	for (const struct dirent *file; (file = readdir(folder));)
		if (fstatat(dirfd(folder), file->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(status.st_mode))
			entry->size += (uint64_t)status.st_size;
}

/* A link that leads elsewhere is not ours to follow, let alone to delete behind. */
static enum sift_status list_entry(struct build_id_cache *cache, const char *top, const char *link,
				   cache_entries *entries, struct sift_error *err)
{
	AUTO_FREE char *real = realpath(link, NULL);
	struct cache_entry entry = { 0 };
	if (!real || !starts_with(real, top) || real[strlen(top)] != '/' ||
	    !parse_id(strrchr(real, '/') + 1, &entry.id))
		return SIFT_OK;
	const char *path = real + strlen(top), *end = strrchr(real, '/');
	path += path < end && path[1] == '[';
	entry.path = arena_copy(&cache->arena, path, (size_t)(end - path));
	entry.folder = arena_string(&cache->arena, real);
	TRY_ALLOC(entry.path && entry.folder, err);
	measure(&entry);
	TRY_ALLOC(vec_append(entries, entry), err);
	return SIFT_OK;
}

enum sift_status cache_list(struct build_id_cache *cache, cache_entries *entries, struct sift_error *err)
{
	AUTO_FREE char *top = realpath(cache->directory, NULL);
	if (!top || access(top, R_OK | X_OK) != 0)
		return is_absence(errno) ? SIFT_OK : fail(err, SIFT_IO, "cannot read %s: %m", cache->directory);
	AUTO(out_free) struct out pattern = { 0 };
	for (const char *at = top; *at; at++)
		out_printf(&pattern, *at == '/' ? "%c" : "\\%c", *at);
	out_text(&pattern, "/.build-id/*/*");
	AUTO(globfree) glob_t links = { 0 };
	TRY_ALLOC(glob(out_string(&pattern), 0, NULL, &links) != GLOB_NOSPACE && !pattern.failure, err);
	for (size_t i = 0; i < links.gl_pathc; i++)
		TRY(list_entry(cache, top, links.gl_pathv[i], entries, err));
	return SIFT_OK;
}

enum sift_status cache_remove(struct build_id_cache *cache, const struct cache_entry *entry, struct sift_error *err)
{
	AUTO(close_directory) DIR *folder = opendir(entry->folder);
	for (const struct dirent *file; folder && (file = readdir(folder));)
		unlinkat(dirfd(folder), file->d_name, 0);
	/* An old perf made the entry a file. */
	if (remove(entry->folder) != 0 && errno != ENOENT)
		return fail(err, SIFT_IO, "cannot remove %s: %m", entry->folder);
	unlink(in_entry(cache, &entry->id, ""));

	/* The cache itself stays, as it holds .build-id. */
	char *parent = arena_string(&cache->arena, entry->folder);
	for (char *slash; parent && (slash = strrchr(parent, '/'));) {
		*slash = '\0';
		if (rmdir(parent) != 0)
			break;
	}
	return SIFT_OK;
}

void cache_free(struct build_id_cache *cache)
{
	arena_free(&cache->arena);
}
