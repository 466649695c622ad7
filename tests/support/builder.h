/*
 * Builds recordings for tests. A builder and its files live until the program ends.
 *
 *	struct builder *b = builder_new(LITTLE);
 *	build_event(b, "cycles", .sample_type = USUAL_FIELDS | SAMPLE_CALLCHAIN);
 *	build_comm(b, 7, 7, "demo");
 *	build_mmap(b, .pid = 7, .start = 0x1000, .length = 0x1000, .path = "/bin/demo");
 *	build_sample(b, 0, .pid = 7, .ip = 0x1010, .chain = WORDS(CONTEXT_USER, 0x1010, 0x1200));
 *	const char *text = perfsift_output("script", "-i", builder_save(b, AS_FILE));
 */
#pragma once

#include "file/write/encode.h"
#include "file/write/writer.h"
#include "support/programs.h"

#define WORDS(...) host_words((const uint64_t[]){ __VA_ARGS__ }, COUNT_OF(((const uint64_t[]){ __VA_ARGS__ })))
#define BYTES(...) ((struct span){ (const uint8_t[]){ __VA_ARGS__ }, sizeof((const uint8_t[]){ __VA_ARGS__ }) })

enum byte_order { LITTLE, BIG };
enum { USUAL_FIELDS = SAMPLE_IDENTIFIER | SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME | SAMPLE_CPU | SAMPLE_PERIOD };

/* For the flags of an event whose samples name the very instruction. */
#define PRECISE BIT(ATTR_PRECISE_IP + 1)

enum form {
	AS_FILE,
	AS_PIPE,
	AS_COMPRESSED,	    /* COMPRESSED2 records, cut at odd places */
	AS_COMPRESSED_PIPE, /* the older COMPRESSED records */
	AS_DIRECTORY,	    /* samples in data.0 to data.2, by thread; no rounds */
	FORM_COUNT,
};

struct builder {
	struct packer records; /* a test may pack into this */
	/* What trailers hold. A sample's time becomes `now`; a sample without one is 1000 ns later. */
	uint64_t now;
	int32_t cpu;

	const char *arch; /* "x86_64"; NULL leaves the feature out */
	uint32_t cpu_count;

	VEC(struct writer_event) events; /* a test may change these, to make a group for one */
	struct packer *features[FEATURE_BITS];
	VEC(struct built_record) list;
	VEC(struct built_format) formats; /* see traced.h */
};

struct builder *builder_new(enum byte_order order);
/* Writes a new temporary file and gives its path. A builder may be saved many times. */
const char *builder_save(struct builder *builder, enum form form);
const char *builder_save_as(struct builder *builder, enum form form, const char *path);

/* The one id of the event with this index. */
#define EVENT_ID(index) (100 + (uint64_t)(index))

/*
 * The rest of the arguments set a `struct attr`; gives the event's index. The fields default to USUAL_FIELDS, the
 * period to 1, and ATTR_SAMPLE_ID_ALL is added. The name may be NULL.
 */
#define build_event(builder, name, ...) add_event(builder, name, (struct attr){ __VA_ARGS__ })
uint32_t add_event(struct builder *builder, const char *name, struct attr attr);

/*
 * The rest of the arguments set a `struct sample`. Defaults: the tid is the pid, the period 1, the id the event's,
 * the mode follows the ip's top bit, and registers that have values are of a 64-bit task.
 */
#define build_sample(builder, event, ...) add_sample(builder, event, (struct sample){ __VA_ARGS__ })
void add_sample(struct builder *builder, uint32_t event, struct sample sample);
/* For a sample's `.branches`. */
#define BRANCHES(builder, ...)                                                                                         \
	branches_of(builder, (const struct branch[]){ __VA_ARGS__ }, COUNT_OF(((const struct branch[]){ __VA_ARGS__ })))
struct branch_stack branches_of(const struct builder *builder, const struct branch *branches, size_t count);

/*
 * The rest of the arguments set a `struct mmap_record`. Defaults: the tid is the pid, and it is readable and
 * executable. With pid -1 it is the kernel's.
 */
#define build_mmap(builder, ...) add_mmap(builder, (struct mmap_record){ __VA_ARGS__ })
void add_mmap(struct builder *builder, struct mmap_record mmap);
/* The kernel's text, with `_text` at its start. */
void build_kernel(struct builder *builder, uint64_t start, uint64_t length);
/* Maps each loaded segment of an ELF file at its address plus `bias`, with the file's build id. */
void build_program(struct builder *builder, int32_t pid, const char *path, uint64_t bias);

void build_comm(struct builder *builder, int32_t pid, int32_t tid, const char *name);
void build_exec(struct builder *builder, int32_t pid, const char *name);
void build_fork(struct builder *builder, int32_t pid, int32_t tid, int32_t parent_pid, int32_t parent_tid);
void build_exit(struct builder *builder, int32_t pid, int32_t tid);
void build_round(struct builder *builder);
/* An AUXTRACE record and its data, which is padded to 8 bytes. The piece's size is filled in. */
void build_aux(struct builder *builder, struct aux_piece piece, struct span data);

/* Any record: pack its fields into what begin_record() gives. A kernel record then gets its trailer, for that task. */
struct packer *begin_record(struct builder *builder, uint32_t type, uint16_t misc);
void end_record(struct builder *builder, int32_t pid, int32_t tid);
/* The same for a body of whole words and no particular task. */
void build_record(struct builder *builder, uint32_t type, uint16_t misc, struct words body);

/* Makes a feature present and gives the place for its payload. HOSTNAME, ARCH and NRCPUS have defaults. */
struct packer *build_feature(struct builder *builder, uint32_t feature);
/* Says that it was recorded here. */
void build_on_this_host(struct builder *builder);
/* Adds to feature 2. */
void build_build_id(struct builder *builder, enum cpu_mode mode, struct build_id id, const char *path);

/* Facts about an ELF file, read with libelf alone. */
struct build_id elf_file_build_id(const char *path);
uint64_t elf_symbol_address(const char *path, const char *name);

/* The low bytes, the lowest first, as trace packets have them. */
static inline void put_little_endian(struct out *out, uint64_t value, uint32_t size)
{
	for (uint32_t i = 0; i < size; i++)
		out_char(out, (char)(value >> 8 * i));
}
