#include <inttypes.h>

#include "file/features.h"
#include "text/record_line.h"
#include "text/script/printer.h"

static inline enum sift_status begin_line(struct printer *printer, const struct event *event, struct sift_error *err)
{
	printer->err = err;
	if (UNLIKELY(printer->layouts.count != printer->script->recording->events.list.count))
		TRY(printer_lay_out_events(printer));
	printer->layout = &printer->layouts.items[event->index];
	return SIFT_OK;
}

static bool lines_are_alike(const struct printer *printer, const struct layout *a, const struct layout *b)
{
	return a && a->fields == b->fields && !(a->fields & FIELD(KEYS)) && a->stacks == b->stacks &&
	       a->names_addr == b->names_addr && a->extended_memory == b->extended_memory &&
	       printer->script->options->time_style == TIME_ABSOLUTE;
}

static void repeat_text(struct out *text, size_t start, size_t end)
{
	if (out_room(text, end - start))
		out_bytes(text, text->data + start, end - start);
}

/* The lines of one trace record differ in little but the event's name. */
static __attribute__((noinline)) void print_line(struct printer *printer, const struct visit *visit,
						 const struct layout *last_layout, struct out *text)
{
	const struct layout *layout = printer->layout;
	struct line_parts last = printer->last_line;
	bool alike = visit->likeness != UNRELATED && lines_are_alike(printer, last_layout, layout) && !text->failure;
	struct line_parts line = { layout, text->size };
	bool same_event = alike && last_layout == layout;
	if (alike)
		repeat_text(text, last.start, same_event ? last.rest : last.event);
	else
		print_fields(printer, visit, 0, layout->before_event, text);
	line.event = alike ? line.start + last.event - last.start : text->size;
	if (!same_event)
		print_fields(printer, visit, layout->before_event, layout->through_event, text);
	line.rest = text->size;
	if (alike && visit->likeness == SAME_FIELDS)
		repeat_text(text, last.rest, last.end);
	else
		print_fields(printer, visit, layout->through_event, layout->printer_count, text);
	line.end = text->size;
	out_char(text, '\n');
	printer->last_line = line;
}

static inline void print_steady_line(struct printer *printer, const struct visit *visit, struct out *text)
{
	print_steady_start(printer, visit, text);
	print_fields(printer, visit, printer->layout->through_event, printer->layout->printer_count, text);
	out_char(text, '\n');
}

static inline void notice_new_batch(struct printer *printer, const struct out *text)
{
	if (UNLIKELY(!text->size))
		printer->call_widths = (struct call_widths){ 0 };
}

enum sift_status print_sample(void *state, const struct visit *visit, struct out *text, struct sift_error *err)
{
	struct printer *printer = state;
	const struct layout *last_layout = TAKE(printer->last_line.layout);
	notice_new_batch(printer, text);
	const struct script_options *options = printer->script->options;
	bool is_kept = true;
	if (UNLIKELY(options->judge))
		TRY(options->judge(options->judge_context, visit, true, text, &is_kept, err));
	if (visit->filtered || !is_kept)
		return SIFT_OK;
	printer->saw_sample = true;
	if (UNLIKELY(visit->sample.mode == MODE_GUEST_KERNEL || visit->sample.mode == MODE_GUEST_USER)) {
		printer->guest_samples++;
		return SIFT_OK;
	}
	TRY(begin_line(printer, visit->event, err));
	if (UNLIKELY(options->graphed) && !is_graphed(printer, visit))
		return printer->status;
	is_kept = event_switch_passes(&printer->window, visit->event);
	if (UNLIKELY(options->judge) && is_kept)
		TRY(options->judge(options->judge_context, visit, false, text, &is_kept, err));
	if (UNLIKELY(options->handler))
		printer->is_for_handler = is_kept;
	else if (is_kept && printer->layout->has_steady_start &&
		 (!visit->event->synthetic || visit->sample.traced.executed))
		print_steady_line(printer, visit, text);
	else if (is_kept && printer->layout->fields)
		print_line(printer, visit, last_layout, text);
	return printer->status;
}

/* Without sample_id_all a record has no trailer, and only its body says whom it is about. */
static void take_task_from_body(struct visit *visit)
{
	struct cursor in = record_body(visit->record);
	struct task_record task;
	visit->sample.cpu = 0;
	switch (visit->record->type) {
	case RECORD_FORK:
	case RECORD_EXIT:
		if (parse_task(visit->record, &task)) {
			visit->sample.pid = task.pid;
			visit->sample.tid = task.tid;
			visit->sample.time = task.time;
		}
		break;
	case RECORD_COMM:
	case RECORD_MMAP:
	case RECORD_MMAP2:
	case RECORD_NAMESPACES:
		visit->sample.pid = cursor_s32(&in);
		visit->sample.tid = cursor_s32(&in);
		break;
	default:
		break;
	}
}

static void print_deferred_record(struct printer *printer, const struct visit *visit, struct out *text)
{
	struct deferred_chain_record deferred;
	if (parse_deferred_chain(visit->record, &deferred)) {
		out_text(text, "DEFERRED CALLCHAIN [cookie: ");
		out_hex(text, deferred.cookie, 0);
		out_char(text, ']');
		if (printer->layout->stacks)
			print_deferred_stack(printer, visit, deferred.chain, text);
	}
	out_char(text, '\n');
}

static bool shows_record(const struct script *script, const struct visit *visit)
{
	uint32_t type = visit->record->type;
	if (!visit->event || !is_kernel_record(type))
		return false;
	if (type == RECORD_CALLCHAIN_DEFERRED ? script->joins_deferred : !(script->options->shown_records & BIT(type)))
		return false;
	return !script->cpus || visit->sample.cpu < 0 || filter_admits_cpu(script->cpus, visit->sample.cpu);
}

enum sift_status print_record(void *state, const struct visit *visit, struct out *text, struct sift_error *err)
{
	struct printer *printer = state;
	const struct script *script = printer->script;
	notice_new_batch(printer, text);
	if (visit->record->type == RECORD_FINISHED_ROUND && script->options->show_rounds)
		print_record_line(text, visit->record);
	if (visit->record->type == RECORD_AUXTRACE_ERROR)
		print_trace_error(text, visit->record);
	if (!shows_record(script, visit))
		return SIFT_OK;

	struct visit shown = *visit;
	if (!attr_has(&visit->event->attr, ATTR_SAMPLE_ID_ALL))
		take_task_from_body(&shown);
	TRY(begin_line(printer, visit->event, err));
	print_fields(printer, &shown, 0, printer->layout->start_count, text);
	if (visit->record->type == RECORD_CALLCHAIN_DEFERRED)
		print_deferred_record(printer, visit, text);
	else
		print_record_line(text, visit->record);
	return printer->status;
}

/* perf pads data_src to the widest so far, which no worker can know. A failure here only costs the padding. */
static uint64_t preview_width(void *context, const struct event *event, const struct sample *sample)
{
	struct printer *printer = context;
	struct sift_error ignored;
	if (begin_line(printer, event, &ignored) == SIFT_OK && printer->layout->fields & FIELD(DATA_SRC)) {
		size_t width = data_source_width(printer, sample, printer->layout->extended_memory);
		printer->data_source_width = MAX(printer->data_source_width, width);
	}
	return printer->data_source_width;
}

/* Those of the events so far. */
static field_set present_fields(const struct script_options *options, const struct recording *recording)
{
	field_set chosen[KIND_COUNT], any = 0;
	choose_fields(&options->fields, recording, false, chosen);
	vec_each(event, &recording->events.list)
		any |= chosen[event_kind(*event)];
	return any;
}

/* Those that any sample may get, as a pipe or a trace adds events. */
static field_set possible_fields(const struct script_options *options, const struct recording *recording)
{
	field_set any = present_fields(options, recording);
	for (uint32_t kind = 0; kind < KIND_COUNT; kind++)
		any |= options->fields.changed[kind] ? options->fields.fields[kind] : 0;
	return any;
}

void script_prepare(const struct script_options *options, const struct recording *recording,
		    struct session_options *session_options)
{
	const struct filter_options *filters = &session_options->filters;
	bool filtered = filters->comms || filters->dsos || filters->symbols || filters->pids || filters->tids;
	field_set fields = possible_fields(options, recording);
	/* Here an inlined call would only repeat an address, and llvm-profgen takes its line for the stack's end. */
	if ((fields & FIELD(BRSTACK)) && !(fields & (FIELD(SYM) | FIELD(SRCLINE))))
		session_options->symbols.without_inlines = true;
	/* With these a line depends on the lines that were printed before it. */
	if (options->time_style != TIME_ABSOLUTE || has_switch(&options->window) || options->graphed ||
	    options->judge || (filtered && (fields & FIELD(DATA_SRC))))
		session_options->jobs = 1;
	session_options->itrace.purpose = ITRACE_FOR_SCRIPT;
	session_options->filters.time_is_relative = options->time_style == TIME_SINCE_FIRST;
	if (options->show_rounds)
		session_options->file_order = true;
}

static enum sift_status run_printers(struct out *out, const struct script *script, struct session *session,
				     struct sift_error *err)
{
	const struct script_options *options = script->options;
	uint32_t jobs = session_jobs(session);
	/* The last is the preview's. */
	AUTO_FREE struct printer *printers = calloc(jobs + 1, sizeof *printers);
	TRY_ALLOC(printers, err);
	for (uint32_t i = 0; i <= jobs; i++) {
		printers[i].script = script;
		printers[i].worker = i;
		printers[i].key_texts.settings = &script->keys;
		printers[i].window = event_switch_of(&options->window);
	}
	bool records = options->shown_records || options->show_rounds || !script->joins_deferred;
	struct call_padding padding = { out };
	struct consumer consumer = {
		.states = printers,
		.state_size = sizeof *printers,
		.sample = print_sample,
		.record = records || session_flow_trace(session) ? print_record : NULL,
		.ignores_filtered = !options->judge,
		.preview = script->previews ? preview_width : NULL,
		.preview_context = &printers[jobs],
		.prefetch = prefetch_locations,
		.pause = flush_output,
		.pause_context = out,
		.output = out,
		.take = possible_fields(options, script->recording) & FIELD(CALLINDENT) ? pad_calls : NULL,
		.take_context = &padding,
	};
	struct line_sorter sorter = { script, out };
	divert_lines(&consumer, &sorter);
	enum sift_status status = session_run(session, &consumer, err);
	uint64_t guest_samples = 0;
	bool saw_sample = false;
	for (uint32_t i = 0; i <= jobs; i++) {
		guest_samples += printers[i].guest_samples;
		saw_sample |= printers[i].saw_sample;
		printer_free(&printers[i]);
	}
	if (status == SIFT_OK && !saw_sample && !records && !options->judge && !options->dump)
		notes_add(script->recording->notes, NOTE_WARNING, "%s has no samples%s", script->recording->path,
			  session_tally(session)->by_type[RECORD_SAMPLE] ? " that pass the filters" : "");
	if (guest_samples)
		notes_add(script->recording->notes, NOTE_WARNING,
			  "left out the samples taken inside virtual machines (%" PRIu64 "), as perf does",
			  guest_samples);
	return status;
}

static void script_free(struct script *script)
{
	tracepoints_free(script->tracepoints);
	if (script->cpus)
		filter_free(script->cpus);
}

enum sift_status print_script(struct out *out, const struct script_options *options, const struct recording *recording,
			      struct session *session, const struct session_options *session_options,
			      struct sift_error *err)
{
	TRY(field_request_check(&options->fields, recording, err));
	TRY(switch_check(&options->window, recording, err));

	AUTO(script_free)
	struct script script = {
		.options = options,
		.recording = recording,
		.tracepoints = tracepoints_new(recording),
		.max_stack = session_options->max_stack,
		.joins_deferred = !session_options->keep_deferred_apart,
		.pads_batches = !options->dump && !options->handler && !options->event_outputs.for_sample,
		.previews =
			session_jobs(session) > 1 && !options->handler &&
			((recording->piped ? possible_fields : present_fields)(options, recording) & FIELD(DATA_SRC)),
		.wall_clock_offset = wall_clock_offset(recording),
		.keys = { recording, .types = options->types },
	};
	TRY_ALLOC(script.tracepoints, err);
	TRY(filter_new(&(struct filter_options){ .cpus = session_options->filters.cpus }, recording, &script.cpus,
		       err));
	return run_printers(out, &script, session, err);
}
