#include "api/recording.h"

#include <link.h>

#include "api/sample.h"
#include "file/read/open.h"

enum { KNOWN_FLAGS = SIFT_NO_STACKS | SIFT_INLINE | SIFT_SOURCE_LINES | SIFT_KEEP_MANGLED | SIFT_INDEX_CACHE };

static enum sift_status refuse_option(struct sift_error *err)
{
	return fail(err, SIFT_UNSUPPORTED, "an option is set that libperfsift %s lacks", sift_version());
}

enum sift_status take_sized(const char *name, const void *given, size_t least_size, void *copy, size_t size,
			    struct sift_error *err)
{
	memset(copy, 0, size);
	if (!given)
		return SIFT_OK;
	size_t given_size = *(const size_t *)given;
	if (given_size < least_size)
		return fail(err, SIFT_INVALID, "%s.size must be set to the size of the struct", name);
	memcpy(copy, given, MIN(given_size, size));
	for (size_t i = size; i < given_size; i++)
		if (((const uint8_t *)given)[i])
			return refuse_option(err);
	return SIFT_OK;
}

bool keep_text(struct sift_recording *handle, const char **text)
{
	return !*text || (*text = arena_string(&handle->texts, *text));
}

static bool is_wanted(void *handle, uint64_t bytes_done, uint64_t total)
{
	(void)bytes_done;
	(void)total;
	return !is_cancelled(handle);
}

/* The shared library, or the program that this was linked into, which has no name. */
static const char *code_path(void)
{
	static const char anchor;
	Dl_info info;
	struct link_map *loaded;
	bool named = dladdr1(&anchor, &info, (void **)&loaded, RTLD_DL_LINKMAP) && *loaded->l_name;
	return named ? loaded->l_name : "/proc/self/exe";
}

static enum sift_status take_options(struct sift_recording *handle, const struct sift_options *given,
				     struct sift_error *err)
{
	struct sift_options options;
	enum { FIRST_SIZE = offsetof(struct sift_options, flags) + sizeof options.flags };
	TRY(take_sized("sift_options", given, FIRST_SIZE, &options, sizeof options, err));
	if (options.flags & ~(uint32_t)KNOWN_FLAGS)
		return refuse_option(err);
	TRY_ALLOC(keep_text(handle, &options.symfs) && keep_text(handle, &options.kallsyms) &&
			  keep_text(handle, &options.vmlinux) && keep_text(handle, &options.buildid_dir),
		  err);
	handle->flags = options.flags;
	handle->options = (struct session_options){
		.symbols = { options.symfs, options.kallsyms, options.vmlinux, options.buildid_dir,
			     .keep_mangled = options.flags & SIFT_KEEP_MANGLED,
			     .without_inlines = !(options.flags & SIFT_INLINE) },
		.jobs = 1,
		.max_stack = options.max_stack,
		.progress = is_wanted,
		.progress_context = handle,
	};
	if (options.flags & SIFT_INDEX_CACHE)
		use_index_cache(&handle->options.symbols, &handle->index_place, code_path());
	return SIFT_OK;
}

static enum sift_status open_handle(struct sift_recording *handle, const char *path, const struct sift_options *options,
				    struct sift_error *err)
{
	TRY(take_options(handle, options, err));
	TRY(recording_open(path, &handle->notes, &handle->recording, err));
	TRY_ALLOC(describe_recording(&handle->description, handle->recording), err);
	return symbol_options_check(&handle->options.symbols, err);
}

enum sift_status sift_open(const char *path, const struct sift_options *options, struct sift_recording **recording,
			   struct sift_error *err)
{
	struct sift_error unwanted;
	err = err ? err : &unwanted;
	*recording = calloc(1, sizeof **recording);
	TRY_ALLOC(*recording, err);
	(*recording)->users = 1;
	(*recording)->notes = (struct notes)NOTES_EMPTY;
	enum sift_status status = open_handle(*recording, path, options, err);
	if (status != SIFT_OK)
		sift_close(TAKE(*recording));
	return status;
}

void sift_close(struct sift_recording *recording)
{
	if (!recording || --recording->users)
		return;
	session_free(recording->session);
	description_free(&recording->description);
	recording_close(recording->recording);
	notes_free(&recording->notes);
	arena_free(&recording->texts);
	free(recording);
}

enum sift_status check_unread(const struct sift_recording *handle, struct sift_error *err)
{
	return handle->session ? fail(err, SIFT_INVALID, "a recording can be read once; open it again") : SIFT_OK;
}

struct reading {
	struct public_sample sample;
	struct sift_recording *handle;
	sift_sample_callback *callback;
	void *context;
};

static enum sift_status pass_sample(void *state, const struct visit *visit, struct out *text, struct sift_error *err)
{
	(void)text;
	struct reading *reading = state;
	TRY(public_sample_fill(&reading->sample, visit, err));
	TRY(notes_check(&reading->handle->notes, err));
	if (is_cancelled(reading->handle) || !reading->callback(reading->context, &reading->sample.fields))
		return fail(err, SIFT_CANCELLED, "cancelled");
	return SIFT_OK;
}

enum sift_status sift_read(struct sift_recording *recording, sift_sample_callback *callback, void *context,
			   struct sift_error *err)
{
	struct sift_error unwanted;
	err = err ? err : &unwanted;
	TRY(check_unread(recording, err));
	TRY(session_new(recording->recording, &recording->options, &recording->session, err));
	struct reading reading = {
		{ .recording = recording->recording, .flags = recording->flags }, recording, callback, context
	};
	enum sift_status status =
		session_run(recording->session, &(struct consumer){ .states = &reading, .sample = pass_sample }, err);
	public_sample_free(&reading.sample);
	if (status == SIFT_OK)
		session_save_indexes(recording->session);
	return status;
}

void sift_cancel(struct sift_recording *recording)
{
	atomic_store(&recording->cancelled, true);
}

const struct sift_header *sift_get_header(const struct sift_recording *recording)
{
	return &recording->description.header;
}

const struct sift_event *sift_get_event(const struct sift_recording *recording, size_t index)
{
	return index < recording->description.events.count ? &recording->description.events.items[index] : NULL;
}

/* A stream's threads may be adding to them. */
static struct notes *lock_notes(const struct sift_recording *recording)
{
	struct notes *notes = recording->recording->notes;
	pthread_mutex_lock(&notes->lock);
	return notes;
}

bool sift_damaged(const struct sift_recording *recording)
{
	struct notes *notes = lock_notes(recording);
	bool damaged = notes->damaged;
	pthread_mutex_unlock(&notes->lock);
	return damaged;
}

const char *sift_warning(const struct sift_recording *recording, size_t index)
{
	struct notes *notes = lock_notes(recording);
	const char *text = index < notes->list.count ? notes->list.items[index].text : NULL;
	pthread_mutex_unlock(&notes->lock);
	return text;
}
