/* The fields that start a line, of a sample or of another record. */
#include <time.h>

#include "text/digits.h"
#include "text/script/printer.h"

enum { COMM_WIDTH = 16, NARROW_COMM_WIDTH = 8, ID_WIDTH = 7, MISC_WIDTH = 6 };

static void format_comm(const struct printer *printer, const char *comm, struct out *out)
{
	if (printer->script->options->narrow) {
		size_t size = strnlen(comm, NARROW_COMM_WIDTH);
		out_repeat(out, ' ', NARROW_COMM_WIDTH - (int64_t)size);
		out_name_bytes(out, comm, size);
	} else {
		out_name(out, comm, printer->layout->stacks ? 0 : COMM_WIDTH);
	}
	out_char(out, ' ');
}

static void format_task(const struct printer *printer, const struct visit *visit, struct out *out)
{
	field_set fields = printer->layout->fields;
	if (fields & FIELD(COMM))
		format_comm(printer, visit->task ? visit->task->comm : ":-1", out);
	if (fields & FIELD(PID)) {
		out_signed(out, visit->sample.pid, ID_WIDTH);
		out_char(out, fields & FIELD(TID) ? '/' : ' ');
	}
	if (fields & FIELD(TID)) {
		out_signed(out, visit->sample.tid, fields & FIELD(PID) ? -ID_WIDTH : ID_WIDTH);
		out_char(out, ' ');
	}
}

/* Prints comm, pid and tid at once. */
void print_task_field(struct printer *printer, const struct visit *visit, struct out *out)
{
	const struct sample *sample = &visit->sample;
	field_set shown = printer->layout->fields & (FIELD(COMM) | FIELD(PID) | FIELD(TID));
	uint32_t style = (uint32_t)shown << 1 | printer->layout->stacks;
	struct task_text *cached = &printer->tasks[hash_u64((uintptr_t)visit->task + style) % COUNT_OF(printer->tasks)];
	if (LIKELY(cached->task == visit->task && cached->style == style && cached->pid == sample->pid &&
		   cached->tid == sample->tid)) {
		copy_text(out, cached->text, cached->size);
		return;
	}
	struct out *text = &printer->scratch;
	text->size = 0;
	format_task(printer, visit, text);
	out_append(out, text);
	if (!text->failure && text->size <= sizeof cached->text) {
		*cached = (struct task_text){ visit->task, sample->pid, sample->tid, style, (uint32_t)text->size };
		memcpy(cached->text, text->data, text->size);
	}
}

void print_cpu_field(struct printer *printer, const struct visit *visit, struct out *out)
{
	int32_t cpu = visit->sample.cpu;
	if (printer->script->options->narrow) {
		out_signed(out, cpu, 3);
		out_char(out, ' ');
		return;
	}
	out_char(out, '[');
	if (cpu < 0)
		out_char(out, '-');
	out_unsigned_zeros(out, (uint64_t)llabs(cpu), cpu < 0 ? 2 : 3);
	out_text(out, "] ");
}

/* The high bits of `misc` mean something else in each type of record. */
static const char *misc_letters(uint32_t type, uint16_t misc)
{
	switch (type) {
	case RECORD_MMAP:
	case RECORD_MMAP2:
		return misc & MISC_MMAP_DATA ? "M" : "";
	case RECORD_COMM:
		return misc & MISC_COMM_EXEC ? "E" : "";
	case RECORD_SWITCH:
	case RECORD_SWITCH_CPU_WIDE:
		return !(misc & MISC_SWITCH_OUT) ? "" : misc & MISC_SWITCH_OUT_PREEMPT ? "Sp" : "S";
	default:
		return "";
	}
}

void print_misc_field(struct printer *printer, const struct visit *visit, struct out *out)
{
	static const char *const modes[] = { "", "K", "U", "H", "G", "g" };
	(void)printer;
	const char *mode = NAME_AT(modes, visit->sample.mode, "");
	out_text(out, mode);
	out_padded(out, misc_letters(visit->record->type, visit->sample.misc), (int32_t)strlen(mode) - MISC_WIDTH);
}

static uint64_t time_of(const struct visit *visit)
{
	return visit->sample.time == NO_TIME ? 0 : visit->sample.time;
}

static void print_fraction(const struct printer *printer, uint64_t time, struct out *out)
{
	out_char(out, '.');
	if (printer->script->options->nanoseconds)
		out_unsigned_zeros(out, time % NS_PER_SECOND, 9);
	else
		out_unsigned_zeros(out, time % NS_PER_SECOND / 1000, 6);
}

void print_tod_field(struct printer *printer, const struct visit *visit, struct out *out)
{
	uint64_t time = time_of(visit) + printer->script->wall_clock_offset;
	time_t second = (time_t)(time / NS_PER_SECOND);
	if (second != printer->date.second || !printer->date.text[0]) {
		struct tm local = { 0 };
		localtime_r(&second, &local);
		strftime(printer->date.text, sizeof printer->date.text, "%F %T", &local);
		printer->date.second = second;
	}
	out_text(out, printer->date.text);
	print_fraction(printer, time, out);
	out_char(out, ' ');
}

/* Prints the whole seconds since the origin, and gives the distance. Records may come slightly out of order. */
static uint64_t print_relative_seconds(struct printer *printer, uint64_t time, struct out *out)
{
	uint64_t origin = printer->time_origin ? printer->time_origin : time;
	printer->time_origin = printer->script->options->time_style == TIME_SINCE_FIRST ? origin : time;
	if (time >= origin) {
		out_unsigned(out, (time - origin) / NS_PER_SECOND, 5);
		return time - origin;
	}
	if (origin - time < NS_PER_SECOND)
		out_text(out, "   -0");
	else
		out_signed(out, -(int64_t)((origin - time) / NS_PER_SECOND), 5);
	return origin - time;
}

void print_time_field(struct printer *printer, const struct visit *visit, struct out *out)
{
	uint64_t time = time_of(visit);
	if (LIKELY(printer->script->options->time_style == TIME_ABSOLUTE))
		out_unsigned(out, time / NS_PER_SECOND, 5);
	else
		time = print_relative_seconds(printer, time, out);
	print_fraction(printer, time, out);
	out_text(out, ": ");
}

static uint32_t fraction_digits(const struct printer *printer)
{
	return !(printer->layout->fields & FIELD(TIME)) ? 0 : printer->script->options->nanoseconds ? 9 : 6;
}

static __attribute__((noinline)) void print_and_keep_start(struct printer *printer, const struct visit *visit,
							   struct line_start *kept, struct out *out)
{
	const struct layout *layout = printer->layout;
	const struct sample *sample = &visit->sample;
	size_t start = out->size;
	print_fields(printer, visit, 0, layout->start_count, out);
	size_t time_end = out->size - start - (fraction_digits(printer) ? strlen(": ") : 0);
	print_fields(printer, visit, layout->start_count, layout->through_event, out);
	size_t size = out->size - start;
	if (out->failure || size > sizeof kept->text)
		return;
	*kept = (struct line_start){ layout,	     visit->task,	time_of(visit) - time_of(visit) % NS_PER_SECOND,
				     sample->period, sample->pid,	sample->cpu,
				     sample->misc,   (uint8_t)time_end, (uint8_t)size };
	if (size)
		memcpy(kept->text, out->data + start, size);
}

/* The digits that end at `end`, in threes, as their divisions then need not wait for one another. */
static inline void change_fraction(char *end, uint32_t nanoseconds, uint32_t digits)
{
	size_t milli = nanoseconds / 1000000, micro = nanoseconds / 1000;
	put_three_digits(end - digits, milli);
	put_three_digits(end - digits + 3, micro - 1000 * milli);
	if (digits > 6)
		put_three_digits(end - 3, nanoseconds - 1000 * micro);
}

void print_steady_start(struct printer *printer, const struct visit *visit, struct out *out)
{
	const struct sample *sample = &visit->sample;
	struct line_start *kept = &printer->line_starts[(uint32_t)(sample->cpu < 0 ? sample->tid : sample->cpu) %
							COUNT_OF(printer->line_starts)];
	uint64_t nanoseconds = time_of(visit) - kept->second;
	if (UNLIKELY(kept->layout != printer->layout || kept->task != visit->task || nanoseconds >= NS_PER_SECOND ||
		     kept->period != sample->period || kept->pid != sample->pid || kept->cpu != sample->cpu ||
		     kept->misc != sample->misc)) {
		print_and_keep_start(printer, visit, kept, out);
		return;
	}
	size_t start = out->size;
	uint32_t digits = fraction_digits(printer);
	copy_text(out, kept->text, kept->size);
	if (digits && LIKELY(!out->failure))
		change_fraction(out->data + start + kept->fraction, (uint32_t)nanoseconds, digits);
}
