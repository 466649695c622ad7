#include "export/html/call_nodes.h"

/* At about 8 bytes each. */
enum { MOST_NODES = 300000 };
/* With more names of threads than this, most would be too narrow to draw. */
enum { MOST_COMMANDS = 100 };

struct grower {
	struct call_nodes *tree;
	const struct collapsed *collapsed;
	struct profile_extent profile;
	VEC(uint32_t) functions; /* by the collapsed stacks's function */
	VEC(uint32_t) commands;	 /* by thread; empty if stacks do not start with their command */
	struct table by_name;	 /* the profile's functions plus one, by name and kind */
	struct out text;
	bool failed;
};

/* After a failure, this and the calls below give 0. */
static uint32_t enter(struct grower *grower, struct interner *list, const void *item, size_t size)
{
	uint32_t id = intern(list, item, size);
	grower->failed |= id == INTERN_FAILED;
	return grower->failed ? 0 : id;
}

static uint32_t binary_named(struct grower *grower, const char *name)
{
	return enter(grower, &grower->tree->binaries, name, strlen(name));
}

static uint32_t add_function(struct grower *grower, struct page_function function)
{
	function.name = intern_string(&grower->tree->names, function.name);
	grower->failed |= !function.name;
	return enter(grower, &grower->tree->functions, &function, sizeof function);
}

static uint32_t add_mark(struct grower *grower, const char *name, enum code_kind kind)
{
	return add_function(grower, (struct page_function){ name, 0, binary_named(grower, ""), kind });
}

static uint32_t binary_of(struct grower *grower, uint32_t id)
{
	const struct collapsed_binary *binary = collapsed_binary_at(grower->collapsed, id);
	return binary_named(grower, page_binary_name(binary->kind, binary->short_name));
}

static enum code_kind kind_of_wait(const char *name)
{
	return same_text(name, "[blocked]")    ? CODE_BLOCKED
	       : same_text(name, "[runnable]") ? CODE_RUNNABLE
	       : starts_with(name, "[woke ")   ? CODE_WOKE
					       : CODE_UNKNOWN_STATE;
}

enum code_kind kind_of_code(bool inlined, bool kernel, enum object_kind object)
{
	return inlined ? CODE_INLINED : kernel ? CODE_KERNEL : object == OBJECT_JIT ? CODE_JIT : CODE_USER;
}

/* Addresses mean nothing from one build to the next. */
static uint32_t add_code(struct grower *grower, struct page_function function)
{
	function.start = grower->collapsed->inputs.count == 1 ? function.start : 0;
	return add_function(grower, function);
}

uint32_t call_nodes_function(struct call_nodes *tree, const struct collapsed *collapsed, struct named_code code)
{
	struct grower grower = { tree, collapsed };
	uint32_t id =
		add_code(&grower, (struct page_function){ code.name, code.start, binary_named(&grower, code.binary),
							  (uint32_t)code.kind });
	return grower.failed ? INTERN_FAILED : id;
}

/* A binary of the baseline may have been renamed since, so if the profile lacks it, names alone match. */
static uint32_t function_of(struct grower *grower, uint32_t id, size_t profile_binaries)
{
	const struct collapsed *collapsed = grower->collapsed;
	const struct collapsed_function *function = collapsed_function_at(collapsed, id);
	if (function->of_wait)
		return add_mark(grower, function->name, kind_of_wait(function->name));
	enum object_kind object = collapsed_binary_at(collapsed, function->binary)->kind;
	enum code_kind kind = kind_of_code(function->inlined, function->kernel, object);
	uint32_t binary = binary_of(grower, function->binary);
	union table_value *namesake = table_put(&grower->by_name, (uintptr_t)function->name, kind);
	grower->failed |= !namesake;
	if (!namesake)
		return 0;
	if (binary >= profile_binaries && function->name && namesake->number)
		return (uint32_t)namesake->number - 1;

	grower->text.size = 0;
	if (object == OBJECT_JIT && !function->name)
		out_text(&grower->text, page_binary_name(OBJECT_JIT, NULL));
	else
		print_collapsed_function(&grower->text, collapsed, id);
	uint32_t made =
		add_code(grower, (struct page_function){ out_string(&grower->text), function->start, binary, kind });
	if (binary < profile_binaries && !namesake->number)
		namesake->number = made + 1;
	return made;
}

static bool has_too_many_commands(struct grower *grower)
{
	AUTO(table_free) struct table names = { 0 };
	for (uint32_t id = 0; id < collapsed_thread_count(grower->collapsed); id++)
		grower->failed |= !table_put(&names, (uintptr_t)collapsed_thread_at(grower->collapsed, id)->comm, 0);
	return names.count > MOST_COMMANDS;
}

/* "pool-3-thread-17" gives "pool-#-thread-#". */
static const char *without_numbers(struct out *text, const char *name)
{
	text->size = 0;
	while (*name) {
		size_t digits = strspn(name, "0123456789");
		out_bytes(text, digits ? "#" : name, 1);
		name += digits ?: 1;
	}
	return out_string(text);
}

static bool list_commands(struct grower *grower)
{
	bool joined = has_too_many_commands(grower);
	for (uint32_t id = 0; id < collapsed_thread_count(grower->collapsed); id++) {
		const char *name = collapsed_thread_at(grower->collapsed, id)->comm;
		if (!vec_append(&grower->commands,
				add_mark(grower, joined ? without_numbers(&grower->text, name) : name, CODE_COMMAND)))
			return false;
	}
	return true;
}

static bool list_functions(struct grower *grower)
{
	const struct collapsed *collapsed = grower->collapsed;
	add_mark(grower, "all", CODE_COMMAND);
	for (uint32_t id = 0; id < grower->profile.binaries; id++)
		binary_of(grower, id);
	size_t profile_binaries = grower->tree->binaries.entries.count;
	for (uint32_t id = 0; id < collapsed_function_count(collapsed); id++)
		if (!vec_append(&grower->functions, function_of(grower, id, profile_binaries)))
			return false;
	/* With commands at the root, a program that was renamed would share no stack with its baseline. */
	bool compared = grower->profile.inputs < collapsed->inputs.count;
	return (compared || list_commands(grower)) && !grower->failed && !grower->text.failure;
}

static uint32_t add_node(struct grower *grower, struct node_list *nodes, uint32_t parent, uint32_t function)
{
	grower->failed |= !vec_append(&nodes->list, (struct page_node){ parent, function });
	return grower->failed ? 0 : (uint32_t)nodes->list.count - 1;
}

/* Most nodes have one child, so most steps need no table. */
static uint32_t child_of(struct grower *grower, struct node_list *nodes, uint32_t parent, uint32_t function)
{
	uint32_t first = nodes->list.items[parent].first_child;
	if (!first) {
		first = add_node(grower, nodes, parent, function);
		nodes->list.items[parent].first_child = first;
	}
	if (nodes->list.items[first].function == function)
		return first;
	union table_value *child = table_put(&nodes->children, parent, function);
	grower->failed |= !child;
	if (child && !child->number)
		child->number = add_node(grower, nodes, parent, function);
	return child ? (uint32_t)child->number : 0;
}

static bool add_stack(struct grower *grower, const struct collapsed_stack *stack)
{
	struct node_list *nodes = &grower->tree->nodes;
	uint32_t node = grower->commands.count ? child_of(grower, nodes, 0, grower->commands.items[stack->thread]) : 0;
	for (uint32_t depth = stack->depth; depth--;) {
		const struct collapsed_location *location =
			collapsed_location_at(grower->collapsed, stack->locations[depth]);
		for (uint32_t line = location->count; line--;)
			node = child_of(grower, nodes, node, grower->functions.items[location->lines[line].function]);
	}
	return !grower->failed && vec_append(&grower->tree->ends, node);
}

static void node_list_free(struct node_list *nodes)
{
	vec_free(&nodes->list);
	table_free(&nodes->children);
}

/* Each event weighs the same, so that a rare one is not pruned for the sake of a frequent one. */
static double weight_of_stack(const struct collapsed *collapsed, uint32_t stack)
{
	uint64_t whole = collapsed->events.items[collapsed_stack_at(collapsed, stack)->event].period;
	return whole ? (double)collapsed->counts.items[stack].period / (double)whole : 0;
}

static int compare_weights(const void *a, const void *b)
{
	return COMPARE(*(const double *)b, *(const double *)a);
}

/* Copies the nodes that weigh more than `cut`. For each node, `moved` gets the one that its own samples go to. */
static void keep_heavier(struct grower *grower, const double *weights, double cut, struct node_list *kept,
			 uint32_t *moved)
{
	const struct call_nodes *tree = grower->tree;
	const struct page_node *nodes = tree->nodes.list.items;
	add_node(grower, kept, 0, 0);
	for (uint32_t node = 1; !grower->failed && node < tree->nodes.list.count; node++) {
		uint32_t parent = moved[nodes[node].parent];
		moved[node] = weights[node] > cut ? child_of(grower, kept, parent, nodes[node].function) : parent;
	}
}

static enum code_kind kind_of_node(const struct call_nodes *tree, uint32_t node)
{
	return page_function_at(tree, tree->nodes.list.items[node].function)->kind;
}

uint32_t holder_of_node(const struct call_nodes *tree, uint32_t node)
{
	while (kind_of_node(tree, node) == CODE_INLINED || kind_of_node(tree, node) >= CODE_BLOCKED)
		node = tree->nodes.list.items[node].parent;
	return node;
}

/* Where a stack ends among the kept nodes. It keeps the function that holds its end, and its wait. */
static uint32_t pruned_end(struct grower *grower, const double *weights, double cut, struct node_list *kept,
			   const uint32_t *moved, uint32_t end)
{
	const struct page_node *nodes = grower->tree->nodes.list.items;
	uint32_t holder = holder_of_node(grower->tree, end), node = moved[end];
	if (weights[holder] <= cut) {
		if (nodes[holder].parent && weights[nodes[holder].parent] <= cut)
			node = child_of(grower, kept, node, add_mark(grower, "[pruned]", CODE_PRUNED));
		node = child_of(grower, kept, node, nodes[holder].function);
	}
	bool lost_wait = weights[end] <= cut && kind_of_node(grower->tree, end) >= CODE_BLOCKED;
	return lost_wait ? child_of(grower, kept, node, nodes[end].function) : node;
}

static bool measure_loss(struct grower *grower, const double *weights, double cut)
{
	const struct collapsed *collapsed = grower->collapsed;
	struct call_nodes *tree = grower->tree;
	AUTO_FREE double *lost = calloc(collapsed->events.count, 4 * sizeof *lost);
	if (!lost)
		return false;
	double *whole = lost + 2 * collapsed->events.count;
	for (uint32_t stack = 0; stack < tree->ends.count; stack++) {
		size_t part =
			2 * (size_t)collapsed_stack_at(collapsed, stack)->event + (stack >= grower->profile.stacks);
		double period = (double)collapsed->counts.items[stack].period;
		whole[part] += period;
		lost[part] += weights[tree->ends.items[stack]] > cut ? 0 : period;
	}
	for (size_t part = 0; part < 2 * collapsed->events.count; part++)
		if (whole[part] > 0)
			tree->pruned_share = MAX(tree->pruned_share, lost[part] / whole[part]);
	return true;
}

static bool prune(struct grower *grower)
{
	struct call_nodes *tree = grower->tree;
	size_t count = tree->nodes.list.count, stacks = tree->ends.count;
	AUTO_FREE double *weights = calloc(count, 2 * sizeof *weights);
	AUTO_FREE uint32_t *moved = calloc(count + stacks, sizeof *moved);
	if (!weights || !moved)
		return false;
	double *ranked = weights + count, cut = 0;
	uint32_t *ends = moved + count;
	for (uint32_t stack = 0; stack < stacks; stack++)
		weights[tree->ends.items[stack]] += weight_of_stack(grower->collapsed, stack);
	for (size_t node = count - 1; node; node--)
		weights[tree->nodes.list.items[node].parent] += weights[node];
	qsort(memcpy(ranked, weights, count * sizeof *weights), count, sizeof *ranked, compare_weights);

	/* How many nodes the ends of the pruned stacks need is known only afterwards. */
	AUTO(node_list_free) struct node_list kept = { 0 };
	for (size_t room = MOST_NODES * 3 / 4; room && (!kept.list.count || kept.list.count > MOST_NODES); room /= 2) {
		node_list_free(&kept);
		cut = ranked[room];
		keep_heavier(grower, weights, cut, &kept, moved);
		for (size_t stack = 0; !grower->failed && stack < stacks; stack++)
			ends[stack] = pruned_end(grower, weights, cut, &kept, moved, tree->ends.items[stack]);
	}
	if (grower->failed || !measure_loss(grower, weights, cut))
		return false;
	memcpy(tree->ends.items, ends, stacks * sizeof *ends);
	struct node_list whole = tree->nodes;
	tree->nodes = kept;
	kept = whole;
	return true;
}

static void grower_free(struct grower *grower)
{
	vec_free(&grower->functions);
	vec_free(&grower->commands);
	table_free(&grower->by_name);
	out_free(&grower->text);
}

bool call_nodes_build(struct call_nodes *tree, const struct collapsed *collapsed, struct profile_extent profile)
{
	AUTO(grower_free) struct grower grower = { tree, collapsed, profile };
	if (!list_functions(&grower) || !vec_append(&tree->nodes.list, (struct page_node){ 0 }))
		return false;
	for (uint32_t stack = 0; stack < collapsed_stack_count(collapsed); stack++)
		if (!add_stack(&grower, collapsed_stack_at(collapsed, stack)))
			return false;
	table_free(&tree->nodes.children);
	return tree->nodes.list.count <= MOST_NODES || prune(&grower);
}

void call_nodes_free(struct call_nodes *tree)
{
	interner_free(&tree->binaries);
	interner_free(&tree->functions);
	interner_free(&tree->names);
	node_list_free(&tree->nodes);
	vec_free(&tree->ends);
}
