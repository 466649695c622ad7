/* Lines of "COMM;OUTERMOST;...;INNERMOST PERIOD", ordered by their names. */
#include "export/formats.h"

/* Names are replaced by their ranks in the alphabet, so that lines are ordered and merged as numbers. */
struct line {
	const uint32_t *ranks;
	uint32_t length;
	uint64_t period;
};

struct folding {
	const struct census *census;
	struct interner names;
	VEC(uint32_t) by_function, by_thread; /* ids of names, and later their ranks */
	VEC(uint32_t) alphabet;		      /* ids of names, by rank */
	VEC(struct line) lines;
	struct arena arena;
	struct out text;
};

static void folding_free(struct folding *folding)
{
	interner_free(&folding->names);
	vec_free(&folding->by_function);
	vec_free(&folding->by_thread);
	vec_free(&folding->alphabet);
	vec_free(&folding->lines);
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
	const struct census *census = folding->census;
	for (uint32_t i = 0; i < census_function_count(census); i++) {
		print_census_function(&folding->text, census, i);
		if (!vec_append(&folding->by_function, add_name(folding)) ||
		    vec_last(&folding->by_function) == INTERN_FAILED)
			return false;
	}
	for (uint32_t i = 0; i < census_thread_count(census); i++) {
		out_text(&folding->text, census_thread_at(census, i)->comm);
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
		ranks[folding->alphabet.items[rank]] = rank;
	vec_each(name, &folding->by_function)
		*name = ranks[*name];
	vec_each(name, &folding->by_thread)
		*name = ranks[*name];
	return true;
}

static bool add_line(struct folding *folding, const struct census_stack *stack, uint64_t period)
{
	const struct census *census = folding->census;
	uint32_t length = 1;
	for (uint32_t i = 0; i < stack->depth; i++)
		length += census_location_at(census, stack->locations[i])->count;
	uint32_t *ranks = arena_alloc(&folding->arena, length * sizeof *ranks);
	if (!ranks)
		return false;
	ranks[0] = folding->by_thread.items[stack->thread];
	for (uint32_t i = 0, at = length; i < stack->depth; i++) {
		const struct census_location *location = census_location_at(census, stack->locations[i]);
		for (uint32_t call = 0; call < location->count; call++)
			ranks[--at] = folding->by_function.items[location->lines[call].function];
	}
	return vec_append(&folding->lines, (struct line){ ranks, length, period });
}

static int compare_lines(const void *first, const void *second)
{
	const struct line *a = first, *b = second;
	for (uint32_t i = 0; i < MIN(a->length, b->length); i++)
		if (a->ranks[i] != b->ranks[i])
			return COMPARE(a->ranks[i], b->ranks[i]);
	return COMPARE(a->length, b->length);
}

static void print_lines(struct out *out, const struct folding *folding)
{
	uint64_t period = 0;
	vec_each(line, &folding->lines) {
		period += line->period;
		if (line != &vec_last(&folding->lines) && compare_lines(line, line + 1) == 0)
			continue;
		for (uint32_t i = 0; i < line->length; i++) {
			struct span name = folding->names.entries.items[folding->alphabet.items[line->ranks[i]]];
			out_bytes(out, name.data, name.size);
			out_char(out, i + 1 < line->length ? ';' : ' ');
		}
		out_unsigned(out, period, 0);
		out_char(out, '\n');
		period = 0;
	}
}

/* The periods of different events cannot be added up, and the format has no place for an event's name. */
static const struct census_event *choose_event(const struct census *census, struct notes *notes)
{
	const struct census_event *chosen = NULL;
	AUTO(out_free) struct out others = { 0 };
	vec_each(event, &census->events) {
		if (event->samples && chosen)
			out_printf(&others, "%s%s", others.size ? ", " : "", event->name);
		else if (event->samples)
			chosen = event;
	}
	if (chosen && others.size)
		notes_add(notes, NOTE_WARNING, "folded stacks hold one event, here %s; --event chooses another: %s",
			  chosen->name, out_string(&others));
	return chosen;
}

enum sift_status write_folded(struct out *out, const struct census *census, struct notes *notes, struct sift_error *err)
{
	AUTO(folding_free) struct folding folding = { census };
	const struct census_event *event = choose_event(census, notes);
	if (!event)
		return SIFT_OK;
	TRY_ALLOC(add_names(&folding) && rank_names(&folding), err);
	for (uint32_t i = 0; i < census_stack_count(census); i++) {
		const struct census_stack *stack = census_stack_at(census, i);
		if (&census->events.items[stack->event] == event)
			TRY_ALLOC(add_line(&folding, stack, census->counts.items[i].period), err);
	}
	vec_sort(&folding.lines, compare_lines);
	print_lines(out, &folding);
	return SIFT_OK;
}
