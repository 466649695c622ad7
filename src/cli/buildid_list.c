#include <inttypes.h>

#include "analysis/binaries.h"
#include "cli/commands.h"
#include "file/features.h"
#include "symbols/elf/image.h"
#include "symbols/kernel/running_kernel.h"

static void print_build_id(struct out *out, const struct build_id *id, int32_t width)
{
	char text[BUILD_ID_TEXT_SIZE];
	out_padded(out, build_id_text(id, text), width);
}

/* Gives false if the path is not an ELF file with a build id. */
static bool print_elf_build_id(struct out *out, const char *path, struct notes *notes)
{
	struct image *image = path ? image_open(path, notes) : NULL;
	bool found = image && image->build_id.size;
	if (found) {
		print_build_id(out, &image->build_id, 0);
		out_char(out, '\n');
	}
	image_close(image);
	return found;
}

static enum sift_status print_kernel_build_id(struct out *out, struct sift_error *err)
{
	struct build_id id = running_kernel_build_id("");
	if (!id.size)
		return fail(err, SIFT_IO, "/sys/kernel/notes does not give the running kernel's build id");
	print_build_id(out, &id, 0);
	out_char(out, '\n');
	return SIFT_OK;
}

static enum sift_status print_kernel_maps(struct out *out, struct sift_error *err)
{
	AUTO(running_kernel_free) struct running_kernel kernel = { 0 };
	TRY(running_kernel_read(&kernel, "", err));
	vec_each(part, &kernel.parts) {
		print_build_id(out, &part->build_id, 0);
		out_printf(out, " %16" PRIx64 " %16" PRIx64 " ", part->start, part->end);
		out_name(out, part->name, 0);
		out_char(out, '\n');
	}
	return SIFT_OK;
}

static enum sift_status print_recorded_binaries(struct run *run, bool with_hits, bool verbose, struct sift_error *err)
{
	AUTO_VEC binary_list binaries = { 0 };
	TRY(run_open(run, err));
	/* Without the header's list only the samples can tell. With trace data, any binary may have been run. */
	if (run->recording->piped || !has_feature(run->recording, FEATURE_BUILD_ID) ||
	    (with_hits && !has_feature(run->recording, FEATURE_AUXTRACE))) {
		TRY(run_start_session(run, err));
		TRY(list_sampled_binaries(run->session, &binaries, err));
	} else {
		TRY(list_declared_binaries(run->recording, &binaries, err));
	}
	AUTO(cache_free) struct build_id_cache cache = { 0 };
	cache.directory = verbose ? cache_directory(&cache.arena, run->options.symbols.buildid_dir, NULL) : NULL;
	vec_each(binary, &binaries) {
		if (cache.directory && !cache_holds(&cache, &(struct cached_file){ binary->build_id, .kind = "" }))
			notes_add(&run->notes, NOTE_WARNING, "%s is not in %s", binary->path, cache.directory);
		print_build_id(&run->out, &binary->build_id, -2 * BUILD_ID_MAX_SIZE);
		out_char(&run->out, ' ');
		out_name(&run->out, binary->path, 0);
		out_char(&run->out, '\n');
	}
	return SIFT_OK;
}

enum sift_status command_buildid_list(struct run *run, int argc, char **argv, struct sift_error *err)
{
	bool with_hits = false, kernel = false, kernel_maps = false, verbose = false;
	const struct flag flags[] = {
		{ FLAG_GROUP, 0, "input", run->input_flags },
		{ FLAG_SWITCH, 'H', "with-hits", &with_hits, NULL, "list only the binaries that samples fell in" },
		{ FLAG_SWITCH, 'k', "kernel", &kernel, NULL, "show the running kernel's build id" },
		{ FLAG_SWITCH, 'm', "kernel-maps", &kernel_maps, NULL,
		  "list the running kernel and its modules, with addresses" },
		{ FLAG_SWITCH, 'v', "verbose", &verbose, NULL, "say which of them the build-id cache lacks" },
		{ 0 },
	};
	const struct syntax syntax = {
		.usage = "buildid-list [FLAGS]",
		.examples = "  perfsift buildid-list -H -i perf.data\n  perfsift buildid-list -i /usr/bin/make\n",
		.flags = flags,
	};
	TRY(parse_flags(&syntax, argc, argv, &run->out, err));
	if ((kernel || kernel_maps) && kernel + kernel_maps + with_hits + verbose + !!run->input > 1)
		return fail(err, SIFT_INVALID, "-k and -m describe the running kernel, and take no other flag");
	if (kernel)
		return print_kernel_build_id(&run->out, err);
	if (kernel_maps)
		return print_kernel_maps(&run->out, err);
	if (print_elf_build_id(&run->out, run->input, &run->notes))
		return SIFT_OK;
	return print_recorded_binaries(run, with_hits, verbose, err);
}
