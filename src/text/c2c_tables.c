#include <inttypes.h>

#include "resolve/source_text.h"
#include "text/access.h"
#include "text/c2c.h"
#include "text/report/chains.h"

enum { MOST_COLUMNS = 32, NAME_LIMIT = 30, ADDRESS_WIDTH = 18, GAP = 2, SUMMARY_COLUMNS = 7 };

enum cell {
	INDEX,
	DATA_ADDRESS, /* of a line; a site has its offset */
	DATA_NODES,
	ADDRESS_CHANGES,
	COUNT,
	SHARE, /* of a site in its line, or of a line in all */
	PID,
	TID,
	CODE_ADDRESS,
	MEAN_CYCLES,
	CPU_COUNT,
	SYMBOL,
	OBJECT,
	SOURCE_LINE,
	CPU_NODES,
	MEMBER,
	CELL_COUNT,
};

struct c2c_column {
	enum cell cell;
	uint32_t what; /* kinds of access, or an enum load_group */
	int32_t width; /* 0 if it follows the contents */
	const char *name;
	const char *title; /* above this column and the next ones that have none */
};

struct table_layout {
	const struct cache_lines *lines;
	const struct c2c_style *style;
	struct c2c_column columns[MOST_COLUMNS];
	size_t count;
	int32_t widths[CELL_COUNT];
	struct out scratch;
};

/* A line, or one of its sites. */
struct c2c_row {
	size_t index;
	const struct cache_line *line;
	const struct line_site *site;
};

/* Writes rising numbers as "0-3,8". */
struct range_writer {
	struct out *out;
	int32_t first, last;
	bool open;
};

static void finish_range(struct range_writer *ranges)
{
	if (ranges->open)
		out_printf(ranges->out, ranges->first == ranges->last ? "%d" : "%d-%d", ranges->first, ranges->last);
}

static void add_to_ranges(struct range_writer *ranges, int32_t number)
{
	if (!ranges->open || number != ranges->last + 1) {
		finish_range(ranges);
		out_text(ranges->out, ranges->open ? "," : "");
		ranges->first = number;
	}
	ranges->last = number;
	ranges->open = true;
}

static void print_data_nodes(struct out *out, uint64_t nodes)
{
	struct range_writer ranges = { out };
	if (!nodes)
		out_text(out, "N/A");
	for (; nodes; nodes &= nodes - 1)
		add_to_ranges(&ranges, __builtin_ctzll(nodes));
	finish_range(&ranges);
}

static double percent(uint64_t part, uint64_t whole)
{
	return whole ? 100 * ((double)part / (double)whole) : 0;
}

static void print_node_share(struct out *out, uint64_t part, uint64_t whole)
{
	if (whole)
		out_printf(out, " %5.1f%%", percent(part, whole));
	else
		out_padded(out, "n/a", 7);
}

static void print_cpu_nodes(struct out *out, const struct table_layout *layout, const struct line_site *site)
{
	const struct numa *numa = &layout->lines->numa;
	enum node_detail detail = layout->style->node_detail;
	const char *separator = "";

	for (uint64_t nodes = numa->cpu_nodes; nodes; nodes &= nodes - 1) {
		int32_t node = __builtin_ctzll(nodes), count = 0;
		AUTO(out_free) struct out list = { 0 };
		struct range_writer ranges = { &list };
		uint64_t ranked = 0, stores = 0;
		for (const struct site_cpu *cpu = site->cpus; cpu; cpu = cpu->next) {
			if (numa_node_of_cpu(numa, cpu->cpu) != node)
				continue;
			add_to_ranges(&ranges, cpu->cpu);
			count++;
			ranked += cpu->ranked;
			stores += cpu->stores;
		}
		finish_range(&ranges);
		if (!count) {
			out_repeat(out, ' ', detail == NODES_WITH_SHARES ? 21 : 0);
			continue;
		}
		out_printf(out, "%s%2d", separator, node);
		separator = " ";
		if (detail == NODES_WITH_CPUS) {
			out_printf(out, "{%s}", out_string(&list));
		} else if (detail == NODES_WITH_SHARES) {
			out_printf(out, "{%2d", count);
			print_node_share(out, ranked, access_counts_sum(&site->counts, layout->lines->options.ranking));
			print_node_share(out, stores, site->counts.of[KIND_STORE]);
			out_char(out, '}');
		}
	}
}

static void print_symbol(struct out *out, const struct frame *frame)
{
	out_text(out, frame->mode == MODE_KERNEL ? "[k] " : "[.] ");
	if (frame->name)
		out_name(out, frame->name, 0);
	else
		out_printf(out, "%#.16" PRIx64, frame->address);
}

static void print_site_cell(struct out *out, const struct table_layout *layout, const struct c2c_column *column,
			    const struct line_site *site)
{
	uint32_t cpus = 0;
	switch (column->cell) {
	case PID:
		out_signed(out, site->task->pid, 0);
		break;
	case TID:
		out_printf(out, "%7d:", site->task->tid);
		out_name(out, site->task->thread->last_name, 0);
		break;
	case CODE_ADDRESS:
		out_printf(out, "0x%" PRIx64, site->ip);
		break;
	case MEAN_CYCLES:
		out_printf(out, "%.0f",
			   (double)site->loads[column->what].cycles / (double)MAX(site->loads[column->what].count, 1));
		break;
	case CPU_COUNT:
		for (const struct site_cpu *cpu = site->cpus; cpu; cpu = cpu->next)
			cpus++;
		out_unsigned(out, cpus, 0);
		break;
	case SYMBOL:
		print_symbol(out, site->frame);
		break;
	case OBJECT:
		out_name(out, site->frame->object ? site->frame->object->short_name : "[unknown]", 0);
		break;
	case SOURCE_LINE:
		print_source_line(out, site->frame, FALLBACK_SYMBOL);
		break;
	case MEMBER:
		if (site->access)
			print_access(out, site->access);
		break;
	default:
		print_cpu_nodes(out, layout, site);
	}
}

/* Valid until the next call. */
static const char *cell_text(struct table_layout *layout, const struct c2c_column *column, struct c2c_row row)
{
	struct out *out = &layout->scratch;
	const struct access_counts *counts = row.site ? &row.site->counts : &row.line->counts;
	const struct access_counts *whole = row.site ? &row.line->counts : &layout->lines->total;
	const struct residence *residence = row.site ? &row.site->residence : &row.line->residence;

	out->size = 0;
	if (column->cell == INDEX && !row.site)
		out_unsigned(out, row.index, 0);
	else if (column->cell == DATA_ADDRESS)
		out_printf(out, "0x%" PRIx64, row.site ? row.site->offset : row.line->address);
	else if (column->cell == DATA_NODES)
		print_data_nodes(out, residence->nodes);
	else if (column->cell == ADDRESS_CHANGES)
		out_unsigned(out, residence->address_changes, 0);
	else if (column->cell == COUNT)
		out_unsigned(out, access_counts_sum(counts, column->what), 0);
	else if (column->cell == SHARE)
		out_printf(out, "%.2f%%",
			   percent(access_counts_sum(counts, column->what), access_counts_sum(whole, column->what)));
	else if (column->cell != INDEX && row.site)
		print_site_cell(out, layout, column, row.site);
	return out_string(out);
}

static int32_t column_width(const struct table_layout *layout, const struct c2c_column *column)
{
	return column->width ?: layout->widths[column->cell];
}

static void print_row(struct out *out, struct table_layout *layout, struct c2c_row row)
{
	for (const struct c2c_column *column = layout->columns; column < layout->columns + layout->count; column++) {
		const char *text = cell_text(layout, column, row);
		int32_t width = column_width(layout, column);
		out_repeat(out, ' ', GAP);
		if (column->cell >= CPU_NODES && column == layout->columns + layout->count - 1)
			out_text(out, text);
		else if (column->cell == TID || column->cell >= SYMBOL)
			out_printf(out, "%-*.*s", width, width, text);
		else
			out_padded(out, text, width);
	}
	out_char(out, '\n');
}

/* A title that starts with a blank is set between dashes. */
static void print_group_title(struct out *out, const char *title, int32_t width)
{
	int32_t dashes = *title == ' ' ? width - (int32_t)strlen(title) : 0;
	out_repeat(out, '-', (dashes + 1) / 2);
	out_padded(out, title, dashes ? 0 : width);
	out_repeat(out, '-', dashes / 2);
}

static void print_heading(struct out *out, const struct table_layout *layout)
{
	const struct c2c_column *first = layout->columns, *end = first + layout->count;
	out_text(out, "# ");
	for (const struct c2c_column *column = first; column < end;) {
		const char *title = column->title;
		out_repeat(out, ' ', column > first ? GAP : 0);
		int32_t width = column_width(layout, column);
		for (column++; column < end && !column->title; column++)
			width += GAP + column_width(layout, column);
		print_group_title(out, title, width);
	}
	for (const struct c2c_column *column = first; column < end; column++) {
		out_text(out, column > first ? "  " : "\n# ");
		out_padded(out, column->name, column_width(layout, column));
	}
	for (const struct c2c_column *column = first; column < end; column++) {
		out_text(out, column > first ? "  " : "\n# ");
		out_repeat(out, '.', column_width(layout, column));
	}
	out_text(out, "\n#\n");
}

static void add_columns(struct table_layout *layout, const struct c2c_column *columns, size_t count)
{
	memcpy(layout->columns + layout->count, columns, count * sizeof *columns);
	layout->count += count;
}

#define ADD_COLUMNS(layout, ...)                                                                                       \
	add_columns(layout, (const struct c2c_column[]){ __VA_ARGS__ },                                                \
		    COUNT_OF(((const struct c2c_column[]){ __VA_ARGS__ })))

static void add_address_columns(struct table_layout *layout, const char *name, const char *title)
{
	ADD_COLUMNS(layout, { DATA_ADDRESS, 0, ADDRESS_WIDTH, name, title }, { DATA_NODES, 0, 0, "Node" },
		    { ADDRESS_CHANGES, 0, 6, "PA cnt" });
}

/* clang-format off */
static void lay_out_lines(struct table_layout *layout)
{
	uint32_t ranking = layout->lines->options.ranking;
	layout->count = 0;
	ADD_COLUMNS(layout, { INDEX, 0, 5, "Index", "" });
	add_address_columns(layout, "Address", layout->style->double_lines ? " Double-Cacheline " : " Cacheline ");
	if (ranking == PEER_KINDS)
		ADD_COLUMNS(layout,
			    { SHARE, ranking, 7, "Snoop", "Peer" },
			    { COUNT, PEER_KINDS, 7, "Total", " Load Peer " },
			    { COUNT, KIND(LOCAL_PEER), 7, "Local" },
			    { COUNT, KIND(REMOTE_PEER), 7, "Remote" });
	else
		ADD_COLUMNS(layout,
			    { SHARE, ranking, 7, "Hitm", ranking == HITM_KINDS ? "Tot" : ranking == KIND(LOCAL_HITM) ? "Lcl" : "Rmt" },
			    { COUNT, HITM_KINDS, 7, "Total", " Load Hitm " },
			    { COUNT, KIND(LOCAL_HITM), 7, "LclHitm" },
			    { COUNT, KIND(REMOTE_HITM), 7, "RmtHitm" });
	ADD_COLUMNS(layout,
		    { COUNT, SERVED_LOAD_KINDS | SERVED_STORE_KINDS, 7, "records", "Total" },
		    { COUNT, SERVED_LOAD_KINDS, 7, "Loads", "Total" },
		    { COUNT, KIND(STORE), 7, "Stores", "Total" },
		    { COUNT, KIND(STORE_L1_HIT), 7, "L1Hit", " Stores " },
		    { COUNT, KIND(STORE_L1_MISS), 7, "L1Miss" },
		    { COUNT, KIND(STORE_NO_LEVEL), 7, "N/A" },
		    { COUNT, KIND(FILL_BUFFER_HIT), 7, "FB", " Core Load Hit " },
		    { COUNT, KIND(L1_HIT), 7, "L1" },
		    { COUNT, KIND(L2_HIT), 7, "L2" },
		    { COUNT, KIND(LLC_HIT), 8, "LclHit", "- LLC Load Hit --" },
		    { COUNT, KIND(LOCAL_HITM), 7, "LclHitm" },
		    { COUNT, KIND(REMOTE_HIT), 8, "RmtHit", "- RMT Load Hit --" },
		    { COUNT, KIND(REMOTE_HITM), 7, "RmtHitm" },
		    { COUNT, KIND(LOCAL_DRAM), 8, "Lcl", "--- Load Dram ----" },
		    { COUNT, KIND(REMOTE_DRAM), 8, "Rmt" });
}

static void lay_out_sites(struct table_layout *layout)
{
	const struct c2c_style *style = layout->style;
	uint32_t keys = layout->lines->options.site_keys;
	bool peer = layout->lines->options.ranking == PEER_KINDS;
	const char *node_names[] = { "Node", peer ? "Node{cpus %peers %stores}" : "Node{cpus %hitms %stores}", "Node{cpu list}" };

	layout->count = 0;
	ADD_COLUMNS(layout,
		    { INDEX, 0, 5, "Num", "" },
		    { SHARE, peer ? KIND(REMOTE_PEER) : KIND(REMOTE_HITM), 7, peer ? "Rmt" : "RmtHitm", peer ? " Peer Snoop " : " HITM " },
		    { SHARE, peer ? KIND(LOCAL_PEER) : KIND(LOCAL_HITM), 7, peer ? "Lcl" : "LclHitm" },
		    { SHARE, KIND(STORE_L1_HIT), 7, "L1 Hit", " Store Refs " },
		    { SHARE, KIND(STORE_L1_MISS), 7, "L1 Miss" },
		    { SHARE, KIND(STORE_NO_LEVEL), 7, "N/A" });
	add_address_columns(layout, "Offset", " Data address ");
	if (keys & SITE_BY_PID)
		ADD_COLUMNS(layout, { PID, 0, 7, "Pid", "" });
	if (keys & SITE_BY_TID)
		ADD_COLUMNS(layout, { TID, 0, 0, "Tid", "" });
	if (keys & SITE_BY_CODE)
		ADD_COLUMNS(layout, { CODE_ADDRESS, 0, ADDRESS_WIDTH, "Code address", "" });
	ADD_COLUMNS(layout,
		    { MEAN_CYCLES, peer ? LOADS_REMOTE_PEER : LOADS_REMOTE_HITM, 8, peer ? "rmt peer" : "rmt hitm", " cycles " },
		    { MEAN_CYCLES, peer ? LOADS_LOCAL_PEER : LOADS_LOCAL_HITM, 8, peer ? "lcl peer" : "lcl hitm" },
		    { MEAN_CYCLES, LOADS_OTHER, 8, "load" },
		    { COUNT, SERVED_LOAD_KINDS | SERVED_STORE_KINDS, 7, "records", "Total" },
		    { CPU_COUNT, 0, 8, "cnt", "cpu" });
	if (keys & SITE_BY_CODE)
		ADD_COLUMNS(layout, { SYMBOL, 0, 0, "Symbol", "" });
	if (keys & (SITE_BY_CODE | SITE_BY_OBJECT))
		ADD_COLUMNS(layout, { OBJECT, 0, 0, "Object", "Shared" });
	if (keys & SITE_BY_CODE && style->source_lines)
		ADD_COLUMNS(layout, { SOURCE_LINE, 0, 0, "Source:Line", "" });
	/* Members come last, so that perf's columns keep their places. */
	if (layout->lines->has_members)
		ADD_COLUMNS(layout, { CPU_NODES, 0, 0, node_names[style->node_detail], "" }, { MEMBER, 0, 6, "Member", "" });
	else
		ADD_COLUMNS(layout, { CPU_NODES, 0, 4, node_names[style->node_detail], "" });
}
/* clang-format on */

static void widen(struct table_layout *layout, enum cell cell, size_t width)
{
	bool limited = (cell == SYMBOL || cell == SOURCE_LINE) && !layout->style->full_symbols;
	layout->widths[cell] = MAX(layout->widths[cell], (int32_t)(limited ? MIN(width, NAME_LIMIT) : width));
}

/* As in perf, the columns of names fit each line's sites anew, also those that are not shown. */
static void fit_names(struct table_layout *layout, const struct cache_line *line)
{
	layout->widths[TID] = layout->widths[SYMBOL] = layout->widths[OBJECT] = 0;
	layout->widths[SOURCE_LINE] = (int32_t)strlen("Source:Line");
	if (layout->lines->has_members)
		layout->widths[CPU_NODES] = (int32_t)strlen(layout->columns[layout->count - 2].name);
	for (const struct line_site *site = line->sites; site; site = site->next) {
		for (const struct c2c_column *column = layout->columns; column < layout->columns + layout->count;
		     column++)
			if (!column->width && column->cell != DATA_NODES)
				widen(layout, column->cell,
				      strlen(cell_text(layout, column, (struct c2c_row){ 0, line, site })));
		if (!site->frame->name) {
			widen(layout, SYMBOL, strlen("[.] ") + ADDRESS_WIDTH);
			widen(layout, OBJECT, ADDRESS_WIDTH - strlen("0x"));
		}
	}
}

/* The line's own counts, under the columns that give its sites' shares of them. */
static void print_line_summary(struct out *out, struct table_layout *layout, struct c2c_row row)
{
	static const char rule[] = "  ----------------------------------------------------------------------\n";
	out_text(out, rule);
	for (size_t i = 0; i < SUMMARY_COLUMNS; i++) {
		struct c2c_column column = layout->columns[i];
		column.cell = column.cell == SHARE ? COUNT : column.cell;
		out_printf(out, "  %*s", column.width, cell_text(layout, &column, row));
	}
	out_printf(out, "\n%s", rule);
}

static void print_sites(struct out *out, struct table_layout *layout, struct c2c_row row)
{
	uint32_t contended = layout->lines->options.ranking == PEER_KINDS ? PEER_KINDS : HITM_KINDS;
	fit_names(layout, row.line);
	if (row.index)
		out_char(out, '\n');
	else
		print_heading(out, layout);
	print_line_summary(out, layout, row);
	for (row.site = row.line->sites; row.site; row.site = row.site->next) {
		if (!access_counts_sum(&row.site->counts, contended | KIND(STORE)))
			continue;
		print_row(out, layout, row);
		if (row.site->stacks)
			print_stacks(out, &layout->style->graph, row.site->stacks, row.line->period);
	}
}

void print_c2c_tables(struct out *out, const struct cache_lines *lines, const struct c2c_style *style)
{
	struct table_layout layout = { lines, style, .widths[DATA_NODES] = (int32_t)strlen("Node") };
	vec_each(line, &lines->shown)
		widen(&layout, DATA_NODES,
		      strlen(cell_text(&layout, &(struct c2c_column){ DATA_NODES }, (struct c2c_row){ 0, *line })));

	out_char(out, '\n');
	print_c2c_title(out, "           Shared Data Cache Line Table");
	out_text(out, "#\n");
	lay_out_lines(&layout);
	print_heading(out, &layout);
	for (size_t i = 0; i < lines->shown.count; i++)
		print_row(out, &layout, (struct c2c_row){ i, lines->shown.items[i] });

	out_char(out, '\n');
	print_c2c_title(out, "      Shared Cache Line Distribution Pareto");
	out_text(out, "#\n");
	lay_out_sites(&layout);
	for (size_t i = 0; i < lines->shown.count; i++)
		print_sites(out, &layout, (struct c2c_row){ i, lines->shown.items[i] });

	out->failure = out->failure ?: layout.scratch.failure;
	out_free(&layout.scratch);
}
