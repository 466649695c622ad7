/*
 * libperfsift reads Linux perf.data recordings of any architecture and gives their samples, resolved: one by
 * one to a callback, or as batches of columns in an Arrow stream.
 *
 * The library never prints, exits or keeps global state, so different recordings may be used on different threads.
 * Calls for one recording must not overlap, except for sift_cancel(). Texts that come from a recording end in a NUL
 * but may hold any other byte.
 *
 * Later releases may add members to the end of any struct but sift_error, and values to any enum. Structs that the
 * library hands out are only ever used through its pointers, so programs keep working without being rebuilt.
 */
#ifndef PERFSIFT_PERFSIFT_H
#define PERFSIFT_PERFSIFT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "arrow.h"

#ifdef __cplusplus
extern "C" {
#endif

#define SIFT_API __attribute__((visibility("default")))

enum sift_status {
	SIFT_OK,
	SIFT_IO,	  /* the system refused a call */
	SIFT_FOREIGN,	  /* the input is not a recording */
	SIFT_CORRUPT,	  /* the input breaks its format */
	SIFT_UNSUPPORTED, /* well formed, but beyond a limit or not implemented */
	SIFT_INVALID,	  /* the caller asked for something that makes no sense */
	SIFT_NO_MEMORY,
	SIFT_CANCELLED,
};

struct sift_error {
	char message[1024]; /* one line for the user, without a newline */
};

/* sift_options.flags */
enum {
	SIFT_NO_STACKS = 1,    /* for sift_read(): do not resolve or unwind call stacks */
	SIFT_INLINE = 2,       /* give each inlined call a frame in the stack */
	SIFT_SOURCE_LINES = 4, /* for sift_read(): fill in each frame's file and line */
	SIFT_KEEP_MANGLED = 8,
	SIFT_INDEX_CACHE = 16, /* keep indexes of binaries in ~/.cache/perfsift, as the program does */
};

/* Zero the struct and set `size`. Every other member is optional. The texts are copied. */
struct sift_options {
	size_t size;		 /* sizeof(struct sift_options) */
	const char *symfs;	 /* a directory to put before the recorded paths of binaries */
	const char *kallsyms;	 /* the recorded machine's /proc/kallsyms */
	const char *vmlinux;	 /* the recorded kernel's image */
	const char *buildid_dir; /* the build-id cache; ~/.debug by default */
	uint32_t max_stack;	 /* 0 for all that were recorded */
	uint32_t flags;
};

struct sift_frame {
	uint64_t ip;		/* of a caller that has a symbol: an address within the call, not after it */
	const char *symbol;	/* NULL if unknown */
	uint64_t symbol_offset; /* of the ip from the start of the function that is not inlined */
	const char *binary;	/* its recorded path; NULL if nothing is mapped there */
	const char *file;	/* as the compiler wrote it; NULL if unknown */
	uint32_t line;		/* of the instruction, or of the call inlined here; 0 if unknown */
	bool kernel;
	bool inlined; /* into the next frame */
};

struct sift_branch {
	uint64_t from, to;
	uint32_t cycles;
	bool mispredicted, not_taken;
};

/* sift_sample.present */
enum {
	SIFT_HAS_TIME = 1,
	SIFT_HAS_ADDRESS = 2,
	SIFT_HAS_PHYSICAL_ADDRESS = 4,
	SIFT_HAS_WEIGHT = 8,
	SIFT_HAS_DATA_SOURCE = 16,
	SIFT_HAS_SPE = 32,
};

enum sift_memory_op {
	SIFT_MEMORY_PLAIN,
	SIFT_MEMORY_TAG,		   /* an MTE allocation tag */
	SIFT_MEMORY_NESTED_VIRTUALISATION, /* a system register access that went to memory */
	SIFT_MEMORY_COPY,
	SIFT_MEMORY_SET,
	SIFT_MEMORY_SIMD,
	SIFT_MEMORY_CONTROL_STACK,
};

/* sift_sample.operation */
enum {
	SIFT_OP_DATA_PROCESSING = 1 << 0,
	SIFT_OP_FLOATING_POINT = 1 << 1,
	SIFT_OP_PREDICATED = 1 << 2,
	SIFT_OP_ATOMIC = 1 << 3,
	SIFT_OP_EXCLUSIVE = 1 << 4,
	SIFT_OP_ACQUIRE_RELEASE = 1 << 5,
	SIFT_OP_SCATTER_GATHER = 1 << 6,
	SIFT_OP_CONDITIONAL = 1 << 7,
	SIFT_OP_BRANCH = 1 << 8,
	SIFT_OP_CALL = 1 << 9,
	SIFT_OP_RETURN = 1 << 10,
	SIFT_OP_MISPREDICTED = 1 << 11,
	SIFT_OP_NOT_TAKEN = 1 << 12,
};

/* A member that was not recorded is zero, except as noted. */
struct sift_sample {
	const char *event;
	const char *comm;
	const struct sift_frame *frame; /* of the sampled instruction; never NULL */
	uint64_t time;			/* in nanoseconds */
	uint64_t period;
	int32_t pid, tid, cpu; /* -1 if not recorded */
	uint32_t present;

	uint64_t address, physical_address; /* of the data; for an SPE branch, `address` is its target */
	uint64_t weight;		    /* usually a latency in cycles */
	uint64_t data_source;		    /* the kernel's union perf_mem_data_src */

	/* With SIFT_HAS_SPE. */
	uint32_t issue_latency, translation_latency; /* in cycles */
	uint32_t memory_op;			     /* enum sift_memory_op */
	uint32_t operation;			     /* SIFT_OP_* */
};

enum sift_register_set { SIFT_USER_REGISTERS, SIFT_INTERRUPT_REGISTERS };

/* A text that was not recorded is NULL, and a number 0. */
struct sift_header {
	const char *hostname, *os_release, *recorder_version, *arch, *cpu_description, *cpu_id;
	const char *const *command_line; /* ends with NULL; never NULL itself */
	uint32_t cpus_online, cpus_available;
	uint64_t memory;		/* in bytes */
	uint64_t first_time, last_time; /* of the samples */
	uint64_t wall_clock_offset;	/* a sample's time plus this is nanoseconds since 1970 */
};

/* But for `name` and `leader`, these are from the kernel's struct perf_event_attr. */
struct sift_event {
	const char *name;
	uint32_t type;
	uint32_t leader; /* the index of its group's leader, or its own */
	uint64_t config, sample_type;
	uint64_t period, frequency; /* one of them is 0 */
};

/* Whether samples of the CPU and the scheduler become stretches of running and waiting, as with --wall-clock. */
enum sift_wall_clock {
	SIFT_WALL_CLOCK_USUAL, /* as in `perfsift report`, unless the query names a recorded event */
	SIFT_WALL_CLOCK_ON,
	SIFT_WALL_CLOCK_OFF,
};

/* Zero the struct and set `size`. Every other member is optional. Nothing in it need outlive the call. */
struct sift_query {
	size_t size; /* sizeof(struct sift_query) */
	/*
	 * Names from docs/reference/parquet.md, ending with NULL. Only these are worked out. The default is all but
	 * srcfile, line, type and member, which take a while for a large binary.
	 */
	const char *const *columns;
	/* Each is the text of the flag of that name, such as "nginx,redis", "0,4-7", "10%-20%" or "i100us". */
	const char *event, *comms, *dsos, *symbols, *pid, *tid, *cpu, *time, *itrace;
	uint32_t wall_clock; /* enum sift_wall_clock */
	uint32_t jobs;	     /* threads; 0 for one per core */
	uint64_t batch_rows; /* the most rows in a batch; 0 for the usual */
};

struct sift_recording;

/* The library's version, as "MAJOR.MINOR.PATCH". The text is static. */
SIFT_API const char *sift_version(void);

/*
 * Opens a file, a directory or an archive; "-" is standard input. On success the caller owns *recording and ends it
 * with sift_close(). On failure it is NULL. `options` and `err` may be NULL.
 */
SIFT_API enum sift_status sift_open(const char *path, const struct sift_options *options,
				    struct sift_recording **recording, struct sift_error *err);

/* Frees the recording and every text that came from it, but its stream goes on until released. NULL is ignored. */
SIFT_API void sift_close(struct sift_recording *recording);

/*
 * The sample and what the sift_sample_ calls give for it last until the callback returns; the texts in them last until
 * sift_close(). Giving false stops the reading.
 */
typedef bool sift_sample_callback(void *context, const struct sift_sample *sample);

/*
 * Calls `callback` on this thread for each sample, in the order of `perfsift script`. A recording can be read once.
 * SIFT_CANCELLED if the callback or sift_cancel() stopped it. Damage that leaves something to read is no failure: see
 * sift_damaged(). `err` may be NULL.
 */
SIFT_API enum sift_status sift_read(struct sift_recording *recording, sift_sample_callback *callback, void *context,
				    struct sift_error *err);

/*
 * Reads the samples as a stream of Arrow record batches, in the order of `perfsift script`. It counts as the
 * recording's one reading. On success the caller owns *stream and ends it with its `release`, at any point. `query`
 * and `err` may be NULL.
 *
 * Threads start with the first `get_next`, and work a few batches ahead. Texts are dictionary-encoded, in lists too,
 * and each batch has its own dictionaries. Batches and schemas may outlive the stream. `get_next` fails with EIO,
 * EBADMSG (the input breaks its format), ENOTSUP, EINVAL, ENOMEM or ECANCELED. The recording's other calls may be
 * used meanwhile, and its warnings are complete once the stream has ended.
 */
SIFT_API enum sift_status sift_samples(struct sift_recording *recording, const struct sift_query *query,
				       struct ArrowArrayStream *stream, struct sift_error *err);

/* The same with a row for each thread, and for each map. docs/reference/library.md has the columns. */
SIFT_API enum sift_status sift_threads(struct sift_recording *recording, struct ArrowArrayStream *stream,
				       struct sift_error *err);
SIFT_API enum sift_status sift_maps(struct sift_recording *recording, struct ArrowArrayStream *stream,
				    struct sift_error *err);

/* Waits at most that long for a stream from one of those calls, and says whether `get_next` would return at once. */
SIFT_API bool sift_stream_wait(struct ArrowArrayStream *stream, uint32_t milliseconds);

/* It lasts until sift_close(). */
SIFT_API const struct sift_header *sift_get_header(const struct sift_recording *recording);

/*
 * The events that the header lists, from index 0; NULL past the last. They last until sift_close(). Those that are
 * made from a trace or for a wall-clock profile are not among them.
 */
SIFT_API const struct sift_event *sift_get_event(const struct sift_recording *recording, size_t index);

/*
 * Makes a running or later sift_read() return before its next sample, and a stream's `get_next` fail. Any thread or
 * signal handler may call this while the recording is open. In sift_read() it does not interrupt a wait for a pipe's
 * writer.
 */
SIFT_API void sift_cancel(struct sift_recording *recording);

/* Whether part of the input has been unreadable so far. A warning says which. */
SIFT_API bool sift_damaged(const struct sift_recording *recording);

/* The warnings so far, one line for each cause, from index 0; NULL past the last. They last until sift_close(). */
SIFT_API const char *sift_warning(const struct sift_recording *recording, size_t index);

/* A frame of the call stack, innermost at depth 0; NULL past the last, and at once if no stack was recorded. */
SIFT_API const struct sift_frame *sift_sample_frame(const struct sift_sample *sample, size_t depth);

/* An entry of the branch stack, newest at index 0; NULL past the last. */
SIFT_API const struct sift_branch *sift_sample_branch(const struct sift_sample *sample, size_t index);

/*
 * Looks a register up by the name that `perfsift script` prints, in any case: "AX", "x19", "YMM3", "OPMASK1". Gives
 * how many 64-bit words it has, or 0 if it was not recorded, and stores up to `capacity`, least significant first.
 */
SIFT_API size_t sift_sample_register(const struct sift_sample *sample, enum sift_register_set set, const char *name,
				     uint64_t *words, size_t capacity);

#ifdef __cplusplus
}
#endif

#endif
