#include "container.h"

#include <err.h>
#include <fcntl.h>

#include "file/counter_clock.h"
#include "file/write/encode.h"

enum { TRACE_EVENT, TRACKING_EVENT };
enum { PMU_TYPE = 8, SWITCHES_ARE_CPU_WIDE = 3, SWITCH_CYCLES = 300 };

/* The PMU's formats in sysfs. */
enum {
	CONFIG_PT = 1 << 0,
	CONFIG_CYC = 1 << 1,
	CONFIG_MTC = 1 << 9,
	CONFIG_TSC = 1 << 10,
	CONFIG_NO_RETCOMP = 1 << 11,
	CONFIG_BRANCH = 1 << 13,
	CONFIG_MTC_PERIOD_SHIFT = 14,
	CONFIG_PSB_4K = 1 << 24,
};

static const struct counter_clock tsc_clock = { .shift = 31, .multiplier = 1 << 30, .zero = 1000, .mask = UINT64_MAX };

static void check(enum sift_status status, const struct sift_error *error)
{
	if (status != SIFT_OK)
		errx(1, "%s", error->message);
}

static void describe_events(struct container *container)
{
	static const char *const names[] = { "intel_pt/tsc=0,mtc=0/u", "intel_pt/mtc=0/u", "intel_pt//u",
					     "intel_pt/cyc/u" };
	enum timing timing = container->timing;
	struct attr trace = {
		.type = PMU_TYPE,
		.config = CONFIG_PT | CONFIG_BRANCH | CONFIG_PSB_4K | (timing >= TIMING_TSC ? CONFIG_TSC : 0) |
			  (timing >= TIMING_MTC ? CONFIG_MTC | MTC_PERIOD << CONFIG_MTC_PERIOD_SHIFT : 0) |
			  (timing >= TIMING_CYC ? CONFIG_CYC : 0),
		.sample_period = 1,
		.sample_type = SAMPLE_IDENTIFIER | SAMPLE_IP | SAMPLE_TID | (timing ? SAMPLE_TIME : 0) |
			       (container->per_cpu ? SAMPLE_CPU : 0),
		.flags = BIT(ATTR_SAMPLE_ID_ALL) | BIT(ATTR_EXCLUDE_KERNEL) | BIT(ATTR_EXCLUDE_HV),
	};
	struct attr tracking = trace;
	tracking.type = EVENT_SOFTWARE;
	tracking.config = SOFTWARE_DUMMY;
	tracking.flags |= BIT(ATTR_MMAP) | BIT(ATTR_MMAP2) | BIT(ATTR_COMM) | BIT(ATTR_COMM_EXEC) | BIT(ATTR_TASK) |
			  (container->per_cpu ? BIT(ATTR_CONTEXT_SWITCH) : 0);
	container->events[TRACE_EVENT] = (struct writer_event){ trace, names[timing] };
	container->events[TRACKING_EVENT] = (struct writer_event){ tracking, "dummy:u" };
	for (uint32_t event = 0; event < COUNT_OF(container->events); event++) {
		for (uint32_t stream = 0; stream < container->stream_count; stream++)
			container->ids[event][stream] = 100 * (event + 1) + stream;
		container->events[event].ids = host_words(container->ids[event], container->stream_count);
	}
}

static void describe_machine(struct container *container, const struct path *path)
{
	struct writer *writer = container->writer;
	vec_each(map, &path->maps) {
		if (map->build_id.size)
			pack_build_id(writer_feature(writer, FEATURE_BUILD_ID),
				      &(struct build_id_record){ -1, MODE_USER, map->build_id, map->path });
	}
	pack_feature_string(writer_feature(writer, FEATURE_HOSTNAME), "made-up");
	pack_feature_string(writer_feature(writer, FEATURE_OSRELEASE), "6.18.0-made-up");
	pack_feature_string(writer_feature(writer, FEATURE_ARCH), "x86_64");
	pack_feature_string(writer_feature(writer, FEATURE_CPUID), "GenuineIntel,6,85,4");
	for (int available_and_online = 0; available_and_online < 2; available_and_online++)
		pack_u32(writer_feature(writer, FEATURE_NRCPUS), container->stream_count);
	const char *const command[] = { "perf", "record", "-e", container->events[TRACE_EVENT].name };
	pack_u32(writer_feature(writer, FEATURE_CMDLINE), COUNT_OF(command));
	for (size_t i = 0; i < COUNT_OF(command); i++)
		pack_feature_string(writer_feature(writer, FEATURE_CMDLINE), command[i]);
	/* The times of the first and last sample, of which there are none. */
	pack_zeros(writer_feature(writer, FEATURE_SAMPLE_TIME), 2 * sizeof(uint64_t));
	struct packer *pmus = writer_feature(writer, FEATURE_PMU_MAPPINGS);
	pack_u32(pmus, 1);
	pack_u32(pmus, PMU_TYPE);
	pack_feature_string(pmus, "intel_pt");
}

static void put_words(struct container *container, uint32_t type, const uint64_t *words, size_t count)
{
	struct packer *records = writer_records(container->writer);
	size_t start = pack_record_begin(records, type, 0);
	pack_words(records, host_words(words, count));
	pack_record_end(records, start);
}

static void describe_trace(struct container *container)
{
	const uint64_t clock[] = { tsc_clock.shift, tsc_clock.multiplier, tsc_clock.zero };
	const uint64_t info[] = {
		AUX_INTEL_PT,
		PMU_TYPE,
		tsc_clock.shift,
		tsc_clock.multiplier,
		tsc_clock.zero,
		true, /* the clock's zero is known */
		CONFIG_TSC,
		CONFIG_NO_RETCOMP,
		container->per_cpu ? SWITCHES_ARE_CPU_WIDE : 0,
		false, /* snapshots */
		container->per_cpu,
		CONFIG_MTC,
		0xf << CONFIG_MTC_PERIOD_SHIFT,
		TSC_PER_CRYSTAL,
		1,
		CONFIG_CYC,
		TSC_RATIO,
		0, /* the length of the address filter */
	};
	put_words(container, RECORD_TIME_CONV, clock, COUNT_OF(clock));
	put_words(container, RECORD_AUXTRACE_INFO, info, COUNT_OF(info));
}

void container_open(struct container *container, const char *file, const struct path *path)
{
	describe_events(container);
	container->fd = open(file, O_WRONLY | O_CREAT | O_TRUNC, 0644);
	if (container->fd < 0)
		err(1, "%s", file);
	container->writer = writer_new(container->fd, &(struct writer_options){ container->events, 2 });
	if (!container->writer)
		errx(1, "out of memory");
	describe_machine(container, path);
	struct sift_error error;
	check(writer_start(container->writer, &error), &error);
	describe_trace(container);
}

void container_close(struct container *container)
{
	struct sift_error error;
	check(writer_finish(container->writer, &error), &error);
	writer_free(container->writer);
	close(container->fd);
}

static int32_t process_of(int32_t tid)
{
	return tid ? FIRST_TID : 0;
}

static struct trailer stamp_at(const struct container *container, struct moment moment, uint32_t event)
{
	return (struct trailer){ .attr = &container->events[event].attr,
				 .id = container->ids[event][moment.stream],
				 .time = counter_to_time(&tsc_clock, cycles_to_tsc(moment.cycles)),
				 .pid = process_of(moment.tid),
				 .tid = moment.tid,
				 .cpu = moment.stream };
}

static uint64_t task_word(int32_t pid, int32_t tid)
{
	return (uint64_t)tid << 32 | (uint32_t)pid;
}

static void put_stamped(struct container *container, const struct trailer *stamp, uint32_t type, uint16_t misc,
			struct words body)
{
	struct packer *records = writer_records(container->writer);
	size_t start = pack_record_begin(records, type, misc);
	pack_words(records, body);
	pack_trailer(records, stamp);
	pack_record_end(records, start);
}

void put_exec(struct container *container, struct moment moment, const char *name, const struct path *path)
{
	struct trailer stamp = stamp_at(container, moment, TRACKING_EVENT);
	struct packer *records = writer_records(container->writer);
	pack_comm(records, &(struct comm_record){ stamp.pid, stamp.tid, name }, MISC_COMM_EXEC, &stamp);
	vec_each(map, &path->maps) {
		struct mmap_record mapped = *map;
		mapped.pid = mapped.tid = stamp.pid;
		mapped.build_id = (struct build_id){ 0 };
		pack_mmap(records, &mapped, MODE_USER, &stamp);
	}
}

void put_task(struct container *container, struct moment moment, uint32_t type)
{
	struct trailer stamp = stamp_at(container, moment, TRACKING_EVENT);
	const uint64_t body[] = { task_word(FIRST_TID, FIRST_TID), task_word(moment.tid, FIRST_TID), stamp.time };
	put_stamped(container, &stamp, type, 0, host_words(body, COUNT_OF(body)));
}

void put_trace_start(struct container *container, struct moment moment)
{
	struct trailer stamp = stamp_at(container, moment, TRACE_EVENT);
	uint64_t task = task_word(stamp.pid, stamp.tid);
	put_stamped(container, &stamp, RECORD_ITRACE_START, 0, host_words(&task, 1));
}

void put_switch(struct container *container, struct moment moment, int32_t next_tid)
{
	struct moment after = { moment.stream, next_tid, moment.cycles + SWITCH_CYCLES };
	struct trailer out = stamp_at(container, moment, TRACKING_EVENT),
		       in = stamp_at(container, after, TRACKING_EVENT);
	uint64_t previous = task_word(out.pid, out.tid), next = task_word(in.pid, in.tid);
	put_stamped(container, &out, RECORD_SWITCH_CPU_WIDE, MISC_SWITCH_OUT | MISC_SWITCH_OUT_PREEMPT,
		    host_words(&next, 1));
	put_stamped(container, &in, RECORD_SWITCH_CPU_WIDE, 0, host_words(&previous, 1));
}

void put_trace(struct container *container, struct moment moment, struct out *bytes)
{
	if (bytes->failure)
		errx(1, "out of memory");
	uint64_t *offset = &container->offsets[moment.stream];
	struct trailer stamp = stamp_at(container, moment, TRACE_EVENT);
	const uint64_t written[] = { *offset, bytes->size, 0 };
	put_stamped(container, &stamp, RECORD_AUX, 0, host_words(written, COUNT_OF(written)));

	/* perf ignores TSC packets unless the reference is near them. */
	struct aux_piece piece = { .size = round_up(bytes->size, 8),
				   .offset = *offset,
				   .reference = cycles_to_tsc(moment.cycles),
				   .index = moment.stream,
				   .tid = container->per_cpu ? -1 : moment.tid,
				   .cpu = container->per_cpu ? moment.stream : -1 };
	struct packer *records = writer_records(container->writer);
	writer_index_aux(container->writer);
	pack_aux_piece(records, &piece);
	out_append(&records->out, bytes);
	pack_zeros(records, piece.size - bytes->size);
	*offset += bytes->size;
	bytes->size = 0;
}

void put_round(struct container *container)
{
	struct sift_error error;
	put_words(container, RECORD_FINISHED_ROUND, NULL, 0);
	check(writer_flush(container->writer, &error), &error);
}
