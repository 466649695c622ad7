#include "support/builder.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/utsname.h>

enum { SAMPLE_SPACING_NS = 1000, DIRECTORY_PARTS = 3, COMPRESSED_PIECE = 1237 };

/* A record ends where the next one starts, so bytes that a test packs itself travel with the record before. */
struct built_record {
	size_t start;
	uint32_t type;
	int32_t tid;
};

struct builder *builder_new(enum byte_order order)
{
	struct builder *builder = arena_new(test_arena(), struct builder);
	*builder = (struct builder){ .records.big_endian = order == BIG, .arch = "x86_64", .cpu_count = 8 };
	return builder;
}

uint32_t add_event(struct builder *builder, const char *name, struct attr attr)
{
	uint64_t *id = arena_new(test_arena(), uint64_t);
	*id = EVENT_ID(builder->events.count);
	attr.sample_type = attr.sample_type ?: USUAL_FIELDS;
	attr.sample_period = attr.sample_period ?: 1;
	attr.flags |= BIT(ATTR_SAMPLE_ID_ALL);
	assert_true(vec_append(&builder->events, (struct writer_event){ attr, name, host_words(id, 1) }));
	return (uint32_t)builder->events.count - 1;
}

static struct packer *next_record(struct builder *builder, uint32_t type, int32_t tid)
{
	assert_true(vec_append(&builder->list, (struct built_record){ builder->records.out.size, type, tid }));
	return &builder->records;
}

static struct trailer stamp(const struct builder *builder, int32_t pid, int32_t tid)
{
	assert_true(builder->events.count > 0);
	return (struct trailer){ &builder->events.items[0].attr, EVENT_ID(0), builder->now, pid, tid, builder->cpu };
}

static void default_abi(struct registers *registers)
{
	if (!registers->abi && registers->values.count)
		registers->abi = REGS_ABI_64;
}

void add_sample(struct builder *builder, uint32_t event, struct sample sample)
{
	assert_true(event < builder->events.count);
	builder->now = sample.time = sample.time ?: builder->now + SAMPLE_SPACING_NS;
	sample.tid = sample.tid ?: sample.pid;
	sample.period = sample.period ?: 1;
	sample.id = sample.id ?: EVENT_ID(event);
	if (!sample.mode && !(sample.misc & MISC_MODE_MASK))
		sample.mode = sample.ip >> 63 ? MODE_KERNEL : MODE_USER;
	default_abi(&sample.user_regs);
	default_abi(&sample.intr_regs);
	pack_sample(next_record(builder, RECORD_SAMPLE, sample.tid), &builder->events.items[event].attr, &sample);
}

static uint64_t branch_flags(const struct branch *branch, bool big_endian)
{
	const struct {
		uint64_t value;
		uint32_t width;
	} fields[] = { { branch->mispredicted, 1 }, { branch->predicted, 1 }, { branch->in_transaction, 1 },
		       { branch->abort, 1 },	    { branch->cycles, 16 },   { branch->type, 4 },
		       { branch->speculation, 2 },  { branch->new_type, 4 },  { branch->privilege, 3 },
		       { branch->not_taken, 1 } };
	uint64_t flags = 0;
	for (uint32_t i = 0, used = 0; i < COUNT_OF(fields); used += fields[i++].width)
		flags |= fields[i].value << (big_endian ? 64 - used - fields[i].width : used);
	return flags;
}

struct branch_stack branches_of(const struct builder *builder, const struct branch *branches, size_t count)
{
	uint64_t *words = arena_array(test_arena(), uint64_t, 3 * count);
	for (size_t i = 0; i < count; i++) {
		words[3 * i] = branches[i].from;
		words[3 * i + 1] = branches[i].to;
		words[3 * i + 2] = branch_flags(&branches[i], builder->records.big_endian);
	}
	return (struct branch_stack){ .count = (uint32_t)count, .entries = host_words(words, 3 * count) };
}

void add_mmap(struct builder *builder, struct mmap_record mmap)
{
	bool kernel = mmap.pid == -1;
	mmap.tid = mmap.tid || kernel ? mmap.tid : mmap.pid;
	mmap.protection = mmap.protection ?: MAP_PROT_READ | MAP_PROT_EXEC;
	struct trailer trailer = stamp(builder, mmap.pid, mmap.tid);
	pack_mmap(next_record(builder, RECORD_MMAP2, mmap.tid), &mmap, kernel ? MODE_KERNEL : MODE_USER, &trailer);
}

void build_kernel(struct builder *builder, uint64_t start, uint64_t length)
{
	build_mmap(builder, .pid = -1, .start = start, .length = length, .file_offset = start,
		   .path = "[kernel.kallsyms]_text");
}

static void add_comm(struct builder *builder, struct comm_record comm, uint16_t misc)
{
	struct trailer trailer = stamp(builder, comm.pid, comm.tid);
	pack_comm(next_record(builder, RECORD_COMM, comm.tid), &comm, misc, &trailer);
}

void build_comm(struct builder *builder, int32_t pid, int32_t tid, const char *name)
{
	add_comm(builder, (struct comm_record){ pid, tid, name }, 0);
}

void build_exec(struct builder *builder, int32_t pid, const char *name)
{
	add_comm(builder, (struct comm_record){ pid, pid, name }, MISC_COMM_EXEC);
}

static void add_task(struct builder *builder, uint32_t type, struct task_record task)
{
	struct packer *body = next_record(builder, type, task.tid);
	pack_record_begin(body, type, 0);
	pack_s32(body, task.pid);
	pack_s32(body, task.parent_pid);
	pack_s32(body, task.tid);
	pack_s32(body, task.parent_tid);
	pack_u64(body, task.time);
	end_record(builder, task.pid, task.tid);
}

void build_fork(struct builder *builder, int32_t pid, int32_t tid, int32_t parent_pid, int32_t parent_tid)
{
	add_task(builder, RECORD_FORK, (struct task_record){ pid, parent_pid, tid, parent_tid, builder->now });
}

void build_exit(struct builder *builder, int32_t pid, int32_t tid)
{
	add_task(builder, RECORD_EXIT, (struct task_record){ pid, 1, tid, 1, builder->now });
}

void build_round(struct builder *builder)
{
	build_record(builder, RECORD_FINISHED_ROUND, 0, (struct words){ 0 });
}

void build_aux(struct builder *builder, struct aux_piece piece, struct span data)
{
	struct packer *packer = next_record(builder, RECORD_AUXTRACE, piece.tid);
	piece.size = round_up(data.size, 8);
	pack_aux_piece(packer, &piece);
	pack_bytes(packer, data);
	pack_zeros(packer, piece.size - data.size);
}

struct packer *begin_record(struct builder *builder, uint32_t type, uint16_t misc)
{
	pack_record_begin(next_record(builder, type, 0), type, misc);
	return &builder->records;
}

void end_record(struct builder *builder, int32_t pid, int32_t tid)
{
	struct built_record record = vec_last(&builder->list);
	if (record.type < RECORD_ATTR && record.type != RECORD_SAMPLE) {
		struct trailer trailer = stamp(builder, pid, tid);
		pack_trailer(&builder->records, &trailer);
	}
	pack_record_end(&builder->records, record.start);
}

void build_record(struct builder *builder, uint32_t type, uint16_t misc, struct words body)
{
	pack_words(begin_record(builder, type, misc), body);
	end_record(builder, 0, 0);
}

struct packer *build_feature(struct builder *builder, uint32_t feature)
{
	if (!builder->features[feature]) {
		builder->features[feature] = arena_new(test_arena(), struct packer);
		builder->features[feature]->big_endian = builder->records.big_endian;
	}
	return builder->features[feature];
}

void build_build_id(struct builder *builder, enum cpu_mode mode, struct build_id id, const char *path)
{
	pack_build_id(build_feature(builder, FEATURE_BUILD_ID), &(struct build_id_record){ -1, mode, id, path });
}

static void put_features(const struct builder *builder, struct writer *writer)
{
	for (uint32_t feature = 0; feature < FEATURE_BITS; feature++) {
		if (builder->features[feature])
			pack_bytes(writer_feature(writer, feature), packer_bytes(builder->features[feature]));
	}
	if (!builder->features[FEATURE_HOSTNAME])
		pack_feature_string(writer_feature(writer, FEATURE_HOSTNAME), "test");
	if (!builder->features[FEATURE_ARCH] && builder->arch)
		pack_feature_string(writer_feature(writer, FEATURE_ARCH), builder->arch);
	if (!builder->features[FEATURE_NRCPUS]) {
		pack_u32(writer_feature(writer, FEATURE_NRCPUS), builder->cpu_count);
		pack_u32(writer_feature(writer, FEATURE_NRCPUS), builder->cpu_count);
	}
}

static struct span record_bytes(const struct builder *builder, const struct built_record *record)
{
	size_t end = record == &vec_last(&builder->list) ? builder->records.out.size : record[1].start;
	return (struct span){ packer_bytes(&builder->records).data + record->start, end - record->start };
}

/* In pieces of an odd size, so that compressed records are split over payloads. */
static void put_run(struct writer *writer, struct packer *run)
{
	struct span bytes = packer_bytes(run);
	for (size_t at = 0; at < bytes.size; at += COMPRESSED_PIECE)
		assert_ok(writer_put(writer, (struct span){ bytes.data + at, MIN(bytes.size - at, COMPRESSED_PIECE) },
				     &err));
	packer_free(run);
}

static void put_records(const struct builder *builder, struct writer *writer, bool directory)
{
	struct packer run = { 0 };
	vec_each(record, &builder->list) {
		if (directory && (record->type == RECORD_SAMPLE || record->type == RECORD_FINISHED_ROUND))
			continue;
		if (record->type < RECORD_ATTR) {
			pack_bytes(&run, record_bytes(builder, record));
			continue;
		}
		put_run(writer, &run);
		if (record->type == RECORD_AUXTRACE)
			writer_index_aux(writer);
		pack_bytes(writer_records(writer), record_bytes(builder, record));
	}
	put_run(writer, &run);
}

static void save_directory_parts(const struct builder *builder, const char *path)
{
	mkdir(path, 0700);
	for (uint32_t part = 0; part < DIRECTORY_PARTS; part++) {
		AUTO(packer_free) struct packer samples = { 0 };
		vec_each(record, &builder->list) {
			if (record->type == RECORD_SAMPLE && (uint32_t)record->tid % DIRECTORY_PARTS == part)
				pack_bytes(&samples, record_bytes(builder, record));
		}
		write_bytes(textf("%s/data.%u", path, part), packer_bytes(&samples));
	}
}

const char *builder_save_as(struct builder *builder, enum form form, const char *path)
{
	assert_int_equal(builder->records.out.failure, 0);
	bool directory = form == AS_DIRECTORY;
	if (directory)
		save_directory_parts(builder, path);
	AUTO_CLOSE int fd = open(directory ? textf("%s/data", path) : path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
	struct writer_options options = { .events = builder->events.items,
					  .event_count = (uint32_t)builder->events.count,
					  .big_endian = builder->records.big_endian,
					  .piped = form == AS_PIPE || form == AS_COMPRESSED_PIPE,
					  .compression_level = form == AS_COMPRESSED || form == AS_COMPRESSED_PIPE,
					  .aligned_compression = form == AS_COMPRESSED };
	struct writer *writer = writer_new(fd, &options);
	assert_non_null(writer);
	put_features(builder, writer);
	if (directory)
		pack_u64(writer_feature(writer, FEATURE_DIR_FORMAT), 1);
	assert_ok(writer_start(writer, &err));
	put_records(builder, writer, directory);
	assert_ok(writer_finish(writer, &err));
	writer_free(writer);
	return path;
}

const char *builder_save(struct builder *builder, enum form form)
{
	static unsigned saved;
	return builder_save_as(builder, form, temp_path(textf("recording%u.data", saved++)));
}

void build_on_this_host(struct builder *builder)
{
	struct utsname host;
	assert_int_equal(uname(&host), 0);
	pack_feature_string(build_feature(builder, FEATURE_HOSTNAME), host.nodename);
}
