#include "auxtrace/spe/operation.h"

/* A payload bit with its word in the dump and its attribute. */
struct option {
	uint8_t bit;
	const char *word;
	uint8_t mem_aff;
};

enum vector_size { NO_SIZE, VECTOR_LENGTH, TILE_SIZE };

/* The payloads for which (payload & mask) == value. */
struct pattern {
	uint8_t op_class, mask, value;
	const char *text;
	uint8_t simd, mem_op, mem_aff;
	uint8_t size; /* enum vector_size */
	struct option options[3];
};

#define FLOATING 0x02, " FP", MEM_AFF_FLOATING_POINT
#define PREDICATED 0x04, " PRED", MEM_AFF_PREDICATED

/* clang-format off */
static const struct pattern patterns[] = {
	{ SPE_OTHER, 0xfc, 0x00, "OTHER", .options = { { 0x02, " FP" } } },
	{ SPE_OTHER, 0xfc, 0x04, "OTHER ASE", SIMD_ASE, MEM_OP_SIMD,
	  .options = { { FLOATING }, { 0x01, "", MEM_AFF_CONDITIONAL } } },
	{ SPE_OTHER, 0x89, 0x08, "SVE-OTHER", SIMD_SVE, MEM_OP_SIMD, MEM_AFF_DATA_PROCESSING, VECTOR_LENGTH,
	  { { FLOATING }, { PREDICATED } } },
	{ SPE_OTHER, 0x89, 0x88, "SME-OTHER", SIMD_SME, MEM_OP_SIMD, 0, TILE_SIZE, { { FLOATING } } },

	{ SPE_LOAD_STORE, 0xfe, 0x00, " GP-REG" },
	{ SPE_LOAD_STORE, 0xfe, 0x04, " SIMD-FP", SIMD_ASE, MEM_OP_SIMD },
	{ SPE_LOAD_STORE, 0xfe, 0x10, " UNSPEC-REG" },
	{ SPE_LOAD_STORE, 0xfe, 0x14, " MTE-TAG", .mem_op = MEM_OP_MTE },
	{ SPE_LOAD_STORE, 0xfe, 0x30, " NV-SYSREG", .mem_op = MEM_OP_NV },
	{ SPE_LOAD_STORE, 0xfe, 0x20, " MEMCPY", .mem_op = MEM_OP_MEMCPY },
	{ SPE_LOAD_STORE, 0xff, 0x25, " MEMSET", .mem_op = MEM_OP_MEMSET },
	{ SPE_LOAD_STORE, 0xfa, 0x40, " GCS", .mem_op = MEM_OP_GCS, .options = { { 0x04, " COMM" } } },
	{ SPE_LOAD_STORE, 0xe2, 0x02, "",
	  .options = { { 0x04, " AT", MEM_AFF_ATOMIC }, { 0x08, " EXCL", MEM_AFF_EXCLUSIVE },
		       { 0x10, " AR", MEM_AFF_ACQUIRE_RELEASE } } },
	{ SPE_LOAD_STORE, 0x0a, 0x08, " SVE-SME-REG", SIMD_SVE, MEM_OP_SIMD, 0, VECTOR_LENGTH,
	  { { PREDICATED }, { 0x80, " SG", MEM_AFF_SCATTER_GATHER } } },
	{ SPE_LOAD_STORE, 0x00, 0x00, "" },

	{ SPE_BRANCH, 0x00, 0x00, "B", .options = { { 0x01, " COND" }, { 0x02, " IND" }, { 0x04, " GCS" } } },
};
/* clang-format on */

/* NULL for a reserved payload. */
static const struct pattern *find_pattern(uint32_t op_class, uint8_t payload)
{
	for (const struct pattern *pattern = patterns; pattern < patterns + COUNT_OF(patterns); pattern++)
		if (pattern->op_class == op_class && (payload & pattern->mask) == pattern->value)
			return pattern;
	return NULL;
}

enum { TYPE_UNKNOWN, TYPE_COND, TYPE_UNCOND, TYPE_CALL = 4, TYPE_RET = 6, TYPE_COND_CALL = 9, TYPE_COND_RET };

enum spe_linkage spe_linkage_of_instruction(uint32_t word)
{
	enum { IMMEDIATE = 0x05, TO_REGISTER = 0x6b };
	static const uint8_t by_opcode[8] = { LINKAGE_NEITHER, LINKAGE_CALL, LINKAGE_RETURN };
	if (bit_field(word, 26, 5) == IMMEDIATE)
		return word >> 31 ? LINKAGE_CALL : LINKAGE_NEITHER;
	return word >> 25 == TO_REGISTER ? by_opcode[bit_field(word, 21, 3)] : LINKAGE_UNKNOWN;
}

static struct spe_operation branch_operation(uint8_t payload)
{
	bool conditional = payload & SPE_BRANCH_CONDITIONAL;
	enum spe_linkage linkage = spe_linkage_of(payload);
	struct spe_operation branch = { .branch_flags = TRACED_BRANCH | (conditional ? TRACED_CONDITIONAL : 0) };

	if (linkage == LINKAGE_CALL) {
		branch.branch_flags |= TRACED_CALL;
		branch.branch_type = conditional ? TYPE_COND_CALL : TYPE_CALL;
	} else if (linkage == LINKAGE_RETURN) {
		branch.branch_flags |= TRACED_RETURN;
		branch.branch_type = conditional ? TYPE_COND_RET : TYPE_RET;
	} else if (conditional) {
		branch.branch_type = TYPE_COND;
	} else if (linkage == LINKAGE_NEITHER) {
		branch.branch_type = TYPE_UNCOND;
	}
	return branch;
}

struct spe_operation spe_operation_of(enum spe_class op_class, uint8_t payload)
{
	if (op_class == SPE_BRANCH)
		return branch_operation(payload);
	const struct pattern *pattern = find_pattern(op_class, payload);
	if (!pattern)
		return (struct spe_operation){ 0 };

	struct spe_operation operation = { SPE_NO_ACCESS, pattern->simd, pattern->mem_op, pattern->mem_aff };
	if (op_class == SPE_LOAD_STORE)
		operation.access = payload & 1 ? SPE_STORE : SPE_LOAD;
	for (size_t i = 0; i < COUNT_OF(pattern->options); i++)
		if (payload & pattern->options[i].bit)
			operation.mem_aff |= pattern->options[i].mem_aff;
	return operation;
}

static void print_vector_size(struct out *out, enum vector_size size, uint8_t payload)
{
	uint64_t exponent = bit_field(payload, 4, 3);
	if (size == VECTOR_LENGTH) {
		out_text(out, " EVLEN ");
		out_unsigned(out, UINT64_C(32) << exponent, 0);
	} else if (size == TILE_SIZE) {
		out_text(out, " ETS ");
		out_unsigned(out, UINT64_C(128) << (exponent << 1 | bit_field(payload, 2, 1)), 0);
	}
}

void print_spe_operation(struct out *out, uint32_t op_class, uint8_t payload)
{
	static const char *const linkages[] = { "", " CR-BL", " CR-RET", " CR-NON-BL-RET" };
	const struct pattern *pattern = find_pattern(op_class, payload);
	if (!pattern) {
		out_printf(out, "OP-TYPE 0x%x (%u)", payload, op_class);
		return;
	}
	if (op_class == SPE_LOAD_STORE)
		out_text(out, payload & 1 ? "ST" : "LD");
	out_text(out, pattern->text);
	print_vector_size(out, pattern->size, payload);
	for (size_t i = 0; i < COUNT_OF(pattern->options); i++)
		if (payload & pattern->options[i].bit)
			out_text(out, pattern->options[i].word);
	if (op_class == SPE_BRANCH)
		out_text(out, linkages[spe_linkage_of(payload)]);
	else if (op_class == SPE_OTHER && pattern->size == NO_SIZE)
		out_text(out, payload & 1 ? " COND-SELECT" : " INSN-OTHER");
}
