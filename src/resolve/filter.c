#include "resolve/filter.h"

#include <stdio.h>

#include "resolve/time_ranges.h"
#include "symbols/names/brief.h"

struct names {
	const char **items; /* sorted */
	size_t count, capacity;
};

struct typed_symbol {
	const char *last_part, *name;
};

/* An empty list admits everything. */
struct filter {
	uint32_t operations;
	struct names comms, dsos, symbols;
	VEC(struct typed_symbol) typed_symbols; /* by their last parts */
	struct ranges pids, tids, cpus, times, addresses;

	struct arena arena;
};

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static bool has_name(const struct names *names, const char *name)
{
	return name && names->count && bsearch(&name, names->items, names->count, sizeof name, compare_names);
}

static bool add_name(struct filter *filter, struct names *names, const char *name, size_t length)
{
	const char *copy = arena_copy(&filter->arena, name, length);
	return copy && (length == 0 || vec_append(names, copy));
}

static enum sift_status add_names_from_file(struct filter *filter, struct names *names, const char *path,
					    struct sift_error *err)
{
	FILE *file = fopen(path, "re");
	if (!file)
		return fail(err, SIFT_IO, "%s: cannot open: %m", path);
	AUTO_FREE char *line = NULL;
	size_t capacity = 0;
	bool added = true;
	while (added && getline(&line, &capacity, file) > 0)
		added = add_name(filter, names, line, strcspn(line, "\r\n"));
	fclose(file);
	TRY_ALLOC(added, err);
	return SIFT_OK;
}

static enum sift_status parse_names(struct filter *filter, const char *text, struct names *names,
				    struct sift_error *err)
{
	static const char file_prefix[] = "file://";
	if (!text)
		return SIFT_OK;
	/* The whole text counts too, since a C++ name may hold commas. */
	char *rest = arena_string(&filter->arena, text);
	TRY_ALLOC(rest && add_name(filter, names, text, strlen(text)), err);
	for (const char *name; (name = strsep(&rest, ","));) {
		if (starts_with(name, file_prefix))
			TRY(add_names_from_file(filter, names, name + strlen(file_prefix), err));
		else
			TRY_ALLOC(add_name(filter, names, name, strlen(name)), err);
	}
	vec_sort(names, compare_names);
	return SIFT_OK;
}

/* --symbols also takes addresses. */
static bool find_addresses(struct filter *filter)
{
	vec_each(name, &filter->symbols) {
		char *end;
		uint64_t address = strtoull(*name, &end, 16);
		if (starts_with(*name, "0x") && !*end &&
		    !vec_append(&filter->addresses, (struct range){ address, address }))
			return false;
	}
	return true;
}

static bool index_symbols(struct filter *filter)
{
	AUTO(out_free) struct out bare = { 0 };
	vec_each(name, &filter->symbols) {
		bare.size = 0;
		print_bare_name(&bare, *name);
		struct typed_symbol typed = { arena_string(&filter->arena, last_part(out_string(&bare))), *name };
		if (bare.failure || !typed.last_part || !vec_append(&filter->typed_symbols, typed))
			return false;
	}
	vec_sort(&filter->typed_symbols, compare_names);
	return true;
}

/* A plain word must be the whole name, as in perf, since many classes have a `read` or a `main` of their own. */
static bool lists_symbol(const struct filter *filter, const char *name)
{
	if (!name || has_name(&filter->symbols, name))
		return name;
	AUTO(out_free) struct out bare = { 0 };
	print_bare_name(&bare, name);
	const char *part = last_part(out_string(&bare));
	const struct typed_symbol *first = filter->typed_symbols.items, *end = first + filter->typed_symbols.count;
	const struct typed_symbol *typed =
		bsearch(&part, first, filter->typed_symbols.count, sizeof *first, compare_names);
	while (typed && typed > first && same_text(typed[-1].last_part, part))
		typed--;
	for (; typed && typed < end && same_text(typed->last_part, part); typed++)
		if (match_name(name, typed->name) >= (strpbrk(typed->name, ":.") ? NAME_ENDS_SO : NAME_SHORTENED))
			return true;
	return false;
}

static enum sift_status parse_options(struct filter *filter, const struct filter_options *options,
				      const struct recording *recording, struct sift_error *err)
{
	TRY(parse_names(filter, options->comms, &filter->comms, err));
	TRY(parse_names(filter, options->dsos, &filter->dsos, err));
	TRY(parse_names(filter, options->symbols, &filter->symbols, err));
	TRY_ALLOC(find_addresses(filter) && index_symbols(filter), err);
	filter->operations = options->operations;
	TRY(parse_ranges("--pid", options->pids, &filter->pids, err));
	TRY(parse_ranges("--tid", options->tids, &filter->tids, err));
	TRY(parse_ranges("--cpu", options->cpus, &filter->cpus, err));
	if (options->cpus && !(events_sample_types(&recording->events) & SAMPLE_CPU))
		return fail(err, SIFT_UNSUPPORTED,
			    "%s does not say on which CPU its samples were taken; "
			    "record with --sample-cpu to use --cpu",
			    recording->path);
	if (!options->time)
		return SIFT_OK;
	return parse_time_ranges(options->time, options->time_is_relative, recording, &filter->times, err);
}

enum sift_status filter_new(const struct filter_options *options, const struct recording *recording,
			    struct filter **made, struct sift_error *err)
{
	*made = NULL;
	if (!options->comms && !options->dsos && !options->symbols && !options->pids && !options->tids &&
	    !options->cpus && !options->time && !options->operations)
		return SIFT_OK;
	struct filter *filter = calloc(1, sizeof *filter);
	TRY_ALLOC(filter, err);
	enum sift_status status = parse_options(filter, options, recording, err);
	if (status != SIFT_OK)
		filter_free(TAKE(filter));
	*made = filter;
	return status;
}

void filter_free(struct filter *filter)
{
	if (!filter)
		return;
	vec_free(&filter->comms);
	vec_free(&filter->dsos);
	vec_free(&filter->symbols);
	vec_free(&filter->typed_symbols);
	vec_free(&filter->pids);
	vec_free(&filter->tids);
	vec_free(&filter->cpus);
	vec_free(&filter->times);
	vec_free(&filter->addresses);
	arena_free(&filter->arena);
	free(filter);
}

static bool admits(const struct ranges *ranges, uint64_t number)
{
	return ranges->count == 0 || ranges_hold(ranges, number);
}

bool filter_admits_cpu(const struct filter *filter, int32_t cpu)
{
	return cpu < 0 || admits(&filter->cpus, (uint32_t)cpu);
}

const struct ranges *filter_times(const struct filter *filter)
{
	return &filter->times;
}

bool filter_admits_sample(const struct filter *filter, const struct sample *sample)
{
	return (sample->time == 0 || sample->time == NO_TIME || admits(&filter->times, sample->time)) &&
	       filter_admits_cpu(filter, sample->cpu) && (!filter->operations || sample->data_src & filter->operations);
}

bool filter_drops_samples(const struct filter *filter)
{
	return filter->times.count || filter->cpus.count || filter->operations;
}

bool filter_admits_comm(const struct filter *filter, const char *comm)
{
	return !filter->comms.count || has_name(&filter->comms, comm);
}

uint8_t filter_task(const struct filter *filter, const struct task *task)
{
	bool admitted = filter_admits_comm(filter, task->comm) && admits(&filter->pids, (uint32_t)task->pid) &&
			admits(&filter->tids, (uint32_t)task->tid);
	return admitted ? 0 : FILTERED_THREAD;
}

bool filter_lists_objects(const struct filter *filter)
{
	return filter->dsos.count;
}

uint8_t filter_object(const struct filter *filter, const struct object *object)
{
	bool listed = object && (has_name(&filter->dsos, object->short_name) || has_name(&filter->dsos, object->path));
	return listed || !filter_lists_objects(filter) ? 0 : FILTERED_DSO;
}

uint8_t filter_frame(const struct filter *filter, const struct frame *frame)
{
	uint8_t filtered = filter_object(filter, frame->object);
	if (filter->symbols.count && !lists_symbol(filter, frame->name))
		filtered |= FILTERED_SYMBOL;
	return filtered;
}

uint8_t filter_sample_frame(const struct filter *filter, const struct frame *frame, uint64_t ip)
{
	if (!filter->addresses.count)
		return frame->filtered;
	uint64_t symbol_start = frame->symbol ? ip - (frame->address - frame->symbol->start) : ip;
	bool listed = ranges_hold(&filter->addresses, ip) || ranges_hold(&filter->addresses, symbol_start);
	return listed ? frame->filtered & (uint8_t)~FILTERED_SYMBOL : frame->filtered;
}
