#include "base/notes.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/io.h"

enum { NOTE_SIZE = 2048 };

/* Without memory a note is lost, but damage is still remembered for the exit status. */
static void record_note(struct notes *notes, enum note_kind kind, const char *cause, uint64_t position,
			const char *text)
{
	pthread_mutex_lock(&notes->lock);
	notes->damaged |= kind == NOTE_DAMAGE;
	uint32_t id = intern(&notes->causes, cause, strlen(cause));
	if (id != INTERN_FAILED && vec_extend_to(&notes->list, (size_t)id + 1)) {
		struct note *note = &notes->list.items[id];
		if (!note->text || position < note->position) {
			note->text = arena_string(&notes->causes.arena, text);
			note->position = position;
		}
		note->count++;
	}
	pthread_mutex_unlock(&notes->lock);
}

void notes_count(struct notes *notes, enum note_kind kind, const char *format, ...)
{
	char text[NOTE_SIZE];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(text, sizeof text, format, arguments);
	va_end(arguments);
	record_note(notes, kind, format, 0, text);
}

void notes_count_at(struct notes *notes, enum note_kind kind, const char *cause, uint64_t position, const char *format,
		    ...)
{
	char text[NOTE_SIZE];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(text, sizeof text, format, arguments);
	va_end(arguments);
	record_note(notes, kind, cause, position, text);
}

void notes_add(struct notes *notes, enum note_kind kind, const char *format, ...)
{
	char text[NOTE_SIZE];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(text, sizeof text, format, arguments);
	va_end(arguments);
	record_note(notes, kind, text, 0, text);
}

void notes_fail(struct notes *notes, enum sift_status status, const char *format, ...)
{
	pthread_mutex_lock(&notes->lock);
	if (!notes->failure) {
		va_list arguments;
		va_start(arguments, format);
		vsnprintf(notes->failure_cause.message, sizeof notes->failure_cause.message, format, arguments);
		va_end(arguments);
		notes->failure = status;
	}
	pthread_mutex_unlock(&notes->lock);
}

enum sift_status notes_check(const struct notes *notes, struct sift_error *err)
{
	enum sift_status status = notes->failure;
	if (status != SIFT_OK)
		*err = notes->failure_cause;
	return status;
}

void notes_unreadable(struct notes *notes, const char *path)
{
	if (errno == ENOMEM)
		notes_fail(notes, SIFT_NO_MEMORY, "out of memory while reading %s", path);
	else if (is_exhaustion(errno))
		notes_fail(notes, SIFT_IO, "cannot read %s: %m", path);
	else
		notes_add(notes, NOTE_DAMAGE, "cannot read %s: %m", path);
}

void notes_print(const struct notes *notes, const char *prefix, struct out *out)
{
	vec_each(note, &notes->list) {
		if (!note->text)
			continue;
		out_text(out, prefix);
		out_name(out, note->text, 0);
		if (note->count > 1)
			out_printf(out, " (%" PRIu64 " times)", note->count);
		out_char(out, '\n');
	}
}

void notes_free(struct notes *notes)
{
	interner_free(&notes->causes);
	vec_free(&notes->list);
}
