#include "export/inject/inject.h"

#include "cli/commands.h"
#include "cli/output_file.h"
#include "symbols/files.h"

static const char examples[] =
	"  perfsift inject -i packed.data -o plain.data             one plain file of a pipe, a directory or zstd\n"
	"  perfsift inject --pid 4711 --time 10%/3 -o cut.data      a small recording out of a huge one\n"
	"  perfsift inject --convert-callchain -o small.data        call chains in place of stack copies\n"
	"  perfsift inject --itrace=i1000il64 --strip -o lbr.data   branch stacks from a trace, for AutoFDO\n";

struct build_id_flags {
	bool sampled, all, sampled_maps, all_maps;
};

static enum sift_status parse_itrace(void *itrace, const char *letters, struct sift_error *err)
{
	return itrace_parse(letters, itrace, err);
}

static enum sift_status choose_build_ids(struct build_id_flags flags, struct inject_options *options,
					 struct sift_error *err)
{
	bool all = flags.all || flags.all_maps;
	options->build_ids = all ? ALL_BINARIES : flags.sampled || flags.sampled_maps ? SAMPLED_BINARIES : NO_BINARIES;
	options->build_ids_in_maps = flags.sampled_maps || flags.all_maps;
	if (options->known_build_ids && !options->build_ids)
		return fail(err, SIFT_INVALID, "--known-build-ids needs -b, -B, --buildid-all or --mmap2-buildid-all");
	return SIFT_OK;
}

/* That of the output, or else the working directory. */
static enum sift_status find_jit_folder(struct run *run, const struct whole_file *file, const char **folder,
					struct sift_error *err)
{
	const char *target = file->target ?: "";
	const char *given = arena_printf(&run->recording->arena, "%.*s%s", directory_length(target), target,
					 strchr(target, '/') ? "/." : ".");
	TRY_ALLOC(given, err);
	AUTO_FREE char *real = realpath(given, NULL);
	if (!real)
		return fail(err, SIFT_IO, "%s: %m", given);
	TRY_ALLOC(*folder = arena_string(&run->recording->arena, real), err);
	return SIFT_OK;
}

static enum sift_status write_output(struct run *run, const char *path, bool jit, struct inject_options *options,
				     struct sift_error *err)
{
	struct whole_file file = { 0 };
	enum sift_status status = open_output(run, path, "a recording", &file, err);
	whole_file_share_like(&file, &run->recording->status);
	if (status == SIFT_OK && jit)
		status = find_jit_folder(run, &file, &options->jit_folder, err);
	if (status == SIFT_OK)
		status = inject(run->recording, options, file.out.fd, !file.target, err);
	return end_output(run, &file, status, err);
}

enum sift_status command_inject(struct run *run, int argc, char **argv, struct sift_error *err)
{
	const char *path = "-";
	struct inject_options options = { 0 };
	struct filter_options *filters = &run->options.filters;
	struct build_id_flags ids = { 0 };
	bool jit = false;
	const struct flag flags[] = {
		{ FLAG_GROUP, .target = run->input_flags },
		{ FLAG_TEXT, 'o', "output", &path, "FILE", "the copy (default: standard output, in pipe format)" },
		{ FLAG_TEXT, 0, "time", &filters->time, "RANGE", "only this time: START,STOP or 10%/2 or 0%-10%" },
		{ FLAG_TEXT, 0, "pid", &filters->pids, "PID,...", "only these processes" },
		{ FLAG_TEXT, 0, "tid", &filters->tids, "TID,...", "only these threads" },
		{ FLAG_TEXT, 0, "comms", &filters->comms, "NAME,...", "only these commands (or file://LIST)" },
		{ FLAG_SWITCH, 'b', "build-ids", &ids.sampled, NULL,
		  "list the build ids of the binaries that samples fell in" },
		{ FLAG_SWITCH, 0, "buildid-all", &ids.all, NULL, "list those of all binaries" },
		{ FLAG_SWITCH, 'B', "mmap2-buildids", &ids.sampled_maps, NULL,
		  "as -b; also put them in the map records, and drop unused maps" },
		{ FLAG_SWITCH, 0, "mmap2-buildid-all", &ids.all_maps, NULL, "put build ids in all map records" },
		{ FLAG_TEXT, 0, "known-build-ids", &options.known_build_ids, "'ID PATH,...'",
		  "ids to use for these paths (or file://LIST)" },
		{ FLAG_SWITCH, 'j', "jit", &jit, NULL,
		  "write the code of jitdumps as jitted-PID-N.so files, and map those" },
		{ FLAG_SWITCH, 0, "convert-callchain", &options.converts_stacks, NULL,
		  "unwind the stack copies, and keep only the call chains" },
		{ FLAG_CALL_MAYBE, 0, "itrace", &run->options.itrace, "LETTERS",
		  "write a hardware trace as samples; the letters are those of `script`", parse_itrace },
		{ FLAG_SWITCH, 0, "strip", &options.strips, NULL,
		  "with --itrace: drop all other samples, and switches" },
		{ FLAG_GROUP, .target = run->place_flags },
		{ 0 },
	};
	run->options.itrace.purpose = ITRACE_FOR_INJECT;
	TRY(parse_flags(&(struct syntax){ "inject [FLAGS]", examples, flags }, argc, argv, &run->out, err));
	TRY(choose_build_ids(ids, &options, err));
	if (options.strips && !run->options.itrace.given)
		return fail(err, SIFT_INVALID, "--strip needs --itrace");
	TRY(run_open(run, err));
	run_prepare_options(run);
	options.session = run->options;
	return write_output(run, path, jit, &options, err);
}
