#include "cli/flag_values.h"

int find_word(const char *given, const char *const *words, size_t count)
{
	for (size_t i = 0; *given && i < count; i++)
		if (starts_with(words[i], given))
			return (int)i;
	return -1;
}

bool parse_percent(const char *text, double *percent)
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
