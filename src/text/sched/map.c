#include "text/sched/parts.h"

#define THREAD_COLOUR "\033[34m"
#define CPU_COLOUR "\033[41m"
#define NO_COLOUR "\033[m"

enum { LETTERS = 26, DIGITS = 10 };

struct symbol_of_thread {
	char text[4];	  /* such as "A0 " */
	uint32_t renames; /* when its name was last matched */
	bool followed, explained;
};

struct cpu_map {
	struct out *out;
	const struct cpu_map_style *style;
	struct sched_tracker tracker;
	VEC(struct symbol_of_thread) symbols; /* by thread */
	VEC(int32_t) columns;		      /* their CPUs */
	VEC(bool) has_column;		      /* by CPU */
	uint32_t symbols_given;
	bool idle_explained;
};

static bool is_followed(const struct cpu_map_style *style, const char *name)
{
	size_t size = strlen(name), length;
	for (const char *word = style->names; word; word = word[length] ? word + length + 1 : NULL) {
		length = strcspn(word, ",");
		if (length && (style->parts_of_names || length == size) && memmem(name, size, word, length))
			return true;
	}
	return !style->names;
}

static struct symbol_of_thread *symbol_of(struct cpu_map *map, const struct sched_thread *thread)
{
	struct symbol_of_thread *symbol = &map->symbols.items[thread->index];
	if (symbol->renames != thread->renames) {
		symbol->renames = thread->renames;
		symbol->followed = is_followed(map->style, thread->name);
		symbol->explained = false;
	}
	return symbol;
}

static const char *symbol_text(struct cpu_map *map, const struct sched_thread *thread)
{
	struct symbol_of_thread *symbol = symbol_of(map, thread);
	if (!thread->id || !symbol->followed)
		return thread->id ? "-  " : ".  ";
	if (!symbol->text[0]) {
		symbol->text[0] = (char)('A' + map->symbols_given % LETTERS);
		symbol->text[1] = (char)('0' + map->symbols_given++ / LETTERS % DIGITS);
		symbol->text[2] = ' ';
	}
	return symbol->text;
}

static bool is_coloured(const struct cpu_map *map, const struct sched_thread *thread)
{
	return ranges_hold(&map->style->coloured_pids, (uint64_t)thread->tid);
}

static void print_coloured(struct out *out, const char *colour, const char *text)
{
	if (colour)
		out_text(out, colour);
	out_text(out, text);
	if (colour)
		out_text(out, NO_COLOUR);
}

/* With `leaving`, the line tells that a followed thread has left the CPU. */
static void print_columns(struct cpu_map *map, const struct sched_event *event, bool leaving)
{
	struct out *out = map->out;
	out_text(out, "  ");
	vec_each(cpu, &map->columns) {
		const struct sched_thread *thread = map->tracker.cpus.items[*cpu].running;
		bool here = *cpu == event->cpu;
		print_coloured(out, here && ranges_hold(&map->style->coloured_cpus, (uint64_t)*cpu) ? CPU_COLOUR : NULL,
			       here ? "*" : " ");
		if (!thread || (here && leaving))
			out_text(out, thread ? "-  " : "   ");
		else
			print_coloured(out, is_coloured(map, thread) ? THREAD_COLOUR : NULL, symbol_text(map, thread));
	}
	print_seconds(out, event->time, 14);
	out_text(out, " secs ");
}

static void explain_symbol(struct cpu_map *map, const struct sched_thread *thread)
{
	struct out *out = map->out;
	bool *explained = thread->id ? &symbol_of(map, thread)->explained : &map->idle_explained;
	if (*explained)
		return;
	*explained = true;
	out_text(out, is_coloured(map, thread) ? THREAD_COLOUR : "");
	out_text(out, symbol_text(map, thread));
	out_text(out, "=> ");
	out_name(out, thread->name, 0);
	out_char(out, ':');
	out_signed(out, thread->tid, 0);
	out_text(out, is_coloured(map, thread) ? NO_COLOUR : "");
}

/* A compact map has columns in the order of the CPUs' first switches; another has all up to the highest so far. */
static bool add_columns(struct cpu_map *map, int32_t cpu)
{
	for (int32_t next = map->style->compact ? cpu : (int32_t)map->columns.count; next <= cpu; next++) {
		if (!vec_append(&map->columns, next))
			return false;
		map->has_column.items[next] = true;
	}
	return true;
}

static enum sift_status print_step(void *context, const struct sched_step *step, struct sift_error *err)
{
	struct cpu_map *map = context;
	const struct sched_event *event = step->event;
	struct out *out = map->out;
	if (event->kind != SCHED_SWITCH)
		return SIFT_OK;
	TRY_ALLOC(vec_extend_to(&map->symbols, map->tracker.threads.count) &&
			  vec_extend_to(&map->has_column, map->tracker.cpus.count),
		  err);
	bool is_new_cpu = !map->has_column.items[event->cpu];
	TRY_ALLOC(!is_new_cpu || add_columns(map, event->cpu), err);
	symbol_text(map, step->next);
	if (map->style->cpus.count && !ranges_hold(&map->style->cpus, (uint64_t)event->cpu)) {
		map->idle_explained |= !step->next->id;
		return SIFT_OK;
	}
	if (symbol_of(map, step->next)->followed) {
		print_columns(map, event, false);
		explain_symbol(map, step->next);
		if (is_new_cpu && map->style->compact)
			out_printf(out, " (CPU %d)", event->cpu);
		out_char(out, '\n');
	}
	if (map->style->names && symbol_of(map, step->subject)->followed) {
		print_columns(map, event, true);
		out_char(out, '\n');
	}
	return out->failure ? out_flush(out, err) : SIFT_OK;
}

static void cpu_map_free(struct cpu_map *map)
{
	sched_tracker_free(&map->tracker);
	vec_free(&map->symbols);
	vec_free(&map->columns);
	vec_free(&map->has_column);
}

enum sift_status print_cpu_map(struct out *out, const struct sched_source *source, const struct cpu_map_style *style,
			       struct sift_error *err)
{
	AUTO(cpu_map_free) struct cpu_map map = { out, style };
	TRY(sched_track(&map.tracker, source, print_step, &map, err));
	print_lost_share(out, session_tally(source->session));
	return SIFT_OK;
}
