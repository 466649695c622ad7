#include "analysis/stacks/small_tree.h"

#include "analysis/profile/steps.h"

struct named_path {
	uint32_t *sites;
	uint32_t length;
	struct event_total weight;
};

static int compare_paths(const void *left, const void *right)
{
	const struct named_path *a = left, *b = right;
	for (uint32_t i = 0; i < MIN(a->length, b->length); i++)
		if (a->sites[i] != b->sites[i])
			return COMPARE(a->sites[i], b->sites[i]);
	return COMPARE(a->length, b->length);
}

static int compare_children(const void *left, const void *right, void *names)
{
	const struct call_node *a = left, *b = right;
	const struct span *texts = ((const struct interner *)names)->entries.items;
	return COMPARE(b->all.period, a->all.period)
		       ?: strcmp((const char *)texts[*a->sites].data, (const char *)texts[*b->sites].data);
}

/* The paths are sorted, and have the first `depth` sites in common. */
static bool add_children(struct small_tree *tree, struct call_node *node, const struct named_path *path,
			 const struct named_path *end, uint32_t depth)
{
	AUTO_VEC VEC(struct call_node) children = { 0 };
	for (const struct named_path *each = path; each < end; each++) {
		event_total_add(&node->all, each->weight);
		if (each->length == depth)
			event_total_add(&node->own, path++->weight);
	}
	for (const struct named_path *last = path; path < end; path = ++last) {
		while (last + 1 < end && last[1].sites[depth] == path->sites[depth])
			last++;
		struct call_node child = { path->sites + depth, 1 };
		while (depth + child.length < MIN(path->length, last->length) &&
		       path->sites[depth + child.length] == last->sites[depth + child.length])
			child.length++;
		if (!add_children(tree, &child, path, last + 1, depth + child.length))
			return false;
		bool is_kept =
			child.all.period >= tree->limit.period &&
			(double)child.all.period >= tree->limit.share * (double)(node->all.period - node->own.period);
		if (is_kept && !vec_append(&children, child))
			return false;
	}
	if (!children.count)
		return true;
	qsort_r(children.items, children.count, sizeof *children.items, compare_children, &tree->names);
	node->child_count = (uint32_t)children.count;
	node->children = arena_copy(&tree->arena, children.items, children.count * sizeof *children.items);
	return node->children;
}

static void link_parents(struct call_node *node)
{
	for (uint32_t i = 0; i < node->child_count; i++) {
		node->children[i].parent = node;
		link_parents(&node->children[i]);
	}
}

static bool name_sites(struct small_tree *tree, struct stack stack, uint32_t *sites)
{
	AUTO(out_free) struct out text = { 0 };
	for (uint32_t i = 0; i < stack.count; i++) {
		text.size = 0;
		print_call_site(&text, &stack.entries[tree->callers_first ? stack.count - 1 - i : i], tree->sites);
		if (text.failure || (sites[i] = intern(&tree->names, text.data, text.size)) == INTERN_FAILED)
			return false;
	}
	return true;
}

bool small_tree_build(struct small_tree *tree, const struct weighted_stack *stacks)
{
	AUTO_VEC VEC(struct named_path) paths = { 0 };
	for (; stacks; stacks = stacks->next) {
		struct named_path path = { arena_array(&tree->arena, uint32_t, stacks->stack.count + 1),
					   stacks->stack.count, stacks->weight };
		if (!path.sites || !name_sites(tree, stacks->stack, path.sites) || !vec_append(&paths, path))
			return false;
	}
	vec_sort(&paths, compare_paths);
	struct call_node *root = arena_new(&tree->arena, struct call_node);
	if (!root || (paths.count && !add_children(tree, root, paths.items, paths.items + paths.count, 0)))
		return false;
	link_parents(root);
	tree->root = root;
	return true;
}

void small_tree_free(struct small_tree *tree)
{
	interner_free(&tree->names);
	arena_free(&tree->arena);
}
