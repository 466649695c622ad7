/* A worker's memory, and the layouts that it derives from the events. */
#include "text/script/printer.h"

/* Event names are aligned to the longest, up to this. */
enum { MAX_NAME_COLUMNS = 512 };
enum { HARDWARE_BRANCHES = 4 };

char *printer_keep_scratch(struct printer *printer, size_t *size)
{
	const struct out *text = &printer->scratch;
	char *kept = text->failure ? NULL : arena_zeroed(&printer->arena, text->size + COPY_BLOCK, 1);
	*size = kept ? text->size : 0;
	if (!kept)
		printer_out_of_memory(printer);
	else if (text->size)
		memcpy(kept, text->data, text->size);
	return kept;
}

/* As Intel's branch trace store does, and what `perf inject` makes of a trace. */
static bool samples_every_branch(const struct attr *attr)
{
	return attr->type == EVENT_HARDWARE && attr->config == HARDWARE_BRANCHES && attr->sample_period == 1 &&
	       !attr_has(attr, ATTR_FREQ);
}

static bool counts_page_faults(const struct attr *attr)
{
	return attr->type == EVENT_SOFTWARE &&
	       (attr->config == SOFTWARE_FAULTS || attr->config == SOFTWARE_MINOR_FAULTS ||
		attr->config == SOFTWARE_MAJOR_FAULTS);
}

static bool names_its_addr(const struct attr *attr)
{
	return samples_every_branch(attr) || counts_page_faults(attr);
}

bool has_program_addr(const struct attr *attr)
{
	return attr->sample_type & SAMPLE_ADDR && names_its_addr(attr);
}

static field_set branch_fields(const struct script_options *options, const struct event *event, field_set fields)
{
	if (fields & FIELD(ADDR) || (event->attr.sample_type & SAMPLE_ADDR && !options->fields.changed[EVENT_HARDWARE]))
		fields = (fields & ~FIELD(ADDR)) | FIELD(BRANCH_TARGET);
	/* A branch's line has nothing of memory or latency. */
	fields &= ~(FIELD(CGROUP) - FIELD(DATA_SRC));
	if (fields & FIELD(IPC))
		fields = (fields & ~FIELD(IPC)) | FIELD(BRANCH_IPC);
	if (fields & FIELD(SRCLINE) && (options->hide_stacks || !event_has_stacks(event)))
		fields = (fields & ~FIELD(SRCLINE)) | FIELD(BRANCH_SRCLINE);
	return fields;
}

/* Narrows the fields of an event's kind to those of the event. */
static field_set event_fields(const struct script_options *options, const struct event *event, field_set fields)
{
	const struct attr *attr = &event->attr;
	if (attr->config != SOFTWARE_BPF_OUTPUT || event->off_cpu)
		fields &= ~FIELD(BPF_OUTPUT);
	if (options->kernel_paths && fields & FIELD(DSO))
		fields |= FIELD(KERNEL_PATH);
	if (options->pads_objects && fields & FIELD(DSO))
		fields |= FIELD(PADDED_DSO);
	if (attr->type != EVENT_SYNTHESIZED)
		fields &= ~FIELD(SYNTH);
	if (fields & FIELD(BRSTACK))
		fields &= ~FIELD(BRSTACKSYM);
	if (fields & (FIELD(BRSTACK) | FIELD(BRSTACKSYM)))
		fields &= ~FIELD(BRSTACKOFF);
	return samples_every_branch(attr) ? branch_fields(options, event, fields) : fields & ~FIELD(CALLINDENT);
}

static void list_printers(struct layout *layout)
{
	field_printer *previous = NULL;
	for (uint32_t field = 0; field < FIELD_COUNT; field++) {
		field_printer *print = field_descriptors[field].print;
		if (field == FIELD_EVENT)
			layout->before_event = layout->printer_count;
		/* Neighbouring fields may share a printer, which then prints them all. */
		if (layout->fields & BIT(field) && print && print != previous)
			layout->printers[layout->printer_count++] = previous = print;
		if (field == FIELD_TIME)
			layout->start_count = layout->printer_count;
		if (field == FIELD_EVENT)
			layout->through_event = layout->printer_count;
	}
}

static void lay_out(struct printer *printer, const struct event *event, field_set fields, int32_t name_columns)
{
	const struct script_options *options = printer->script->options;
	struct layout *layout = &printer->layouts.items[event->index];
	*layout = (struct layout){
		.fields = event_fields(options, event, fields),
		.stacks = !options->hide_stacks && fields & FIELD(IP) && event_has_stacks(event),
		.extended_memory = options->extended_memory == EXTENDED_FOR_TRACED
					   ? event->synthetic && event->attr.sample_type & SAMPLE_DATA_SRC
					   : options->extended_memory == EXTENDED_ALWAYS,
		.names_addr = names_its_addr(&event->attr),
	};
	layout->has_steady_start =
		layout->fields && !(layout->fields & FIELD(TOD)) && options->time_style == TIME_ABSOLUTE;
	list_printers(layout);

	printer->scratch.size = 0;
	out_name(&printer->scratch, event->name, name_columns);
	out_text(&printer->scratch, ": ");
	layout->label.data = (const uint8_t *)printer_keep_scratch(printer, &layout->label.size);
	if (fields & FIELD(TRACE) && printer->status == SIFT_OK)
		printer->status =
			tracepoints_find(printer->script->tracepoints, event, &layout->tracepoint, printer->err);
}

enum sift_status printer_lay_out_events(struct printer *printer)
{
	const struct script_options *options = printer->script->options;
	const struct recording *recording = printer->script->recording;
	TRY_ALLOC(vec_extend_to(&printer->layouts, recording->events.list.count), printer->err);

	memset(printer->line_starts, 0, sizeof printer->line_starts);
	size_t name_columns = 0;
	vec_each(event, &recording->events.list)
		name_columns = MAX(name_columns, MIN(name_width((*event)->name), MAX_NAME_COLUMNS));
	field_set chosen[KIND_COUNT];
	choose_fields(&options->fields, recording, !options->hide_stacks, chosen);
	for (uint32_t kind = 0; kind < KIND_COUNT; kind++)
		printer->instructions.with_text |= (options->fields.fields[kind] & DISASSEMBLY_FIELDS) != 0;
	vec_each(event, &recording->events.list)
		lay_out(printer, *event, chosen[event_kind(*event)], (int32_t)name_columns);
	return printer->status;
}

const struct known_instruction *printer_read_instruction(struct printer *printer, const struct visit *visit,
							 uint64_t ip, enum instruction_set set)
{
	const struct known_instruction *instruction = NULL;
	if (printer->status == SIFT_OK)
		printer->status = read_instruction(&printer->instructions, visit, ip, set, &instruction, printer->err);
	return instruction;
}

void printer_free(struct printer *printer)
{
	for (size_t style = 0; style < NAMING_STYLES; style++) {
		vec_free(&printer->stack_lines[style]);
		vec_free(&printer->traced_addresses[style]);
	}
	table_free(&printer->locations);
	table_free(&printer->graphed_depths);
	vec_free(&printer->call_texts);
	key_texts_free(&printer->key_texts);
	instruction_reader_free(&printer->instructions);
	vec_free(&printer->layouts);
	arena_free(&printer->arena);
	out_free(&printer->scratch);
}
