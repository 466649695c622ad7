/* The sort keys for branches. Most describe an entry of a branch stack; two also describe a traced branch sample. */
#include "fields/branch_outcome.h"

#include "fields/key_parts.h"

static uint64_t prediction_variant(const struct key_input *input)
{
	struct branch_outcome outcome = branch_outcome_of(input);
	return outcome.mispredicted ? 'Y' : outcome.known ? 'N' : 0;
}

static uint64_t not_taken_variant(const struct key_input *input)
{
	struct branch_outcome outcome = branch_outcome_of(input);
	return outcome.not_taken ? 'Y' : outcome.known ? 'N' : 0;
}

static void describe_answer(struct out *text, uint64_t letter)
{
	if (letter)
		out_char(text, (char)letter);
	else
		out_text(text, "N/A");
}

static void describe_prediction(struct out *text, const struct key_input *input)
{
	describe_answer(text, prediction_variant(input));
}

static void describe_not_taken(struct out *text, const struct key_input *input)
{
	describe_answer(text, not_taken_variant(input));
}

static uint64_t number_of_transaction_mark(const struct key_input *input)
{
	return input->branch->in_transaction ? 'T' : '.';
}

static uint64_t number_of_abort_mark(const struct key_input *input)
{
	return input->branch->abort ? 'A' : '.';
}

static void print_mark(struct out *out, const struct key_value *value, const struct key_settings *settings)
{
	(void)settings;
	out_char(out, (char)value->number);
}

static uint64_t number_of_cycles(const struct key_input *input)
{
	return input->branch->cycles;
}

static void print_cycles(struct out *out, const struct key_value *value, const struct key_settings *settings)
{
	(void)settings;
	if (value->number)
		out_unsigned(out, value->number, 0);
	else
		out_char(out, '-');
}

/* The text is known only after the run. */
static void describe_function_unseen(struct out *text, const struct key_input *input)
{
	out_char(text, '\0');
	describe_symbol(text, input);
}

static void print_ipc(struct out *out, const struct key_value *value, const struct key_settings *settings)
{
	const char *text =
		settings->ipc_texts ? table_get(settings->ipc_texts, (uintptr_t)value->label->symbol, 0).pointer : NULL;
	out_text(out, text ?: (value->label->symbol ? NO_IPC : "-"));
}

#define SMALL (KEY_BRANCH_MODE | KEY_SMALL_NUMBER)

const struct sort_key branch_keys[] = {
	{ "dso_from", "Source Shared Object", SUBJECT_FROM, KEY_BRANCH_MODE | OBJECT_KEY_FLAGS,
	  .describe = describe_object },
	{ "dso_to", "Target Shared Object", SUBJECT_TO, KEY_BRANCH_MODE | OBJECT_KEY_FLAGS,
	  .describe = describe_object },
	{ "symbol_from", "Source Symbol", SUBJECT_FROM, KEY_BRANCH_MODE | SYMBOL_KEY_FLAGS, BY_SYMBOL,
	  .hidden = number_of_unknown_instruction },
	{ "symbol_to", "Target Symbol", SUBJECT_TO, KEY_BRANCH_MODE | SYMBOL_KEY_FLAGS, BY_SYMBOL,
	  .hidden = number_of_unknown_instruction },
	{ "srcline_from", "From Source:Line", SUBJECT_FROM, KEY_BRANCH_MODE | KEY_FITS | KEY_CUT,
	  .describe = describe_source_line },
	{ "srcline_to", "To Source:Line", SUBJECT_TO, KEY_BRANCH_MODE | KEY_FITS | KEY_CUT,
	  .describe = describe_source_line },
	{ "addr_from", "Source Address", SUBJECT_FROM, KEY_BRANCH_MODE | SYMBOL_KEY_FLAGS, BY_SYMBOL_OFFSET },
	{ "addr_to", "Target Address", SUBJECT_TO, KEY_BRANCH_MODE | SYMBOL_KEY_FLAGS, BY_SYMBOL_OFFSET },
	{ "mispredict", "Branch Mispredicted", .describe = describe_prediction, .variant = prediction_variant },
	{ "not_taken", "Branch Not Taken", .describe = describe_not_taken, .variant = not_taken_variant },
	{ "in_tx", "Branch in transaction", .flags = SMALL, .number = number_of_transaction_mark, .print = print_mark },
	{ "abort", "Transaction abort", .flags = SMALL, .number = number_of_abort_mark, .print = print_mark },
	{ "cycles", "Basic Block Cycles", .flags = SMALL, .number = number_of_cycles, .print = print_cycles },
	{ "ipc_lbr", "IPC   [IPC Coverage]", SUBJECT_CODE, KEY_BRANCH_MODE, .describe = describe_function_unseen,
	  .print = print_ipc },
	{ 0 },
};
