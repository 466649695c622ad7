/* The events of -e, and what the flags say of all of them. */
#include <fcntl.h>

#include "live/events/plan.h"

/* It is for all that the last -e gave, and joins an earlier one. */
static enum sift_status add_filter(struct plan *plan, size_t first, const char *filter, struct sift_error *err)
{
	bool taken = false;
	for (struct planned_event *event = plan->events.items + first; event < plan->events.items + plan->events.count;
	     event++) {
		if (!event->tracepoint && !event->traces)
			continue;
		event->filter = event->filter
					? arena_printf(&plan->host->arena, event->traces ? "%s,%s" : "(%s) && (%s)",
						       event->filter, filter)
					: filter;
		TRY_ALLOC(event->filter, err);
		taken = true;
	}
	return taken ? SIFT_OK : fail(err, SIFT_INVALID, "--filter goes after the -e of a tracepoint");
}

static enum sift_status tie_to_cgroup(struct plan *plan, struct planned_event *event, const char *name,
				      struct sift_error *err)
{
	struct host *host = plan->host;
	const char *root = host_cgroup_root(host);
	if (!root)
		return fail(err, SIFT_IO, "-G needs cgroups, and none are mounted");
	const char *path = arena_printf(&host->arena, "%s%s/%s", host->root, root,
					name + (starts_with(name, root) ? strlen(root) : 0));
	TRY_ALLOC(path, err);
	if ((event->cgroup_fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
		return fail(err, SIFT_IO, "cannot open the cgroup %s: %m", path);
	event->cgroup = name;
	return SIFT_OK;
}

/* A name for each event from `*next` on, where an empty one means none; or one name for all. */
static enum sift_status add_cgroups(struct plan *plan, size_t *next, const char *list, struct sift_error *err)
{
	char *names = arena_string(&plan->host->arena, list);
	bool for_all = !strchr(list, ',');
	TRY_ALLOC(names, err);
	if (*next == plan->events.count || !*list)
		return fail(err, SIFT_INVALID, "-G goes after -e, with a cgroup for each event or one for all");
	for (const char *name; *next < plan->events.count && (name = for_all ? list : strsep(&names, ",")); ++*next)
		if (*name)
			TRY(tie_to_cgroup(plan, &plan->events.items[*next], name, err));
	return for_all || !names ? SIFT_OK : fail(err, SIFT_INVALID, "-G names more cgroups than there are events");
}

enum sift_status plan_events(struct plan *plan, const char *usual, struct sift_error *err)
{
	const struct live_options *options = plan->options;
	size_t first = 0, without_cgroup = 0;
	if (!options->events.count && usual)
		TRY(parse_events(plan->host, usual, &plan->events, err));
	for (size_t done = 0; done <= options->events.count; done++) {
		if (done) {
			first = plan->events.count;
			TRY(parse_events(plan->host, options->events.items[done - 1], &plan->events, err));
		}
		vec_each(qualifier, &options->qualifiers)
			if (qualifier->after == done)
				TRY(qualifier->kind == QUALIFY_FILTER
					    ? add_filter(plan, first, qualifier->text, err)
					    : add_cgroups(plan, &without_cgroup, qualifier->text, err));
	}
	return SIFT_OK;
}

enum sift_status plan_privilege(struct plan *plan, struct sift_error *err)
{
	const struct live_options *options = plan->options;
	if (options->all_user && options->all_kernel)
		return fail(err, SIFT_INVALID, "--all-user and --all-kernel exclude each other");
	if (!options->all_user && !options->all_kernel)
		return SIFT_OK;
	vec_each(event, &plan->events) {
		event->privilege_chosen = true;
		attr_set_flag(&event->attr, ATTR_EXCLUDE_KERNEL, options->all_user);
		attr_set_flag(&event->attr, ATTR_EXCLUDE_USER, options->all_kernel);
	}
	return SIFT_OK;
}

void plan_start(struct plan *plan)
{
	const struct live_options *options = plan->options;
	/* The kernel gives no buffer to an event that follows both children and CPUs. */
	bool inherit = !plan->system_wide && !options->no_inherit &&
		       (plan_counts(plan) || !(options->tids || options->per_thread));
	for (uint32_t i = 0; i < plan->events.count; i++) {
		struct attr *attr = &plan->events.items[i].attr;
		bool leads = plan->events.items[i].leader == i, waits = options->delay && i != plan->tracker;
		attr_set_flag(attr, ATTR_INHERIT, inherit);
		attr_set_flag(attr, ATTR_DISABLED, leads);
		attr_set_flag(attr, ATTR_ENABLE_ON_EXEC, leads && !waits && plan_follows_command(plan));
	}
}
