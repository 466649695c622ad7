#include "engine/flow_gaps.h"

#include <inttypes.h>

#include "symbols/code.h"

enum { MOST_BINARIES_NAMED = 5 };

bool flow_gaps_count(struct flow_gaps *gaps, enum flow_gap cause, const struct object *binary, bool *is_news)
{
	*is_news = cause != GAP_NONE;
	gaps->by_cause[cause] += *is_news;
	if (!binary)
		return true;
	union table_value *place = table_put(&gaps->places, (uintptr_t)binary, 0);
	if (!place || (!place->number && !vec_append(&gaps->missing, (struct missing_code){ binary })))
		return false;
	place->number = place->number ?: gaps->missing.count;
	struct missing_code *code = &gaps->missing.items[place->number - 1];
	code->gaps += *is_news;
	*is_news &= code->times_missed++ < (binary->kind == OBJECT_KERNEL ? 1U : 2U);
	return true;
}

static void note_gaps(const struct recording *recording, const char *trace_name, uint64_t count, const char *cause,
		      const char *subject, const char *remedy)
{
	if (count)
		notes_add(recording->notes, NOTE_WARNING, "%s: the %s trace has %" PRIu64 " gap%s where %s%s; %s",
			  recording->path, trace_name, count, count > 1 ? "s" : "", cause, subject, remedy);
}

void flow_gaps_add_notes(const struct flow_gaps *gaps, const char *trace_name, const struct recording *recording)
{
	static const char *const texts[GAP_CAUSES][2] = {
		[GAP_BAD_PACKET] = { "its bytes are no packets", "`report -D` shows them" },
		[GAP_NO_CODE] = { "other code is missing", "`script --itrace=e` shows where" },
		[GAP_MISMATCH] = { "it does not fit the code", "that may have changed, or modify itself" },
		[GAP_OVERFLOW] = { "the CPU could not keep up", "trace less, or with fewer timing packets" },
		[GAP_LOST_DATA] = { "the buffer was full", "record with a larger -m ,SIZE" },
		[GAP_ENDLESS_LOOP] = { "the code leads in a circle", "it may have changed, or modify itself" },
	};
	uint64_t named = 0;
	for (size_t i = 0; i < MIN(gaps->missing.count, (size_t)MOST_BINARIES_NAMED); i++) {
		const struct missing_code *code = &gaps->missing.items[i];
		note_gaps(recording, trace_name, code->gaps, "it needs the code of ", code->object->path,
			  remedy_for_missing_code(code->object));
		named += code->gaps;
	}
	for (enum flow_gap cause = 0; cause < GAP_CAUSES; cause++)
		note_gaps(recording, trace_name, gaps->by_cause[cause] - (cause == GAP_NO_CODE ? named : 0),
			  texts[cause][0], "", texts[cause][1]);
}

void flow_gaps_free(struct flow_gaps *gaps)
{
	vec_free(&gaps->missing);
	table_free(&gaps->places);
}
