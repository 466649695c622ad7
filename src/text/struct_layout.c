#include "text/struct_layout.h"

#include <errno.h>
#include <inttypes.h>

#include "analysis/structs/proposal.h"
#include "analysis/structs/rows.h"
#include "text/report/percent.h"

enum { MOST_USES = 6, COUNTS_WIDTH = 26, INDENT = 2 };

struct printer {
	struct out *out;
	struct struct_usage usage;
	struct proposal proposal;
	struct arena arena;
	uint64_t line_size;
};

static void printer_free(struct printer *printer)
{
	struct_usage_free(&printer->usage);
	arena_free(&printer->arena);
}

static bool start_printer(struct printer *printer, struct out *out, const struct struct_samples *samples,
			  const struct sampled_type *sampled)
{
	*printer = (struct printer){ out, .line_size = samples->line_size };
	if (!struct_usage_find(&printer->usage, samples, sampled) ||
	    !propose_layout(&printer->usage, &printer->arena, &printer->proposal))
		out->failure = ENOMEM;
	return !out->failure;
}

static const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

static void print_name_of_member(struct out *out, const struct data_type *type, uint32_t index)
{
	const struct data_member *member = &type->members[index];
	out_name(out, *member->name ? member->name : member->type->name, 0);
}

static void print_field(const struct printer *printer, const struct type_field *field)
{
	struct out *out = printer->out;
	if (field->counts->samples)
		out_printf(out, "%7.1f%%%9" PRIu64 "%9" PRIu64, percent_of(field->counts->period, printer->usage.cost),
			   field->reads, field->writes);
	else
		out_repeat(out, ' ', COUNTS_WIDTH);
	out_printf(out, "%8" PRIu64 "%6" PRIu64 "  %*s", field->offset, field->size, (int)(field->depth - 1) * INDENT,
		   "");
	out_name(out, field->type->name, 0);
	out_text(out, *field->name ? " " : "");
	out_name(out, field->name, 0);
	if (field->bit_count)
		out_printf(out, ":%" PRIu32, field->bit_count);
	out_char(out, '\n');
}

static void print_members(const struct printer *printer)
{
	struct out *out = printer->out;
	AUTO_VEC layout_rows rows = { 0 };
	if (!list_layout_rows(printer->usage.sampled->fields.items, printer->line_size, &rows))
		out->failure = ENOMEM;
	vec_each(row, &rows) {
		if (row->kind == ROW_FIELD)
			print_field(printer, row->field);
		else if (row->kind == ROW_CACHE_LINE)
			out_printf(out, "cache line %" PRIu64 "\n", row->offset / printer->line_size);
		else if (row->kind == ROW_HIDDEN)
			out_printf(out, "%*s(%" PRIu64 " member%s without samples)\n", COUNTS_WIDTH + 16, "", row->size,
				   plural(row->size));
		else
			out_printf(out, "%*s%8" PRIu64 "%6" PRIu64 "  %*s%s\n", COUNTS_WIDTH, "", row->offset,
				   row->size, (int)row->depth * INDENT, "",
				   row->kind == ROW_HOLE ? "(hole)" : "(padding)");
	}
}

static void print_title(const struct printer *printer)
{
	const struct struct_usage *usage = &printer->usage;
	const struct event *event = usage->samples->columns.events[0];
	uint64_t lines = howmany(usage->type->size, printer->line_size),
		 count = usage->sampled->fields.items->counts->samples;
	out_name(printer->out, usage->type->name, 0);
	out_text(printer->out, " in ");
	out_name(printer->out, usage->sampled->object->path, 0);
	out_printf(printer->out, "\n%" PRIu64 " bytes, %" PRIu64 " cache line%s; %" PRIu64 " sample%s, %.1f%% of all ",
		   usage->type->size, lines, plural(lines), count, plural(count),
		   percent_of(usage->cost, hits_total(&usage->samples->hits, event).period));
	out_name(printer->out, usage->samples->costs_latency ? "latency" : event->name, 0);
	out_text(printer->out, "\n\n    Cost    Reads   Writes  Offset  Size  Member\n");
}

/* The uses of the same members, whatever parts of them they touch. */
struct use_row {
	uint32_t names;
	uint64_t cost;
	double before, after; /* lines, times the cost */
};

static int compare_use_rows(const void *left, const void *right)
{
	const struct use_row *a = left, *b = right;
	return COMPARE(b->cost, a->cost) ?: COMPARE(a->names, b->names);
}

static uint32_t names_of_use(const struct printer *printer, const struct use *use, struct interner *names)
{
	AUTO(out_free) struct out text = { 0 };
	for (uint32_t at = 0; at < use->count; at++) {
		if (at && use->touches[at].member == use->touches[at - 1].member)
			continue;
		out_text(&text, at ? ", " : "");
		print_name_of_member(&text, printer->usage.type, use->touches[at].member);
	}
	out_text(&text, use->walks ? " (walking an array)" : "");
	return text.failure ? INTERN_FAILED : intern(names, out_string(&text), text.size);
}

static bool print_uses(const struct printer *printer)
{
	const struct struct_usage *usage = &printer->usage;
	const struct proposal *proposal = &printer->proposal;
	AUTO(interner_free) struct interner names = { 0 };
	AUTO_VEC VEC(struct use_row) rows = { 0 };
	vec_each(use, &usage->uses) {
		uint32_t id = names_of_use(printer, use, &names);
		if (id == INTERN_FAILED || !vec_extend_to(&rows, (size_t)id + 1))
			return false;
		struct use_row *row = &rows.items[id];
		*row = (struct use_row){ id, row->cost + use->cost,
					 row->before + lines_of_use(usage, &proposal->now, use) * (double)use->cost,
					 row->after + lines_of_use(usage, &proposal->best, use) * (double)use->cost };
	}
	vec_sort(&rows, compare_use_rows);
	bool proposes = proposal->remedy > REMEDY_FIXED;
	out_printf(printer->out, "\n    Cost    Lines%s  Used together\n", proposes ? "    After" : "");
	vec_each(row, &rows) {
		if (row == rows.items + MOST_USES || !row->cost || (row > rows.items && row->cost * 100 < usage->cost))
			break;
		out_printf(printer->out, "%7.1f%%%9.2f", percent_of(row->cost, usage->cost),
			   row->before / (double)row->cost);
		if (proposes)
			out_printf(printer->out, "%9.2f", row->after / (double)row->cost);
		out_printf(printer->out, "  %s\n", (const char *)names.entries.items[row->names].data);
	}
	return true;
}

static void print_sharings(const struct printer *printer)
{
	struct out *out = printer->out;
	if (printer->usage.sharings.count)
		out_text(out, printer->usage.has_addresses ? "\nFalse sharing:\n"
							   : "\nFalse sharing, if the threads use the same instance "
							     "(the samples have no addresses):\n");
	vec_each(sharing, &printer->usage.sharings) {
		out_text(out, "  one thread writes ");
		print_name_of_member(printer->out, printer->usage.type, sharing->written);
		out_text(out, " while another uses ");
		print_name_of_member(printer->out, printer->usage.type, sharing->wanted);
		out_printf(out, "%s: %" PRIu64 " samples",
			   sharing->across_instances ? " of a neighbouring instance" : "", sharing->samples);
		if (sharing->contended)
			out_printf(out, ", %" PRIu64 " from another core's cache", sharing->contended);
		out_char(out, '\n');
	}
}

static void print_verdict(const struct printer *printer)
{
	const struct proposal *proposal = &printer->proposal;
	static const char *const verbs[] = {
		[REMEDY_REORDER] = "Reorder it",
		[REMEDY_SPLIT] = "Split off its cold members",
		[REMEDY_SEPARATE] = "Give the shared members lines of their own, and allocate it aligned",
	};
	if (proposal->remedy == REMEDY_FIXED)
		out_text(printer->out, "No proposal: it is a union or is packed, so its layout has a meaning.");
	else if (proposal->remedy == REMEDY_NONE)
		out_printf(printer->out, "Reordering gains %s: a use touches %.2f cache lines, and at best %.2f.",
			   proposal->best.lines < proposal->now.lines - 0.01 ? "too little" : "nothing",
			   proposal->now.lines, MIN(proposal->best.lines, proposal->now.lines));
	else
		out_printf(printer->out,
			   "%s: a use touches %.2f cache lines before and %.2f after; %" PRIu64 " bytes become %" PRIu64
			   ".",
			   verbs[proposal->remedy], proposal->now.lines, proposal->best.lines, proposal->now.size,
			   proposal->best.size);
}

static void print_part(const struct printer *printer, const char *const *declarations, uint32_t first, uint32_t end)
{
	for (const struct place_of_member *place = &printer->proposal.best.order[first]; first < end;
	     first++, place++) {
		out_char(printer->out, '\t');
		if (declarations)
			out_name(printer->out, declarations[place->member], 0);
		else
			print_name_of_member(printer->out, printer->usage.type, place->member);
		if (place->starts_line)
			out_printf(printer->out,
				   declarations ? " __attribute__((aligned(%" PRIu64 ")))"
						: " (aligned to %" PRIu64 ")",
				   printer->line_size);
		out_text(printer->out, declarations ? ";\n" : "\n");
	}
}

/* Only C's types can be spelled from debug information; for other languages the names are given in order. */
static void print_definition(const struct printer *printer)
{
	struct out *out = printer->out;
	const struct data_type *type = printer->usage.type;
	const char *const *declarations = declarations_of(type), *tag = without_keyword(type->name);
	uint32_t hot_count = printer->proposal.best.hot_count;
	if (!declarations) {
		out_text(out, "The members in order:\n");
		print_part(printer, NULL, 0, hot_count);
		out_text(out, hot_count < type->member_count ? "Behind a pointer:\n" : "");
		print_part(printer, NULL, hot_count, type->member_count);
		return;
	}
	AUTO(out_free) struct out name = { 0 };
	out_name(&name, same_text(tag, "(anonymous)") ? "anonymous" : tag, 0);
	if (hot_count < type->member_count) {
		out_printf(out, "struct %s_cold {\n", out_string(&name));
		print_part(printer, declarations, hot_count, type->member_count);
		out_text(out, "};\n\n");
	}
	out_printf(out, tag == type->name ? "typedef struct {\n" : "struct %s {\n", out_string(&name));
	print_part(printer, declarations, 0, hot_count);
	if (hot_count < type->member_count)
		out_printf(out, "\tstruct %s_cold *cold;\n", out_string(&name));

	out_char(out, '}');
	if (stated_alignment(type) > 1)
		out_printf(out, " __attribute__((aligned(%" PRIu32 ")))", type->alignment);
	out_printf(out, tag == type->name ? " %s;\n" : ";\n", out_string(&name));
}

void print_struct_layout(struct out *out, const struct struct_samples *samples, const struct sampled_type *sampled)
{
	AUTO(printer_free) struct printer printer;
	if (!start_printer(&printer, out, samples, sampled))
		return;
	print_title(&printer);
	print_members(&printer);
	if (!print_uses(&printer))
		out->failure = ENOMEM;
	print_sharings(&printer);
	out_char(out, '\n');
	print_verdict(&printer);
	out_text(out, "\n\n");
	if (printer.proposal.remedy > REMEDY_FIXED) {
		print_definition(&printer);
		out_char(out, '\n');
	}
}

void print_proposed_code(struct out *out, const struct struct_samples *samples, const struct sampled_type *sampled)
{
	AUTO(printer_free) struct printer printer;
	if (!start_printer(&printer, out, samples, sampled))
		return;
	out_text(out, "/* ");
	print_verdict(&printer);
	out_text(out, " */\n");
	if (printer.proposal.remedy > REMEDY_FIXED)
		print_definition(&printer);
}
