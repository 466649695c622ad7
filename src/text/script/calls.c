/* The calls and returns of an instruction trace: the callindent field, and --graph-function. */
#include "text/script/printer.h"

enum { INDENT = 4, ADDRESS_WIDTH = 16 };
enum { WIDTH_STEP = 32, MOST_PADDING = 52 };

/* Stands in a worker's text for the padding, with the length of what is to be padded after it. */
enum { PADDING_MARK = '\0' };
/* With this, the number is instead the width at the end of the text, which has no more marks. */
#define PADDED_FROM_HERE (UINT32_C(1) << 31)

static uint32_t depth_of(const struct visit *visit)
{
	return visit->sample.traced.executed ? visit->sample.traced.executed->depth : 0;
}

/* `fields` is the same each time for the object, as only branches have the callindent field. */
static inline void print_kept(struct printer *printer, const struct frame *frame, field_set fields, struct out *out)
{
	if (UNLIKELY(!frame || !vec_extend_to(&printer->call_texts, (size_t)frame->id + 1))) {
		printer_out_of_memory(printer);
		return;
	}
	struct call_texts *texts = &printer->call_texts.items[frame->id];
	struct span *text = fields & FIELD(SYM) ? &texts->function : &texts->object;
	if (LIKELY(text->data)) {
		copy_text(out, text->data, text->size);
		return;
	}
	size_t start = out->size;
	print_location(printer, frame, fields, false, out);
	printer->scratch.size = 0;
	out_bytes(&printer->scratch, out->data + start, out->size - start);
	text->data = (const uint8_t *)printer_keep_scratch(printer, &text->size);
}

static void print_function(struct printer *printer, const struct visit *visit, const struct frame *frame, uint64_t ip,
			   struct out *out)
{
	if (!ip)
		return;
	/* A return stands under its call. */
	out_repeat(out, ' ',
		   INDENT * ((int64_t)depth_of(visit) + !!(visit->sample.traced.branch_flags & TRACED_RETURN)));
	if (frame && !frame->symbol)
		out_hex(out, ip, ADDRESS_WIDTH);
	else
		print_kept(printer, frame, FIELD(SYM), out);
}

static uint32_t next_width(uint32_t width, uint32_t length)
{
	bool fits = length <= width && (!length || length + MOST_PADDING >= width);
	return fits ? width : (uint32_t)round_up(length + INDENT, WIDTH_STEP);
}

static void print_mark(uint32_t number, struct out *out)
{
	out_char(out, PADDING_MARK);
	out_bytes(out, &number, sizeof number);
}

static void print_padding(struct printer *printer, uint32_t length, struct out *out)
{
	struct call_widths *widths = &printer->call_widths;
	if (widths->noted_at && !out->failure) {
		widths->low = next_width(widths->low, length);
		memcpy(out->data + widths->noted_at, &(uint32_t){ widths->low | PADDED_FROM_HERE }, sizeof(uint32_t));
		out_repeat(out, ' ', widths->low - length);
		return;
	}
	print_mark(length, out);
	if (!length || !printer->script->pads_batches)
		return;
	uint32_t least = (uint32_t)round_up(length, WIDTH_STEP);
	widths->low = next_width(widths->low ?: least, length);
	widths->high = next_width(widths->high ?: least + WIDTH_STEP, length);
	if (widths->low == widths->high) {
		widths->noted_at = out->size + 1;
		print_mark(widths->low | PADDED_FROM_HERE, out);
	}
}

void print_call_field(struct printer *printer, const struct visit *visit, struct out *out)
{
	const struct sample *sample = &visit->sample;
	field_set fields = printer->layout->fields;
	if (fields & FIELD(DSO) && !(fields & (FIELD(IP) | FIELD(BRANCH_TARGET)))) {
		print_kept(printer, visit->frame, fields & (FIELD(DSO) | FIELD(KERNEL_PATH) | FIELD(PADDED_DSO)), out);
		out_char(out, '\t');
	}
	size_t start = out->size;
	if (sample->traced.branch_flags & (TRACED_CALL | TRACED_BEGIN))
		print_function(printer, visit, visit_frame_any_mode(visit, sample->addr), sample->addr, out);
	else if (sample->traced.branch_flags & (TRACED_RETURN | TRACED_END))
		print_function(printer, visit, visit->frame, sample->ip, out);
	print_padding(printer, (uint32_t)(out->size - start), out);
}

enum sift_status pad_calls(void *context, const struct out *text, struct sift_error *err)
{
	struct call_padding *padding = context;
	TRY_ALLOC(!text->failure, err);
	for (const char *at = text->data, *end = at + text->size; at < end;) {
		uint32_t length;
		const char *mark = memchr(at, PADDING_MARK, (size_t)(end - at)) ?: end;
		out_bytes(padding->out, at, (size_t)(mark - at));
		if ((size_t)(end - mark) <= sizeof length)
			break;
		memcpy(&length, mark + 1, sizeof length);
		at = mark + 1 + sizeof length;
		if (length & PADDED_FROM_HERE) {
			padding->width = length & ~PADDED_FROM_HERE;
			out_append(padding->out, &(struct out){ (char *)at, (size_t)(end - at) });
			break;
		}
		padding->width = next_width(padding->width, length);
		out_repeat(padding->out, ' ', padding->width - length);
	}
	return padding->out->failure ? out_flush(padding->out, err) : SIFT_OK;
}

bool is_graphed(struct printer *printer, const struct visit *visit)
{
	const struct sample *sample = &visit->sample;
	union table_value *shown = table_put(&printer->graphed_depths, (uintptr_t)visit->task->thread,
					     sample->tid > 0 ? 0 : (uint32_t)sample->cpu);
	if (!shown) {
		printer_out_of_memory(printer);
		return false;
	}
	/* Only the sample of a branch counts the call or return that it is. The depths here are before it, plus one. */
	uint32_t flags = sample->traced.branch_flags;
	uint64_t depth = (uint64_t)depth_of(visit) + 1;
	if (printer->layout->names_addr)
		depth = depth + !!(flags & TRACED_RETURN) - !!(flags & TRACED_CALL);
	if (shown->number && depth > shown->number)
		return true;
	const struct frame *callee = flags & TRACED_CALL ? visit_frame_any_mode(visit, sample->addr) : NULL;
	shown->number =
		callee && callee->name && is_listed(callee->name, printer->script->options->graphed) ? depth : 0;
	return shown->number;
}
