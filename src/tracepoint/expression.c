#include "tracepoint/expression.h"

enum { MAX_DEPTH = 256 };

enum operation {
	CONSTANT,
	READ,
	ELEMENT, /* of an array in the payload; the index is the first operand */
	CHOOSE,
	NOT,
	COMPLEMENT,
	/* These have two operands. */
	ADD,
	SUBTRACT,
	MULTIPLY,
	DIVIDE,
	REMAINDER,
	AND,
	OR,
	XOR,
	SHIFT_LEFT,
	SHIFT_RIGHT,
	BOTH,
	EITHER,
	EQUAL,
	UNEQUAL,
	LESS,
	AT_MOST,
	GREATER,
	AT_LEAST,
	OPERATION_COUNT,
};

static const char *const signs[OPERATION_COUNT] = {
	[ELEMENT] = "[",
	"?",
	"!",
	"~",
	"+",
	"-",
	"*",
	"/",
	"%",
	"&",
	"|",
	"^",
	"<<",
	">>",
	"&&",
	"||",
	"==",
	"!=",
	"<",
	"<=",
	">",
	">=",
};

struct expression {
	enum operation operation;
	uint32_t size;	/* of what is read */
	uint64_t value; /* the constant, or the offset of what is read */
	const struct expression *operands[3];
};

uint64_t payload_number(const struct cursor *payload, uint64_t offset, uint32_t size)
{
	struct cursor in = *payload;
	cursor_seek(&in, offset);
	switch (size) {
	case 1:
		return cursor_u8(&in);
	case 2:
		return cursor_u16(&in);
	case 4:
		return cursor_u32(&in);
	case 8:
		return cursor_u64(&in);
	default:
		return 0;
	}
}

static uint64_t combine(enum operation operation, uint64_t a, uint64_t b)
{
	// clang-format off
	switch (operation) {
	case ADD: return a + b;
	case SUBTRACT: return a - b;
	case MULTIPLY: return a * b;
	case DIVIDE: return b ? a / b : 0;
	case REMAINDER: return b ? a % b : 0;
	case AND: return a & b;
	case OR: return a | b;
	case XOR: return a ^ b;
	case SHIFT_LEFT: return a << (b & 63);
	case SHIFT_RIGHT: return a >> (b & 63);
	case BOTH: return a && b;
	case EITHER: return a || b;
	case EQUAL: return a == b;
	case UNEQUAL: return a != b;
	case LESS: return a < b;
	case AT_MOST: return a <= b;
	case GREATER: return a > b;
	case AT_LEAST: return a >= b;
	default: return 0;
	}
	// clang-format on
}

uint64_t expression_value(const struct expression *expression, const struct cursor *payload)
{
	if (expression->operation == CONSTANT)
		return expression->value;
	if (expression->operation == READ)
		return payload_number(payload, expression->value, expression->size);

	uint64_t first = expression_value(expression->operands[0], payload);
	switch (expression->operation) {
	case ELEMENT:
		return payload_number(payload, expression->value + first * expression->size, expression->size);
	case CHOOSE:
		return expression_value(expression->operands[first ? 1 : 2], payload);
	case NOT:
		return !first;
	case COMPLEMENT:
		return ~first;
	default:
		return combine(expression->operation, first, expression_value(expression->operands[1], payload));
	}
}

/* Keeps a node, or its value if that is known already. NULL unless it has all its `operand_count` operands. */
static const struct expression *keep(struct expression node, size_t operand_count, struct arena *arena)
{
	bool constant = node.operation > ELEMENT;
	for (size_t i = 0; i < operand_count; i++) {
		if (!node.operands[i])
			return NULL;
		constant = constant && node.operands[i]->operation == CONSTANT;
	}
	if (constant) {
		struct cursor nothing = cursor_over((struct span){ 0 }, false);
		node = (struct expression){ CONSTANT, .value = expression_value(&node, &nothing) };
	}
	return arena_copy(arena, &node, sizeof node);
}

static const struct expression *constant(uint64_t value, struct arena *arena)
{
	return keep((struct expression){ CONSTANT, .value = value }, 0, arena);
}

/* The parser drops the quotes of a character. */
static uint64_t atom_value(const char *text)
{
	bool character = text[0] && !text[1] && (text[0] < '0' || text[0] > '9');
	return character ? (uint8_t)text[0] : strtoull(text, NULL, 0);
}

/* A cast only cuts bits off; it never extends a sign. */
static uint64_t cast_mask(const char *type)
{
	static const struct {
		const char *type;
		uint64_t mask;
	} narrow[] = {
		{ "u8", UINT8_MAX },   { "s8", UINT8_MAX },   { "char", UINT8_MAX },
		{ "u16", UINT16_MAX }, { "s16", UINT16_MAX }, { "short", UINT16_MAX },
		{ "u32", UINT32_MAX }, { "s32", UINT32_MAX }, { "int", UINT32_MAX },
	};
	if (starts_with(type, "unsigned "))
		type += strlen("unsigned ");
	for (size_t i = 0; i < COUNT_OF(narrow); i++) {
		if (same_text(type, narrow[i].type))
			return narrow[i].mask;
	}
	return UINT64_MAX;
}

static const struct expression *compile(const struct tep_print_arg *arg, uint32_t depth, struct arena *arena);

static const struct expression *compile_element(const struct tep_print_arg_op *op, uint32_t depth, struct arena *arena)
{
	const struct tep_format_field *field =
		op->left && op->left->type == TEP_PRINT_FIELD ? op->left->field.field : NULL;
	if (!field)
		return NULL;
	struct expression node = {
		ELEMENT, field->elementsize, (uint32_t)field->offset, { compile(op->right, depth, arena) }
	};
	return keep(node, 1, arena);
}

static const struct expression *compile_operation(const struct tep_print_arg_op *op, uint32_t depth,
						  struct arena *arena)
{
	struct expression node = { ELEMENT };
	while (node.operation < OPERATION_COUNT && !same_text(op->op, signs[node.operation]))
		node.operation++;
	switch (node.operation) {
	case OPERATION_COUNT:
		return NULL;
	case ELEMENT:
		return compile_element(op, depth, arena);
	case CHOOSE:
		if (!op->right || op->right->type != TEP_PRINT_OP)
			return NULL;
		node.operands[0] = compile(op->left, depth, arena);
		node.operands[1] = compile(op->right->op.left, depth, arena);
		node.operands[2] = compile(op->right->op.right, depth, arena);
		return keep(node, 3, arena);
	case NOT:
	case COMPLEMENT:
		node.operands[0] = compile(op->right, depth, arena);
		return keep(node, 1, arena);
	default:
		node.operands[0] = compile(op->left, depth, arena);
		node.operands[1] = compile(op->right, depth, arena);
		return keep(node, 2, arena);
	}
}

static const struct expression *compile_read(const struct tep_format_field *field, struct arena *arena)
{
	if (!field)
		return NULL;
	return keep((struct expression){ READ, (uint32_t)field->size, (uint32_t)field->offset }, 0, arena);
}

static const struct expression *compile(const struct tep_print_arg *arg, uint32_t depth, struct arena *arena)
{
	if (!arg || ++depth > MAX_DEPTH)
		return NULL;
	switch (arg->type) {
	case TEP_PRINT_NULL: /* the missing left side of a sign */
		return constant(0, arena);
	case TEP_PRINT_ATOM:
		return constant(atom_value(arg->atom.atom), arena);
	case TEP_PRINT_FIELD:
		return compile_read(arg->field.field, arena);
	case TEP_PRINT_DYNAMIC_ARRAY_LEN:
		return keep((struct expression){ SHIFT_RIGHT, .operands = { compile_read(arg->dynarray.field, arena),
									    constant(16, arena) } },
			    2, arena);
	case TEP_PRINT_TYPE:
		return keep((struct expression){ AND, .operands = { compile(arg->typecast.item, depth, arena),
								    constant(cast_mask(arg->typecast.type), arena) } },
			    2, arena);
	case TEP_PRINT_OP:
		return compile_operation(&arg->op, depth, arena);
	default:
		return NULL;
	}
}

const struct expression *expression_compile(const struct tep_print_arg *arg, struct arena *arena)
{
	return compile(arg, 0, arena);
}
