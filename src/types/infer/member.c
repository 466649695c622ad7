#include "types/infer/member.h"

#include <inttypes.h>

#include "types/flow/value.h"

/* Unions within unions multiply the paths, so the search counts its steps. */
enum { MAX_VISITS = 2048 };

struct search {
	bool wants_bit_field;
	uint32_t visits;
};

void probe_add_stride(struct probe *probe, uint64_t stride)
{
	if (stride && probe->stride_count == MAX_STRIDES)
		probe->strides[0] = common_divisor(probe->strides[0], stride);
	else if (stride)
		probe->strides[probe->stride_count++] = stride;
}

bool probe_step_through(struct probe *probe, uint64_t element_size)
{
	uint32_t before = probe->stride_count;
	probe->stride_count = 0;
	for (uint32_t i = 0; i < before; i++)
		if (probe->strides[i] % element_size)
			probe->strides[probe->stride_count++] = probe->strides[i];
	return probe->stride_count < before;
}

static void fit_scalar(const struct data_type *type, uint64_t offset, const struct probe *probe, struct fit *fit)
{
	bool inside = offset + probe->width <= type->size;
	if (probe->stride_count || (!inside && offset))
		return;
	fit->quality = probe->width == type->size ? FIT_EXACT : FIT_LOOSE;
	fit->affinity = 8U * inside + 4U * (probe->is_float == (type->kind == TYPE_FLOAT)) +
			2U * (probe->is_pointer && type->kind == TYPE_POINTER) + (probe->is_signed && type->is_signed);
	fit->leaf = type;
}

static void fit_bit_field(const struct search *search, const struct data_member *member, uint64_t offset,
			  const struct probe *probe, struct fit *fit)
{
	uint64_t bit = offset * 8 + (uint64_t)probe->bit;
	if (probe->stride_count || (search->wants_bit_field && bit - member->bit_offset >= member->bit_count))
		return;
	fit->quality = search->wants_bit_field || member->bit_count == probe->width * 8 ? FIT_EXACT : FIT_LOOSE;
	fit->leaf = member->type;
}

static int compare_fits(const struct fit *a, const struct fit *b)
{
	return a->quality != b->quality ? COMPARE(a->quality, b->quality) : COMPARE(a->affinity, b->affinity);
}

static void descend(struct search *search, const struct data_type *type, uint64_t offset, const struct probe *probe,
		    struct fit *fit);

static void fit_members(struct search *search, const struct data_type *type, uint64_t offset, const struct probe *probe,
			struct fit *fit)
{
	struct fit best = *fit;
	bool tied = false;
	for (uint32_t i = 0; i < type->member_count && fit->depth < MAX_PATH; i++) {
		const struct data_member *member = &type->members[i];
		uint64_t inner = offset - member->offset;
		if (offset < member->offset ||
		    (inner >= member->size && (i + 1 < type->member_count || !is_open_ended(member->type))))
			continue;
		struct fit trial = *fit;
		trial.path[trial.depth++] = member;
		if (member->bit_count)
			fit_bit_field(search, member, inner, probe, &trial);
		else
			descend(search, member->type, inner, probe, &trial);
		int order = compare_fits(&trial, &best);
		if (order > 0)
			best = trial;
		else if (!order && type->kind == TYPE_UNION && best.leaf &&
			 (!trial.leaf || !same_layout(best.leaf, trial.leaf)))
			best.leaf = NULL;
		tied = order ? tied && order < 0 : trial.quality != FIT_NONE;
	}
	/* A union without a name cannot stand for its members, so the first one does. */
	if (tied && type->kind == TYPE_UNION && (!fit->depth || fit->path[fit->depth - 1]->name[0]))
		best.depth = fit->depth;
	/* Bit-fields share this byte, and nothing tells which one is meant. Their struct is all that is known. */
	if (tied && best.depth > fit->depth && best.path[best.depth - 1]->bit_count)
		best = (struct fit){ FIT_LOOSE, .offset = best.offset, .depth = fit->depth };
	memcpy(best.path, fit->path, fit->depth * sizeof(const struct data_member *));
	*fit = best;
}

static void descend(struct search *search, const struct data_type *type, uint64_t offset, const struct probe *probe,
		    struct fit *fit)
{
	if (++search->visits > MAX_VISITS)
		return;
	if (has_members(type)) {
		fit_members(search, type, offset, probe, fit);
	} else if (type->kind == TYPE_ARRAY && type->element->size) {
		struct probe inner = *probe;
		uint64_t size = type->element->size;
		if (probe_step_through(&inner, size)) {
			fit->past_first |= offset >= size;
			fit->offset -= offset - offset % size;
		}
		descend(search, type->element, offset % size, &inner, fit);
	} else if (!search->wants_bit_field && offset < type->size) {
		fit_scalar(type, offset, probe, fit);
	}
}

struct fit fit_member(const struct data_type *type, uint64_t offset, const struct probe *probe)
{
	if (probe->bit != NO_BIT && is_aggregate(type)) {
		struct probe narrow = *probe;
		narrow.bit %= 8;
		struct fit fit = { .offset = offset + (uint64_t)probe->bit / 8 };
		descend(&(struct search){ .wants_bit_field = true }, type, fit.offset, &narrow, &fit);
		if (fit.quality != FIT_NONE)
			return fit;
	}
	struct fit fit = { .offset = offset };
	descend(&(struct search){ 0 }, type, offset, probe, &fit);
	return fit;
}

const struct data_type *pointer_at(const struct data_type *type, uint64_t offset)
{
	struct fit fit = fit_member(type, offset, &(struct probe){ POINTER_SIZE, .is_pointer = true, .bit = NO_BIT });
	return fit.quality == FIT_EXACT && fit.leaf && fit.leaf->kind == TYPE_POINTER ? fit.leaf : NULL;
}

bool passes_through(const struct fit *fit, const struct data_type *type)
{
	for (uint32_t i = 0; i < fit->depth; i++) {
		const struct data_type *step = fit->path[i]->type;
		if (same_layout(step->kind == TYPE_ARRAY ? step->element : step, type))
			return true;
	}
	return false;
}

bool same_path(const struct fit *a, const struct fit *b)
{
	bool same = a->depth == b->depth;
	for (uint32_t i = 0; same && i < a->depth; i++)
		same = same_text(a->path[i]->name, b->path[i]->name);
	return same;
}

const char *path_text(struct arena *arena, const struct fit *fit)
{
	const char *text = "";
	for (uint32_t i = 0; text && i < fit->depth; i++) {
		const struct data_member *member = fit->path[i];
		if (member->name[0])
			text = text[0] ? arena_printf(arena, "%s.%s", text, member->name) : member->name;
		if (text && member->bit_count)
			text = arena_printf(arena, "%s:%" PRIu32, text, member->bit_count);
	}
	return text;
}
