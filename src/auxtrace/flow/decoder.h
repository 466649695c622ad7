/*
 * What the engine asks of a kind of instruction trace: to turn bytes into runs (flow.h). The engine reads all other
 * records first, so every thread and map is known. It then cuts each stream into sections, has those decoded on all
 * cores, merges them by time, and makes of the runs what --itrace asks for.
 *
 * To add a kind, fill in a struct flow_decoder and list it in engine/auxtrace.c.
 */
#pragma once

#include "auxtrace/flow/flow.h"
#include "auxtrace/itrace.h"
#include "file/counter_clock.h"
#include "file/recording.h"
#include "file/sample.h"

/* What a trace's description says that is not the decoder's alone. */
struct flow_format {
	const struct event *source; /* that recorded it */
	struct counter_clock
		clock;	    /* comes as the TIME_CONV record has it; without a multiplier, the trace has no time */
	uint32_t events;    /* a bit for each enum flow_event that it can yield */
	bool timeless;	    /* nor has it with this */
	bool counts_cycles; /* else it has none, or estimates */
	bool per_thread;    /* its samples have no CPU */
	bool overlaps;	    /* a buffer may repeat the end of the one before, as snapshots do */
	/* perf has other habits for it: periods count instructions, gaps are shown on request, stacks end with tracing.
	 */
	bool is_coresight;
};

/* The bytes of an AUXTRACE record, or some of them. */
struct flow_extent {
	int fd;		   /* of the file that holds them */
	uint64_t position; /* there; a part of the bytes has its own */
	uint64_t size;
	struct aux_piece piece; /* as the record says */
	bool continues;		/* the extent before it, so that no section need end between them */
	uint64_t tag;		/* the decoder's own */
};

typedef VEC(struct flow_extent) flow_extents;

/* The trace of one CPU or thread. */
struct flow_stream_plan {
	int32_t cpu, tid; /* -1 for any */
	flow_extents extents;
};

typedef VEC(struct flow_stream_plan) flow_plan;

/* Bytes that can be decoded without those before them. They stay until it has ended. */
struct flow_section {
	struct span bytes;
	size_t lookahead; /* so many of the next section's bytes can be read after them, up to FLOW_LOOKAHEAD */
	uint64_t offset;  /* among the stream's bytes */
	const struct flow_extent *extent; /* in which it starts */
};

enum { FLOW_LOOKAHEAD = 256 };

/*
 * `trace` is what open() made. It changes only in take_record() and plan(), which come before all decoding. A `state`
 * is zeroed at first and is used by one thread at a time, though not always the same. Optional members are marked.
 */
struct flow_decoder {
	uint32_t kind; /* enum aux_kind */
	const char *name;
	size_t state_size;

	/* Reads the AUXTRACE_INFO record. The result is in the recording's arena. */
	enum sift_status (*open)(struct recording *recording, const struct record *info, const struct itrace *itrace,
				 struct flow_format *format, void **trace, struct sift_error *err);
	void (*close)(void *trace);		 /* optional */
	void (*free_workspace)(void *workspace); /* optional; see struct flow_world */

	/* Optional: gets every kernel record but samples, in order of time. */
	enum sift_status (*take_record)(void *trace, const struct record *record, const struct sample *trailer,
					struct sift_error *err);
	/*
	 * Optional: may change the plan, which has a stream for each buffer index, with its buffers continuing one
	 * another. Several streams may read the same bytes.
	 */
	enum sift_status (*plan)(void *trace, flow_plan *plan, struct sift_error *err);
	/* Optional: the first place at which decoding can start afresh, or the size. Without it only extents are cut.
	 */
	size_t (*find_sync)(const void *trace, const struct flow_extent *extent, struct span bytes);

	/* Writes runs until the page is full, or the section has ended: then it gives true. */
	bool (*decode)(const void *trace, void *state, const struct flow_section *section, struct flow_writer *writer);
	void (*free_state)(void *state); /* optional; it may still be zeroed */
};
