#include "resolve/source_text.h"

#include "symbols/binary.h"

struct source_line frame_source_line(const struct frame *frame)
{
	if (!frame->object)
		return (struct source_line){ 0 };
	return object_source_line(frame->object, frame_code_address(frame), frame->inline_depth);
}

static void print_object_address(struct out *out, const struct frame *frame)
{
	uint64_t address;
	if (!object_to_elf_address(frame->object, frame->address, &address))
		address = frame->address;
	out_name(out, frame->object->short_name, 0);
	out_char(out, '[');
	out_hex(out, address, 0);
	out_char(out, ']');
}

void print_source_line(struct out *out, const struct frame *frame, enum line_fallback fallback)
{
	struct source_line source = frame_source_line(frame);
	if (source.path) {
		out_name(out, source.shown_path, 0);
		out_char(out, ':');
		out_unsigned(out, source.line, 0);
	} else if (frame->symbol && fallback != FALLBACK_OBJECT) {
		out_name(out, fallback == FALLBACK_SYMBOL ? frame->name : "", 0);
		out_char(out, '+');
		out_unsigned(out, frame->address - frame->symbol->start, 0);
	} else if (frame->object) {
		print_object_address(out, frame);
	} else {
		out_text(out, "??:0");
	}
}

void print_inlined_mark(struct out *out, const struct frame *frame)
{
	if (frame->inlined)
		out_text(out, " (inlined)");
}
