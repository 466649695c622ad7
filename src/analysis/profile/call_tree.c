#include "analysis/profile/call_tree.h"

#include <math.h>

#include "analysis/profile/callers.h"

/* Tails that all start with the same step, or are all empty. */
struct segment {
	struct tails tails;
	uint32_t site; /* of that step, or NO_LABEL */
	struct event_total weight;
};

struct unbuilt_node {
	struct call_node *node;
	struct tails *tails; /* its own; they all start with the same site */
	size_t count;
};

/* The segments of one site. */
struct bundle {
	struct event_total weight;
	const struct label *site;
	const struct segment *segments;
	size_t count;
};

struct builder {
	const struct profile *profile;
	const struct stacks *stacks;
	struct call_limit limit;
	struct arena *arena;
	VEC(struct unbuilt_node) unbuilt; /* a list, not recursion, since the input decides the depth */
	VEC(uint32_t) sites;
	VEC(struct segment) segments;
	VEC(struct bundle) bundles;
};

static uint32_t step_of_path(const struct path *path, uint32_t position)
{
	return position < path->length ? path->steps[position] : NO_STEP;
}

/* The end of the paths from `low` on that go on with the same step. */
static uint32_t end_of_segment(const struct path *paths, struct tails tails, uint32_t step)
{
	uint32_t inside = tails.low, outside = tails.high - 1;
	if (outside == inside || step_of_path(&paths[outside], tails.start) == step)
		return tails.high;
	while (outside - inside > 1) {
		uint32_t middle = inside + (outside - inside) / 2;
		*(step_of_path(&paths[middle], tails.start) == step ? &inside : &outside) = middle;
	}
	return outside;
}

static bool add_segments(struct builder *builder, struct tails tails)
{
	const struct path *paths = builder->stacks->paths.items;
	for (uint32_t end; tails.low < tails.high; tails.low = end) {
		uint32_t step = step_of_path(&paths[tails.low], tails.start);
		end = end_of_segment(paths, tails, step);
		struct path before = tails.low ? paths[tails.low - 1] : (struct path){ 0 };
		struct segment segment = { { tails.low, end, tails.start },
					   site_of_step(builder->stacks, step),
					   { paths[end - 1].samples - before.samples,
					     paths[end - 1].period - before.period } };
		if (!vec_append(&builder->segments, segment))
			return false;
	}
	return true;
}

/* How many of the first `most` sites of `steps` all these tails start with. Being sorted, the outer two tell. */
static uint32_t shared_sites(const struct stacks *stacks, struct tails tails, const uint32_t *steps, uint32_t most)
{
	const struct path *first = &stacks->paths.items[tails.low], *last = &stacks->paths.items[tails.high - 1];
	const uint32_t *own = first->steps + tails.start;
	most = MIN(most, first->length - tails.start);
	if (first != last)
		most = common_steps(own, last->steps + tails.start, MIN(most, last->length - tails.start));
	uint32_t same = 1;
	while (same < most &&
	       (own[same] == steps[same] || site_of_step(stacks, own[same]) == site_of_step(stacks, steps[same])))
		same++;
	return same;
}

/* Adds a run that all the tails share to the builder's sites, and makes segments of what is left of them. */
static bool take_run(struct builder *builder, const struct tails *tails, size_t count)
{
	const struct stacks *stacks = builder->stacks;
	const uint32_t *steps = stacks->paths.items[tails->low].steps + tails->start;
	uint32_t shared = stacks->paths.items[tails->low].length - tails->start;
	for (size_t i = 0; i < count && shared > 1; i++)
		shared = shared_sites(stacks, tails[i], steps, shared);
	for (uint32_t at = 0; at < shared; at++)
		if (!vec_append(&builder->sites, site_of_step(stacks, steps[at])))
			return false;
	builder->segments.count = 0;
	for (size_t i = 0; i < count; i++)
		if (!add_segments(builder, (struct tails){ tails[i].low, tails[i].high, tails[i].start + shared }))
			return false;
	return true;
}

/* NULL when memory runs out. */
static struct tails *copy_tails(const struct segment *segments, size_t count)
{
	struct tails *tails = reallocarray(NULL, count, sizeof *tails);
	for (size_t i = 0; tails && i < count; i++)
		tails[i] = segments[i].tails;
	return tails;
}

static bool segments_go_one_way(const struct builder *builder)
{
	vec_each(segment, &builder->segments)
		if (segment->site == NO_LABEL || segment->site != builder->segments.items->site)
			return false;
	return builder->segments.count;
}

/* Different steps may have one site, so a run can end where the tree does not branch. The node then goes on. */
static bool take_sites(struct builder *builder, struct unbuilt_node task)
{
	builder->sites.count = 0;
	bool taken = take_run(builder, task.tails, task.count);
	while (taken && segments_go_one_way(builder)) {
		AUTO_FREE struct tails *rest = copy_tails(builder->segments.items, builder->segments.count);
		taken = rest && take_run(builder, rest, builder->segments.count);
	}
	task.node->length = (uint32_t)builder->sites.count;
	task.node->sites = arena_copy(builder->arena, builder->sites.items, builder->sites.count * sizeof(uint32_t));
	return taken && task.node->sites;
}

/* A three-way partition, which takes one pass where most segments go the same way. */
static bool bundle_segments(struct builder *builder, struct segment *segments, size_t count)
{
	while (count) {
		uint32_t pivot = segments[count / 2].site;
		struct event_total weight = { 0 };
		size_t low = 0, high = count;
		for (size_t at = 0; at < high;) {
			struct segment segment = segments[at];
			if (segment.site == pivot) {
				event_total_add(&weight, segments[at++].weight);
			} else if (segment.site < pivot) {
				segments[at++] = segments[low];
				segments[low++] = segment;
			} else {
				segments[at] = segments[--high];
				segments[high] = segment;
			}
		}
		struct bundle bundle = { weight, label_at(&builder->profile->labels, pivot), segments + low,
					 high - low };
		bool fewer_low = low < count - high;
		if (!vec_append(&builder->bundles, bundle) ||
		    !bundle_segments(builder, fewer_low ? segments : segments + high, fewer_low ? low : count - high))
			return false;
		segments += fewer_low ? high : 0;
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

static bool postpone(struct builder *builder, struct call_node *node, const struct bundle *bundle)
{
	if (!vec_reserve(&builder->unbuilt, builder->unbuilt.count + 1))
		return false;
	struct tails *tails = copy_tails(bundle->segments, bundle->count);
	builder->unbuilt.items[builder->unbuilt.count++] = (struct unbuilt_node){ node, tails, bundle->count };
	return tails;
}

/* NULL when memory runs out. */
static struct step_notes *sum_notes(const struct builder *builder, struct unbuilt_node task)
{
	struct step_notes *sums = arena_array(builder->arena, struct step_notes, task.node->length);
	for (const struct tails *tails = task.tails; sums && tails < task.tails + task.count; tails++) {
		for (uint32_t path = tails->low; path < tails->high; path++) {
			const struct step_notes *notes =
				table_get(&builder->stacks->notes, (uintptr_t)builder->stacks->paths.items[path].steps,
					  0)
					.pointer;
			for (uint32_t at = 0; at < task.node->length; at++)
				step_notes_add(&sums[at], &notes[tails->start + at]);
		}
	}
	return sums;
}

static bool add_children(struct builder *builder, struct call_node *node)
{
	builder->bundles.count = 0;
	if (!bundle_segments(builder, builder->segments.items, builder->segments.count))
		return false;
	drop_light_bundles(builder, node);
	vec_sort(&builder->bundles, compare_bundles);
	node->children = arena_array(builder->arena, struct call_node, builder->bundles.count);
	if (!node->children)
		return false;
	vec_each(bundle, &builder->bundles) {
		struct call_node *child = &node->children[node->child_count++];
		*child = (struct call_node){ .all = bundle->weight, .parent = node };
		if (!postpone(builder, child, bundle))
			return false;
	}
	return true;
}

static bool build(struct builder *builder, const struct row *row, struct call_node *root)
{
	for (uint32_t next = row_calls_of(builder->profile, row).passages; next;) {
		const struct passage *passage = &builder->stacks->passages.items[next - 1];
		if (!add_segments(builder, passage->tails))
			return false;
		next = passage->next;
	}
	vec_each(segment, &builder->segments)
		event_total_add(&root->all, segment->weight);
	bool built = add_children(builder, root);
	while (built && builder->unbuilt.count) {
		struct unbuilt_node task = builder->unbuilt.items[--builder->unbuilt.count];
		built = take_sites(builder, task) && add_children(builder, task.node);
		if (built && builder->stacks->notes.count)
			built = (task.node->notes = sum_notes(builder, task));
		free(task.tails);
	}
	return built;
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
	struct builder builder = { profile, profile->stacks, limit, arena };
	bool built = build(&builder, row, root);
	vec_each(task, &builder.unbuilt)
		free(task->tails);
	vec_free(&builder.unbuilt);
	vec_free(&builder.sites);
	vec_free(&builder.segments);
	vec_free(&builder.bundles);
	return built ? root : NULL;
}
