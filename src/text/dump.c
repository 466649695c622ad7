#include "text/dump.h"

#include <inttypes.h>

#include "file/pmu.h"
#include "text/dump_parts.h"
#include "text/etm_dump.h"
#include "text/hex_dump.h"
#include "text/pt_dump.h"
#include "text/record_line.h"
#include "text/spe_dump.h"
#include "text/tally.h"

struct dump {
	struct dump_setting setting;
	const struct session *session;
	const struct etm_dump *etm;
	struct span first_source; /* "@PATH [", for the first part of the recording */
};

/* perf counts a pipe's offsets from the end of its header. */
static uint64_t shown_offset(const struct recording *recording, const struct record *record)
{
	return record->offset - (recording->piped ? PIPE_HEADER_SIZE : 0);
}

static void print_source(struct out *out, const struct recording *recording, uint16_t part)
{
	out_char(out, '@');
	out_name(out, recording->piped ? "pipe" : recording_part_path(recording, part), 0);
	out_text(out, " [");
}

static void print_bytes(struct out *out, const struct dump *dump, const struct record *record)
{
	out_char(out, '\n');
	out_hex_prefixed(out, shown_offset(dump->setting.recording, record));
	if (record->part)
		print_source(out, dump->setting.recording, record->part);
	else
		out_bytes(out, dump->first_source.data, dump->first_source.size);
	out_hex_prefixed(out, record->size);
	out_text(out, "]: event: ");
	out_unsigned(out, record->type, 0);
	out_text(out, "\n.\n. ... raw event: size ");
	out_unsigned(out, record->size, 0);
	out_text(out, " bytes\n");
	print_hex_dump(out, (struct span){ record->data, record->size });
	out_char(out, '\n');
}

/* We read a pipe's attrs ahead, but perf learns of each event only after its record. */
static bool is_known_by(const struct event *event, const struct record *record)
{
	return !event->known_after || event->known_after < record->offset;
}

/* Whether records other than samples have a trailer by now. */
static bool has_trailers(const struct recording *recording, const struct record *record)
{
	const struct event *first = recording->events.list.items[0];
	return is_known_by(first, record) && attr_has(&first->attr, ATTR_SAMPLE_ID_ALL);
}

static uint64_t sample_types_known_by(const struct events *events, const struct record *record)
{
	uint64_t types = 0;
	vec_each(event, &events->list)
		types |= is_known_by(*event, record) ? (*event)->attr.sample_type : 0;
	return types;
}

/* The CPU and the time, each if any event has it. */
static void print_stamp(struct out *out, const struct recording *recording, const struct visit *visit)
{
	if (visit->record->type != RECORD_SAMPLE && !has_trailers(recording, visit->record)) {
		out_text(out, "-1 -1 ");
		return;
	}
	uint64_t types = sample_types_known_by(&recording->events, visit->record);
	if (types & SAMPLE_CPU) {
		out_unsigned(out, visit->event ? (uint32_t)visit->sample.cpu : 0, 0);
		out_char(out, ' ');
	}
	if (types & SAMPLE_TIME) {
		out_unsigned(out, visit->event ? visit->sample.time : 0, 0);
		out_char(out, ' ');
	}
}

static void print_lost(struct out *out, const struct visit *visit)
{
	struct cursor in = record_body(visit->record);
	uint64_t first = cursor_u64(&in);
	if (visit->record->type == RECORD_LOST) {
		out_printf(out, ": id:%" PRIu64 ": lost:%" PRIu64 "\n", first, cursor_u64(&in));
		return;
	}
	bool has_id = visit->event->attr.sample_type & (SAMPLE_ID | SAMPLE_IDENTIFIER);
	out_printf(out, ": id:%" PRIu64 ": lost samples :%" PRIu64 "%s\n", has_id ? visit->sample.id : UINT64_MAX,
		   first, visit->record->misc & MISC_LOST_SAMPLES_BPF ? " (BPF)" : "");
}

static void print_read(struct out *out, const struct visit *visit)
{
	struct cursor in = record_body(visit->record);
	int32_t pid = cursor_s32(&in), tid = cursor_s32(&in);
	struct counter_reads reads;
	counter_reads_parse(&in, visit->event->attr.read_format, &reads);
	struct counter_read read = counter_read_at(&reads, 0);

	out_printf(out, ": %" PRId32 " %" PRId32 " ", pid, tid);
	out_name(out, visit->event->name, 0);
	out_printf(out, " %" PRIu64 "\n", read.value);
	if (reads.format & READ_TIME_ENABLED)
		out_printf(out, "... time enabled : %" PRIu64 "\n", reads.time_enabled);
	if (reads.format & READ_TIME_RUNNING)
		out_printf(out, "... time running : %" PRIu64 "\n", reads.time_running);
	if (reads.format & READ_ID)
		out_printf(out, "... id           : %" PRIu64 "\n", read.id);
	if (reads.format & READ_LOST)
		out_printf(out, "... lost         : %" PRIu64 "\n", read.lost);
}

static void print_deferred_chain(struct out *out, const struct visit *visit)
{
	struct deferred_chain_record deferred;
	if (parse_deferred_chain(visit->record, &deferred)) {
		dump_sample_origin(out, &visit->sample, deferred.cookie);
		out_char(out, '\n');
		if (visit->event->attr.sample_type & SAMPLE_CALLCHAIN)
			dump_chain(out, deferred.chain);
	}
	out_text(out, UNHANDLED);
}

static void print_kernel_record(struct out *out, const struct dump_setting *setting, const struct visit *visit)
{
	switch (visit->record->type) {
	case RECORD_SAMPLE:
		dump_sample(out, setting, &visit->event->attr, &visit->sample);
		break;
	case RECORD_LOST:
	case RECORD_LOST_SAMPLES:
		print_lost(out, visit);
		break;
	case RECORD_READ:
		print_read(out, visit);
		break;
	case RECORD_THROTTLE:
	case RECORD_UNTHROTTLE:
		out_text(out, setting->for_script ? "" : UNHANDLED);
		break;
	case RECORD_CALLCHAIN_DEFERRED:
		print_deferred_chain(out, visit);
		break;
	default:
		print_record_summary(out, visit->record);
	}
}

static void print_trace_buffer(struct out *out, const struct session *session, const struct record *record)
{
	const struct flow_trace *flow = session_flow_trace(session);
	dump_trace_buffer(out, record, session_spe_models(session));
	if (flow && flow->decoder->kind == AUX_INTEL_PT)
		print_pt_packets(out, record_extra(record));
}

static enum sift_status print_record(void *state, const struct visit *visit, struct out *out, struct sift_error *err)
{
	const struct dump *dump = state;
	const struct recording *recording = dump->setting.recording;
	const struct record *record = visit->record;
	if (!is_known_record(record->type) || record->type == RECORD_COMPRESSED || record->type == RECORD_COMPRESSED2)
		return SIFT_OK;

	print_bytes(out, dump, record);
	print_stamp(out, recording, visit);
	out_hex_prefixed(out, shown_offset(recording, record));
	out_text(out, " [");
	out_hex_prefixed(out, record->size);
	out_text(out, "]: ");
	print_record_name(out, record);
	if (record->type == RECORD_AUXTRACE_INFO)
		dump_trace_info(out, record);
	else if (record->type == RECORD_AUXTRACE)
		print_trace_buffer(out, dump->session, record);
	else if (!is_kernel_record(record->type))
		dump_tool_record(out, &dump->setting, record);
	else if (visit->event)
		print_kernel_record(out, &dump->setting, visit);
	else
		out_text(out, UNHANDLED);
	return record->type == RECORD_AUXTRACE ? print_etm_packets(out, dump->etm, record, err) : SIFT_OK;
}

static enum sift_status print_resolution(void *state, const struct visit *visit, struct out *out,
					 struct sift_error *err)
{
	const struct object *object = visit_map(visit).object;
	(void)state, (void)err;
	out_text(out, " ... thread: ");
	out_name(out, visit->task->comm, 0);
	out_char(out, ':');
	out_signed(out, visit->task->tid, 0);
	out_text(out, "\n ...... dso: ");
	if (object)
		out_name(out, object->path, 0);
	else if (visit->sample.mode == MODE_KERNEL || visit->sample.mode == MODE_USER)
		out_text(out, "<not found>");
	else
		out_text(out, "[hypervisor]");
	out_char(out, '\n');
	return SIFT_OK;
}

static uint64_t numeric_capability(const struct recording *recording, const char *name)
{
	const char *value = pmu_capability(recording, name);
	return value ? strtoull(value, NULL, 10) : 0;
}

void print_dump_order_warning(struct out *out, const struct recording *recording)
{
	const struct events *events = &recording->events;
	if (!recording->piped && events->list.count && !attr_has(&events->list.items[0]->attr, ATTR_SAMPLE_ID_ALL))
		out_text(out, "WARNING: No sample_id_all support, falling back to unordered processing\n");
}

enum sift_status with_dump(const struct recording *recording, struct session *session, struct dump_style style,
			   dump_runner *run, void *context, struct sift_error *err)
{
	AUTO(out_free) struct out first_source = { 0 };
	print_source(&first_source, recording, 0);
	TRY(out_flush(&first_source, err));
	AUTO(etm_dump_free) struct etm_dump etm = { 0 };
	const struct flow_trace *flow = session_flow_trace(session);
	if (flow && flow->decoder->kind == AUX_CORESIGHT)
		TRY(etm_dump_open(&etm, recording, err));
	struct dump dump = {
		.setting = { recording,
			     { recording->arch, style.lanes },
			     numeric_capability(recording, "branch_counter_width"),
			     numeric_capability(recording, "branch_counter_nr"),
			     style.for_script },
		.session = session,
		.etm = &etm,
		.first_source = { (const uint8_t *)first_source.data, first_source.size },
	};
	struct consumer consumer = {
		.states = &dump, .sample = print_resolution, .record = print_record, .raw_samples = true
	};
	return run(context, session, &consumer, err);
}

static enum sift_status dump_alone(void *out, struct session *session, struct consumer *dump, struct sift_error *err)
{
	dump->without_symbols = true;
	dump->pause = flush_output;
	dump->pause_context = dump->output = out;
	return session_run(session, dump, err);
}

enum sift_status print_dump(struct out *out, const struct recording *recording, struct session *session,
			    enum lanes lanes, struct sift_error *err)
{
	TRY(with_dump(recording, session, (struct dump_style){ lanes }, dump_alone, out, err));
	print_tally(out, recording, session_tally(session), false);
	return SIFT_OK;
}

enum sift_status print_stats(struct out *out, const struct recording *recording, struct session *session,
			     struct sift_error *err)
{
	TRY(session_run(session, &(struct consumer){ 0 }, err));
	print_tally(out, recording, session_tally(session), true);
	return SIFT_OK;
}
