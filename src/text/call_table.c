#include "text/call_table.h"

#include <inttypes.h>

#include "text/duration.h"
#include "text/report/percent.h"

enum { PERCENT_WIDTH = 9, NUMBER_WIDTH = 12, TIME_WIDTH = 11 };
enum form { AS_SHARE, AS_NUMBER, AS_TIME };

static const struct call_column {
	const char *heading;
	enum form form;
	size_t offset; /* of a share: that of its call_cost */
} columns[] = {
	{ "Total", AS_SHARE, offsetof(struct called_function, total) },
	{ "Self", AS_SHARE, offsetof(struct called_function, own) },
	{ "Calls", AS_NUMBER, offsetof(struct called_function, calls) },
	{ "Partial", AS_NUMBER, offsetof(struct called_function, partial) },
	{ "Time", AS_TIME, offsetof(struct called_function, total.time) },
	{ "Self time", AS_TIME, offsetof(struct called_function, own.time) },
	{ "Elapsed", AS_TIME, offsetof(struct called_function, total.elapsed) },
	{ "Longest", AS_TIME, offsetof(struct called_function, longest) },
	{ "Insns", AS_NUMBER, offsetof(struct called_function, total.instructions) },
	{ "Self insns", AS_NUMBER, offsetof(struct called_function, own.instructions) },
};

struct call_table {
	struct out *out;
	const struct call_profile *calls;
	const char *separator; /* or NULL */
	int32_t object_width;
};

static const char object_heading[] = "Shared Object";

static double share_of(const struct call_profile *calls, const struct call_cost *cost)
{
	return calls->whole.time ? percent_of(cost->time, calls->whole.time)
				 : percent_of(cost->instructions, calls->whole.instructions);
}

static bool is_shown(const struct call_table *table, const struct call_column *column)
{
	return column->form != AS_TIME || table->calls->timed;
}

static int32_t width_of(const struct call_table *table, const struct call_column *column)
{
	static const int32_t widths[] = {
		[AS_SHARE] = PERCENT_WIDTH, [AS_NUMBER] = NUMBER_WIDTH, [AS_TIME] = TIME_WIDTH
	};
	return table->separator ? 0 : widths[column->form];
}

static void print_value(const struct call_table *table, const struct call_column *column,
			const struct called_function *function)
{
	const void *value = (const char *)function + column->offset;
	int32_t width = width_of(table, column);
	if (column->form == AS_SHARE) {
		print_decimal(table->out, share_of(table->calls, value), 2, MAX(width - 1, 0));
		out_text(table->out, table->separator ? "" : "%");
	} else if (column->form == AS_TIME && !table->separator) {
		print_duration(table->out, *(const uint64_t *)value, width);
	} else {
		out_unsigned(table->out, *(const uint64_t *)value, width);
	}
}

static const char *object_name(const struct called_function *function)
{
	return function->frame->object ? function->frame->object->short_name : "[unknown]";
}

static void print_object(const struct call_table *table, const char *name)
{
	out_text(table->out, table->separator ? "" : " ");
	out_name(table->out, name, table->separator ? 0 : -table->object_width);
	out_text(table->out, table->separator ?: "  ");
}

static void print_row(const struct call_table *table, const struct called_function *function)
{
	for (const struct call_column *column = columns; column < columns + COUNT_OF(columns); column++) {
		if (is_shown(table, column)) {
			print_value(table, column, function);
			out_text(table->out, table->separator ?: " ");
		}
	}
	print_object(table, object_name(function));
	if (function->frame->name || function->is_rest)
		out_name(table->out, function->frame->name ?: "[unknown]", 0);
	else
		out_hex_prefixed(table->out, function->frame->address);
	out_char(table->out, '\n');
}

static void print_headings(const struct call_table *table)
{
	const struct call_profile *calls = table->calls;
	out_printf(table->out, "# %" PRIu64 " instructions", calls->whole.instructions);
	if (calls->timed) {
		out_text(table->out, " in ");
		print_duration(table->out, calls->whole.time, 0);
	}
	if (calls->gaps)
		out_printf(table->out, "\n# Gaps that cut open calls short: %" PRIu64, calls->gaps);
	out_text(table->out, "\n#\n#");
	for (const struct call_column *column = columns; column < columns + COUNT_OF(columns); column++) {
		if (is_shown(table, column)) {
			out_padded(table->out, column->heading, MAX(width_of(table, column) - (column == columns), 0));
			out_text(table->out, table->separator ?: " ");
		}
	}
	print_object(table, object_heading);
	out_text(table->out, "Symbol\n");
}

void print_call_table(struct out *out, const struct call_profile *calls, const struct report_style *style)
{
	struct call_table table = { out, calls, style->separator, sizeof object_heading - 1 };
	size_t count = 0;
	for (; count < calls->functions.count; count++) {
		const struct called_function *function = &calls->functions.items[count];
		if (share_of(calls, &function->total) < style->least_percent)
			break;
		table.object_width = MAX(table.object_width, (int32_t)name_width(object_name(function)));
	}
	if (!style->quiet)
		print_headings(&table);
	for (size_t i = 0; i < count; i++)
		print_row(&table, &calls->functions.items[i]);
}
