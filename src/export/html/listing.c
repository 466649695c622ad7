#include "export/html/listing.h"

#include "export/html/spots.h"
#include "symbols/names/brief.h"

enum { FEW_INSTRUCTIONS = 400, NEAR = 8, LONGEST_NAME = 60 };

static enum sift_status annotate(struct lister *lister, const struct frame *frame, struct annotation *annotation,
				 struct sift_error *err)
{
	AUTO(arena_free) struct arena bytes = { 0 };
	struct function_code code;
	TRY(read_function_code(&lister->code, frame->object, frame->symbol, &bytes, &code, err));
	if (!lister->annotator)
		TRY(annotator_new(&(struct annotation_options){ 0 }, &lister->annotator, err));
	return annotate_function(lister->annotator, (struct function_hits){ frame->object, frame->symbol },
				 (struct event_columns){ .count = 1 }, annotation, err);
}

/* The text may end in "<name+0x10>". A jump within the function loses the name, and a long one loses its types. */
static const char *text_of(struct page_texts *texts, const char *text, bool jumps_within)
{
	const char *name = strchr(text, '<'), *offset = strrchr(text, '+');
	if (!name || !ends_with(text, ">") || (!jumps_within && strlen(name + 1) <= LONGEST_NAME))
		return page_keep(texts, text);
	name++;
	const char *end = offset && offset >= name && starts_with(offset, "+0x") ? offset : text + strlen(text) - 1;
	AUTO(out_free) struct out whole = { 0 };
	out_bytes(&whole, name, (size_t)(end - name));
	out_bytes(&texts->draft, text, (size_t)(name - text));
	if (jumps_within)
		out_text(&texts->draft, *end == '>' ? "+0x0" : "");
	else
		print_brief_name(&texts->draft, out_string(&whole), "…");
	out_text(&texts->draft, end);
	texts->failed |= whole.failure != 0;
	return page_keep_draft(texts);
}

enum sift_status list_function(struct lister *lister, const struct frame *frame, struct page_listing *listing,
			       struct sift_error *err)
{
	struct page_texts *texts = lister->lines->input->texts;
	AUTO(annotation_free) struct annotation annotation = { 0 };
	struct sift_error obstacle;
	enum sift_status status = annotate(lister, frame, &annotation, &obstacle);
	TRY_ALLOC(status != SIFT_NO_MEMORY, err);
	listing->obstacle = status == SIFT_OK ? NULL : page_keep(texts, obstacle.message);
	if (listing->obstacle)
		return SIFT_OK;
	vec_each(line, &annotation.lines) {
		uint32_t offset = (uint32_t)(line->address - annotation.start);
		bool jumps_within = line->branch == BRANCH_JUMP && line->target_symbol == frame->symbol;
		int32_t target = jumps_within ? (int32_t)(line->target - annotation.start) : NO_NUMBER;
		struct listed_instruction instruction = { text_of(texts, line->text, jumps_within), offset,
							  source_line_at(lister->lines, frame->object,
									 frame->symbol->start + offset),
							  target, annotation.lines.count <= FEW_INSTRUCTIONS };
		TRY_ALLOC(vec_append(&listing->instructions, instruction), err);
	}
	return SIFT_OK;
}

void lister_free(struct lister *lister)
{
	annotator_free(lister->annotator);
	code_reader_free(&lister->code);
}

void listing_mark_samples(struct page_listing *listing, uint64_t offset)
{
	size_t after = 0, count = listing->instructions.count;
	for (size_t end = count; after < end;) {
		size_t middle = after + (end - after) / 2;
		if (listing->instructions.items[middle].offset <= offset)
			after = middle + 1;
		else
			end = middle;
	}
	for (size_t i = after - MIN(after, NEAR + 1); i < MIN(after + NEAR, count); i++)
		listing->instructions.items[i].near_samples = true;
}

void listing_write(struct json *json, const struct page_listing *listing)
{
	uint64_t skipped = 0;
	json_text(json, "obstacle", listing->obstacle ?: "");
	json_open_array(json, "listing");
	vec_each(instruction, &listing->instructions) {
		if (!instruction->near_samples) {
			skipped++;
			continue;
		}
		json_open_array(json, NULL);
		json_unsigned(json, NULL, instruction->offset);
		json_text(json, NULL, instruction->text);
		json_signed(json, NULL, instruction->line);
		json_signed(json, NULL, instruction->target);
		json_unsigned(json, NULL, skipped);
		json_close_array(json);
		skipped = 0;
	}
	json_close_array(json);
	json_unsigned(json, "skippedAtEnd", skipped);
}
