#include "tui/outline.h"

#include "analysis/profile/callers.h"
#include "text/report/chains.h"
#include "text/report/report.h"

static const struct member *leader_of(const struct outline *outline)
{
	return outline->table->histogram->members.items;
}

static const struct row *row_at(const struct outline *outline, size_t index)
{
	return outline->table->histogram->rows.items[index];
}

static const struct row *leaders_row_at(const struct outline *outline, size_t index)
{
	return row_of_event(row_at(outline, index), leader_of(outline)->event->index);
}

static uint32_t level_at(const struct outline *outline, size_t index)
{
	const struct histogram *histogram = outline->table->histogram;
	return histogram->levels.count ? histogram->levels.items[index] : 0;
}

static struct call_limit limit_of(const struct outline *outline)
{
	return chain_limit(&outline->table->style->chains, leader_of(outline)->total.period);
}

static bool has_levels_below(const struct outline *outline, size_t index)
{
	return level_at(outline, index) + 1 < outline->table->profile->layout.levels;
}

static bool has_chains(const struct outline *outline, size_t index)
{
	const struct profile *profile = outline->table->profile;
	return profile->options.call_trees && row_calls_of(profile, leaders_row_at(outline, index)).passages;
}

static bool reserve_children(struct outline *outline, struct node *parent, size_t count)
{
	parent->children = count <= UINT32_MAX ? arena_array(&outline->arena, struct node, count) : NULL;
	return parent->children;
}

static void add_child(struct node *parent, struct node child)
{
	child.parent = parent;
	child.open = child.opens_children = parent->opens_children;
	parent->children[parent->child_count++] = child;
}

static bool add_rows(struct outline *outline, struct node *parent, size_t first, uint32_t level)
{
	size_t end = first, count = 0;
	for (; end < outline->table->histogram->rows.count && level_at(outline, end) >= level; end++)
		count += level_at(outline, end) == level && is_row_shown(outline->table, end);
	if (count && !reserve_children(outline, parent, count))
		return false;
	for (size_t at = first; at < end; at++)
		if (level_at(outline, at) == level && is_row_shown(outline->table, at))
			add_child(parent, (struct node){ .kind = NODE_ROW,
							 .row = at,
							 .foldable = has_levels_below(outline, at) ||
								     has_chains(outline, at) });
	return true;
}

static bool add_branches(struct outline *outline, struct node *parent, const struct call_node *call)
{
	uint32_t limit = outline->table->style->chains.print_limit;
	uint32_t count = limit ? MIN(limit, call->child_count) : call->child_count;
	if (count && !reserve_children(outline, parent, count))
		return false;
	for (const struct call_node *child = call->children; child < call->children + count; child++)
		add_child(parent, (struct node){ .kind = NODE_CALL,
						 .call = child,
						 .foldable = child->length > 1 || child->child_count });
	return true;
}

/* As in perf, a run of calls without a fork stands under its first one, unindented, and its last one leads on. */
static bool add_rest_of_run(struct outline *outline, struct node *parent)
{
	const struct call_node *call = parent->call;
	if (!reserve_children(outline, parent, call->length - 1))
		return false;
	for (uint32_t site = 1; site < call->length; site++)
		add_child(parent, (struct node){ .kind = NODE_CALL,
						 .call = call,
						 .site = site,
						 .foldable = site + 1 == call->length && call->child_count });
	return true;
}

static bool add_text(struct outline *outline, struct node *parent, struct out *text)
{
	char *rest = arena_string(&outline->arena, out_string(text));
	size_t count = 0;
	for (size_t at = 0; at < text->size; at++)
		count += text->data[at] == '\n';
	if (!rest || text->failure || (count && !reserve_children(outline, parent, count)))
		return false;
	for (const char *line; (line = strsep(&rest, "\n"));)
		if (*line)
			add_child(parent, (struct node){ .kind = NODE_TEXT, .text = line });
	return true;
}

static bool add_chains(struct outline *outline, struct node *parent)
{
	const struct text_table *table = outline->table;
	if (table->style->chains.form == CHAIN_FLAT || table->style->chains.form == CHAIN_FOLDED) {
		AUTO(out_free) struct out text = { 0 };
		AUTO(arena_free) struct arena scratch = { 0 };
		print_chains(&text, table->profile, table->style, leader_of(outline), row_at(outline, parent->row),
			     &scratch);
		return add_text(outline, parent, &text);
	}
	const struct call_node *root = call_tree_build(table->profile, leaders_row_at(outline, parent->row),
						       limit_of(outline), &outline->arena);
	return root && add_branches(outline, parent, root);
}

static bool add_below_row(struct outline *outline, struct node *node)
{
	const struct report_style *style = outline->table->style;
	bool of_rows = has_levels_below(outline, node->row);
	if (!(of_rows ? add_rows(outline, node, node->row + 1, level_at(outline, node->row) + 1)
		      : add_chains(outline, node)))
		return false;
	/* When all rows are opened at once, thousands of them would carry the remark. */
	node->foldable = node->child_count || !node->parent->opens_children;
	if (node->child_count || !node->foldable)
		return true;
	AUTO(out_free) struct out remark = { 0 };
	out_printf(&remark, "no %s >= %.2f%% (L changes the limit)\n", of_rows ? "entry" : "call chain",
		   of_rows ? style->least_percent : style->chains.least_percent);
	return add_text(outline, node, &remark);
}

/* Makes them if need be. */
static bool shows_children(struct outline *outline, struct node *node)
{
	if (!node->open || !node->foldable)
		return false;
	if (node->child_count)
		return true;
	if (node->kind == NODE_ROW)
		outline->out_of_memory |= !add_below_row(outline, node);
	else if (node->site + 1 < node->call->length)
		outline->out_of_memory |= !add_rest_of_run(outline, node);
	else
		outline->out_of_memory |= !add_branches(outline, node, node->call);
	return node->child_count;
}

void outline_start(struct outline *outline, const struct text_table *table)
{
	outline_free(outline);
	*outline = (struct outline){ table };
	outline->out_of_memory = !add_rows(outline, &outline->root, 0, 0);
}

void outline_free(struct outline *outline)
{
	arena_free(&outline->arena);
}

static struct node *last_within(struct outline *outline, struct node *node)
{
	while (shows_children(outline, node))
		node = &node->children[node->child_count - 1];
	return node;
}

/* The next line that is not below `node`, but is below `top`. */
static struct node *skip(struct node *node, const struct node *top)
{
	for (; node != top; node = node->parent)
		if (node + 1 < node->parent->children + node->parent->child_count)
			return node + 1;
	return NULL;
}

struct node *outline_first(struct outline *outline)
{
	return outline->root.children;
}

struct node *outline_last(struct outline *outline)
{
	struct node *root = &outline->root;
	return root->child_count ? last_within(outline, &root->children[root->child_count - 1]) : NULL;
}

struct node *outline_next(struct outline *outline, struct node *node)
{
	return shows_children(outline, node) ? node->children : skip(node, &outline->root);
}

struct node *outline_previous(struct outline *outline, struct node *node)
{
	if (node != node->parent->children)
		return last_within(outline, node - 1);
	return node->parent == &outline->root ? NULL : node->parent;
}

void node_open_all(struct node *node, bool open)
{
	for (struct node *at = node; at; at = at->child_count ? at->children : skip(at, node))
		at->open = at->opens_children = open;
}

struct node *node_row(struct node *node)
{
	while (node->kind != NODE_ROW)
		node = node->parent;
	return node;
}

uint32_t node_depth(const struct node *node)
{
	uint32_t depth = 0;
	for (node = node->parent; node->parent; node = node->parent)
		depth++;
	return depth;
}

uint64_t outline_call_total(const struct outline *outline, struct node *node)
{
	const struct call_node *call = node->call, *root = call->parent;
	while (root->parent)
		root = root->parent;
	uint64_t row_period =
		row_full_period(outline->table->profile, row_at(outline, node_row(node)->row), leader_of(outline));
	if (root->child_count == 1 && root->children->all.period == row_period)
		root = root->children;
	if (node->site || call == root)
		return 0;
	if (outline->table->style->chains.form != CHAIN_FRACTAL)
		return leader_of(outline)->total.period;
	return call->parent == root ? row_period : call->parent->all.period - call->parent->own.period;
}
