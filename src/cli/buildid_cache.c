#include "analysis/binaries.h"
#include "base/io.h"
#include "cli/commands.h"
#include "symbols/elf/image.h"

struct request {
	struct run *run;
	struct build_id_cache cache;
	const char *add, *update, *remove, *purge, *missing;
	bool list, purge_all, verbose;
};

static void print_entry(struct out *out, const struct build_id *id, const char *path)
{
	char hex[BUILD_ID_TEXT_SIZE];
	out_printf(out, "%s ", build_id_text(id, hex));
	out_name(out, path, 0);
	out_char(out, '\n');
}

static void tell(const struct request *request, const char *deed, const struct build_id *id, const char *path)
{
	char hex[BUILD_ID_TEXT_SIZE];
	if (request->verbose)
		notes_add(&request->run->notes, NOTE_WARNING, "%s %s %s", deed, build_id_text(id, hex), path);
}

static void close_image(struct image **image)
{
	image_close(*image);
}

static enum sift_status open_binary(struct request *request, const char *path, struct image **image,
				    struct sift_error *err)
{
	*image = image_open(path, &request->run->notes);
	if (!*image)
		return errno == ENOEXEC ? fail(err, SIFT_FOREIGN, "%s is not an ELF file", path)
					: fail(err, SIFT_IO, "cannot read %s: %m", path);
	return (*image)->build_id.size
		       ? SIFT_OK
		       : fail(err, SIFT_FOREIGN, "%s has no build id; link it with -Wl,--build-id", path);
}

static enum sift_status add_image(struct request *request, struct image *image, const char *path,
				  struct sift_error *err)
{
	struct cached_file file = { image->build_id, path, image_holds_code(image) ? "elf" : "debug" };
	if (!image_as_cached_file(image, &file))
		return fail(err, SIFT_IO, "%s changed while it was being read", path);
	if (request->update || !cache_holds(&request->cache, &file))
		TRY(cache_add(&request->cache, &file, err));
	return cache_pin(&request->cache, &file.id, err);
}

/* Of a file that is gone, the folder may still be there. */
static const char *whole_path(struct request *request, const char *path)
{
	struct arena *arena = &request->cache.arena;
	AUTO_FREE char *real = realpath(path, NULL);
	if (real)
		return arena_string(arena, real) ?: path;
	const char *folder = arena_printf(arena, "%.*s.", (int)(base_name(path) - path), path);
	real = folder ? realpath(folder, NULL) : NULL;
	return (real ? arena_printf(arena, "%s/%s", real, base_name(path)) : NULL) ?: path;
}

static enum sift_status add_file(struct request *request, const char *path, struct sift_error *err)
{
	AUTO(close_image) struct image *image = NULL;
	TRY(open_binary(request, path, &image, err));
	path = whole_path(request, path);
	TRY(add_image(request, image, path, err));
	AUTO(close_image) struct image *debug = image_open_debug_file_beside(image, path, &request->run->notes);
	if (debug)
		TRY(add_image(request, debug, path, err));
	tell(request, "added", &image->build_id, path);
	return SIFT_OK;
}

/* Those of this id or else of this path; all if there is neither. */
static enum sift_status remove_entries(struct request *request, const struct build_id *id, const char *path,
				       struct sift_error *err)
{
	AUTO_VEC cache_entries entries = { 0 };
	bool found = !path;
	TRY(cache_list(&request->cache, &entries, err));
	vec_each(entry, &entries) {
		if (id ? !build_id_equal(id, &entry->id) : path && !same_text(path, entry->path))
			continue;
		TRY(cache_remove(&request->cache, entry, err));
		tell(request, "removed", &entry->id, entry->path);
		found = true;
	}
	if (!found)
		notes_add(&request->run->notes, NOTE_WARNING, "%s was not in %s", path, request->cache.directory);
	return SIFT_OK;
}

static enum sift_status remove_file(struct request *request, const char *path, struct sift_error *err)
{
	AUTO(close_image) struct image *image = NULL;
	TRY(open_binary(request, path, &image, err));
	return remove_entries(request, &image->build_id, path, err);
}

static enum sift_status purge_file(struct request *request, const char *path, struct sift_error *err)
{
	return remove_entries(request, NULL, whole_path(request, path), err);
}

typedef enum sift_status file_action(struct request *request, const char *path, struct sift_error *err);

static enum sift_status for_each_file(struct request *request, const char *list, file_action *act,
				      struct sift_error *err)
{
	char *rest = arena_string(&request->cache.arena, list ?: "");
	TRY_ALLOC(rest, err);
	for (const char *path; (path = strsep(&rest, ","));)
		if (*path)
			TRY(act(request, path, err));
	return SIFT_OK;
}

static enum sift_status print_entries(struct request *request, struct sift_error *err)
{
	AUTO_VEC cache_entries entries = { 0 };
	TRY(cache_list(&request->cache, &entries, err));
	vec_each(entry, &entries)
		print_entry(&request->run->out, &entry->id, entry->path);
	return SIFT_OK;
}

static enum sift_status print_missing(struct request *request, struct sift_error *err)
{
	struct run *run = request->run;
	AUTO_VEC binary_list binaries = { 0 };
	run->input = request->missing;
	TRY(run_open(run, err));
	TRY(run_start_session(run, err));
	TRY(list_sampled_binaries(run->session, &binaries, err));
	vec_each(binary, &binaries)
		if (binary->key.size && !cache_holds(&request->cache, &(struct cached_file){ binary->key, .kind = "" }))
			print_entry(&run->out, &binary->key, binary->path);
	return SIFT_OK;
}

static enum sift_status carry_out(struct request *request, struct sift_error *err)
{
	TRY(for_each_file(request, request->add, add_file, err));
	TRY(for_each_file(request, request->remove, remove_file, err));
	TRY(for_each_file(request, request->purge, purge_file, err));
	if (request->purge_all)
		TRY(remove_entries(request, NULL, NULL, err));
	TRY(for_each_file(request, request->update, add_file, err));
	if (request->missing)
		TRY(print_missing(request, err));
	return request->list ? print_entries(request, err) : SIFT_OK;
}

static void request_free(struct request *request)
{
	cache_free(&request->cache);
}

enum sift_status command_buildid_cache(struct run *run, int argc, char **argv, struct sift_error *err)
{
	AUTO(request_free) struct request request = { run };
	const struct flag flags[] = {
		{ FLAG_TEXT, 'a', "add", &request.add, "FILE,...", "keep these binaries until they are removed" },
		{ FLAG_TEXT, 'u', "update", &request.update, "FILE,...",
		  "the same, in place of the copies that are there" },
		{ FLAG_TEXT, 'r', "remove", &request.remove, "FILE,...", "remove the copies of these builds" },
		{ FLAG_TEXT, 'p', "purge", &request.purge, "FILE,...",
		  "remove every build that had one of these paths" },
		{ FLAG_SWITCH, 'P', "purge-all", &request.purge_all, NULL, "remove everything" },
		{ FLAG_SWITCH, 'l', "list", &request.list, NULL, "list the build ids and paths" },
		{ FLAG_TEXT, 'M', "missing", &request.missing, "FILE",
		  "list what this recording needs and the cache lacks" },
		{ FLAG_TEXT, 0, "buildid-dir", &run->options.symbols.buildid_dir, "DIR",
		  "the cache (default ~/.debug)" },
		{ FLAG_SWITCH, 'v', "verbose", &request.verbose, NULL, "say what is added and removed" },
		{ FLAG_GROUP, .target = run->reading_flags },
		{ 0 },
	};
	const struct syntax syntax = { "buildid-cache [FLAGS]",
				       "  perfsift buildid-cache -a ./server   keep this build for its recordings\n"
				       "  perfsift buildid-cache -p ./server   remove all its builds\n",
				       flags };
	TRY(parse_flags(&syntax, argc, argv, &run->out, err));
	if (!request.add && !request.update && !request.remove && !request.purge && !request.missing && !request.list &&
	    !request.purge_all)
		return fail(err, SIFT_INVALID, "say what to do: -a, -u, -r, -p, -P, -l or -M");
	request.cache.directory = cache_directory(&request.cache.arena, run->options.symbols.buildid_dir, NULL);
	if (!request.cache.directory)
		return fail(err, SIFT_INVALID, "HOME is not set, so name the cache with --buildid-dir");
	return carry_out(&request, err);
}
