#include "tracepoint/value_names.h"

#include <event-parse.h>

struct listing {
	value_name_receiver *receive;
	void *context;
};

/* The first field that an expression reads, or NULL. */
static const char *field_in(const struct tep_print_arg *arg)
{
	if (!arg)
		return NULL;
	if (arg->type == TEP_PRINT_FIELD)
		return arg->field.name;
	if (arg->type == TEP_PRINT_TYPE)
		return field_in(arg->typecast.item);
	return arg->type == TEP_PRINT_OP ? field_in(arg->op.left) ?: field_in(arg->op.right) : NULL;
}

static void list_names(const struct listing *listing, const struct tep_print_arg *subject, const char *delimiter,
		       const struct tep_print_flag_sym *item)
{
	struct value_name name = { field_in(subject), delimiter, true };
	for (; name.field && item; item = item->next) {
		char *end = item->value;
		name.value = item->value ? strtoull(item->value, &end, 0) : 0;
		name.name = item->str;
		/* Old kernels leave some enumerators as words. */
		if (end == item->value || !name.name)
			continue;
		listing->receive(listing->context, &name);
		name.is_first = false;
	}
}

static void search(const struct listing *listing, const struct tep_print_arg *arg)
{
	if (!arg)
		return;
	if (arg->type == TEP_PRINT_FLAGS) {
		list_names(listing, arg->flags.field, arg->flags.delim ?: "", arg->flags.flags);
	} else if (arg->type == TEP_PRINT_SYMBOL) {
		list_names(listing, arg->symbol.field, NULL, arg->symbol.symbols);
	} else if (arg->type == TEP_PRINT_TYPE) {
		search(listing, arg->typecast.item);
	} else if (arg->type == TEP_PRINT_OP) {
		search(listing, arg->op.left);
		search(listing, arg->op.right);
	}
}

void list_value_names(const struct trace_fields *fields, value_name_receiver *receive, void *context)
{
	if (fields->format->flags & (int)TEP_EVENT_FL_FAILED)
		return;
	for (const struct tep_print_arg *arg = fields->format->print_fmt.args; arg; arg = arg->next)
		search(&(struct listing){ receive, context }, arg);
}
