#include "analysis/call_tree.h"

#include <math.h>

#include "analysis/stacks.h"

/* What is left of a stack below the node that is being built. */
struct tail {
	const uint32_t *sites;
	uint32_t length;
	uint32_t path;
};

struct unbuilt_node {
	struct call_node *node;
	struct tail *tails;
	size_t count;
};

/* The tails that go on with the same site. */
struct bundle {
	struct call_weight weight;
	const struct label *site;
	struct tail *tails;
	size_t count;
};

struct builder {
	const struct profile *profile;
	struct call_limit limit;
	struct arena *arena;
	VEC(struct unbuilt_node) unbuilt; /* a list, not recursion, since the input decides the depth */
	VEC(struct bundle) bundles;
};

static void add_weight(struct call_weight *sum, const struct builder *builder, const struct tail *tail)
{
	const struct path *path = &builder->profile->stacks->paths.items[tail->path];
	sum->samples += path->samples;
	sum->period += path->period;
}

static uint32_t next_site(const struct tail *tail)
{
	return tail->length ? tail->sites[0] : NO_LABEL;
}

static void take_shared_run(struct unbuilt_node task)
{
	const uint32_t *sites = task.tails[0].sites;
	uint32_t shared = task.tails[0].length;
	for (size_t i = 1; i < task.count && shared > 1; i++) {
		uint32_t same = 1, most = MIN(shared, task.tails[i].length);
		while (same < most && task.tails[i].sites[same] == sites[same])
			same++;
		shared = same;
	}
	task.node->sites = sites;
	task.node->length = shared;
	for (size_t i = 0; i < task.count; i++) {
		task.tails[i].sites += shared;
		task.tails[i].length -= shared;
	}
}

/* A three-way partition, which takes one pass where most tails go the same way. */
static bool bundle_tails(struct builder *builder, struct tail *tails, size_t count)
{
	while (count) {
		uint32_t pivot = next_site(&tails[count / 2]);
		struct call_weight weight = { 0 };
		size_t low = 0, high = count;
		for (size_t at = 0; at < high;) {
			struct tail tail = tails[at];
			uint32_t site = next_site(&tail);
			if (site == pivot) {
				add_weight(&weight, builder, &tails[at++]);
			} else if (site < pivot) {
				tails[at++] = tails[low];
				tails[low++] = tail;
			} else {
				tails[at] = tails[--high];
				tails[high] = tail;
			}
		}
		struct bundle bundle = { weight, label_at(&builder->profile->labels, pivot), tails + low, high - low };
		bool fewer_low = low < count - high;
		if (!vec_append(&builder->bundles, bundle) ||
		    !bundle_tails(builder, fewer_low ? tails : tails + high, fewer_low ? low : count - high))
			return false;
		tails += fewer_low ? high : 0;
		count = fewer_low ? count - high : low;
	}
	return true;
}

static int compare_bundles(const void *left, const void *right)
{
	const struct bundle *a = left, *b = right;
	if (a->weight.period != b->weight.period)
		return COMPARE(b->weight.period, a->weight.period);
	int order = strcmp(b->site->text + b->site->size + 1, a->site->text + a->site->size + 1);
	return order ? order : labels_compare(a->site, b->site, 0);
}

static void drop_light_bundles(struct builder *builder, struct call_node *node)
{
	vec_each(bundle, &builder->bundles)
		if (!bundle->site)
			node->own = bundle->weight;
	double least = ceil((double)(node->all.period - node->own.period) * builder->limit.share);
	size_t kept = 0;
	vec_each(bundle, &builder->bundles)
		if (bundle->site && bundle->weight.period >= builder->limit.period &&
		    (double)bundle->weight.period >= least)
			builder->bundles.items[kept++] = *bundle;
	builder->bundles.count = kept;
}

static bool add_children(struct builder *builder, struct unbuilt_node task)
{
	struct call_node *node = task.node;
	builder->bundles.count = 0;
	if (!bundle_tails(builder, task.tails, task.count))
		return false;
	drop_light_bundles(builder, node);
	vec_sort(&builder->bundles, compare_bundles);
	node->children = arena_array(builder->arena, struct call_node, builder->bundles.count);
	if (!node->children)
		return false;
	vec_each(bundle, &builder->bundles) {
		struct call_node *child = &node->children[node->child_count++];
		*child = (struct call_node){ .all = bundle->weight, .parent = node };
		if (!vec_append(&builder->unbuilt, (struct unbuilt_node){ child, bundle->tails, bundle->count }))
			return false;
	}
	return true;
}

static bool build(struct builder *builder, const struct row *row, struct call_node *root)
{
	const struct stacks *stacks = builder->profile->stacks;
	AUTO_VEC VEC(struct tail) tails = { 0 };
	for (uint32_t next = row_calls_of(builder->profile, row).passages; next;) {
		const struct passage *passage = &stacks->passages.items[next - 1];
		const struct path *path = &stacks->paths.items[passage->path];
		if (!vec_append(&tails, (struct tail){ path->sites + passage->start, path->length - passage->start,
						       passage->path }))
			return false;
		add_weight(&root->all, builder, &vec_last(&tails));
		next = passage->next;
	}
	if (!add_children(builder, (struct unbuilt_node){ root, tails.items, tails.count }))
		return false;
	while (builder->unbuilt.count) {
		struct unbuilt_node task = builder->unbuilt.items[--builder->unbuilt.count];
		take_shared_run(task);
		if (!add_children(builder, task))
			return false;
	}
	return true;
}

const struct call_node *call_tree_build(const struct profile *profile, const struct row *row, struct call_limit limit,
					struct arena *arena)
{
	struct call_node *root = arena_new(arena, struct call_node);
	if (!root || !row)
		return root;
	const struct layout *layout = &profile->layout;
	if (row->counts[layout->children_slot ? layout->children_slot : SLOT_PERIOD] < limit.period)
		return root;
	struct builder builder = { profile, limit, arena };
	bool built = build(&builder, row, root);
	vec_free(&builder.unbuilt);
	vec_free(&builder.bundles);
	return built ? root : NULL;
}
