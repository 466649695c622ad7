/*
 * What the engine asks of a kind of hardware trace. The engine finds the buffers, has each CPU's or thread's stream
 * decoded on some worker, merges the records by time and finds their threads. Workers then have them made into samples.
 */
#pragma once

#include "auxtrace/itrace.h"
#include "file/recording.h"
#include "file/sample.h"

/* The next bytes of a stream. */
struct aux_input {
	struct cursor bytes;
	uint64_t offset; /* of the cursor's start, in the file */
	bool first;	 /* they start a buffer; the decoder clears this */
	bool last;	 /* they end it; else the decoder may leave a few KiB unread */
};

/* What merging needs of a decoded record. The rest is the decoder's own payload. */
struct aux_record {
	uint64_t timestamp; /* by the trace's counter */
	int32_t tid;
	uint16_t events; /* a bit for each event that it is a sample of */
	bool has_tid;
	bool needs_instruction;
};

enum { AUX_MOST_EVENTS = 16, AUX_SCRATCH_WORDS = 16 };

/* `trace` is what open() made, and does not change during the run. A `stream` is used by one thread at a time. */
struct aux_decoder {
	uint32_t kind; /* enum aux_kind */
	const char *name;
	size_t stream_size, payload_size;
	uint32_t other_address_events; /* those whose samples differ from the rest in more than the event */

	/* Reads the AUXTRACE_INFO record and adds the trace's events. The result is in the recording's arena. */
	enum sift_status (*open)(struct recording *recording, const struct record *info, const struct itrace *itrace,
				 bool timed, void **trace, struct sift_error *err);
	void (*close)(void *trace);
	void (*start_stream)(const void *trace, void *stream, int32_t cpu);
	/* Gives how many records it has made: fewer than `room` if it needs more input. */
	size_t (*decode)(const void *trace, void *stream, struct aux_input *input, struct aux_record *records,
			 void *payloads, size_t room);

	uint64_t (*code_address)(const void *payload);
	/* Sets what all of a record's samples share, but for time, thread and CPU. `instruction` is 0 if unknown. */
	void (*fill_sample)(const void *trace, const void *payload, uint32_t instruction, struct sample *sample,
			    uint64_t *scratch);
	/* Makes it the sample of the event with this bit number. It may then point into `scratch`. */
	const struct event *(*select_event)(const void *trace, const uint64_t *scratch, uint32_t event,
					    struct sample *sample);

	/* After the run: tells the user what the streams lacked. */
	void (*add_notes)(void *const *streams, size_t count, const struct recording *recording);
};
