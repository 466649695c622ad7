#include "auxtrace/etm/layout.h"

#include "auxtrace/etm/frames.h"

/* More flags of an AUX record. */
enum { AUX_OVERWRITTEN = 2, AUX_UNFRAMED = 0x100 };

static struct etm_unit make_unit(const struct etm_block *block)
{
	struct etm_unit unit = { .cpu = (int32_t)block->cpu, .is_ete = block->magic == ETM_MAGIC_ETE };
	for (uint32_t place = 0; etm_register_at(block->magic, place) < ETM_REGISTERS; place++)
		unit.registers[etm_register_at(block->magic, place)] = (uint32_t)words_at(block->parameters, place);
	unit.trace_id = unit.registers[ETM_TRACEIDR] & ETM_ID_MASK;
	return unit;
}

static enum sift_status read_units(struct etm_layout *layout, const struct record *record, struct sift_error *err)
{
	struct etm_info info = etm_info_start(record);
	if (info.header[ETM_WORD_VERSION] > ETM_NEWEST_VERSION)
		return fail(err, SIFT_UNSUPPORTED, "it is described in a version after %d", ETM_NEWEST_VERSION);
	layout->pmu_type = (uint32_t)(info.header[ETM_WORD_PMU_AND_CPUS] >> 32);
	for (struct etm_block block; etm_info_next(&info, &block);) {
		if (block.magic == ETM_MAGIC_V3)
			return fail(err, SIFT_UNSUPPORTED, "it is ETMv3 or PTM, not ETMv4 or ETE");
		union table_value *place = table_put(&layout->unit_by_cpu, (uint32_t)block.cpu, 0);
		TRY_ALLOC(place && vec_append(&layout->units, make_unit(&block)), err);
		place->number = layout->units.count;
	}
	if (cursor_overran(&info.in) || !layout->units.count)
		return fail(err, SIFT_CORRUPT, "its AUXTRACE_INFO record is damaged");
	return SIFT_OK;
}

enum sift_status etm_layout_read(struct etm_layout *layout, const struct recording *recording,
				 const struct record *info, struct sift_error *err)
{
	enum sift_status status = read_units(layout, info, err);
	if (status == SIFT_OK || status == SIFT_NO_MEMORY)
		return status;
	notes_add(recording->notes, status == SIFT_CORRUPT ? NOTE_DAMAGE : NOTE_WARNING,
		  "%s: skipped the CoreSight trace, as %s", recording->path, err->message);
	etm_layout_free(layout);
	*layout = (struct etm_layout){ 0 };
	return SIFT_OK;
}

struct etm_unit *etm_unit_of(const struct etm_layout *layout, int32_t cpu)
{
	uint64_t place = table_get(&layout->unit_by_cpu, (uint32_t)cpu, 0).number;
	return place ? &layout->units.items[place - 1] : NULL;
}

const struct etm_unit *etm_likely_unit(const struct etm_layout *layout, int32_t cpu)
{
	return etm_unit_of(layout, cpu) ?: layout->units.items;
}

/* The kernel chooses trace ids as it starts a unit. From version 0.1 on, they are unique only within a sink. */
static void take_hardware_id(struct etm_unit *unit, uint64_t word)
{
	if (bit_field(word, 60, 4))
		return;
	unit->trace_id = word & ETM_ID_MASK;
	unit->sink = bit_field(word, 56, 4) ? (uint32_t)bit_field(word, 8, 32) : 0;
}

static bool take_fragment(struct etm_layout *layout, const struct record *record, const struct sample *trailer)
{
	struct aux_update update;
	if (!parse_aux_update(record, &update))
		return true;
	uint64_t offset = update.offset, size = update.size, flags = update.flags;
	/* In a buffer that is overwritten, the offset is the fragment's end. */
	if (flags & AUX_OVERWRITTEN) {
		size = MIN(size, offset);
		offset -= size;
	}
	return !size || offset + size < offset ||
	       vec_append(&layout->fragments, (struct etm_fragment){ 0, offset, size, trailer->time, trailer->cpu,
								     trailer->tid, !(flags & AUX_UNFRAMED) });
}

bool etm_layout_take(struct etm_layout *layout, const struct record *record, const struct sample *trailer)
{
	if (record->type != RECORD_AUX && record->type != RECORD_AUX_OUTPUT_HW_ID &&
	    record->type != RECORD_ITRACE_START)
		return true;
	struct cursor in = record_body(record);
	struct etm_unit *unit = etm_unit_of(layout, trailer->cpu);
	if (unit)
		unit->was_used = true;
	if (unit && record->type == RECORD_AUX_OUTPUT_HW_ID)
		take_hardware_id(unit, cursor_u64(&in));
	return record->type != RECORD_AUX || take_fragment(layout, record, trailer);
}

static uint64_t fragment_end(const struct etm_fragment *fragment)
{
	return fragment->offset + fragment->size;
}

static int compare_fragments(const void *left, const void *right)
{
	const struct etm_fragment *a = left, *b = right;
	return COMPARE(a->owner, b->owner) ?: COMPARE(fragment_end(a), fragment_end(b)) ?: COMPARE(a->time, b->time);
}

void etm_layout_finish(struct etm_layout *layout, bool per_thread)
{
	vec_each(fragment, &layout->fragments)
		fragment->owner = per_thread ? fragment->tid : fragment->cpu;
	vec_sort(&layout->fragments, compare_fragments);
}

void etm_layout_free(struct etm_layout *layout)
{
	vec_free(&layout->units);
	table_free(&layout->unit_by_cpu);
	vec_free(&layout->fragments);
}

static int32_t owner_of(const struct aux_piece *piece)
{
	return piece->cpu < 0 ? piece->tid : piece->cpu;
}

static bool is_owners(const struct etm_fragments *walk, size_t index)
{
	return index < walk->layout->fragments.count &&
	       walk->layout->fragments.items[index].owner == owner_of(&walk->piece);
}

struct etm_fragments etm_fragments_of(const struct etm_layout *layout, struct aux_piece piece)
{
	struct etm_fragment start = { .owner = owner_of(&piece), .offset = piece.offset, .time = UINT64_MAX };
	struct etm_fragments walk = { layout, piece };
	for (size_t high = layout->fragments.count; walk.next < high;) {
		size_t middle = (walk.next + high) / 2;
		if (compare_fragments(&layout->fragments.items[middle], &start) <= 0)
			walk.next = middle + 1;
		else
			high = middle;
	}
	walk.unlisted = !is_owners(&walk, walk.next) && !is_owners(&walk, walk.next - 1);
	return walk;
}

bool etm_next_fragment(struct etm_fragments *walk, struct etm_fragment *fragment)
{
	const struct aux_piece *piece = &walk->piece;
	if (walk->unlisted) {
		walk->unlisted = false;
		*fragment = (struct etm_fragment){
			owner_of(piece),   piece->offset, piece->size,
			.cpu = piece->cpu, .tid = -1,	  .framed = !etm_likely_unit(walk->layout, piece->cpu)->is_ete
		};
		return true;
	}
	if (!is_owners(walk, walk->next))
		return false;
	*fragment = walk->layout->fragments.items[walk->next++];
	uint64_t held = fragment_end(fragment) - piece->offset;
	if (held > piece->size)
		return false;
	if (fragment->size > held) {
		fragment->size = fragment->framed ? held - held % ETM_FRAME_SIZE : held;
		fragment->offset = piece->offset + held - fragment->size;
	}
	return true;
}
