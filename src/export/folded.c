/* Lines of "COMM;OUTERMOST;...;INNERMOST PERIOD", ordered by their names. */
#include <endian.h>

#include "base/parallel_sort.h"
#include "export/formats.h"

/* Names are replaced by their ranks in the alphabet, in big-endian so that memcmp() orders lines. */
struct line {
	const uint32_t *ranks;
	uint32_t length;
	uint64_t period;
};

struct folding {
	const struct collapsed *collapsed;
	struct interner names;
	VEC(uint32_t) by_function, by_thread; /* ids of names, and later their ranks */
	VEC(uint32_t) alphabet;		      /* ids of names, by rank */
	VEC(uint32_t) location_starts, location_ranks;
	VEC(struct line) lines;
	struct arena arena;
	struct out text;
	VEC(size_t) name_ends; /* in `text` */
};

static void folding_free(struct folding *folding)
{
	interner_free(&folding->names);
	vec_free(&folding->by_function);
	vec_free(&folding->by_thread);
	vec_free(&folding->alphabet);
	vec_free(&folding->location_starts);
	vec_free(&folding->location_ranks);
	vec_free(&folding->lines);
	vec_free(&folding->name_ends);
	arena_free(&folding->arena);
	out_free(&folding->text);
}

static void replace_all(struct out *text, char from, char to)
{
	for (size_t i = 0; i < text->size; i++)
		if (text->data[i] == from)
			text->data[i] = to;
}

/* Readers split at semicolons, trim the line, and take a number after the name's last space for a second weight. */
static uint32_t add_name(struct folding *folding)
{
	struct out *text = &folding->text;
	if (!text->size)
		out_text(text, "[unknown]");
	if (text->failure)
		return INTERN_FAILED;
	replace_all(text, ';', ':');
	size_t end = text->size;
	while (end && strchr("0123456789.", text->data[end - 1]))
		end--;
	if (end && text->data[end - 1] == ' ')
		text->data[end - 1] = '_';
	uint32_t id = intern(&folding->names, text->data, text->size);
	text->size = 0;
	return id;
}

static bool add_names(struct folding *folding)
{
	const struct collapsed *collapsed = folding->collapsed;
	for (uint32_t i = 0; i < collapsed_function_count(collapsed); i++) {
		print_collapsed_function(&folding->text, collapsed, i);
		if (!vec_append(&folding->by_function, add_name(folding)) ||
		    vec_last(&folding->by_function) == INTERN_FAILED)
			return false;
	}
	for (uint32_t i = 0; i < collapsed_thread_count(collapsed); i++) {
		out_text(&folding->text, collapsed_thread_at(collapsed, i)->comm);
		replace_all(&folding->text, ' ', '_');
		if (!vec_append(&folding->by_thread, add_name(folding)) ||
		    vec_last(&folding->by_thread) == INTERN_FAILED)
			return false;
	}
	return true;
}

static int compare_names(const void *a, const void *b, void *names)
{
	const struct span *texts = names;
	return strcmp((const char *)texts[*(const uint32_t *)a].data, (const char *)texts[*(const uint32_t *)b].data);
}

static bool rank_names(struct folding *folding)
{
	uint32_t count = (uint32_t)folding->names.entries.count;
	uint32_t *ranks = arena_array(&folding->arena, uint32_t, count);
	if (!ranks || !vec_extend_to(&folding->alphabet, count))
		return false;
	for (uint32_t id = 0; id < count; id++)
		folding->alphabet.items[id] = id;
	qsort_r(folding->alphabet.items, count, sizeof(uint32_t), compare_names, folding->names.entries.items);
	for (uint32_t rank = 0; rank < count; rank++)
		ranks[folding->alphabet.items[rank]] = htobe32(rank);
	vec_each(name, &folding->by_function)
		*name = ranks[*name];
	vec_each(name, &folding->by_thread)
		*name = ranks[*name];
	return true;
}

/* Gives each location the ranks of its functions, outermost first. */
static bool spell_locations(struct folding *folding)
{
	for (uint32_t id = 0; id < collapsed_location_count(folding->collapsed); id++) {
		const struct collapsed_location *location = collapsed_location_at(folding->collapsed, id);
		if (!vec_append(&folding->location_starts, (uint32_t)folding->location_ranks.count))
			return false;
		for (uint32_t i = location->count; i--;)
			if (!vec_append(&folding->location_ranks,
					folding->by_function.items[location->lines[i].function]))
				return false;
	}
	return vec_append(&folding->location_starts, (uint32_t)folding->location_ranks.count);
}

static bool add_line(struct folding *folding, const struct collapsed_stack *stack, uint64_t period)
{
	const uint32_t *starts = folding->location_starts.items, *spelt = folding->location_ranks.items;
	uint32_t length = 1;
	for (uint32_t i = 0; i < stack->depth; i++)
		length += starts[stack->locations[i] + 1] - starts[stack->locations[i]];
	uint32_t *ranks = arena_alloc(&folding->arena, length * sizeof *ranks), *next = ranks;
	if (!ranks)
		return false;
	*next++ = folding->by_thread.items[stack->thread];
	for (uint32_t i = stack->depth; i--;)
		for (uint32_t at = starts[stack->locations[i]], end = starts[stack->locations[i] + 1]; at < end; at++)
			*next++ = spelt[at];
	return vec_append(&folding->lines, (struct line){ ranks, length, period });
}

static int compare_lines(const void *first, const void *second, void *unused)
{
	(void)unused;
	const struct line *a = first, *b = second;
	int order = memcmp(a->ranks, b->ranks, MIN(a->length, b->length) * sizeof *a->ranks);
	return order ? order : COMPARE(a->length, b->length);
}

/* Makes folding->text the names of a line. Most are those of the line before, and stay. */
static bool spell_line(struct folding *folding, const struct line *line, const struct line *before)
{
	struct out *text = &folding->text;
	uint32_t same = 0;
	while (before && same < MIN(line->length, before->length) && line->ranks[same] == before->ranks[same])
		same++;
	if (!vec_reserve(&folding->name_ends, line->length))
		return false;
	text->size = same ? folding->name_ends.items[same - 1] : 0;
	for (uint32_t i = same; i < line->length; i++) {
		struct span name = folding->names.entries.items[folding->alphabet.items[be32toh(line->ranks[i])]];
		if (i)
			out_char(text, ';');
		out_bytes(text, name.data, name.size);
		folding->name_ends.items[i] = text->size;
	}
	return !text->failure;
}

static bool print_lines(struct out *out, struct folding *folding)
{
	const struct line *printed = NULL;
	uint64_t period = 0;
	vec_each(line, &folding->lines) {
		period += line->period;
		if (line != &vec_last(&folding->lines) && compare_lines(line, line + 1, NULL) == 0)
			continue;
		if (!spell_line(folding, line, printed))
			return false;
		out_bytes(out, folding->text.data, folding->text.size);
		out_char(out, ' ');
		out_unsigned(out, period, 0);
		out_char(out, '\n');
		printed = line;
		period = 0;
	}
	return true;
}

/* The periods of different events cannot be added up, and the format has no place for an event's name. */
static const struct collapsed_event *choose_event(const struct collapsed *collapsed, struct notes *notes)
{
	const struct collapsed_event *chosen = collapsed_main_event(collapsed);
	AUTO(out_free) struct out others = { 0 };
	vec_each(event, &collapsed->events)
		if (event->samples && event != chosen && event->wall_clock != EVENT_OF_WAKE_UPS)
			out_printf(&others, "%s%s", others.size ? ", " : "", event->name);
	if (chosen && others.size)
		notes_add(notes, NOTE_WARNING, "folded stacks hold one event, here %s; --event chooses another: %s",
			  chosen->name, out_string(&others));
	return chosen;
}

enum sift_status write_folded(struct out *out, const struct collapsed *collapsed, struct notes *notes,
			      struct sift_error *err)
{
	AUTO(folding_free) struct folding folding = { collapsed };
	const struct collapsed_event *event = choose_event(collapsed, notes);
	if (!event)
		return SIFT_OK;
	TRY_ALLOC(add_names(&folding) && rank_names(&folding) && spell_locations(&folding), err);
	for (uint32_t i = 0; i < collapsed_stack_count(collapsed); i++) {
		const struct collapsed_stack *stack = collapsed_stack_at(collapsed, i);
		if (&collapsed->events.items[stack->event] == event)
			TRY_ALLOC(add_line(&folding, stack, collapsed->counts.items[i].period), err);
	}
	parallel_sort(collapsed->jobs, folding.lines.items, folding.lines.count, sizeof(struct line), compare_lines,
		      NULL);
	TRY_ALLOC(print_lines(out, &folding), err);
	return SIFT_OK;
}
