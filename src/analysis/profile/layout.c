#include "analysis/profile/layout.h"

#include <stdio.h>
#include <strings.h>

#include "fields/catalog.h"

#define HISTORY_SORT "srcline,symbol,dso,callchain_branch_predicted,callchain_branch_abort,callchain_branch_cycles"

struct builder {
	struct layout *layout;
	const struct layout_options *options;
	const struct key_settings *settings;
	uint32_t shown;
	uint8_t level;
};

static struct column key_column(const struct sort_key *key)
{
	return (struct column){ .key = key, .header = key ? key->header : NULL };
}

static struct column measure_column(const struct measure *measure)
{
	return (struct column){ .measure = measure, .header = measure ? measure->header : NULL };
}

/* Some names are both a key and a measure: -s means the key, and -F the measure. */
static struct column column_fitting(const char *word, bool as_field, bool whole)
{
	if (same_text(word, "tid"))
		word = "pid";
	else if (as_field && same_text(word, "mem"))
		word = "memory";
	struct column key = key_column(key_named(word, whole)), measure = measure_column(measure_named(word, whole));
	return !key.header || (as_field && measure.header) ? measure : key;
}

static struct column column_named(const char *word, bool as_field)
{
	struct column whole = column_fitting(word, as_field, true);
	return whole.header ? whole : column_fitting(word, as_field, false);
}

/* The weight struct's second and third values mean something else on each architecture. */
static const char *header_for(const struct sort_key *key, enum arch arch)
{
	static const struct {
		enum arch arch;
		const char *key, *header;
	} special[] = {
		{ ARCH_X86, "local_p_stage_cyc", "Local Retire Latency" },
		{ ARCH_X86, "p_stage_cyc", "Retire Latency" },
		{ ARCH_POWERPC, "local_ins_lat", "Finish Cyc" },
		{ ARCH_POWERPC, "ins_lat", "Global Finish_cyc" },
		{ ARCH_POWERPC, "local_p_stage_cyc", "Dispatch Cyc" },
		{ ARCH_POWERPC, "p_stage_cyc", "Global Dispatch_cyc" },
	};
	for (size_t i = 0; i < COUNT_OF(special); i++)
		if (special[i].arch == arch && same_text(special[i].key, key->name))
			return special[i].header;
	return ends_with(key->name, "p_stage_cyc") ? NULL : key->header;
}

static enum sift_status check_mode(const struct sort_key *key, enum profile_mode mode, struct sift_error *err)
{
	if ((key->flags & KEY_BRANCH_MODE) && mode != PROFILE_BRANCH)
		return fail(err, SIFT_INVALID, "the key %s needs branch stacks (-b)", key->name);
	if ((key->flags & KEY_MEMORY_MODE) && mode != PROFILE_MEMORY)
		return fail(err, SIFT_INVALID, "the key %s needs --mem-mode", key->name);
	return SIFT_OK;
}

static void show(struct builder *builder, uint32_t index)
{
	if (!memchr(builder->layout->shown, (int)index, builder->shown))
		builder->layout->shown[builder->shown++] = (uint8_t)index;
}

static enum sift_status add_column(struct builder *builder, struct column column, bool as_field, struct sift_error *err)
{
	struct layout *layout = builder->layout;
	if (column.key) {
		TRY(check_mode(column.key, builder->options->mode, err));
		column.header = header_for(column.key, builder->settings->recording->arch);
		column.level = builder->level;
		if (!column.header)
			return SIFT_OK;
	}
	uint32_t index = 0;
	while (index < layout->count &&
	       (layout->columns[index].key != column.key || layout->columns[index].measure != column.measure))
		index++;
	if (index == MAX_COLUMNS)
		return fail(err, SIFT_INVALID, "more than %d columns", MAX_COLUMNS);
	if (index == layout->count)
		layout->columns[layout->count++] = column;
	layout->columns[index].optional = false;
	if (as_field)
		show(builder, index);
	return SIFT_OK;
}

/* A tracepoint's field goes before an abbreviation: `ret` is not retire_lat. */
static enum sift_status add_word(struct builder *builder, const char *word, bool as_field, struct sift_error *err)
{
	struct trace_keys *traced = &builder->layout->trace_keys;
	uint64_t fields = 0;
	if (!column_fitting(word, as_field, true).header)
		TRY(trace_keys_named(traced, word, builder->settings, &fields, err));
	for (uint64_t left = fields; left; left &= left - 1)
		TRY(add_column(builder, key_column(&traced->list[__builtin_ctzll(left)].key), as_field, err));
	if (fields)
		return SIFT_OK;
	struct column column = column_named(word, as_field);
	if (!column.header)
		return fail(err, SIFT_INVALID, "unknown or unsupported %s key '%s'", as_field ? "--fields" : "--sort",
			    word);
	return add_column(builder, column, as_field, err);
}

/* In a hierarchy each key is a level, but keys in braces share one. */
static enum sift_status add_columns(struct builder *builder, const char *list, bool as_fields, struct sift_error *err)
{
	bool in_braces = false;
	while (*list) {
		char word[128];
		size_t length = strcspn(list, "{}, ");
		snprintf(word, sizeof word, "%.*s", (int)MIN(length, sizeof word), list);
		if (length)
			TRY(add_word(builder, word, as_fields, err));
		list += length;
		if (*list == '{' || *list == '}')
			in_braces = *list == '{';
		const struct column *last = &builder->layout->columns[MAX(builder->layout->count, 1) - 1];
		if (!in_braces && builder->options->hierarchy && last->key && last->level == builder->level)
			builder->level++;
		list += *list != '\0';
	}
	return SIFT_OK;
}

static bool has_only_tracepoints(const struct recording *recording)
{
	vec_each(event, &recording->events.list)
		if ((*event)->attr.type != EVENT_TRACEPOINT)
			return false;
	return recording->events.list.count && !recording->piped;
}

static const char *usual_sort(enum profile_mode mode, const struct key_settings *settings)
{
	const struct recording *recording = settings->recording;
	if (mode == PROFILE_BRANCH)
		return "comm,dso_from,symbol_from,symbol_to,cycles";
	if (mode == PROFILE_MEMORY)
		return "local_weight,mem,sym,dso,symbol_daddr,dso_daddr,snoop,tlb,locked,blocked,local_ins_lat,"
		       "local_p_stage_cyc";
	if (recording->events.list.count && vec_last(&recording->events.list)->wall_clock)
		return "comm,state,dso,symbol";
	if (has_only_tracepoints(recording))
		return settings->raw_trace ? "trace_fields" : "trace";
	return "comm,dso,symbol";
}

static bool is_strict(const char *list)
{
	return list && *list != '+';
}

bool layout_has_ipc(const struct layout_options *options)
{
	if (options->mode != PROFILE_BRANCH)
		return false;
	for (const char *at = options->sort ?: ""; (at = strstr(at, "symbol")); at++)
		if (at[strlen("symbol")] != '_')
			return true;
	return strstr(options->sort ?: "", "ipc_lbr") || strstr(options->fields ?: "", "ipc_lbr");
}

static enum sift_status spell_out_sort(struct layout *layout, const struct layout_options *options,
				       const struct key_settings *settings, struct sift_error *err)
{
	const char *given = options->sort ? options->sort : "";
	bool extends = *given == '+';
	bool usual = extends || (!options->sort && !is_strict(options->fields));
	const char *start = !usual ? "" : options->branch_history ? HISTORY_SORT : usual_sort(options->mode, settings);
	/* perf adds these columns whenever it finds the word. They stay empty unless branches are counted. */
	bool has_word = strstr(given, "symbol") || (usual && options->branch_history);
	const char *ipc = layout_has_ipc(options)			? ",ipc_lbr"
			  : has_word && options->mode != PROFILE_BRANCH ? ",ipc_null"
									: "";
	int length = snprintf(layout->sort, sizeof layout->sort, "%s%s%s%s", start, extends ? "," : "", given + extends,
			      ipc);
	if ((size_t)length >= sizeof layout->sort)
		return fail(err, SIFT_INVALID, "the list of sort keys is too long");
	return SIFT_OK;
}

static enum sift_status add_usual_fields(struct builder *builder, struct sift_error *err)
{
	const struct layout_options *options = builder->options;
	struct layout *layout = builder->layout;
	for (uint32_t i = 0; i < layout->count; i++)
		if (layout->columns[i].measure && layout->columns[i].measure->kind == MEASURE_CHILDREN)
			show(builder, i);
	for (uint32_t i = 0; i < layout->count; i++) {
		const struct measure *measure = layout->columns[i].measure;
		if (!measure || !(measure->of_latency || same_text(measure->name, "overhead")))
			continue;
		show(builder, i);
		if (options->children && !measure->of_latency)
			layout->columns[i].header = "Self";
	}
	TRY(add_columns(builder, options->cpu_utilization ? "overhead_sys,overhead_us" : "", true, err));
	TRY(add_columns(builder, options->samples ? "sample" : "", true, err));
	return add_columns(builder, options->period ? "period" : "", true, err);
}

uint32_t key_words(const struct sort_key *key)
{
	return (key->describe ? 1u : 0u) + (key->hidden ? 2u : 0u) +
	       (!key->number			? 0u
		: key->flags & KEY_SMALL_NUMBER ? 1u
						: 2u);
}

static uint32_t place_measure(struct layout *layout, const struct measure *measure)
{
	uint32_t first = layout->slots;
	if (measure->kind == MEASURE_CHILDREN)
		return measure->of_latency ? layout->children_latency_slot : layout->children_slot;
	if (measure->of_latency)
		return layout->latency_slot;
	layout->slots += measure->part ? BREAKDOWN_PARTS : measure->whole ? 2 : measure->amount ? 1 : 0;
	return layout->slots == first ? measure->slot : first;
}

static bool is_latency(struct column column)
{
	return column.measure && column.measure->of_latency;
}

static bool has_latency(const struct layout *layout)
{
	for (uint32_t i = 0; i < layout->count; i++)
		if (is_latency(layout->columns[i]))
			return true;
	return false;
}

static void place_columns(struct layout *layout, bool children, bool verbose)
{
	layout->slots = FIXED_SLOTS;
	layout->children_slot = children ? layout->slots++ : NO_SLOT;
	layout->latency_slot = has_latency(layout) ? layout->slots++ : NO_SLOT;
	layout->children_latency_slot = children && has_latency(layout) ? layout->slots++ : NO_SLOT;
	for (struct column *column = layout->columns; column < layout->columns + layout->count; column++) {
		if (column->measure) {
			column->place = (uint16_t)place_measure(layout, column->measure);
			continue;
		}
		column->place = (uint16_t)layout->key_words;
		layout->key_words += key_words(column->key);
		layout->subjects |= 1u << column->key->subject;
		layout->levels = MAX(layout->levels, column->level + 1u);
	}
	layout->sum_slots = layout->slots;
	layout->task_slot = layout->subjects & BIT(SUBJECT_TASK) ? layout->slots++ : NO_SLOT;
	layout->address_slot = verbose ? layout->slots++ : NO_SLOT;
}

static bool is_of_access(struct column column)
{
	return column.key && column.key->flags & KEY_ACCESS;
}

static bool names_any(const char *list, bool as_fields, bool (*is_wanted)(struct column column))
{
	char word[64];
	for (const char *at = list ?: ""; *(at += strspn(at, "+,{} "));) {
		int length = (int)strcspn(at, ",{} ");
		snprintf(word, sizeof word, "%.*s", length, at);
		if (is_wanted(column_named(word, as_fields)))
			return true;
		at += length;
	}
	return false;
}

bool layout_is_of_accesses(const struct layout_options *options)
{
	return names_any(options->sort, false, is_of_access) || names_any(options->fields, true, is_of_access);
}

/* The shares that order the rows, unless -s names its own. */
static enum sift_status add_usual_shares(struct builder *builder, struct sift_error *err)
{
	static const char *const shares[][2] = {
		[LATENCY_UNASKED] = { "overhead", "overhead_children,overhead" },
		[LATENCY_IF_TELLING] = { "overhead,latency", "overhead_children,latency_children,overhead,latency" },
		[LATENCY_FIRST] = { "latency,overhead", "latency_children,overhead_children,latency,overhead" },
	};
	const struct layout_options *options = builder->options;
	struct layout *layout = builder->layout;
	if (options->latency != LATENCY_FIRST &&
	    (strstr(layout->sort, "overhead") || names_any(layout->sort, false, is_latency)))
		return SIFT_OK;
	TRY(add_columns(builder, shares[options->latency][options->children], false, err));
	for (uint32_t i = 0; i < layout->count; i++)
		layout->columns[i].optional = options->latency == LATENCY_IF_TELLING && is_latency(layout->columns[i]);
	return SIFT_OK;
}

enum sift_status layout_make(struct layout *layout, const struct layout_options *options,
			     const struct key_settings *settings, struct sift_error *err)
{
	*layout = (struct layout){ .levels = 1 };
	struct builder builder = { layout, options, settings };
	bool strict = is_strict(options->fields);
	TRY(spell_out_sort(layout, options, settings, err));
	if (!strict)
		TRY(add_usual_shares(&builder, err));
	TRY(add_columns(&builder, layout->sort, false, err));
	TRY(add_columns(&builder, options->parent ? "parent" : "", false, err));
	if (!strict)
		TRY(add_usual_fields(&builder, err));
	if (options->fields)
		TRY(add_columns(&builder, options->fields + !strict, true, err));
	if (!layout->count)
		return fail(err, SIFT_INVALID, "--fields names no column");
	for (uint32_t i = 0; i < layout->count; i++)
		show(&builder, i);
	place_columns(layout, options->children, settings->verbose);
	return SIFT_OK;
}

bool layout_needs_parallelism(const struct layout *layout)
{
	return layout->latency_slot != NO_SLOT || layout_find_key(layout, "parallelism");
}

void layout_drop_optional(struct layout *layout)
{
	uint8_t places[MAX_COLUMNS];
	uint32_t kept = 0, shown = 0;
	for (uint32_t i = 0; i < layout->count; i++) {
		places[i] = layout->columns[i].optional ? MAX_COLUMNS : (uint8_t)kept;
		if (!layout->columns[i].optional)
			layout->columns[kept++] = layout->columns[i];
	}
	for (uint32_t i = 0; i < layout->count; i++)
		if (places[layout->shown[i]] != MAX_COLUMNS)
			layout->shown[shown++] = places[layout->shown[i]];
	layout->count = kept;
}

const struct column *layout_find_key(const struct layout *layout, const char *name)
{
	for (const struct column *column = layout->columns; column < layout->columns + layout->count; column++)
		if (column->key && !(column->key->flags & KEY_TRACED) && same_text(column->key->name, name))
			return column;
	return NULL;
}
