#include "text/annotate/types.h"

#include <inttypes.h>

#include "text/report/percent.h"

#define RULE "-----------------------------------------------------------\n"

enum { PLACE_WIDTH = 24, INDENT = 4, HEADING_RULE_WIDTH = 76 };

struct printer {
	struct out *out;
	const struct type_field *whole;
	struct event_columns columns;
	const struct hits *hits;
	const struct annotate_style *style;
};

static void print_field(const struct printer *printer, const struct type_field *field)
{
	struct out *out = printer->out;
	const struct annotate_style *style = printer->style;
	for (uint32_t column = 0; column < printer->columns.count; column++)
		print_count(out, style, field->counts[column],
			    style->global ? hits_total(printer->hits, printer->columns.events[column])
					  : printer->whole->counts[column]);
	out_printf(out, " %#10" PRIx64 " %#10" PRIx64 "  ", field->offset, field->size);
	out_repeat(out, ' ', (int64_t)field->depth * INDENT);
	out_name(out, field->type->name, 0);
	out_char(out, '\t');
	out_name(out, field->name, 0);
	if (field->bit_count)
		out_printf(out, ":%" PRIu32, field->bit_count);
	if (field->part_count) {
		out_text(out, " {\n");
		each_member(member, field)
			print_field(printer, member);
		out_repeat(out, ' ',
			   (int64_t)count_width(style) * printer->columns.count + PLACE_WIDTH +
				   (int64_t)field->depth * INDENT);
		out_char(out, '}');
	}
	out_text(out, ";\n");
}

void print_sampled_type(struct out *out, const struct sampled_type *type, struct event_columns columns,
			const struct hits *hits, const struct annotate_style *style)
{
	const struct type_field *whole = type->fields.items;
	uint64_t samples = 0;
	for (uint32_t column = 0; column < columns.count; column++)
		samples += whole->counts[column].samples;
	out_text(out, "Annotate type: '");
	out_name(out, whole->type->name, 0);
	out_text(out, "' in ");
	out_name(out, type->object->path, 0);
	out_printf(out, " (%" PRIu64 " samples):\n", samples);
	for (uint32_t column = 0; columns.count > 1 && column < columns.count; column++) {
		out_printf(out, " event[%" PRIu32 "] = ", column);
		out_name(out, columns.events[column]->name, 0);
		out_char(out, '\n');
	}
	out_repeat(out, '=', HEADING_RULE_WIDTH);
	out_char(out, '\n');
	out_padded(out, count_heading(style), count_width(style) * (int32_t)columns.count);
	out_text(out, "     offset       size  field\n");
	print_field(&(struct printer){ out, whole, columns, hits, style }, whole);
	out_char(out, '\n');
}

static void print_verdicts(struct out *out, const char *title, struct verdicts verdicts)
{
	uint64_t total = verdicts.good + verdicts.bad;
	out_printf(out, "%s\ntotal %" PRIu64 ", ok %" PRIu64 " (%.1f%%), bad %" PRIu64 " (%.1f%%)\n", title, total,
		   verdicts.good, percent_of(verdicts.good, total), verdicts.bad, percent_of(verdicts.bad, total));
}

void print_outcome_counts(struct out *out, const struct access_stats *stats)
{
	static const char *const reasons[ACCESS_OUTCOME_COUNT] = {
		[ACCESS_NO_MEMORY] = "no_mem_ops",   [ACCESS_LITERAL] = "constant",
		[ACCESS_NO_TYPE] = "no_typeinfo",    [ACCESS_NO_MEMBER] = "bad_offset",
		[ACCESS_NO_DWARF] = "no_cuinfo",     [ACCESS_NO_CODE] = "no_insn",
		[ACCESS_NO_DECODER] = "no_insn_ops", [ACCESS_PATHS_DISAGREE] = "paths_disagree",
		[ACCESS_TOO_LARGE] = "too_large",
	};
	print_verdicts(out, "Annotate data type stats:", stats->all);
	out_text(out, RULE);
	for (size_t outcome = 0; outcome < ACCESS_OUTCOME_COUNT; outcome++)
		if (reasons[outcome] && stats->outcomes[outcome])
			out_printf(out, "%10" PRIu64 " : %s\n", stats->outcomes[outcome], reasons[outcome]);
	uint64_t without_access = stats->outcomes[ACCESS_NO_MEMORY];
	out_printf(out, RULE "no memory access %" PRIu64 ", type not found %" PRIu64 "\n\n", without_access,
		   stats->all.bad - without_access);
}

void print_mnemonic_counts(struct out *out, const struct access_stats *stats)
{
	struct verdicts all = { 0 };
	vec_each(row, &stats->mnemonics) {
		all.good += row->verdicts.good;
		all.bad += row->verdicts.bad;
	}
	print_verdicts(out, "Annotate Instruction stats", all);
	out_text(out, "\n  Name/opcode         :  Good   Bad\n" RULE);
	vec_each(row, &stats->mnemonics)
		out_printf(out, "  %-20s: %5" PRIu64 " %5" PRIu64 "\n", row->mnemonic, row->verdicts.good,
			   row->verdicts.bad);
	out_char(out, '\n');
}
