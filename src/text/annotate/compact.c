/* The text of `annotate --stdio2`. */
#include <errno.h>
#include <inttypes.h>

#include "text/access.h"
#include "text/annotate/code.h"
#include "text/event_group.h"
#include "text/report/report.h"

struct printer {
	struct out *out;
	const struct annotation *annotation;
	const struct hits *hits;
	const struct annotate_style *style;
	struct table targets; /* of the jumps within the function */
	int32_t offset_width;
};

static bool is_local_jump(const struct annotation *annotation, const struct annotation_line *line)
{
	return line->branch == BRANCH_JUMP && line->target_symbol == annotation->function.symbol;
}

static void print_title(const struct printer *printer)
{
	struct out *out = printer->out;
	const struct annotation *annotation = printer->annotation;
	const struct attr *attr = &annotation->columns.events[0]->attr;
	struct event_total all = { 0 };
	for (uint32_t column = 0; column < annotation->columns.count; column++)
		event_total_add(&all, annotation->totals[column]);
	print_samples_of(out, all.samples, annotation->columns.count > 1);
	for (uint32_t column = 0; column < annotation->columns.count; column++)
		print_event_among(out, annotation->columns.events[column], column, annotation->columns.count,
				  printer->style->grouped_as_recorded);
	out_printf(out, "', %" PRIu64 " Hz, Event count (approx.): %" PRIu64 ", [percent: %s %s]\n",
		   attr->sample_period, all.period, printer->style->global ? "global" : "local",
		   printer->style->by_samples ? "hits" : "period");
	out_name(out, symbol_name(annotation->function.object, annotation->function.symbol), 0);
	out_text(out, "() ");
	out_name(out, annotation->function.object->path, 0);
	out_char(out, '\n');
}

/* The heading takes the place of the first line's counts if it has none. */
static void print_counts(const struct printer *printer, const struct annotation_line *line)
{
	const struct annotation *annotation = printer->annotation;
	int32_t width = count_width(printer->style) - 1;
	bool is_first = line == annotation->lines.items;
	for (uint32_t column = 0; column < annotation->columns.count; column++) {
		struct event_total whole = printer->style->global
						   ? hits_total(printer->hits, annotation->columns.events[column])
						   : annotation->totals[column];
		AUTO(out_free) struct out text = { 0 };
		if (line->counts)
			print_count(&text, printer->style, line->counts[column], whole);
		if (text.size && *text.data == ' ')
			out_text(printer->out, out_string(&text) + 1);
		else if (text.size)
			out_append(printer->out, &text);
		else
			out_padded(printer->out, is_first && !column ? count_heading(printer->style) : "", -width);
		out_char(printer->out, ' ');
	}
}

/* From "jmp    401038 <main+0x38>" to "jmp    38", and from "lea    0x2f(%rip),%rax  # 4060 <key>" to "lea key,%rax".
 */
static void print_instruction(const struct printer *printer, const struct annotation_line *line)
{
	struct out *out = printer->out;
	const char *text = line->text, *name = strstr(text, " <"), *relative = strstr(text, "(%rip)"),
		   *cut = line->branch ? name : relative;
	while (cut && cut > text && !strchr(" ,*", cut[-1]))
		cut--;
	if (!name || !cut || !ends_with(name, ">")) {
		out_name(out, starts_with(text, "nop") ? "nop" : text, 0);
		return;
	}
	out_name_bytes(out, text, (size_t)(cut - text));
	if (is_local_jump(printer->annotation, line))
		out_hex(out, line->target - printer->annotation->start, 0);
	else
		out_name_bytes(out, name + 2, strlen(name) - 3);
	if (!line->branch)
		out_name_bytes(out, relative + strlen("(%rip)"), strcspn(relative, " \t#") - strlen("(%rip)"));
}

static const char *arrow_of(const struct annotation *annotation, const struct annotation_line *line)
{
	if (is_local_jump(annotation, line))
		return line->target <= line->address ? "↑ " : "↓ ";
	if (line->branch || starts_with(line->text, "call") || starts_with(line->text, "blr ") ||
	    starts_with(line->text, "bctrl"))
		return "→ ";
	return starts_with(line->text, "ret") || same_text(line->text, "blr") ? "← " : "  ";
}

static void print_cycles(const struct printer *printer, const struct annotation_line *line)
{
	enum { WIDTH = 6 };
	struct line_flow flow = line->flow ? *line->flow : (struct line_flow){ 0 };
	bool is_heading = line == printer->annotation->lines.items && !line->counts;
	if (flow.ipc > 0)
		out_printf(printer->out, "%*.2f ", WIDTH - 1, flow.ipc);
	else
		out_padded(printer->out, is_heading ? "IPC " : "", WIDTH);
	if (flow.cycles)
		out_printf(printer->out, "%*" PRIu64 " ", WIDTH - 1, flow.cycles);
	else
		out_padded(printer->out, is_heading ? "Cycle " : "", WIDTH);
}

static void print_line(const struct printer *printer, const struct annotation_line *line)
{
	struct out *out = printer->out;
	print_counts(printer, line);
	if (printer->annotation->has_cycles)
		print_cycles(printer, line);
	if (line->bytes.size && table_get(&printer->targets, line->address, 0).number) {
		out_hex(out, line->address - printer->annotation->start, printer->offset_width + 1);
		out_text(out, ": ");
	} else {
		out_repeat(out, ' ', printer->offset_width + 3);
	}
	if (line->bytes.size) {
		out_text(out, arrow_of(printer->annotation, line));
		print_instruction(printer, line);
	} else {
		out_name(out, line->text, 0);
	}
	print_outcomes_comment(out, line->outcomes);
	print_access_comment(out, line->access);
	out_char(out, '\n');
}

void print_compact_annotation(struct out *out, const struct annotation *annotation, const struct hits *hits,
			      const struct annotate_style *style)
{
	struct printer printer = { out, annotation, hits, style };
	const struct symbol *function = annotation->function.symbol;
	for (uint64_t size = function->end - function->start; size; size >>= 4)
		printer.offset_width++;
	vec_each(line, &annotation->lines) {
		union table_value *target =
			is_local_jump(annotation, line) ? table_put(&printer.targets, line->target, 0) : NULL;
		if (target)
			target->number = 1;
		else if (is_local_jump(annotation, line))
			out->failure = ENOMEM;
	}
	print_title(&printer);
	vec_each(line, &annotation->lines)
		print_line(&printer, line);
	table_free(&printer.targets);
}
