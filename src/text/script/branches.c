/* A sample's branch stack, and the flags of a traced branch. */
#include "symbols/binary.h"
#include "text/branch_names.h"
#include "text/script/printer.h"

enum { FLAGS_WIDTH = 21 };

void print_flags_field(struct printer *printer, const struct visit *visit, struct out *out)
{
	(void)printer;
	uint32_t flags = visit->sample.traced.branch_flags;
	char text[TRACED_FLAGS_TEXT_SIZE];
	const char *end = traced_flags_text(flags, text);
	out_text(out, "  ");
	if (flags & TRACED_IN_TRANSACTION) {
		out_text(out, text);
		out_padded(out, " (x)", (int32_t)MAX(FLAGS_WIDTH - (end - text), 0));
	} else {
		out_padded(out, text, -FLAGS_WIDTH);
	}
	out_char(out, ' ');
}

static void print_branch_marks(const struct branch *branch, struct out *out)
{
	bool known = branch->predicted || branch->mispredicted || branch->not_taken;
	out_text(out, !known ? "/-" : branch->predicted ? "/P" : "/M");
	if (branch->not_taken)
		out_char(out, 'N');
	char marks[] = { '/', branch->in_transaction ? 'X' : '-', '/', branch->abort ? 'A' : '-', '/' };
	out_bytes(out, marks, sizeof marks);
	out_unsigned(out, branch->cycles, 0);
	out_char(out, '/');
	out_text(out, branch_type_name(branch));
	out_char(out, '/');
	out_text(out, branch->speculation ? branch_speculation_name(branch) : "-");
	out_char(out, ' ');
}

/* Prints where a branch starts or ends. */
typedef void end_printer(struct printer *printer, const struct visit *visit, uint64_t ip, struct out *out);

static inline void print_branches(struct printer *printer, const struct visit *visit, const char *lead,
				  end_printer *print_end, struct out *out)
{
	for (uint32_t i = 0; i < visit->sample.branches.count; i++) {
		struct branch branch = branch_at(&visit->sample.branches, i);
		out_text(out, lead);
		print_end(printer, visit, branch.from, out);
		out_char(out, '/');
		print_end(printer, visit, branch.to, out);
		print_branch_marks(&branch, out);
	}
}

static field_set object_fields(const struct printer *printer)
{
	return printer->layout->fields & (FIELD(DSO) | FIELD(DSOFF) | FIELD(KERNEL_PATH));
}

static void print_address(struct printer *printer, const struct visit *visit, uint64_t ip, struct out *out)
{
	out_text(out, "0x");
	out_hex(out, ip, 0);
	if (object_fields(printer))
		print_location(printer, visit_frame_any_mode(visit, ip), object_fields(printer), true, out);
}

static void print_symbol(struct printer *printer, const struct visit *visit, uint64_t ip, struct out *out)
{
	const struct frame *frame = visit_frame_any_mode(visit, ip);
	print_location(printer, frame, FIELD(SYM) | FIELD(SYMOFF) | object_fields(printer), false, out);
}

/* A program with a fixed place keeps its addresses, since they are what its own symbols have. */
static uint64_t offset_in_object(const struct place *place, uint64_t ip)
{
	struct object *object = place->map.object;
	if (object && object->kind == OBJECT_KERNEL)
		return ip - place->map.start;
	const struct image *image = object && object->kind == OBJECT_FILE ? object_runtime_image(object) : NULL;
	return image && image->type == ET_EXEC ? ip : place->address;
}

static void print_offset(struct printer *printer, const struct visit *visit, uint64_t ip, struct out *out)
{
	struct place place = visit_place(visit, ip);
	out_text(out, "0x");
	out_hex(out, offset_in_object(&place, ip), 0);
	if (object_fields(printer))
		print_location(printer, visit_frame_any_mode(visit, ip), object_fields(printer), true, out);
}

void print_brstack_field(struct printer *printer, const struct visit *visit, struct out *out)
{
	print_branches(printer, visit, " ", print_address, out);
}

void print_brstacksym_field(struct printer *printer, const struct visit *visit, struct out *out)
{
	print_branches(printer, visit, "", print_symbol, out);
}

void print_brstackoff_field(struct printer *printer, const struct visit *visit, struct out *out)
{
	print_branches(printer, visit, " ", print_offset, out);
}
