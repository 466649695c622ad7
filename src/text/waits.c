#include "text/waits.h"

#include <inttypes.h>

#include "symbols/names/brief.h"
#include "text/duration.h"

enum { TIME_WIDTH = 11, WAIT_INDENT = 4 };

struct style {
	const char *margin;
	size_t most_crews, most_parts;
	double least_percent; /* of a crew's life */
};

static uint64_t life_of(const struct crew *crew)
{
	uint64_t life = 0;
	for (size_t state = 0; state < STATE_COUNT; state++)
		life += crew->times[state];
	return life;
}

static void print_crew_name(struct out *out, const struct crew *crew)
{
	out_name(out, crew->name, 0);
	out_printf(out, " %" PRId32, crew->tid);
	if (crew->size > 1)
		out_printf(out, " and %" PRIu32 " like it", crew->size - 1);
}

static void print_site(struct out *out, const char *start, const struct site *site)
{
	for (size_t i = 0; i < SITE_DEPTH && site->names[i]; i++) {
		out_text(out, i ? " < " : start);
		/* Types and symbol versions would take most of the line. */
		AUTO(out_free) struct out bare = { 0 };
		print_bare_name(&bare, site->names[i]);
		const char *name = out_string(&bare);
		out_name_bytes(out, name, strcspn(name, "@") ?: strlen(name));
	}
	out_char(out, '\n');
}

/* Gives false, and prints nothing, for a wait that is too short to matter. */
static bool print_amount(struct out *out, const struct style *style, const struct wait *wait, uint64_t life)
{
	double percent = percent_of(wait->time, life);
	if (percent < style->least_percent)
		return false;
	out_text(out, style->margin);
	print_duration(out, wait->time, TIME_WIDTH + WAIT_INDENT);
	out_printf(out, " %5.1f%% %8" PRIu64 "x  ", percent, wait->count);
	return true;
}

static void print_wait(struct out *out, const struct style *style, const struct wait *wait, uint64_t life)
{
	if (!print_amount(out, style, wait, life))
		return;
	out_text(out, wait->site.names[0] ? "blocked" : "blocked where no stack was seen");
	print_site(out, " in ", &wait->site);
	for (size_t i = 0; i < MIN(wait->parts.count, style->most_parts); i++) {
		const struct wait *part = wait->parts.items[i];
		if (!print_amount(out, style, part, life))
			return;
		bool held = part->waker && site_takes_lock(&wait->site);
		out_text(out, held ? "  held by " : "  woken by ");
		if (part->waker)
			print_crew_name(out, part->waker);
		else
			out_text(out, "an interrupt");
		print_site(out, held ? " until " : " in ", &part->site);
	}
}

static void print_crew(struct out *out, const struct style *style, const struct crew *crew)
{
	uint64_t life = life_of(crew);
	out_printf(out, "%s\n%s", style->margin, style->margin);
	print_duration(out, life, TIME_WIDTH);
	for (size_t state = 0; state < STATE_COUNT; state++)
		out_printf(out, "%9.1f%%", percent_of(crew->times[state], life));
	out_text(out, "  ");
	print_crew_name(out, crew);
	out_char(out, '\n');
	for (size_t i = 0; i < MIN(crew->blocked.parts.count, style->most_parts); i++)
		print_wait(out, style, crew->blocked.parts.items[i], life);
}

void print_waits(struct out *out, const struct waits *waits, bool briefly)
{
	const struct style style =
		briefly ? (struct style){ "#", 4, 3, 5 } : (struct style){ " ", SIZE_MAX, SIZE_MAX, 0.5 };
	out_text(out, "# Threads, the busiest first, and where they waited\n#\n"
		      "#       Life   Running  Runnable   Blocked   Unknown  Thread\n");
	size_t shown = 0, left_out = 0;
	vec_each(crew, &waits->crews) {
		/* It is known only as a waker. */
		if (!life_of(*crew))
			continue;
		if (shown++ < style.most_crews)
			print_crew(out, &style, *crew);
		else
			left_out += (*crew)->size;
	}
	if (left_out)
		out_printf(out, "#\n# --waits shows %zu more threads.\n", left_out);
	out_text(out, briefly ? "#\n" : "");
}
