#include "resolve/instructions.h"

#include "arch/instruction.h"

static const struct instruction_decoder *own_decoder(enum instruction_set set)
{
	bool is_powerpc = set == SET_POWERPC_BIG || set == SET_POWERPC_LITTLE;
	return decoder_of(set == SET_X86_64  ? ARCH_X86
			  : set == SET_ARM64 ? ARCH_ARM64
			  : is_powerpc	     ? ARCH_POWERPC
					     : ARCH_UNKNOWN);
}

/* NULL when memory runs out. */
static const char *keep_text(struct instruction_reader *reader, const struct visit *visit,
			     const struct instruction_text *instruction)
{
	const struct frame *target =
		visit && instruction->reference ? visit_frame_any_mode(visit, instruction->target) : NULL;
	reader->text.size = 0;
	print_instruction_text(&reader->text, instruction, target ? target->name : NULL,
			       target && target->symbol ? target->address - target->symbol->start : 0);
	return reader->text.failure ? NULL : arena_copy(&reader->arena, reader->text.data, reader->text.size);
}

static enum sift_status decode(struct instruction_reader *reader, const struct visit *visit, uint64_t ip,
			       enum instruction_set set, struct known_instruction *known, struct sift_error *err)
{
	const struct frame *frame = known->frame;
	struct span code = frame->object ? object_code_at(frame->object, frame->address) : (struct span){ 0 };
	if (code.size && !set)
		TRY_ALLOC(find_instruction_set(&reader->code, frame->object, frame->address, &set), err);
	if (!code.size || !set)
		return SIFT_OK;
	const struct instruction_decoder *decoder = own_decoder(set);
	if (decoder) {
		struct instruction instruction;
		decode_instruction(decoder, code, set == SET_POWERPC_BIG, ip, &instruction);
		known->bytes = (struct span){ code.data, instruction.size };
		known->leaves = instruction.control == CONTROL_JUMP || instruction.control == CONTROL_CALL ||
				instruction.control == CONTROL_RETURN;
		if (!reader->with_text)
			return SIFT_OK;
	}
	struct instruction_text instruction;
	if (!reader->disassembler)
		TRY(disassembler_new(false, &reader->disassembler, err));
	if (!disassemble(reader->disassembler, set, code, ip, &instruction))
		return fail(err, SIFT_UNSUPPORTED, "%s: the installed LLVM was built without its architecture",
			    frame->object->path);
	if (!decoder)
		known->bytes = (struct span){ code.data, instruction.size };
	TRY_ALLOC(known->text = keep_text(reader, visit, &instruction), err);
	return SIFT_OK;
}

static enum sift_status read_at(struct instruction_reader *reader, const struct visit *visit, const struct frame *frame,
				uint64_t ip, enum instruction_set set, const struct known_instruction **instruction,
				struct sift_error *err)
{
	/* A text names addresses, so it holds only where the binary is mapped at the same place. */
	union table_value *place =
		table_put(&reader->known, (uint64_t)frame->id * SET_COUNT + set, reader->with_text ? ip : 0);
	TRY_ALLOC(place, err);
	if (!place->pointer) {
		struct known_instruction known = { frame };
		TRY(decode(reader, visit, ip, set, &known, err));
		TRY_ALLOC(place->pointer = arena_copy(&reader->arena, &known, sizeof known), err);
	}
	*instruction = place->pointer;
	return SIFT_OK;
}

enum sift_status read_instruction(struct instruction_reader *reader, const struct visit *visit, uint64_t ip,
				  enum instruction_set set, const struct known_instruction **instruction,
				  struct sift_error *err)
{
	const struct frame *frame = visit_frame_any_mode(visit, ip);
	TRY_ALLOC(frame, err);
	return read_at(reader, visit, frame, ip, set, instruction, err);
}

enum sift_status read_instruction_of(struct instruction_reader *reader, const struct frame *frame,
				     enum instruction_set set, const struct known_instruction **instruction,
				     struct sift_error *err)
{
	return read_at(reader, NULL, frame, frame->address, set, instruction, err);
}

void instruction_reader_free(struct instruction_reader *reader)
{
	disassembler_free(reader->disassembler);
	code_reader_free(&reader->code);
	table_free(&reader->known);
	arena_free(&reader->arena);
	out_free(&reader->text);
}

void print_instruction_bytes(struct out *out, struct span bytes)
{
	for (size_t i = 0; i < bytes.size; i++) {
		out_hex_zeros(out, bytes.data[i], 2);
		out_char(out, ' ');
	}
}
