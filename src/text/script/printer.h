/* A worker's state, and the functions that print the fields. Only the files of this folder use it. */
#pragma once

#include "base/table.h"
#include "resolve/instructions.h"
#include "text/script/script.h"
#include "tracepoint/tracepoints.h"

/* Cached text is copied in blocks of this size, so that much past its end must be readable. */
enum { COPY_BLOCK = 32 };

/* The fields that say how an address is named. Each combination has its own cache. */
enum { NAMING_FIELDS = 6, NAMING_STYLES = 1 << NAMING_FIELDS };

/* What all workers share. */
struct script {
	const struct script_options *options;
	const struct recording *recording;
	struct tracepoints *tracepoints;
	struct filter *cpus; /* for records; the session filters the samples */
	uint32_t max_stack;
	bool joins_deferred;
	bool pads_batches; /* pad_calls() gets each batch's text whole */
	bool previews;	   /* a visit's carry is the width of the data_src field */
	uint64_t wall_clock_offset;
	struct key_settings keys;
};

/* How the lines of one event look. */
struct layout {
	field_set fields;
	field_printer *printers[FIELD_COUNT];
	uint32_t printer_count;
	uint32_t start_count;		      /* how many of the printers also start the line of a record */
	uint32_t before_event, through_event; /* how many come before the event's name, and how many do with it */
	bool stacks;
	bool extended_memory;
	bool has_steady_start; /* it fits a struct line_start */
	bool names_addr;       /* addr is an address in the program, so it is named like the ip */
	struct span label;     /* of the event field */
	const struct tracepoint *tracepoint;
};

/* A frame's lines in a stack, with the address that they were last printed with. */
struct frame_text {
	char *text; /* NULL until first use */
	uint64_t ip;
	uint32_t size;
	bool ends_stack;
};

/* For the callindent field; each has no data until its first use. */
struct call_texts {
	struct span object, function;
};

struct task_text {
	const struct task *task;
	int32_t pid, tid;
	uint32_t style, size;
	char text[2 * COPY_BLOCK];
};

/* A line up to its event's name, which a trace repeats many times but for the fraction of its time. */
struct line_start {
	const struct layout *layout;
	const struct task *task;
	uint64_t second, period; /* the former in nanoseconds */
	int32_t pid, cpu;
	uint16_t misc;
	uint8_t fraction, size; /* places in the text */
	char text[6 * COPY_BLOCK];
};

struct data_source_text {
	uint64_t data_src;
	uint32_t extension, size; /* a size of 0 marks an unused slot */
	char text[6 * COPY_BLOCK];
};

/* Where a sample's line lies in the batch's text: its start, its event's name, what follows that, and its end. */
struct line_parts {
	const struct layout *layout; /* NULL if no line may be repeated */
	size_t start, event, rest, end;
};

/*
 * The width of the callindent field follows the lines before it, which a worker has not seen. But one line leaves only
 * two widths possible, and mostly those soon become one.
 */
struct call_widths {
	uint32_t low, high; /* 0 before the batch's first name */
	size_t noted_at;    /* once they are one: where the batch's text holds the latest; else 0 */
};

struct printer {
	const struct script *script;
	const struct layout *layout; /* of the line being printed */
	VEC(struct layout) layouts;  /* by event index */

	VEC(struct frame_text) stack_lines[NAMING_STYLES];	/* by frame id */
	VEC(struct frame_text) traced_addresses[NAMING_STYLES]; /* the same */
	struct table locations;					/* by symbol or object, and style */
	VEC(struct call_texts) call_texts;			/* by frame id */
	struct key_texts key_texts;
	struct instruction_reader instructions;
	struct line_parts last_line;
	struct call_widths call_widths;
	struct task_text tasks[256];		   /* by a hash of the task */
	struct line_start line_starts[64];	   /* by CPU or thread */
	struct data_source_text data_sources[128]; /* by a hash of the value */
	struct {
		int64_t second;
		char text[64];
	} date;
	struct arena arena;
	struct out scratch;
	uint64_t guest_samples;
	bool saw_sample;
	uint32_t worker;
	bool is_for_handler; /* set by print_sample() in place of printing */

	/* These follow the order of the lines, so they are used only when one worker prints them all. */
	uint64_t time_origin;
	uint64_t data_source_width;
	struct event_switch window;
	struct table graphed_depths; /* by thread: that of the call which is being shown */

	/* The first failure in a field. */
	enum sift_status status;
	struct sift_error *err;
};

static inline void printer_out_of_memory(struct printer *printer)
{
	printer->status = no_memory(printer->err);
}

/* Makes a layout for every event. Each depends on the others, so all are made again when a pipe adds an event. */
MUST_CHECK enum sift_status printer_lay_out_events(struct printer *printer);
void printer_free(struct printer *printer);
/* As read_instruction(), with a text if some event's fields need one. NULL after a failure. */
const struct known_instruction *printer_read_instruction(struct printer *printer, const struct visit *visit,
							 uint64_t ip, enum instruction_set set);
/* Moves the scratch buffer's text to a place that lasts and suits copy_text(). NULL when memory runs out. */
char *printer_keep_scratch(struct printer *printer, size_t *size);

/* Faster than out_bytes() for the short texts of the caches. Long ones gain from the C library's wider registers. */
static inline void copy_text(struct out *out, const void *text, size_t size)
{
	if (UNLIKELY(!out_room(out, size + COPY_BLOCK)))
		return;
	char *to = out->data + out->size;
	if (size > 3 * (size_t)COPY_BLOCK)
		memcpy(to, text, size);
	else
		for (size_t at = 0; at < size; at += COPY_BLOCK)
			memcpy(to + at, (const char *)text + at, COPY_BLOCK);
	out->size += size;
}

static inline void print_fields(struct printer *printer, const struct visit *visit, uint32_t first, uint32_t end,
				struct out *text)
{
	for (uint32_t i = first; i < end; i++)
		printer->layout->printers[i](printer, visit, text);
}

/* lines.c */
visit_callback print_sample, print_record;

/* start.c */
field_printer print_task_field, print_cpu_field, print_misc_field, print_tod_field, print_time_field;
/* The fields of a sample up to its event's name, for a layout that `has_steady_start`. */
field_printer print_steady_start;

/* locations.c */
field_printer print_ip_field, print_addr_field, print_branch_target_field, print_branch_srcline_field;
/* `list` has commas between its names. */
bool is_listed(const char *name, const char *list);
/* For a consumer's `prefetch`. */
void prefetch_locations(void *state, const struct frame *const *frames, size_t count);
/* The stack of a CALLCHAIN_DEFERRED record. */
void print_deferred_stack(struct printer *printer, const struct visit *visit, struct words chain, struct out *out);
/* " name+0x10 (path+0x1010)", or the parts of it that `fields` has. The first space is left out unless `spaced`. */
void print_location(struct printer *printer, const struct frame *frame, field_set fields, bool spaced, struct out *out);

/* branches.c */
field_printer print_flags_field, print_brstack_field, print_brstacksym_field, print_brstackoff_field;

/* executed.c */
field_printer print_instruction_field, print_ipc_field, print_synth_field;

/* calls.c */
field_printer print_call_field;
/* For --graph-function: whether the sample lies within a call of those functions. It must see every sample. */
bool is_graphed(struct printer *printer, const struct visit *visit);

/* The padding that a worker could not know is added as the text leaves. */
struct call_padding {
	struct out *out;
	uint32_t width;
};

text_sink pad_calls;

/* parcelling.c */
struct line_sorter {
	const struct script *script;
	struct out *out;
	bool pads;
	struct call_padding padding;
};

/* Changes a consumer of plain lines as the options ask. `sorter` needs its first two members, and must last. */
void divert_lines(struct consumer *consumer, struct line_sorter *sorter);

/* branch_path.c */
field_printer print_branch_path_field;

/* columns.c */
/* The width of a sample's data_src text, before it is padded to that of the widest so far. */
size_t data_source_width(struct printer *printer, const struct sample *sample, bool extended);
