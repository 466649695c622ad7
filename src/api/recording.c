/* The public calls for a recording. */
#include <stdatomic.h>

#include "api/sample.h"
#include "file/read/open.h"

enum { KNOWN_FLAGS = SIFT_NO_STACKS | SIFT_INLINE | SIFT_SOURCE_LINES | SIFT_KEEP_MANGLED };

struct sift_recording {
	struct notes notes;
	struct arena texts;
	struct recording *recording;
	struct session *session;
	bool read;
	atomic_bool cancelled;

	struct public_sample sample;
	sift_sample_callback *callback;
	void *context;
};

/* A program built against a later header may pass more, as long as it leaves the rest zero. */
static enum sift_status take_options(const struct sift_options *given, struct sift_options *options,
				     struct sift_error *err)
{
	enum { FIRST_SIZE = offsetof(struct sift_options, flags) + sizeof options->flags };
	*options = (struct sift_options){ 0 };
	if (!given)
		return SIFT_OK;
	if (given->size < FIRST_SIZE)
		return fail(err, SIFT_INVALID, "sift_options.size must be set to the size of the struct");
	memcpy(options, given, MIN(given->size, sizeof *options));
	bool unknown = options->flags & ~(uint32_t)KNOWN_FLAGS;
	for (size_t i = sizeof *options; i < given->size; i++)
		unknown |= ((const uint8_t *)given)[i] != 0;
	return unknown ? fail(err, SIFT_UNSUPPORTED, "an option is set that libperfsift %s lacks", sift_version())
		       : SIFT_OK;
}

static bool copy_text(struct sift_recording *handle, const char *text, const char **copy)
{
	*copy = text ? arena_string(&handle->texts, text) : NULL;
	return !text || *copy;
}

static bool is_wanted(void *context, uint64_t bytes_done, uint64_t total)
{
	(void)bytes_done;
	(void)total;
	struct sift_recording *handle = context;
	return !atomic_load_explicit(&handle->cancelled, memory_order_relaxed);
}

static enum sift_status open_handle(struct sift_recording *handle, const char *path, const struct sift_options *given,
				    struct sift_error *err)
{
	struct sift_options options;
	TRY(take_options(given, &options, err));
	struct session_options session = {
		.symbols.keep_mangled = options.flags & SIFT_KEEP_MANGLED,
		.symbols.without_inlines = !(options.flags & SIFT_INLINE),

		.jobs = 1,
		.max_stack = options.max_stack,
		.progress = is_wanted,
		.progress_context = handle,
	};
	TRY_ALLOC(copy_text(handle, options.symfs, &session.symbols.symfs) &&
			  copy_text(handle, options.kallsyms, &session.symbols.kallsyms) &&
			  copy_text(handle, options.vmlinux, &session.symbols.vmlinux) &&
			  copy_text(handle, options.buildid_dir, &session.symbols.buildid_dir),
		  err);
	TRY(recording_open(path, &handle->notes, &handle->recording, err));
	handle->sample.flags = options.flags;
	handle->sample.recording = handle->recording;
	return session_new(handle->recording, &session, &handle->session, err);
}

enum sift_status sift_open(const char *path, const struct sift_options *options, struct sift_recording **recording,
			   struct sift_error *err)
{
	struct sift_error unwanted;
	err = err ? err : &unwanted;
	*recording = calloc(1, sizeof **recording);
	TRY_ALLOC(*recording, err);
	(*recording)->notes = (struct notes)NOTES_EMPTY;
	enum sift_status status = open_handle(*recording, path, options, err);
	if (status != SIFT_OK)
		sift_close(TAKE(*recording));
	return status;
}

void sift_close(struct sift_recording *recording)
{
	if (!recording)
		return;
	public_sample_free(&recording->sample);
	session_free(recording->session);
	recording_close(recording->recording);
	notes_free(&recording->notes);
	arena_free(&recording->texts);
	free(recording);
}

static enum sift_status pass_sample(void *state, const struct visit *visit, struct out *text, struct sift_error *err)
{
	(void)text;
	struct sift_recording *handle = state;
	TRY(public_sample_fill(&handle->sample, visit, err));
	TRY(notes_check(&handle->notes, err));
	if (!is_wanted(handle, 0, 0) || !handle->callback(handle->context, &handle->sample.fields))
		return fail(err, SIFT_CANCELLED, "cancelled");
	return SIFT_OK;
}

enum sift_status sift_read(struct sift_recording *recording, sift_sample_callback *callback, void *context,
			   struct sift_error *err)
{
	struct sift_error unwanted;
	err = err ? err : &unwanted;
	if (recording->read)
		return fail(err, SIFT_INVALID, "a recording can be read once; open it again");
	recording->read = true;
	recording->callback = callback;
	recording->context = context;
	return session_run(recording->session, &(struct consumer){ .states = recording, .sample = pass_sample }, err);
}

void sift_cancel(struct sift_recording *recording)
{
	atomic_store(&recording->cancelled, true);
}

bool sift_damaged(const struct sift_recording *recording)
{
	return recording->notes.damaged;
}

const char *sift_warning(const struct sift_recording *recording, size_t index)
{
	return index < recording->notes.list.count ? recording->notes.list.items[index].text : NULL;
}
