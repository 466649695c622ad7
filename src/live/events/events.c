#include "live/events/events.h"

#include "live/events/catalog.h"
#include "live/events/vendor.h"

enum { BREAK_READ = 1, BREAK_WRITE = 2, BREAK_EXECUTE = 4 };

#define PRIVILEGE_FLAGS (BIT(ATTR_EXCLUDE_USER) | BIT(ATTR_EXCLUDE_KERNEL) | BIT(ATTR_EXCLUDE_HV))
#define GUEST_FLAGS (BIT(ATTR_EXCLUDE_HOST) | BIT(ATTR_EXCLUDE_GUEST))

struct parser {
	struct host *host;
	struct planned_events *events;
	struct sift_error *err;

	/* On a hybrid CPU a group stays on one kind of core. */
	struct name_list cores;
	const char *core; /* the kind that the group is being made for, or NULL */
	bool wants_core;  /* some event of the group could be on any kind */
};

/* One event's text, cut up: HEAD[:TAIL][/TERMS/][:MODIFIERS] */
struct event_text {
	const char *whole;
	char *head, *tail, *terms;
	const char *modifiers;
};

/* The first letter of a family excludes all of the family, and each letter then lets its own part in again. */
static void include_only(struct attr *attr, uint64_t family, enum attr_flag exclusion)
{
	if (!(attr->flags & family))
		attr->flags |= family;
	attr_set_flag(attr, exclusion, false);
}

static enum sift_status apply_modifiers(const char *letters, struct planned_event *event, struct sift_error *err)
{
	struct attr *attr = &event->attr;
	for (; *letters; letters++) {
		switch (*letters) {
		case 'u':
		case 'k':
		case 'h':
			if (!event->privilege_chosen)
				attr->flags |= PRIVILEGE_FLAGS;
			event->privilege_chosen = true;
			attr_set_flag(attr,
				      *letters == 'u'	? ATTR_EXCLUDE_USER
				      : *letters == 'k' ? ATTR_EXCLUDE_KERNEL
							: ATTR_EXCLUDE_HV,
				      false);
			break;
		case 'G':
		case 'H':
			include_only(attr, GUEST_FLAGS, *letters == 'G' ? ATTR_EXCLUDE_GUEST : ATTR_EXCLUDE_HOST);
			break;
		case 'p':
			if (attr_precise_ip(attr) == MOST_PRECISE)
				return fail(err, SIFT_INVALID, "the most precise is ppp");
			attr_set_precise_ip(attr, attr_precise_ip(attr) + 1);
			break;
		case 'P':
			event->most_precise = true;
			attr_set_precise_ip(attr, MOST_PRECISE);
			break;
		case 'S':
			event->reads = true;
			break;
		case 'W': /* `stat` takes any group apart that the PMU cannot hold */
			break;
		case 'I':
		case 'D':
		case 'e':
			attr_set_flag(attr,
				      *letters == 'I'	? ATTR_EXCLUDE_IDLE
				      : *letters == 'D' ? ATTR_PINNED
							: ATTR_EXCLUSIVE,
				      true);
			break;
		default:
			return fail(err, SIFT_INVALID, "the modifier '%c' is not supported; ukhGHIpPSDeW are",
				    *letters);
		}
	}
	return SIFT_OK;
}

static enum sift_status add_event(struct parser *parser, struct planned_event event, const struct event_text *text)
{
	apply_usual_trace_terms(parser->host, &event);
	if (text->terms) {
		char *terms = arena_string(&parser->host->arena, text->terms);
		TRY_ALLOC(terms, parser->err);
		TRY(apply_terms(parser->host, terms, &event, parser->err));
	}
	TRY(apply_modifiers(text->modifiers, &event, parser->err));
	event.leader = (uint32_t)parser->events->count;
	TRY_ALLOC(event.name && vec_append(parser->events, event), parser->err);
	return SIFT_OK;
}

/* mem:ADDRESS[/LENGTH][:ACCESS][:MODIFIERS] */
static enum sift_status add_breakpoint(struct parser *parser, const char *whole, char *rest)
{
	struct planned_event event = { .attr.type = EVENT_BREAKPOINT, .name = whole };
	char *length = strsep(&rest, ":");
	const char *address = strsep(&length, "/"), *letters = rest ?: "";
	for (; *letters && strchr("rwx", *letters); letters++)
		event.attr.bp_type |= *letters == 'r' ? BREAK_READ : *letters == 'w' ? BREAK_WRITE : BREAK_EXECUTE;
	event.attr.bp_type = event.attr.bp_type ?: BREAK_READ | BREAK_WRITE;
	event.attr.config2 = event.attr.bp_type == BREAK_EXECUTE && parser->host->arch == ARCH_X86 ? sizeof(long) : 4;
	if (!parse_whole_number(address, 0, &event.attr.config1) ||
	    (length && !parse_whole_number(length, 0, &event.attr.config2)))
		return fail(parser->err, SIFT_INVALID, "a breakpoint is mem:ADDRESS[/LENGTH][:rwx]");
	return add_event(parser, event, &(struct event_text){ .modifiers = letters + (*letters == ':') });
}

static enum sift_status refuse_name(const struct parser *parser, const char *name, const char *problem)
{
	AUTO(out_free) struct out nearest = { 0 };
	print_nearest_events(&nearest, parser->host, name ?: "");
	return fail(parser->err, SIFT_INVALID, "%s; %s%s", problem,
		    nearest.size ? "the nearest names are " : "`perfsift list` shows those that there are",
		    out_string(&nearest));
}

static enum sift_status add_tracepoints(struct parser *parser, const struct event_text *text)
{
	struct host *host = parser->host;
	const char *tracefs = host_tracefs(host);
	if (!tracefs)
		return fail(parser->err, SIFT_IO,
			    "it is no generic event, and tracepoints need tracefs mounted and readable at "
			    "/sys/kernel/tracing; as root, `mount -o remount,mode=755 /sys/kernel/tracing` lets users "
			    "name them");
	size_t before = parser->events->count;
	struct name_list systems = host_glob(host, "%s/events/%s", tracefs, text->head);
	for (const char **system = systems.names; system && system < systems.names + systems.count; system++) {
		struct name_list found = host_glob(host, "%s/events/%s/%s", tracefs, *system, text->tail);
		for (size_t i = 0; i < found.count; i++) {
			int64_t id = host_number(host, -1, "%s/events/%s/%s/id", tracefs, *system, found.names[i]);
			struct planned_event event = { .attr = { .type = EVENT_TRACEPOINT, .config = (uint64_t)id },
						       .name = arena_printf(&host->arena, "%s:%s", *system,
									    found.names[i]),
						       .tracepoint_system = *system,
						       .tracepoint = found.names[i] };
			if (id >= 0)
				TRY(add_event(parser, event, text));
		}
	}
	if (parser->events->count == before)
		return refuse_name(parser, arena_printf(&host->arena, "%s:%s", text->head, text->tail),
				   "there is no such event or tracepoint");
	return SIFT_OK;
}

/* The PMUs that have this file in their directory. */
static struct name_list pmus_with(struct host *host, const char *file)
{
	struct name_list all = host_glob(host, PMU_DIRECTORY "/*");
	size_t count = 0;
	for (size_t i = 0; i < all.count; i++) {
		if (*host_text(host, PMU_DIRECTORY "/%s/%s", all.names[i], file))
			all.names[count++] = all.names[i];
	}
	return (struct name_list){ all.names, count };
}

static bool is_kind_of_core(const struct parser *parser, const char *pmu)
{
	for (size_t i = 0; pmu && i < parser->cores.count; i++)
		if (same_text(parser->cores.names[i], pmu))
			return true;
	return false;
}

static enum sift_status add_for_each_pmu(struct parser *parser, const struct event_text *text, struct name_list pmus)
{
	struct host *host = parser->host;
	for (const char **pmu = pmus.names; pmu && pmu < pmus.names + pmus.count; pmu++) {
		if (pmus.count > 1 && is_kind_of_core(parser, *pmu)) {
			parser->wants_core = true;
			if (parser->core && !same_text(*pmu, parser->core))
				continue;
		}
		struct planned_event event = { .name = pmus.count == 1 ? text->whole
								       : arena_printf(&host->arena, "%s/%s/%s", *pmu,
										      text->head, text->modifiers),
					       .family = pmus.count > 1 && !is_kind_of_core(parser, *pmu) ? text->whole
													  : NULL };
		struct event_text qualified = *text;
		qualified.terms = arena_printf(&host->arena, "%s,%s", text->head, text->terms ?: "");
		TRY_ALLOC(qualified.terms, parser->err);
		if (choose_pmu(host, *pmu, &event))
			TRY(add_event(parser, event, &qualified));
	}
	return SIFT_OK;
}

/* "imc/cas_count_read/" stands for that event of uncore_imc_0, uncore_imc_1 and so on. */
static enum sift_status add_for_like_pmus(struct parser *parser, const struct event_text *text)
{
	static const char *const forms[][2] = {
		{ "", "" }, { "", "_[0-9a-f]*" }, { "uncore_", "" }, { "uncore_", "_[0-9]*" }
	};
	struct host *host = parser->host;
	struct name_list pmus = { 0 };
	for (size_t i = 0; !pmus.count && i < COUNT_OF(forms); i++)
		pmus = host_glob(host, PMU_DIRECTORY "/%s%s%s", forms[i][0], text->head, forms[i][1]);
	for (size_t i = 0; i < pmus.count; i++) {
		struct planned_event event = { .name = arena_printf(&host->arena, "%s/%s/%s", pmus.names[i],
								    text->terms, text->modifiers),
					       .family = text->whole };
		if (choose_pmu(host, pmus.names[i], &event))
			TRY(add_event(parser, event, text));
	}
	return SIFT_OK;
}

static enum tool_event find_tool_event(const char *name)
{
	enum tool_event tool = TOOL_EVENTS - 1;
	while (tool && !same_text(name, tool_event_name(tool)))
		tool--;
	return tool;
}

static enum sift_status add_named(struct parser *parser, struct event_text text)
{
	struct planned_event event = { .name = text.whole };
	struct event_text plain = text;
	size_t before = parser->events->count;
	plain.modifiers = text.tail ?: text.modifiers;
	if (find_generic_event(text.head, &event.attr))
		return is_generic_hardware(&event.attr) && parser->cores.count
			       ? add_for_each_pmu(parser, &plain, parser->cores)
			       : add_event(parser, event, &plain);
	if ((event.tool = find_tool_event(text.head)))
		return add_event(parser, event, &plain);
	if (text.terms && !text.tail) {
		if (!strpbrk(text.head, "*?[") && choose_pmu(parser->host, text.head, &event))
			return add_event(parser, event, &text);
		TRY(add_for_like_pmus(parser, &text));
		if (parser->events->count > before)
			return SIFT_OK;
	}
	if (text.head[0] == 'r' && parse_whole_number(text.head + 1, 16, &event.attr.config)) {
		event.attr.type = EVENT_RAW;
		return parser->cores.count ? add_for_each_pmu(parser, &plain, parser->cores)
					   : add_event(parser, event, &plain);
	}
	TRY(add_for_each_pmu(
		parser, &plain,
		pmus_with(parser->host, arena_printf(&parser->host->arena, "events/%s", text.head) ?: "")));
	if (parser->events->count > before)
		return SIFT_OK;
	bool only_modifiers = !text.tail || !text.tail[strspn(text.tail, "ukhGHIpPSDeW")];
	if (only_modifiers && find_vendor_event(text.head, &event.attr))
		return add_event(parser, event, &plain);
	if (text.tail && !(only_modifiers && strlen(text.tail) <= MOST_PRECISE + 1))
		return add_tracepoints(parser, &text);
	return refuse_name(parser, text.head,
			   text.terms ? "there is no such PMU in " PMU_DIRECTORY : "there is no such event");
}

static size_t event_length(const char *text)
{
	bool in_terms = false, breakpoint = starts_with(text, "mem:");
	size_t length = 0;
	for (; text[length] && (in_terms || !strchr(",}", text[length])); length++)
		in_terms ^= text[length] == '/' && !breakpoint;
	return length;
}

static enum sift_status parse_event(struct parser *parser, const char **at)
{
	size_t length = event_length(*at);
	struct event_text text = { .whole = arena_copy(&parser->host->arena, *at, length), .modifiers = "" };
	char *rest = arena_copy(&parser->host->arena, *at, length);
	TRY_ALLOC(text.whole && rest, parser->err);
	*at += length;
	if (starts_with(rest, "mem:"))
		return add_breakpoint(parser, text.whole, rest + strlen("mem:"));

	char *names = strsep(&rest, "/");
	text.terms = strsep(&rest, "/");
	if (!*names || (text.terms && !rest))
		return fail(parser->err, SIFT_INVALID, "%s", *names ? "a closing / is missing" : "a name is missing");
	text.head = strsep(&names, ":");
	text.tail = strsep(&names, ":");
	text.modifiers = rest ? rest + (*rest == ':') : names ?: "";
	return add_named(parser, text);
}

/* [NAME]{EVENT,...}[:MODIFIERS] */
static enum sift_status add_group(struct parser *parser, const char **at, size_t name_length)
{
	const char *name = name_length ? arena_copy(&parser->host->arena, *at, name_length) : NULL;
	uint32_t leader = (uint32_t)parser->events->count;
	*at += name_length;

	do {
		++*at;
		TRY(parse_event(parser, at));
	} while (**at == ',');

	if (**at != '}')
		return fail(parser->err, SIFT_INVALID, "a closing } is missing");
	*at += 1 + ((*at)[1] == ':');
	const char *modifiers = arena_copy(&parser->host->arena, *at, strcspn(*at, ","));
	TRY_ALLOC(modifiers, parser->err);
	*at += strlen(modifiers);

	struct planned_event *events = parser->events->items;
	events[leader].group_size = (uint32_t)parser->events->count - leader;
	events[leader].group_name = name;
	for (uint32_t i = leader; i < parser->events->count; i++) {
		events[i].leader = leader;
		TRY(apply_modifiers(modifiers, &events[i], parser->err));
		if (i > leader)
			events[i].attr.flags &= ~(BIT(ATTR_PINNED) | BIT(ATTR_EXCLUSIVE));
	}
	return SIFT_OK;
}

/* The kind of core that some of these events is bound to. Fails if they disagree. */
static enum sift_status find_bound_core(const struct parser *parser, size_t first, const char **core)
{
	*core = NULL;
	for (size_t i = first; i < parser->events->count; i++) {
		const char *pmu = parser->events->items[i].pmu;
		if (!is_kind_of_core(parser, pmu))
			continue;
		if (*core && !same_text(*core, pmu))
			return fail(parser->err, SIFT_INVALID, "a group cannot have events of both %s and %s", *core,
				    pmu);
		*core = pmu;
	}
	return SIFT_OK;
}

/* Once for each kind of core that all of its events can be on. */
static enum sift_status parse_group(struct parser *parser, const char **at, size_t name_length)
{
	const char *start = *at, *core = NULL;
	size_t before = parser->events->count;
	enum sift_status status = SIFT_OK;
	for (size_t kind = 0; kind < MAX(parser->cores.count, 1); kind++) {
		size_t first = parser->events->count;
		parser->core = parser->cores.count ? parser->cores.names[kind] : NULL;
		parser->wants_core = false;
		*at = start;
		TRY(add_group(parser, at, name_length));
		struct planned_event *leader = &parser->events->items[first];
		if ((status = find_bound_core(parser, first, &core)) != SIFT_OK)
			parser->events->count = first;
		else if (core && !leader->cpus)
			leader->cpus = host_text(parser->host, PMU_DIRECTORY "/%s/cpus", core);
		if (!parser->wants_core)
			break;
	}
	parser->core = NULL;
	return parser->events->count > before ? SIFT_OK : status;
}

static enum sift_status parse_list(struct parser *parser, const char *at)
{
	do {
		size_t name_length = strcspn(at, "{,/");
		TRY(at[name_length] == '{' ? parse_group(parser, &at, name_length) : parse_event(parser, &at));
	} while (*at++ == ',');
	return at[-1] ? fail(parser->err, SIFT_INVALID, "a } closes no group") : SIFT_OK;
}

enum sift_status parse_events(struct host *host, const char *text, struct planned_events *events,
			      struct sift_error *err)
{
	struct name_list cores = pmus_with(host, "cpus");
	cores.count = cores.count > 1 ? cores.count : 0;
	enum sift_status status = parse_list(&(struct parser){ host, events, err, cores }, text);
	if (status != SIFT_OK)
		error_prefix(err, arena_printf(&host->arena, "event '%s'", text) ?: text);
	return status;
}
