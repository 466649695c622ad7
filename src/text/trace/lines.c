#include <math.h>

#include "text/trace/arguments.h"
#include "text/trace/trace.h"

enum { CALL_WIDTH = 69, STACK_INDENT = 39, MOST_COMM = 14 };

struct line_printer {
	struct out *out;
	const struct trace_style *style;
	const struct calls *calls;
	struct call_forms forms;
	VEC(struct syscall_error) errors; /* by number */
	struct out call;		  /* as `out` may drain in mid-line, and the call's width is needed */
	/* The last thread to enter a call, while that is not printed: if its exit comes next, both share a line. */
	const struct calling_thread *unprinted;
	uint64_t events;
};

/* As "%*.3f" prints nanoseconds / 1e6, which rounds a half by the error of that division. */
static void print_milliseconds(struct out *out, uint64_t time, int32_t width)
{
	uint64_t microseconds = time / 1000 + (time % 1000 > 500);
	if (time % 1000 == 500) {
		double excess = fma((double)time / 1e6, 1e6, -(double)time);
		microseconds += excess > 0 || (excess == 0 && microseconds % 2);
	}
	out_unsigned(out, microseconds / 1000, width - 4);
	out_char(out, '.');
	out_unsigned_zeros(out, microseconds % 1000, 3);
}

/* The time and the duration may be NO_TIME. */
static void print_start(const struct line_printer *printer, const struct task *task, uint64_t time, int32_t cpu,
			uint64_t duration)
{
	struct out *out = printer->out;
	uint64_t origin = printer->style->full_times ? 0 : printer->calls->start_time;
	if (time == NO_TIME || time < origin)
		out_padded(out, "?", 10);
	else
		print_milliseconds(out, time - origin, 10);
	if (printer->style->cpus && cpu >= 0) {
		out_text(out, " [");
		out_unsigned_zeros(out, (uint32_t)cpu, 3);
		out_char(out, ']');
	}
	out_text(out, " (");
	if (duration != NO_TIME)
		print_milliseconds(out, duration, 6);
	out_text(out, duration != NO_TIME ? " ms): " : "         ): ");
	if (printer->style->comms) {
		out_name_bytes(out, task->comm, strnlen(task->comm, MOST_COMM));
		out_char(out, '/');
	}
	out_signed(out, task->tid, 0);
	out_char(out, ' ');
}

static void print_padded_call(struct line_printer *printer, const struct calling_thread *thread, int64_t width)
{
	printer->call.size = 0;
	print_call(&printer->call, &printer->forms, printer->calls, thread);
	out_append(printer->out, &printer->call);
	out_repeat(printer->out, ' ', width - (int64_t)printer->call.size);
}

static bool is_done(const struct line_printer *printer)
{
	return printer->style->most_events && printer->events >= printer->style->most_events;
}

/* A filter can judge a call only by its exit. */
static bool shows_entries(const struct line_printer *printer)
{
	const struct trace_style *style = printer->style;
	return !style->only_failures && !style->least_duration && !style->min_stack && !is_done(printer);
}

static void print_entry(struct line_printer *printer, const struct calling_thread *thread, int64_t width,
			const char *end)
{
	print_start(printer, thread->task, thread->entry_time, thread->entry_cpu, NO_TIME);
	print_padded_call(printer, thread, width);
	out_text(printer->out, end);
	printer->events++;
}

static void print_unfinished(void *context)
{
	struct line_printer *printer = context;
	const struct calling_thread *thread = TAKE(printer->unprinted);
	if (thread && shows_entries(printer))
		print_entry(printer, thread, CALL_WIDTH - 3, " ...\n");
}

static bool note_entry(void *context, const struct calling_thread *thread)
{
	struct line_printer *printer = context;
	const struct call_form *form = call_form_of(&printer->forms, thread->call);
	if (form && !form->never_returns)
		printer->unprinted = thread;
	else if (form && shows_entries(printer))
		print_entry(printer, thread, CALL_WIDTH, " = ?\n");
	return form != NULL;
}

static void print_symbol(struct out *out, const struct frame *frame, uint64_t ip)
{
	if (frame->name) {
		out_name(out, frame->name, 0);
		return;
	}
	out_char(out, '[');
	out_hex_prefixed(out, frame->object ? frame->address : ip);
	out_char(out, ']');
}

static void print_stack(const struct line_printer *printer, struct stack stack)
{
	struct out *out = printer->out;
	for (uint32_t i = 0; i < MIN(stack.count, printer->style->max_stack ?: UINT32_MAX); i++) {
		const struct frame *frame = stack.entries[i].frame;
		out_repeat(out, ' ', STACK_INDENT);
		print_symbol(out, frame, stack.entries[i].ip);
		out_text(out, " (");
		out_name(out, frame->inlined ? "inlined" : frame->object ? frame->object->path : "[unknown]", 0);
		out_text(out, ")\n");
	}
}

static bool print_error(struct line_printer *printer, uint32_t number)
{
	if (!vec_extend_to(&printer->errors, (size_t)number + 1))
		return false;
	struct syscall_error *error = &printer->errors.items[number];
	if (!error->meaning)
		syscall_error_describe(printer->calls->recording->arch, number, error);
	out_text(printer->out, "-1 ");
	out_text(printer->out, error->name);
	out_text(printer->out, " (");
	out_text(printer->out, error->meaning);
	out_char(printer->out, ')');
	return true;
}

static bool print_result(struct line_printer *printer, const struct calling_thread *thread,
			 const struct call_exit *exit)
{
	const struct call_form *form = call_form_of(&printer->forms, exit->call);
	if (!form || exit->error)
		return form && print_error(printer, exit->error);
	if (form->result == RESULT_ADDRESS)
		out_hex_prefixed(printer->out,
				 exit->call->syscall.abi.narrow ? (uint32_t)exit->result : (uint64_t)exit->result);
	else if (form->result == RESULT_THREAD)
		print_thread_number(printer->out, printer->calls, exit->result);
	else if (form->result == RESULT_OR_TIMEOUT && exit->result == 0)
		out_text(printer->out, "0 (Timeout)");
	else if (exit->timed)
		print_call_result(printer->out, &printer->forms, printer->calls, thread, exit->result);
	else
		out_signed(printer->out, exit->result, 0);
	return true;
}

static void print_continued(struct out *out, const char *name)
{
	static const char before[] = " ... [continued]: ", after[] = "())";
	out_text(out, before);
	out_text(out, name);
	out_text(out, after);
	out_repeat(out, ' ', CALL_WIDTH - (int64_t)(strlen(before) + strlen(name) + strlen(after)));
}

static bool print_exit(void *context, const struct calling_thread *thread, const struct call_exit *exit)
{
	struct line_printer *printer = context;
	const struct trace_style *style = printer->style;
	/* Entries that a filter has held back are printed with their exit. */
	bool whole = exit->timed && (printer->unprinted == thread || !shows_entries(printer));
	if (printer->unprinted == thread && !whole)
		print_unfinished(printer);
	else if (printer->unprinted == thread)
		printer->unprinted = NULL;
	if (is_done(printer) || (style->only_failures && !exit->error) || exit->duration < style->least_duration ||
	    exit->stack.count < style->min_stack)
		return true;

	printer->events++;
	print_start(printer, thread->task, exit->timed ? thread->entry_time : NO_TIME,
		    whole ? thread->entry_cpu : exit->cpu, exit->timed ? exit->duration : NO_TIME);
	if (whole)
		print_padded_call(printer, thread, CALL_WIDTH);
	else
		print_continued(printer->out, exit->call->syscall.name);
	out_text(printer->out, " = ");
	bool printed = print_result(printer, thread, exit);
	out_char(printer->out, '\n');
	print_stack(printer, exit->stack);
	return printed;
}

/* "name+0x10", or the address where there is no symbol. */
static void print_offset(struct out *out, const struct symbol *symbol, const char *name, uint64_t address)
{
	if (symbol) {
		out_name(out, name, 0);
		out_text(out, "+");
	}
	out_text(out, "0x");
	out_hex(out, address - (symbol ? symbol->start : 0), 0);
}

static bool print_fault(void *context, const struct calling_thread *thread, const struct page_fault *fault)
{
	struct line_printer *printer = context;
	struct out *out = printer->out;
	if (is_done(printer) || fault->stack.count < printer->style->min_stack)
		return true;
	printer->events++;
	print_start(printer, thread->task, fault->time, fault->cpu, 0);
	out_text(out, fault->major ? "majfault [" : "minfault [");
	print_offset(out, fault->frame->symbol, fault->frame->name, fault->frame->address);
	out_text(out, "] => ");
	const struct object *object = fault->place.map.object;
	if (object) {
		out_name(out, object->path, 0);
		out_char(out, '@');
	}
	print_offset(out, NULL, NULL, fault->place.address);
	out_text(out, object ? " (d" : " (?");
	out_text(out, fault->frame->mode == MODE_KERNEL ? "k)\n" : ".)\n");
	print_stack(printer, fault->stack);
	return true;
}

enum sift_status print_trace_lines(struct out *out, const struct trace_style *style, struct calls *calls,
				   const struct recording *recording, struct session *session, struct sift_error *err)
{
	struct line_printer printer = { out, style, calls };
	const struct call_listener listener = { &printer, out, print_unfinished, note_entry, print_exit, print_fault };
	enum sift_status status = calls_follow(calls, recording, session, &listener, err);
	print_unfinished(&printer);
	call_forms_free(&printer.forms);
	vec_free(&printer.errors);
	out_free(&printer.call);
	return status;
}
