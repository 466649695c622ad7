#include "text/report/chains.h"

#include <errno.h>
#include <inttypes.h>

#include "text/report/percent.h"

enum { MARGIN = 12, INDENT = 10, FLAT_VALUE_MARGIN = 11, FLAT_MARGIN = 16 };
enum { LONGEST_SITE = 1023 }; /* as in perf */

struct printer {
	struct out *out;
	const struct profile *profile;
	const struct report_style *style;
	uint64_t total;
	const struct interner *names; /* of the sites, if there is no profile */
	struct out prefix;	      /* the margin and the bars of the levels above */
};

struct ending {
	const struct call_node *node;
	size_t position; /* in the tree */
};

struct endings {
	struct ending *items;
	size_t count, capacity;
};

static void print_site(const struct printer *printer, uint32_t site)
{
	const struct label *label = printer->profile ? label_at(&printer->profile->labels, site) : NULL;
	struct span name = label ? (struct span){ (const uint8_t *)label->text, label->size }
				 : printer->names->entries.items[site];
	out_bytes(printer->out, name.data, MIN(name.size, (size_t)LONGEST_SITE));
}

static void start_note(struct out *out, uint32_t *count, const char *name)
{
	out_text(out, (*count)++ ? " " : " (");
	out_text(out, name);
}

static void print_notes(struct out *out, const struct step_notes *notes)
{
	uint32_t count = 0;
	if (!notes->targets && !notes->sources)
		start_note(out, &count, "calltrace");
	if (notes->mispredicted) {
		start_note(out, &count, "predicted:");
		out_printf(out, "%.1f%%",
			   percent_of(notes->predicted, (uint64_t)notes->predicted + notes->mispredicted));
	}
	if (notes->aborts) {
		start_note(out, &count, "abort:");
		out_printf(out, "%.1f%%", percent_of(notes->aborts, notes->targets));
	}
	if (notes->timed) {
		start_note(out, &count, "cycles:");
		out_unsigned(out, notes->cycles / notes->timed, 0);
	}
	if (notes->sources && notes->rounds >= notes->sources) {
		start_note(out, &count, "iter:");
		out_unsigned(out, notes->rounds / notes->sources, 0);
		if (notes->round_cycles)
			out_printf(out, " avg_cycles:%" PRIu64, notes->round_cycles / notes->rounds);
	}
	out_text(out, count ? ")" : "");
}

static void print_site_line(const struct printer *printer, const struct call_node *node, uint32_t at)
{
	print_site(printer, node->sites[at]);
	if (node->notes)
		print_notes(printer->out, &node->notes[at]);
	out_char(printer->out, '\n');
}

void print_chain_value(struct out *out, const struct report_style *style, struct event_total weight, uint64_t total)
{
	enum chain_value value = style->chains.value;
	if (value == CHAIN_PERCENT)
		print_percent(out, percent_of(weight.period, total), 0, style->colour);
	else
		out_unsigned(out, value == CHAIN_COUNT ? weight.samples : weight.period, 0);
}

static void start_line(const struct printer *printer, bool with_bar)
{
	out_append(printer->out, &printer->prefix);
	out_char(printer->out, with_bar ? '|' : ' ');
}

static void start_branch(const struct printer *printer, bool with_bar, struct event_total weight, uint64_t total)
{
	start_line(printer, with_bar);
	out_text(printer->out, "--");
	print_chain_value(printer->out, printer->style, weight, total);
	out_text(printer->out, "--");
}

static size_t branches_to_print(const struct printer *printer, size_t count)
{
	uint32_t limit = printer->style->chains.print_limit;
	return limit ? MIN(count, limit) : count;
}

/* `whole` is what the children's values are shares of in a fractal, which also says how much it leaves out. */
static void print_branches(struct printer *printer, const struct call_node *node, struct event_total whole)
{
	bool fractal = printer->style->chains.form == CHAIN_FRACTAL;
	uint64_t total = fractal ? whole.period : printer->total;
	struct event_total rest = whole;
	for (size_t i = 0; i < branches_to_print(printer, node->child_count); i++) {
		const struct call_node *child = &node->children[i];
		rest = (struct event_total){ rest.samples - child->all.samples, rest.period - child->all.period };
		bool more = i + 1 < node->child_count || (fractal && rest.period);
		start_line(printer, true);
		out_repeat(printer->out, ' ', INDENT);
		out_char(printer->out, '\n');
		start_branch(printer, more, child->all, total);

		size_t outer = printer->prefix.size;
		out_char(&printer->prefix, more ? '|' : ' ');
		out_repeat(&printer->prefix, ' ', INDENT);
		for (uint32_t at = 0; at < child->length; at++) {
			if (at)
				out_append(printer->out, &printer->prefix);
			print_site_line(printer, child, at);
		}
		print_branches(printer, child,
			       (struct event_total){ child->all.samples - child->own.samples,
						     child->all.period - child->own.period });
		printer->prefix.size = MIN(outer, printer->prefix.size);
	}
	if (fractal && rest.period && rest.period != whole.period) {
		start_branch(printer, false, rest, total);
		out_text(printer->out, "[...]\n");
	}
}

/* What all of a row's stacks share needs no value. */
static void print_trunk(struct printer *printer, const struct call_node *trunk)
{
	const struct layout_options *layout = printer->profile ? &printer->profile->options.layout : NULL;
	/* The line above has just named the first function. */
	uint32_t first = layout && !layout->fields && layout->sort && starts_with(layout->sort, "sym");
	for (uint32_t at = first; at < first + branches_to_print(printer, trunk->length - first); at++) {
		if (at == first) {
			start_line(printer, true);
			out_char(printer->out, '\n');
		}
		out_append(printer->out, &printer->prefix);
		if (at == first) {
			out_text(printer->out, "---");
			out_repeat(&printer->prefix, ' ', 3);
		}
		print_site_line(printer, trunk, at);
	}
}

static void print_graph(struct printer *printer, const struct call_node *root, uint64_t row_period)
{
	struct event_total whole = { root->all.samples, row_period };
	out_repeat(&printer->prefix, ' ', MARGIN);
	size_t before = printer->out->size;
	if (root->child_count == 1 && root->children->all.period == row_period) {
		root = root->children;
		print_trunk(printer, root);
	}
	print_branches(printer, root, whole);
	if (printer->out->size != before)
		out_char(printer->out, '\n');
}

static bool find_endings(struct endings *endings, const struct call_node *node, uint64_t least)
{
	if (node->own.period && node->own.period >= least &&
	    !vec_append(endings, (struct ending){ node, endings->count }))
		return false;
	for (uint32_t i = 0; i < node->child_count; i++)
		if (!find_endings(endings, &node->children[i], least))
			return false;
	return true;
}

static int compare_endings(const void *left, const void *right)
{
	const struct ending *a = left, *b = right;
	int order = COMPARE(b->node->own.period, a->node->own.period);
	return order ? order : COMPARE(a->position, b->position);
}

static void print_path(const struct printer *printer, const struct call_node *node)
{
	const struct report_style *style = printer->style;
	if (!node->parent)
		return;
	print_path(printer, node->parent);
	for (uint32_t at = 0; at < node->length; at++) {
		if (style->chains.form == CHAIN_FLAT) {
			out_char(printer->out, '\n');
			out_repeat(printer->out, ' ', FLAT_MARGIN);
		} else {
			bool first = at == 0 && !node->parent->parent;
			out_text(printer->out, first ? " " : style->separator ? style->separator : ";");
		}
		print_site(printer, node->sites[at]);
	}
}

static bool print_paths(const struct printer *printer, const struct call_node *root, uint64_t least)
{
	bool flat = printer->style->chains.form == CHAIN_FLAT;
	AUTO_VEC struct endings endings = { 0 };
	if (!find_endings(&endings, root, least))
		return false;
	vec_sort(&endings, compare_endings);
	for (size_t i = 0; i < branches_to_print(printer, endings.count); i++) {
		out_repeat(printer->out, ' ', flat ? FLAT_VALUE_MARGIN : 0);
		print_chain_value(printer->out, printer->style, endings.items[i].node->own, printer->total);
		print_path(printer, endings.items[i].node);
		out_text(printer->out, flat ? "\n\n" : "\n");
	}
	return true;
}

struct call_limit chain_limit(const struct chain_style *style, uint64_t total)
{
	double share = style->least_percent / 100;
	if (style->form == CHAIN_FRACTAL)
		return (struct call_limit){ .share = share };
	return (struct call_limit){ .period = share < 1 ? (uint64_t)((double)total * share) : total + (share > 1) };
}

/* `root` is NULL if memory ran out. */
static void print_tree(struct printer printer, const struct call_node *root, uint64_t row_period,
		       struct call_limit limit)
{
	enum chain_form form = printer.style->chains.form;
	if (root && (form == CHAIN_GRAPH || form == CHAIN_FRACTAL))
		print_graph(&printer, root, row_period);
	else if (!root || !print_paths(&printer, root, limit.period))
		printer.out->failure = ENOMEM;
	out_free(&printer.prefix);
}

void print_chains(struct out *out, const struct profile *profile, const struct report_style *style,
		  const struct member *member, const struct row *row, struct arena *scratch)
{
	struct call_limit limit = chain_limit(&style->chains, member->total.period);
	arena_reset(scratch);
	print_tree((struct printer){ out, profile, style, member->total.period },
		   call_tree_build(profile, row_of_event(row, member->event->index), limit, scratch),
		   row_full_period(profile, row, member), limit);
}

void print_stacks(struct out *out, const struct call_graph *how, const struct weighted_stack *stacks, uint64_t total)
{
	AUTO(small_tree_free)
	struct small_tree tree = { how->sites, how->callers_first, chain_limit(&how->style, total) };
	const struct report_style style = { how->style };
	const struct call_node *root = small_tree_build(&tree, stacks) ? tree.root : NULL;
	print_tree((struct printer){ out, NULL, &style, total, &tree.names }, root, root ? root->all.period : 0,
		   tree.limit);
}
