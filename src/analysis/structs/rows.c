#include "analysis/structs/rows.h"

/* A longer struct shows only its lines with samples. */
enum { FEW_LINES = 8 };

struct lister {
	const struct type_field *whole;
	uint64_t line_size;
	layout_rows *rows;
	uint64_t next_line; /* the first that has no heading yet */
	uint64_t hidden;    /* members since the last row */
	bool failed;
};

static void end_hidden_members(struct lister *lister)
{
	if (lister->hidden)
		lister->failed |= !vec_append(lister->rows, (struct layout_row){ ROW_HIDDEN, .size = lister->hidden });
	lister->hidden = 0;
}

static void add_row(struct lister *lister, struct layout_row row)
{
	uint64_t line = row.offset / lister->line_size;
	end_hidden_members(lister);
	if (line >= lister->next_line) {
		lister->next_line = line + 1;
		struct layout_row heading = { ROW_CACHE_LINE, 0, line * lister->line_size, lister->line_size };
		lister->failed |= !vec_append(lister->rows, heading);
	}
	lister->failed |= !vec_append(lister->rows, row);
}

static bool is_hidden(const struct lister *lister, uint64_t offset)
{
	const struct type_field *whole = lister->whole;
	for (const struct type_field *field = whole + 1; field <= whole + whole->part_count; field++)
		if (field->counts->samples && field->offset / lister->line_size == offset / lister->line_size)
			return false;
	return whole->size > FEW_LINES * lister->line_size;
}

static void add_gap(struct lister *lister, enum layout_row_kind kind, uint32_t depth, uint64_t start, uint64_t end)
{
	if (start < end && !is_hidden(lister, start))
		add_row(lister, (struct layout_row){ kind, depth, start, end - start });
}

/* Rust lists members in another order than it stores them. */
static int compare_fields(const void *left, const void *right)
{
	const struct type_field *a = *(const struct type_field *const *)left,
				*b = *(const struct type_field *const *)right;
	return COMPARE(a->offset, b->offset) ?: COMPARE(a, b);
}

static void add_members(struct lister *lister, const struct type_field *outer)
{
	AUTO_VEC VEC(const struct type_field *) members = { 0 };
	uint64_t end = outer->offset;
	each_member(member, outer)
		lister->failed |= !vec_append(&members, member);
	vec_sort(&members, compare_fields);
	vec_each(entry, &members) {
		const struct type_field *member = *entry;
		add_gap(lister, ROW_HOLE, outer->depth, end, member->offset);
		end = MAX(end, member->offset + member->size);
		if (is_hidden(lister, member->offset) && !member->counts->samples) {
			lister->hidden++;
			continue;
		}
		add_row(lister, (struct layout_row){ ROW_FIELD, outer->depth, member->offset, member->size, member });
		if (member->part_count && member->counts->samples && !member->type->is_library)
			add_members(lister, member);
	}
	add_gap(lister, ROW_PADDING, outer->depth, end, outer->offset + outer->size);
}

bool list_layout_rows(const struct type_field *whole, uint64_t line_size, layout_rows *rows)
{
	struct lister lister = { whole, line_size, rows };
	add_members(&lister, whole);
	end_hidden_members(&lister);
	return !lister.failed;
}
