#include "live/stat/counts.h"

#include <math.h>

void series_add(struct series *series, double value)
{
	double step = value - series->mean;
	series->mean += step / ++series->count;
	series->squares += step * (value - series->mean);
}

double series_error(const struct series *series)
{
	return series->count > 1 ? sqrt(series->squares / (series->count - 1) / series->count) : 0;
}

double series_margin(const struct series *series)
{
	static const double exact[] = { 0, 12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262 };
	uint32_t freedom = MAX(series->count, 1) - 1;
	/* Beyond the table, the first terms of the quantile's expansion are right to three figures. */
	double quantile = freedom < COUNT_OF(exact) ? exact[freedom] : 1.96 + (2.372 + 2.823 / freedom) / freedom;
	return quantile * series_error(series);
}

static bool add_slot(struct count_table *table, const char *name, int32_t tid)
{
	size_t place = tid ? table->places.count : 0;
	while (name && place < table->places.count && !same_text(table->places.items[place].name, name))
		place++;
	return name && (place < table->places.count || vec_append(&table->places, (struct count_place){ name, tid })) &&
	       vec_append(&table->place_of_slot, (uint32_t)place);
}

static bool list_places(struct count_table *table)
{
	const struct plan *plan = table->plan;
	struct places_wanted wanted = table->wanted;
	size_t slots = plan->system_wide ? plan->cpus.count : MAX(plan->threads.count, 1);
	for (size_t slot = 0; slot < slots; slot++) {
		int32_t tid = wanted.kind == PLACES_THREADS ? plan->threads.items[slot] : 0;
		const char *name = tid				? host_text(plan->host, "/proc/%d/comm", tid)
				   : wanted.kind == PLACES_CPUS ? cpu_group_name(plan->host, plan->cpus.items[slot],
										 wanted.group, wanted.cache_level)
								: "";
		if (!add_slot(table, name, tid))
			return false;
	}
	return true;
}

static uint32_t row_of(const struct count_table *table, uint32_t index)
{
	const struct planned_event *events = table->plan->events.items;
	bool apart = table->wanted.kind == PLACES_CPUS && table->wanted.group == GROUP_CPU;
	while (!apart && index && events[index].family && events[index - 1].family == events[index].family)
		index--;
	return index;
}

bool count_table_start(struct count_table *table)
{
	size_t events = table->plan->events.count;
	for (uint32_t i = 0; i < events; i++)
		if (!vec_append(&table->row_of_event, row_of(table, i)))
			return false;
	return list_places(table) && vec_extend_to(&table->counts, events * table->places.count);
}

/* Each counter is scaled by its own times, as those of one event differ from CPU to CPU. */
static void add_counter(struct count_table *table, const struct counter *counter, struct counter_value value)
{
	const struct planned_event *event = &table->plan->events.items[counter->event];
	struct count *count =
		count_at(table, table->row_of_event.items[counter->event], table->place_of_slot.items[counter->slot]);

	bool takes_turns = !table->unscaled && value.running && !counts_on_some_cores(table->plan, event);
	count->value += (double)value.count * (takes_turns ? (double)value.enabled / (double)value.running : 1) *
			(event->scale > 0 ? event->scale : 1);
	count->enabled += value.enabled;
	count->running += value.running;
	count->counters++;
}

bool count_table_read(struct count_table *table, const struct counters *counters, bool since_last)
{
	if (!vec_extend_to(&table->earlier, counters->list.count))
		return false;
	vec_each(count, &table->counts)
		*count = (struct count){ .runs = count->runs };
	for (size_t i = 0; i < counters->list.count; i++) {
		struct counter_value now = counter_value(counters, &counters->list.items[i]);
		struct counter_value then = since_last ? table->earlier.items[i] : (struct counter_value){ 0 };
		add_counter(table, &counters->list.items[i],
			    (struct counter_value){ now.count - then.count, now.enabled - then.enabled,
						    now.running - then.running });
		table->earlier.items[i] = now;
	}
	for (size_t i = 0; i < table->plan->events.count; i++) {
		enum tool_event tool = table->plan->events.items[i].tool;
		struct count *count = count_at(table, i, 0);
		if (tool == TOOL_DURATION || (tool && !table->is_partial && plan_follows_command(table->plan)))
			*count = (struct count){ (double)table->times[tool], table->times[TOOL_DURATION],
						 table->times[TOOL_DURATION], 1, count->runs };
	}
	return true;
}

void count_table_keep_run(struct count_table *table)
{
	vec_each(count, &table->counts)
		if (count->running)
			series_add(&count->runs, count->value);
}

void count_table_average(struct count_table *table)
{
	vec_each(count, &table->counts)
		count->value = count->runs.mean;
}

void count_table_free(struct count_table *table)
{
	vec_free(&table->places);
	vec_free(&table->place_of_slot);
	vec_free(&table->row_of_event);
	vec_free(&table->counts);
	vec_free(&table->earlier);
}
