#include "text/stat/counts.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>

#include "text/json.h"

enum { COUNT_WIDTH = 18, NAME_WIDTH = 32, METRIC_WIDTH = 26, LEAST_UNIT_WIDTH = 4, CGROUP_WIDTH = 16 };

static const struct {
	const char *key, *heading;
	int32_t width;
} group_columns[] = {
	[GROUP_CPU] = { "cpu", "cpu", 7 },
	[GROUP_CORE] = { "core", "core", 18 },
	[GROUP_CLUSTER] = { "cluster", "cluster", 20 },
	[GROUP_CACHE] = { "cache", "cache", 22 },
	[GROUP_DIE] = { "die", "die", 12 },
	[GROUP_SOCKET] = { "socket", "socket", 6 },
	[GROUP_NODE] = { "node", "node", 6 },
};

struct printer {
	struct out *out;
	const struct counting *counting;
	const struct count_table *table;
	const struct count_style *style;
	uint64_t time;
	int32_t unit_width;
};

/* One line. */
struct cell {
	const struct planned_event *event;
	const char *name;
	const struct count *count;
	const struct metric *metric; /* or NULL */
	double ratio;
};

void print_json_text(struct out *out, const char *text)
{
	AUTO(out_free) struct out valid = { 0 };
	AUTO(json_free) struct json json = { 0 };
	out_unicode_name(&valid, text);
	if (json_start(&json, out))
		json_text(&json, NULL, out_string(&valid));
	else
		out->failure = ENOMEM;
}

void print_separated_text(struct out *out, const char *text, const char *separator)
{
	if (!strstr(text, separator)) {
		out_name(out, text, 0);
		return;
	}
	out_char(out, '"');
	for (size_t length; *text; text += length) {
		length = *text == '"' ? 1 : strcspn(text, "\"");
		out_repeat(out, '"', *text == '"');
		out_name_bytes(out, text, length);
	}
	out_char(out, '"');
}

const char *shown_event_name(const struct count_table *table, size_t event)
{
	const struct planned_event *own = &table->plan->events.items[event];
	bool summed = event + 1 < table->plan->events.count && table->row_of_event.items[event + 1] == event;
	return summed ? own->family : own->name;
}

bool is_event_shown(const struct counting *counting, size_t event)
{
	const struct planned_event *own = &counting->plan->events.items[event];
	bool is_cycles = own->attr.type == EVENT_HARDWARE && !own->attr.config;
	return counting->table.row_of_event.items[event] == event &&
	       (!own->unsupported || event < counting->first_for_metrics || is_cycles || counting->options->metrics);
}

static bool sums_cpus(const struct count_table *table)
{
	return table->wanted.kind == PLACES_CPUS && table->wanted.group != GROUP_CPU;
}

static void print_json_place(const struct printer *printer, const struct count_place *place, uint32_t counters)
{
	struct places_wanted wanted = printer->table->wanted;
	AUTO(out_free) struct out name = { 0 };
	if (place->tid)
		out_printf(&name, "%s-%d", place->name, place->tid);
	else
		out_text(&name, place->name + (wanted.group == GROUP_CPU ? strlen("CPU") : 0));
	out_printf(printer->out, "\"%s\" : ", place->tid ? "thread" : group_columns[wanted.group].key);
	print_json_text(printer->out, out_string(&name));
	out_printf(printer->out, sums_cpus(printer->table) ? ", \"counters\" : %u, " : ", ", counters);
}

static void print_place(const struct printer *printer, const struct count_place *place, uint32_t counters)
{
	struct out *out = printer->out;
	const char *separator = printer->style->separator;
	if (printer->style->json) {
		print_json_place(printer, place, counters);
	} else if (separator) {
		AUTO(out_free) struct out name = { 0 };
		out_printf(&name, place->tid ? "%s-%d" : "%s", place->name, place->tid);
		print_separated_text(out, out_string(&name), separator);
		out_printf(out, sums_cpus(printer->table) ? "%s%u%s" : "%s", separator, counters, separator);
	} else if (place->tid) {
		out_name(out, place->name, 16);
		out_printf(out, "-%-8d", place->tid);
	} else {
		out_padded(out, place->name, -group_columns[printer->table->wanted.group].width);
		if (sums_cpus(printer->table))
			out_printf(out, " %4u ", counters);
	}
}

static void start_line(const struct printer *printer, size_t place, uint32_t counters)
{
	const struct count_style *style = printer->style;
	double seconds = (double)printer->time / 1e9;
	out_text(printer->out, style->json ? "{" : "");
	if (!printer->time && style->separator && printer->counting->options->interval)
		out_printf(printer->out, "summary%s", style->separator);
	if (printer->time && style->json)
		out_printf(printer->out, "\"interval\" : %.9f, ", seconds);
	else if (printer->time)
		out_printf(printer->out, "%*.9f%s", style->separator ? 0 : 16, seconds, style->separator ?: " ");
	if (printer->table->wanted.kind != PLACES_NONE)
		print_place(printer, &printer->table->places.items[place], counters);
}

static const char *missing_count(const struct cell *cell)
{
	return cell->event->unsupported ? "<not supported>" : is_uncounted(cell->count) ? "<not counted>" : NULL;
}

static int decimals_of(const struct planned_event *event)
{
	return floor(event->scale) != event->scale ? 2 : 0;
}

static double running_percent(const struct count *count)
{
	return count->enabled > count->running ? 100.0 * (double)count->running / (double)count->enabled : 100;
}

static double noise_percent(const struct series *runs)
{
	return runs->mean > 0 ? 100 * series_error(runs) / runs->mean : 0;
}

static const char *metric_title(struct out *title, const struct metric *metric)
{
	out_printf(title, "%s%s%s", metric->unit, *metric->unit ? "  " : "", metric->name);
	return out_string(title);
}

static int metric_decimals(const struct metric *metric)
{
	return *metric->unit ? 1 : 2;
}

static void print_plain_cell(const struct printer *printer, const struct cell *cell)
{
	struct out *out = printer->out;
	AUTO(out_free) struct out title = { 0 };
	if (missing_count(cell))
		out_padded(out, missing_count(cell), COUNT_WIDTH);
	else
		out_printf(out, printer->style->grouped_digits ? "%'*.*f" : "%*.*f", COUNT_WIDTH,
			   decimals_of(cell->event), cell->count->value);
	out_char(out, ' ');
	out_name(out, cell->event->unit ?: "", -printer->unit_width);
	out_char(out, ' ');
	out_name(out, cell->name, -NAME_WIDTH);
	if (cell->event->cgroup) {
		out_char(out, ' ');
		out_name(out, cell->event->cgroup, -CGROUP_WIDTH);
	}
	if (cell->metric)
		out_printf(out, " # %8.*f %-*s", metric_decimals(cell->metric), cell->ratio, METRIC_WIDTH,
			   metric_title(&title, cell->metric));
	else
		out_repeat(out, ' ', METRIC_WIDTH + (int64_t)strlen(" # 12345678 "));
	if (noise_percent(&cell->count->runs) > 0)
		out_printf(out, "  ( +-%6.2f%% )", noise_percent(&cell->count->runs));
	if (cell->count->enabled > cell->count->running)
		out_printf(out, "  (%.2f%%)", running_percent(cell->count));
}

static void print_separated_cell(const struct printer *printer, const struct cell *cell)
{
	struct out *out = printer->out;
	const char *separator = printer->style->separator;
	AUTO(out_free) struct out title = { 0 };
	if (missing_count(cell))
		out_text(out, missing_count(cell));
	else
		out_printf(out, "%.*f", decimals_of(cell->event), cell->count->value);
	out_printf(out, "%s%s%s", separator, cell->event->unit ?: "", separator);
	print_separated_text(out, cell->name, separator);
	if (cell->event->cgroup) {
		out_text(out, separator);
		print_separated_text(out, cell->event->cgroup, separator);
	}
	if (printer->counting->runs > 1)
		out_printf(out, "%s%.2f%%", separator, noise_percent(&cell->count->runs));
	out_printf(out, "%s%" PRIu64 "%s%.2f%s", separator, cell->count->running, separator,
		   running_percent(cell->count), separator);
	if (cell->metric && !isnan(cell->ratio))
		out_printf(out, "%.*f", metric_decimals(cell->metric), cell->ratio);
	out_printf(out, "%s%s", separator, cell->metric ? metric_title(&title, cell->metric) : "");
}

static void print_json_cell(const struct printer *printer, const struct cell *cell)
{
	struct out *out = printer->out;
	AUTO(out_free) struct out title = { 0 };
	if (missing_count(cell))
		out_printf(out, "\"counter-value\" : \"%s\", \"unit\" : ", missing_count(cell));
	else
		out_printf(out, "\"counter-value\" : \"%f\", \"unit\" : ", cell->count->value);
	print_json_text(out, cell->event->unit ?: "");
	out_text(out, ", \"event\" : ");
	print_json_text(out, cell->name);
	if (cell->event->cgroup) {
		out_text(out, ", \"cgroup\" : ");
		print_json_text(out, cell->event->cgroup);
	}
	if (printer->counting->runs > 1)
		out_printf(out, ", \"variance\" : %.2f", noise_percent(&cell->count->runs));
	out_printf(out, ", \"event-runtime\" : %" PRIu64 ", \"pcnt-running\" : %.2f", cell->count->running,
		   running_percent(cell->count));
	if (cell->metric)
		out_printf(out, ", \"metric-value\" : \"%f\", \"metric-unit\" : \"%s\"", cell->ratio,
			   metric_title(&title, cell->metric));
	out_char(out, '}');
}

/* The next of the event's metrics from `*index` on, or NULL. */
static const struct metric *next_metric(const struct counting *counting, size_t event, size_t *index)
{
	for (const struct metric *metric; event >= counting->first_for_metrics && (metric = metric_at(*index));)
		if (counting->metrics & BIT((*index)++) && metric_is_of(metric, &counting->plan->events.items[event]))
			return metric;
	return NULL;
}

static bool is_cell_shown(const struct printer *printer, size_t event, size_t place)
{
	const struct count_table *table = printer->table;
	const struct count *count = count_at(table, event, place);
	bool of_all_threads = table->wanted.kind == PLACES_THREADS && !table->plan->processes.count;
	if (!is_event_shown(printer->counting, event) ||
	    ((printer->style->hide_zeros || of_all_threads) && count->value == 0))
		return false;
	return count->counters || table->wanted.kind == PLACES_NONE || table->plan->events.items[event].unsupported;
}

/* A line for each of its metrics, or one without. */
static void print_cell(const struct printer *printer, size_t event, size_t place)
{
	const struct count_table *table = printer->table;
	struct cell cell = { &table->plan->events.items[event], shown_event_name(table, event),
			     count_at(table, event, place) };
	size_t index = 0;
	if (!is_cell_shown(printer, event, place))
		return;
	cell.metric = next_metric(printer->counting, event, &index);
	do {
		cell.ratio = cell.metric ? metric_value(cell.metric, table, event, place) : 0;
		start_line(printer, place, cell.count->counters);
		(printer->style->json	     ? print_json_cell
		 : printer->style->separator ? print_separated_cell
					     : print_plain_cell)(printer, &cell);
		out_char(printer->out, '\n');
	} while ((cell.metric = next_metric(printer->counting, event, &index)));
}

#define NO_PLACE SIZE_MAX

/* The metrics of a place side by side, or their titles. */
static void print_metrics(const struct printer *printer, size_t place)
{
	const struct count_style *style = printer->style;
	struct out *out = printer->out;
	bool first = true;
	for (size_t event = 0; event < printer->table->plan->events.count; event++) {
		size_t index = 0;
		for (const struct metric *metric; is_event_shown(printer->counting, event) &&
						  (metric = next_metric(printer->counting, event, &index));
		     first = false) {
			AUTO(out_free) struct out text = { 0 };
			const char *title = metric_title(&text, metric);
			int width = is_plain(style) ? MAX((int)strlen(title), 20) + first : 0;
			double ratio = place == NO_PLACE ? 0 : metric_value(metric, printer->table, event, place);
			out_text(out, first || style->separator ? "" : style->json ? ", " : " ");
			if (place == NO_PLACE)
				out_padded(out, title, width);
			else if (style->json)
				out_printf(out, isnan(ratio) ? "\"%s\" : \"none\"" : "\"%s\" : \"%.*f\"", title,
					   metric_decimals(metric), ratio);
			else if (!style->separator || !isnan(ratio))
				out_printf(out, "%*.*f", width, metric_decimals(metric), ratio);
			out_text(out, style->separator ?: "");
		}
	}
	out_text(out, style->json ? "}\n" : "\n");
}

void print_count_heading(struct out *out, const struct counting *counting, const struct count_style *style, bool timed)
{
	const struct count_table *table = &counting->table;
	const char *separator = style->separator;
	if (style->json || (!style->only_metrics && (separator || !timed)))
		return;
	if (timed)
		out_printf(out, "%s%s", separator ? "time" : "#           time", separator ?: " ");
	if (table->wanted.kind == PLACES_THREADS)
		out_printf(out, "%*s%s", separator ? 0 : 20, "comm-pid", separator ?: "     ");
	if (table->wanted.kind == PLACES_CPUS)
		out_printf(out, "%-*s%s", separator ? 0 : group_columns[table->wanted.group].width,
			   group_columns[table->wanted.group].heading, separator ?: "");
	if (sums_cpus(table))
		out_printf(out, "%s%s", separator ? "ctrs" : " ctrs", separator ?: " ");
	if (style->only_metrics)
		print_metrics(&(struct printer){ out, counting, table, style }, NO_PLACE);
	else
		out_printf(out, "%*s unit events\n", COUNT_WIDTH, "counts");
}

void print_counts(struct out *out, const struct counting *counting, const struct count_style *style, uint64_t time)
{
	const struct count_table *table = &counting->table;
	struct printer printer = { out, counting, table, style, time, LEAST_UNIT_WIDTH };
	size_t events = table->plan->events.count, places = table->places.count;
	vec_each(event, &table->plan->events)
		printer.unit_width = MAX(printer.unit_width, (int32_t)strlen(event->unit ?: ""));
	for (size_t place = 0; style->only_metrics && events && place < places; place++) {
		start_line(&printer, place, count_at(table, 0, place)->counters);
		print_metrics(&printer, place);
	}
	for (size_t i = 0; !style->only_metrics && i < events * places; i++) {
		if (sums_cpus(table))
			print_cell(&printer, i % events, i / events);
		else
			print_cell(&printer, i / places, i % places);
	}
}
