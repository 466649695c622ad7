#include "arch/disassembler.h"

#include <elf.h>
#include <inttypes.h>
#include <stdio.h>

#include "arch/llvm.h"
#include "base/cursor.h"

enum { FIRST_WITH_ALL_FEATURES = 15, LONGEST_X86_INSTRUCTION = 15, LONGEST_LISTED_WORD = 8, WIDEST_MNEMONIC = 8 };

#define ARM_FEATURES "+neon,+fp-armv8,+crypto,+crc,+fullfp16,+dotprod"
#define ARM64_FEATURES "+v8.7a,+crypto,+sha3,+sm4,+fp16fml,+rand,+mte,+mops,+sme,+sve2,+sve2-aes,+sve2-bitperm"

static const struct target {
	const char *triple, *cpu, *features;
	uint32_t mnemonic_width; /* with the blank after it */
	bool hex, tight;	 /* immediates are in hex; no blank follows a comma */
} targets[SET_COUNT] = {
	[SET_X86_64] = { "x86_64-linux", "", "", 7, true, true },
	[SET_I386] = { "i386-linux", "", "", 7, true, true },
	[SET_ARM64] = { "aarch64-linux", "", ARM64_FEATURES, 8 },
	[SET_ARM] = { "armv8a-linux", "", ARM_FEATURES, 8 },
	[SET_THUMB] = { "thumbv8a-linux", "", ARM_FEATURES, 8 },
	[SET_POWERPC_LITTLE] = { "powerpc64le-linux", "pwr10", "", 8, false, true },
	[SET_POWERPC_BIG] = { "powerpc64-linux", "pwr10", "", 8, false, true },
	[SET_S390X] = { "s390x-linux", "arch14", "", 8, false, true },
};

struct disassembler {
	struct llvm llvm;
	bool intel_syntax;
	void *decoders[SET_COUNT];
	/* What LLVM last asked the name of. */
	uint64_t asked_kind, asked_value;
};

/* An instruction's text, taken apart in place. */
struct phrase {
	/* It starts with the prefixes, if any, and the mnemonic. The whole fits an instruction's text when padded. */
	char buffer[INSTRUCTION_TEXT_SIZE - WIDEST_MNEMONIC];
	char *mnemonic, *operands;
};

enum instruction_set instruction_set_of(uint32_t machine, bool big_endian)
{
	switch (machine) {
	case EM_X86_64:
		return SET_X86_64;
	case EM_386:
		return SET_I386;
	case EM_AARCH64:
		return SET_ARM64;
	case EM_ARM:
		return SET_ARM;
	case EM_PPC:
	case EM_PPC64:
		return big_endian ? SET_POWERPC_BIG : SET_POWERPC_LITTLE;
	case EM_S390:
		return SET_S390X;
	default:
		return SET_NONE;
	}
}

enum sift_status disassembler_new(bool intel_syntax, struct disassembler **made, struct sift_error *err)
{
	AUTO_FREE struct disassembler *disassembler = calloc(1, sizeof *disassembler);
	TRY_ALLOC(disassembler, err);
	disassembler->intel_syntax = intel_syntax;
	TRY(llvm_load(&disassembler->llvm, err));
	*made = TAKE(disassembler);
	return SIFT_OK;
}

void disassembler_free(struct disassembler *disassembler)
{
	for (size_t set = 0; disassembler && set < SET_COUNT; set++)
		if (disassembler->decoders[set])
			disassembler->llvm.dispose(disassembler->decoders[set]);
	free(disassembler);
}

static const char *note_question(void *context, uint64_t value, uint64_t *kind, uint64_t pc, const char **comment)
{
	(void)pc;
	struct disassembler *disassembler = context;
	disassembler->asked_kind = *kind;
	disassembler->asked_value = value;
	*kind = 0;
	*comment = NULL;
	return NULL;
}

static bool is_x86(enum instruction_set set)
{
	return set == SET_X86_64 || set == SET_I386;
}

static void *make_decoder(struct disassembler *disassembler, enum instruction_set set)
{
	const struct llvm *llvm = &disassembler->llvm;
	const struct target *target = &targets[set];
	const char *features = set == SET_ARM64 && llvm->release >= FIRST_WITH_ALL_FEATURES ? "+all" : target->features;
	void *decoder = llvm->create(target->triple, target->cpu, features, disassembler, 0, NULL, note_question);
	/* The syntax comes first, because changing it resets the rest. */
	if (decoder && is_x86(set) && disassembler->intel_syntax)
		llvm->set_options(decoder, LLVM_OTHER_SYNTAX);
	if (decoder && target->hex)
		llvm->set_options(decoder, LLVM_HEX_IMMEDIATES);
	return decoder;
}

/* `words` has a blank on either side of each. */
static bool is_among(const char *word, size_t length, const char *words)
{
	char wanted[LONGEST_LISTED_WORD + sizeof "  "] = " ";
	if (length > LONGEST_LISTED_WORD)
		return false;
	memcpy(wanted + 1, word, length);
	wanted[length + 1] = ' ';
	return strstr(words, wanted);
}

static bool is_x86_prefix(const char *word, size_t length)
{
	return is_among(word, length,
			" lock rep repne notrack xacquire xrelease data16 addr32 rex64 cs ds es fs gs ss ");
}

/* Makes each run of blanks one, and drops LLVM's comment. */
static void tidy_blanks(char *text, bool tight)
{
	char *to = text;
	for (const char *from = text; *from && !(from[0] == '/' && from[1] == '/'); from++) {
		if (*from != ' ' && *from != '\t' && *from != '\n')
			*to++ = *from;
		else if (to > text && to[-1] != ' ' && !(tight && to[-1] == ','))
			*to++ = ' ';
	}
	*(to > text && to[-1] == ' ' ? to - 1 : to) = '\0';
}

static void split_phrase(struct phrase *phrase, enum instruction_set set)
{
	tidy_blanks(phrase->buffer, targets[set].tight);
	phrase->mnemonic = phrase->buffer;
	char *blank = strchrnul(phrase->mnemonic, ' ');
	while (*blank && is_x86(set) && is_x86_prefix(phrase->mnemonic, (size_t)(blank - phrase->mnemonic))) {
		phrase->mnemonic = blank + 1;
		blank = strchrnul(phrase->mnemonic, ' ');
	}
	phrase->operands = *blank ? blank + 1 : blank;
	*blank = '\0';
}

/* Gives the size, or 0. LLVM takes some x86 prefixes for instructions of their own; here they join the next. */
static size_t decode(struct disassembler *disassembler, enum instruction_set set, struct span bytes, uint64_t address,
		     struct phrase *phrase)
{
	size_t size = 0, length = 0;
	do {
		disassembler->asked_kind = 0;
		size_t part = disassembler->llvm.decode(disassembler->decoders[set], bytes.data + size,
							bytes.size - size, address + size, phrase->buffer + length,
							sizeof phrase->buffer - length);
		if (!part)
			return 0;
		size += part;
		split_phrase(phrase, set);
		length = strlen(phrase->buffer);
	} while (is_x86(set) && size < MIN(bytes.size, LONGEST_X86_INSTRUCTION) &&
		 is_x86_prefix(phrase->mnemonic, strlen(phrase->mnemonic)));
	return size;
}

/* In AT&T syntax, whether an operand other than a shift's count is a general register. */
static bool has_sizing_register(const char *operands, bool counts_first)
{
	const char *last = strrchr(operands, ',');
	last = last ? last + 1 : operands;
	bool last_is_register = *last == '%' && !strpbrk(last, ":)");
	return last_is_register || (!counts_first && *operands == '%' && operands[strcspn(operands, ":,")] != ':');
}

/* LLVM always writes the operands' size after the mnemonic, objdump only where nothing else tells it. */
static void drop_size_suffix(struct phrase *phrase)
{
	char *mnemonic = phrase->mnemonic;
	size_t stem = strlen(mnemonic) - 1;
	if (!*mnemonic || !strchr("bwlq", mnemonic[stem]))
		return;
	bool shifts = is_among(mnemonic, stem, " shl shr sar rol ror rcl rcr ");
	bool sized =
		shifts || starts_with(mnemonic, "cmov") ||
		is_among(mnemonic, stem,
			 " mov lea add sub cmp test xor and or imul inc dec neg not adc sbb mul div idiv xchg xadd"
			 " cmpxchg movabs movbe movnti bt bts btr btc bsf bsr bswap tzcnt lzcnt popcnt shld shrd andn"
			 " bextr blsi blsr blsmsk bzhi mulx pdep pext rorx sarx shlx shrx adcx adox stos lods scas ");
	if (is_among(mnemonic, stem, " call ret jmp push pop ") ||
	    (sized && has_sizing_register(phrase->operands, shifts) && !strstr(phrase->operands, "mm")))
		mnemonic[stem] = '\0';
}

static char *last_operand(const struct phrase *phrase)
{
	char *comma = strrchr(phrase->operands, ',');
	return comma ? comma + 1 + (comma[1] == ' ') : phrase->operands;
}

/* The comma before it stays. */
static void take_last_operand(struct phrase *phrase, enum reference_kind kind, uint64_t target,
			      struct instruction_text *instruction)
{
	*last_operand(phrase) = '\0';
	instruction->reference = kind;
	instruction->target = target;
}

static void find_rip_operand(const struct phrase *phrase, uint64_t next, struct instruction_text *instruction)
{
	const char *rip = strstr(phrase->operands, "rip"), *number = rip;
	if (!rip || rip == phrase->operands)
		return;
	instruction->reference = REFERENCE_RELATIVE;
	if (rip[-1] == '[') {
		uint64_t distance = rip[3] == ' ' ? strtoull(rip + 5, NULL, 16) : 0;
		instruction->target = rip[3] == ' ' && rip[4] == '-' ? next - distance : next + distance;
		return;
	}
	while (number > phrase->operands && !strchr(",*:", number[-1]))
		number--;
	instruction->target = next + (uint64_t)strtoll(number, NULL, 16);
}

static void find_arm_literal(const struct phrase *phrase, uint64_t pc, struct instruction_text *instruction)
{
	static const char start[] = "[pc, #";
	const char *operand = strstr(phrase->operands, start);
	if (operand) {
		instruction->reference = REFERENCE_RELATIVE;
		instruction->target = (uint32_t)(pc + (uint64_t)strtoll(operand + strlen(start), NULL, 10));
	}
}

/* "bf 4*cr7+eq," is known to everyone as "bne cr7,". */
static void name_powerpc_condition(struct phrase *phrase, uint32_t word)
{
	static const char *const conditions[2][4] = { { "ge", "le", "ne", "ns" }, { "lt", "gt", "eq", "so" } };
	enum { BRANCH_IF = 16, TO_LINK = 19 << 10 | 16, TO_COUNTER = 19 << 10 | 528 };
	uint32_t opcode = word >> 26, form = opcode << 10 | (word >> 1 & 1023), options = word >> 21 & 31;
	uint32_t field = word >> 18 & 7;
	bool tests_only_a_condition = (options & 0x14) == 4;
	if (!tests_only_a_condition || (opcode != BRANCH_IF && form != TO_LINK && form != TO_COUNTER))
		return;
	static const char *const hints[] = { "", "", "-", "+" };
	int length = sprintf(phrase->buffer, "b%s%s%s%s", conditions[options >> 3 & 1][word >> 16 & 3],
			     form == TO_LINK	  ? "lr"
			     : form == TO_COUNTER ? "ctr"
						  : "",
			     word & 1 ? "l" : "", hints[options & 3]);
	phrase->operands = phrase->buffer + length + 1;
	*phrase->operands = '\0';
	if (field)
		sprintf(phrase->operands, "cr%" PRIu32 "%s", field, opcode == BRANCH_IF ? "," : "");
}

/* LLVM asks nothing about powerpc. It writes a branch as ".+16", and a prefixed load from the pc as "16(0),1". */
static void find_powerpc_target(struct phrase *phrase, uint32_t word, uint32_t suffix, uint64_t address,
				struct instruction_text *instruction)
{
	enum { PREFIX = 1, BRANCH_IF = 16, BRANCH = 18, LINKS = 1, ABSOLUTE = 2, FROM_PC = 1 << 20, MASKED = 1 << 24 };
	uint32_t opcode = word >> 26;
	if (opcode == BRANCH || opcode == BRANCH_IF) {
		int64_t distance = opcode == BRANCH ? (int32_t)(word << 6) >> 6 & ~3 : (int16_t)(word & 0xfffc);
		take_last_operand(phrase, word & LINKS ? REFERENCE_CALL : REFERENCE_JUMP,
				  (word & ABSOLUTE ? 0 : address) + (uint64_t)distance, instruction);
	} else if (opcode == PREFIX && word & FROM_PC && !(word & MASKED)) {
		instruction->reference = REFERENCE_RELATIVE;
		instruction->target = address + (uint64_t)((int64_t)((uint64_t)word << 46) >> 30) + (suffix & 0xffff);
	}
}

static bool is_s390_relative(const char *mnemonic)
{
	return is_among(mnemonic, strlen(mnemonic),
			" larl lrl lgrl lgfrl llgfrl lhrl lghrl llhrl llghrl strl stgrl sthrl crl cgrl cgfrl clrl clgrl"
			" clgfrl chrl cghrl clhrl clghrl exrl pfdrl ");
}

static void find_target(const struct disassembler *disassembler, enum instruction_set set, struct span bytes,
			uint64_t address, struct phrase *phrase, struct instruction_text *instruction)
{
	uint64_t kind = disassembler->asked_kind, value = disassembler->asked_value;
	struct cursor in = cursor_over(bytes, set == SET_POWERPC_BIG || set == SET_S390X);
	uint32_t word = cursor_u32(&in);
	if (set == SET_I386 || set == SET_ARM || set == SET_THUMB)
		value = (uint32_t)value;

	if (set == SET_POWERPC_BIG || set == SET_POWERPC_LITTLE) {
		name_powerpc_condition(phrase, word);
		find_powerpc_target(phrase, word, cursor_u32(&in), address, instruction);
	} else if (kind == LLVM_BRANCH) {
		bool calls = is_among(phrase->mnemonic, strlen(phrase->mnemonic), " call bl blx bras brasl ");
		take_last_operand(phrase, calls ? REFERENCE_CALL : REFERENCE_JUMP, value, instruction);
	} else if (set == SET_X86_64) {
		find_rip_operand(phrase, address + instruction->size, instruction);
	} else if (set == SET_ARM64 && same_text(phrase->mnemonic, "adrp")) {
		int64_t pages = (int32_t)(word << 8) >> 11 & ~3;
		uint64_t page = (address >> 12) + (uint64_t)pages + bit_field(word, 29, 2);
		take_last_operand(phrase, REFERENCE_ADDRESS, page << 12, instruction);
	} else if (kind == LLVM_ARM64_ADR || kind == LLVM_ARM64_LITERAL ||
		   (set == SET_S390X && is_s390_relative(phrase->mnemonic))) {
		take_last_operand(phrase, REFERENCE_ADDRESS, value, instruction);
	} else if (set == SET_ARM || set == SET_THUMB) {
		find_arm_literal(phrase, (address & ~UINT64_C(3)) + (set == SET_ARM ? 8 : 4), instruction);
	}
}

/* Bytes that are no instruction are stepped over so that the next one is met at its start, where the set allows. */
static void describe_data(enum instruction_set set, struct span bytes, struct instruction_text *instruction)
{
	uint32_t size = 4;
	if (is_x86(set))
		size = 1;
	else if (set == SET_S390X)
		size = bytes.data[0] < 0x40 ? 2 : bytes.data[0] < 0xc0 ? 4 : 6;
	else if (set == SET_THUMB && bytes.size > 1 && bytes.data[1] < 0xe8)
		size = 2;
	instruction->size = (uint32_t)MIN(size, bytes.size);
	struct cursor in = cursor_over(bytes, set == SET_POWERPC_BIG || set == SET_S390X);
	if (instruction->size == 4 && set != SET_THUMB)
		snprintf(instruction->text, sizeof instruction->text, ".word   0x%08" PRIx32, cursor_u32(&in));
	else
		snprintf(instruction->text, sizeof instruction->text, "(bad)");
}

static void join_phrase(const struct phrase *phrase, size_t mnemonic_width, struct instruction_text *instruction)
{
	char *end = stpcpy(instruction->text, phrase->buffer);
	if (!*phrase->operands && !instruction->reference)
		return;
	do
		*end++ = ' ';
	while (end < instruction->text + mnemonic_width);
	memcpy(end, phrase->operands, strlen(phrase->operands) + 1);
}

bool disassemble(struct disassembler *disassembler, enum instruction_set set, struct span bytes, uint64_t address,
		 struct instruction_text *instruction)
{
	if (set != SET_DATA && !disassembler->decoders[set] &&
	    !(disassembler->decoders[set] = make_decoder(disassembler, set)))
		return false;
	struct phrase phrase;
	instruction->reference = REFERENCE_NONE;
	instruction->target = 0;
	instruction->size = set == SET_DATA ? 0 : (uint32_t)decode(disassembler, set, bytes, address, &phrase);
	if (!instruction->size) {
		describe_data(set, bytes, instruction);
		return true;
	}
	if (is_x86(set) && !disassembler->intel_syntax)
		drop_size_suffix(&phrase);
	find_target(disassembler, set, bytes, address, &phrase, instruction);
	join_phrase(&phrase, targets[set].mnemonic_width, instruction);
	return true;
}

void print_instruction_text(struct out *out, const struct instruction_text *instruction, const char *name,
			    uint64_t offset)
{
	out_text(out, instruction->text);
	if (!instruction->reference)
		return;
	out_text(out, instruction->reference == REFERENCE_RELATIVE ? "        # " : "");
	out_hex(out, instruction->target, 0);
	if (!name)
		return;
	out_text(out, " <");
	out_text(out, name);
	out_text(out, offset ? "+" : "");
	if (offset)
		out_hex_prefixed(out, offset);
	out_char(out, '>');
}
