#include "cli/flag_values.h"

#include "text/report/style.h"

int find_word(const char *given, const char *const *words, size_t count)
{
	for (size_t i = 0; *given && i < count; i++)
		if (starts_with(words[i], given))
			return (int)i;
	return -1;
}

static bool parse_percent(const char *text, double *percent)
{
	char *end;
	*percent = strtod(text, &end);
	return end != text && !*end && *percent >= 0;
}

enum sift_status parse_percent_limit(void *percent, const char *text, struct sift_error *err)
{
	if (!parse_percent(text, percent))
		return fail(err, SIFT_INVALID, "--percent-limit wants a percentage such as 0.5, not '%s'", text);
	return SIFT_OK;
}

enum sift_status parse_percentage(void *relative, const char *text, struct sift_error *err)
{
	int found = FIND_WORD(text, "absolute", "relative");
	*(bool *)relative = found == 1;
	return found < 0 ? fail(err, SIFT_INVALID, "--percentage wants relative or absolute, not '%s'", text) : SIFT_OK;
}

enum sift_status parse_colour(void *colour, const char *text, struct sift_error *err)
{
	int found = FIND_WORD(text ? text : "always", "auto", "always", "never");
	if (found < 0)
		return fail(err, SIFT_INVALID, "--stdio-color wants always, never or auto, not '%s'", text);
	*(enum choice *)colour = (enum choice)found;
	return SIFT_OK;
}

enum event_grouping choose_grouping(enum choice group, const struct recording *recording)
{
	if (group == CHOICE_NO)
		return GROUP_NONE;
	vec_each(event, &recording->events.list)
		if ((*event)->group_size > 1)
			return GROUP_AS_RECORDED;
	return group == CHOICE_YES ? GROUP_ALL : GROUP_AS_RECORDED;
}

static bool take_chain_word(struct call_graph *graph, const char *word)
{
	int found;
	if ((found = FIND_WORD(word, "graph", "fractal", "flat", "folded", "none")) >= 0) {
		graph->style.form = (enum chain_form)found;
	} else if ((found = FIND_WORD(word, "caller", "callee")) >= 0) {
		graph->callers_first = !found;
		graph->order_given = true;
	} else if ((found = FIND_WORD(word, "function", "address", "srcline")) >= 0) {
		graph->sites = (enum call_sites)found;
	} else if ((found = FIND_WORD(word, "percent", "period", "count")) >= 0) {
		graph->style.value = (enum chain_value)found;
	} else if ((found = FIND_WORD(word, "branch")) >= 0) {
		graph->branches = true;
	}
	return found >= 0;
}

enum sift_status parse_call_graph(void *target, const char *text, struct sift_error *err)
{
	struct call_graph *graph = target;
	bool has_threshold = false;
	graph->style.form = graph->style.form == CHAIN_NONE ? CHAIN_GRAPH : graph->style.form;
	AUTO_FREE char *copy = strdup(text ? text : "");
	TRY_ALLOC(copy, err);
	char *rest = copy;
	for (const char *word; (word = strsep(&rest, ","));) {
		double number;
		if (!*word || take_chain_word(graph, word))
			continue;
		if (!parse_percent(word, &number) || number > UINT32_MAX)
			return fail(err, SIFT_INVALID, "--call-graph does not support '%s'", word);
		if (has_threshold)
			graph->style.print_limit = (uint32_t)number;
		else
			graph->style.least_percent = number;
		has_threshold = true;
	}
	return SIFT_OK;
}
