#include "base/io.h"
#include "cli/allocator.h"
#include "cli/missing_flags.h"
#include "cli/registry.h"
#include "cli/settings.h"

enum { EXIT_USAGE = 2, EXIT_DAMAGED_INPUT = 3 };

static enum sift_status dispatch(struct run *run, int argc, char **argv, struct sift_error *err)
{
	if (argc > 1 && same_text(argv[1], "--complete"))
		return print_completions(run, &(struct operands){ argv + 2, argc - 2 }, err);
	bool version = false;
	struct operands words;
	const struct flag flags[] = {
		{ FLAG_SWITCH, 'v', "version", &version },
		{ FLAG_TEXT, 0, "buildid-dir", &run->options.symbols.buildid_dir },
		{ FLAG_SWITCH, 0, "no-pager" },
		{ 0 },
	};
	AUTO(out_free) struct out unused_help = { 0 };
	const struct syntax syntax = { .usage = "", .flags = flags, .operands = &words, .flags_first = true };
	TRY(load_user_settings(&run->notes, err));
	TRY(use_settings_for("", err));
	enum sift_status status = parse_flags(&syntax, argc, argv, &unused_help, err);
	if (status == SIFT_CANCELLED || (status == SIFT_OK && words.count == 1 && same_text(words.words[0], "help"))) {
		print_usage(&run->out);
		return SIFT_OK;
	}
	TRY(status);
	if (version)
		return command_version(run, 1, argv, err);
	if (words.count == 0) {
		print_usage(&run->out);
		return fail(err, SIFT_INVALID, "a command is needed");
	}
	if (same_text(words.words[0], "help") && same_text(words.words[1], "missing")) {
		print_missing_flags(&run->out);
		return SIFT_OK;
	}
	if (same_text(words.words[0], "help")) {
		memmove(words.words, words.words + 1, (size_t)(words.count - 1) * sizeof *words.words);
		words.words[words.count - 1] = "--help";
	}
	const struct command *command;
	TRY(choose_command(&words, &command, err));
	TRY(use_settings_for(command->name, err));
	return command->function(run, words.count, words.words, err);
}

static void print_message(struct out *out, const char *text)
{
	out_text(out, "perfsift: ");
	out_name(out, text, 0);
	out_char(out, '\n');
}

static void print_messages(const struct notes *notes, enum sift_status status, const struct sift_error *err)
{
	AUTO(out_free) struct out out = out_to_fd(STDERR_FILENO);
	notes_print(notes, "perfsift: ", &out);
	if (status != SIFT_OK)
		print_message(&out, err->message);
	if (status == SIFT_INVALID)
		print_message(&out, "--help lists what is supported");
	struct sift_error nowhere_to_report;
	(void)!out_flush(&out, &nowhere_to_report);
}

/* It needs no memory. */
static void print_failure(const struct run *run, const struct sift_error *cause)
{
	char line[4 * sizeof cause->message + 64];
	struct out out = { line, .capacity = sizeof line };
	struct sift_error placed = *cause;
	if (run->input && same_text(cause->message, "out of memory"))
		error_set(&placed, "out of memory while working on %s", run->input);
	print_message(&out, placed.message);
	write_fully(STDERR_FILENO, line, out.size);
}

int main(int argc, char **argv)
{
	struct sift_error err, output_err;
	enum sift_status status = allocator_start(&err);
	AUTO(run_free) struct run run;
	run_init(&run);
	if (status == SIFT_OK)
		status = dispatch(&run, argc, argv, &err);
	if (status == SIFT_CANCELLED)
		status = SIFT_OK;
	progress_erase(&run.progress);

	/* Whatever else went wrong since the system failed us may only follow from that, and would mislead. */
	struct sift_error cause;
	enum sift_status failure = run_check(&run, &cause);
	if (failure == SIFT_OK && out_flush(&run.out, &output_err) != SIFT_OK && status == SIFT_OK) {
		status = SIFT_IO;
		err = output_err;
	}
	if (failure == SIFT_OK)
		print_messages(&run.notes, status, &err);
	if (failure != SIFT_OK || run_check(&run, &cause) != SIFT_OK) {
		print_failure(&run, &cause);
		return EXIT_FAILURE;
	}
	run_finish(&run);
	if (status != SIFT_OK)
		return status == SIFT_INVALID ? EXIT_USAGE : EXIT_FAILURE;
	return run.notes.damaged ? EXIT_DAMAGED_INPUT : run.exit_status;
}
