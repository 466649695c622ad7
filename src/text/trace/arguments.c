#include "text/trace/arguments.h"

#include "base/numbers.h"

static enum result_style result_style_of(const char *name)
{
	if (is_among(name, "brk mmap mmap2 mremap shmat"))
		return RESULT_ADDRESS;
	if (is_among(name, "clone fork vfork set_tid_address wait4 getppid getpgid"))
		return RESULT_THREAD;
	if (is_among(name, "poll ppoll select pselect6 epoll_wait epoll_pwait epoll_pwait2"))
		return RESULT_OR_TIMEOUT;
	return RESULT_NUMBER;
}

static bool compile_rule(struct call_forms *forms, uint32_t argument, const struct argument_rule *rule)
{
	size_t first = forms->constants.count;
	struct constant_reader reader = { rule->constants };
	for (struct constant constant; next_constant(&reader, &constant);)
		if (!vec_append(&forms->constants, constant))
			return false;
	return vec_append(&forms->rules,
			  (struct compiled_rule){ argument, rule, first, forms->constants.count - first });
}

static bool compile_rules(struct call_forms *forms, const struct syscall *syscall, uint32_t argument)
{
	for (const struct argument_rule *rule = NULL; (rule = next_argument_rule(syscall, argument, rule));)
		if (!compile_rule(forms, argument, rule))
			return false;
	return true;
}

const struct call_form *call_form_of(struct call_forms *forms, const struct known_call *call)
{
	if (!vec_extend_to(&forms->by_call, (size_t)call->id + 1))
		return NULL;
	struct call_form *form = &forms->by_call.items[call->id];
	if (LIKELY(form->made))
		return form;
	const struct syscall *syscall = &call->syscall;
	size_t first = forms->rules.count;
	for (uint32_t i = 0; i < syscall->argument_count; i++)
		if (!compile_rules(forms, syscall, i))
			return NULL;
	if (!compile_rules(forms, syscall, RESULT_INDEX))
		return NULL;
	*form = (struct call_form){ true, is_among(syscall->name, "exit exit_group"), result_style_of(syscall->name),
				    first, forms->rules.count - first };
	return form;
}

void call_forms_free(struct call_forms *forms)
{
	vec_free(&forms->by_call);
	vec_free(&forms->rules);
	vec_free(&forms->constants);
}

void print_thread_number(struct out *out, const struct calls *calls, int64_t tid)
{
	out_signed(out, tid, 0);
	const struct calling_thread *thread = tid > 0 ? calls_living_thread(calls, tid) : NULL;
	if (thread && thread->task->named) {
		out_text(out, " (");
		out_name(out, thread->task->comm, 0);
		out_char(out, ')');
	}
}

/* Registers may hold anything above the bits of the declared type. A signed value comes back sign-extended. */
static uint64_t declared_value(enum argument_kind kind, bool narrow, uint64_t value)
{
	if (kind == ARGUMENT_INT || (kind == ARGUMENT_LONG && narrow))
		return extend_sign((uint32_t)value, 32);
	return kind == ARGUMENT_UNSIGNED || narrow ? (uint32_t)value : value;
}

/* Prints the names that fit, with bars between, and gives the bits that they stand for. */
static uint32_t print_constants(struct out *out, const struct call_forms *forms, const struct compiled_rule *rule,
				uint32_t value)
{
	uint32_t named = 0;
	for (size_t i = 0; i < rule->constant_count; i++) {
		const struct constant *constant = &forms->constants.items[rule->first_constant + i];
		if ((value & constant->mask) != constant->value || named & constant->mask)
			continue;
		if (named)
			out_char(out, '|');
		out_bytes(out, constant->name, constant->length);
		named |= constant->mask;
	}
	return named;
}

static void print_value(struct out *out, const struct calls *calls, enum argument_kind kind, enum argument_style style,
			uint64_t value)
{
	if (style == AS_HEX || kind == ARGUMENT_POINTER)
		out_hex_prefixed(out, kind == ARGUMENT_INT ? (uint32_t)value : value);
	else if (style == AS_THREAD)
		print_thread_number(out, calls, (int32_t)value);
	else if (style == AS_INT)
		out_signed(out, (int32_t)value, 0);
	else if (kind == ARGUMENT_SIZE)
		out_unsigned(out, value, 0);
	else
		out_signed(out, (int64_t)value, 0);
}

static const struct compiled_rule *find_rule(const struct call_forms *forms, const struct calling_thread *thread,
					     uint32_t argument)
{
	static const struct argument_rule plain = { .style = AS_DECIMAL };
	static const struct compiled_rule none = { .rule = &plain };
	const struct call_form *form = &forms->by_call.items[thread->call->id];
	for (size_t i = 0; i < form->rule_count; i++) {
		const struct compiled_rule *compiled = &forms->rules.items[form->first_rule + i];
		const struct argument_rule *rule = compiled->rule;
		if (compiled->argument == argument &&
		    (thread->arguments[rule->when.index] & rule->when.mask) == rule->when.value)
			return compiled;
	}
	return &none;
}

static void print_by_rule(struct out *out, const struct call_forms *forms, const struct calls *calls,
			  const struct compiled_rule *compiled, enum argument_kind kind, uint64_t value)
{
	uint32_t named = print_constants(out, forms, compiled, (uint32_t)value);
	if (named && !(value = (uint32_t)value & ~named))
		return;
	if (named)
		out_char(out, '|');
	print_value(out, calls, kind, compiled->rule->style, value);
}

void print_call_result(struct out *out, const struct call_forms *forms, const struct calls *calls,
		       const struct calling_thread *thread, int64_t result)
{
	print_by_rule(out, forms, calls, find_rule(forms, thread, RESULT_INDEX), ARGUMENT_LONG, (uint64_t)result);
}

void print_call(struct out *out, const struct call_forms *forms, const struct calls *calls,
		const struct calling_thread *thread)
{
	const struct syscall *syscall = &thread->call->syscall;
	out_text(out, syscall->name);
	out_char(out, '(');
	const char *separator = "";
	for (uint32_t i = 0; i < syscall->argument_count; i++) {
		const struct syscall_argument *argument = &syscall->arguments[i];
		const struct compiled_rule *compiled = find_rule(forms, thread, i);
		uint64_t value = declared_value(argument->kind, syscall->abi.narrow, thread->arguments[i]);
		if (compiled->rule->style == AS_UNUSED || (!value && !compiled->rule->shows_zero))
			continue;
		out_text(out, separator);
		out_text(out, argument->name);
		out_text(out, ": ");
		separator = ", ";
		print_by_rule(out, forms, calls, compiled, argument->kind, value);
	}
	out_char(out, ')');
}
