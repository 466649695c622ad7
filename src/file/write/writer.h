/*
 * Writes a recording, in either byte order, as a file or in pipe format. Describe the events, call writer_start(),
 * put records, and end with writer_finish(). A pipe sends its features at the start and a file at the end.
 */
#pragma once

#include "file/attr.h"
#include "file/format.h"
#include "file/write/packer.h"

struct writer_event {
	struct attr attr; /* a size of 0 means the smallest that holds what is set */
	const char *name; /* the events' names are written if the first has one */
	struct words ids;
	uint32_t group_size;	/* of a group's leader, itself included; the members follow it */
	const char *group_name; /* NULL for a group without one */
};

struct writer_options {
	const struct writer_event *events; /* must outlive the writer */
	uint32_t event_count;
	bool big_endian;
	bool piped;
	bool bare;		   /* a part of a directory: only records, and neither start nor finish */
	bool asynchronous;	   /* a flush hands the bytes to another thread */
	int32_t compression_level; /* zstd's; 0 for none */
	bool aligned_compression;  /* COMPRESSED2 records, which older readers lack */
};

/* A pipe leaves out a feature that is larger, but for the tracing data and the build ids. */
enum { MOST_PIPED_FEATURE = UINT16_MAX - 2 * RECORD_HEADER_SIZE };

struct writer;

/* The descriptor stays the caller's. Unless `piped`, it is an empty regular file. NULL when memory runs out. */
struct writer *writer_new(int fd, const struct writer_options *options);
void writer_free(struct writer *writer);

/* Makes a feature present and gives the place for its payload. The writer fills in 12, 17, 18 and 27 itself. */
struct packer *writer_feature(struct writer *writer, uint32_t feature);
MUST_CHECK enum sift_status writer_start(struct writer *writer, struct sift_error *err);

/* Where plain records go. They wait there for writer_flush(). */
struct packer *writer_records(struct writer *writer);
/* Adds records, or any piece of one, compressed if the options say so. */
MUST_CHECK enum sift_status writer_put(struct writer *writer, struct span bytes, struct sift_error *err);
/* Enters the next record, an AUXTRACE, in the file's index of them. */
void writer_index_aux(struct writer *writer);
/* Call this between records only: if it fails, a file is left valid and ends at the flush before. */
MUST_CHECK enum sift_status writer_flush(struct writer *writer, struct sift_error *err);
MUST_CHECK enum sift_status writer_finish(struct writer *writer, struct sift_error *err);
/* The bytes written so far. Any thread may ask. */
uint64_t writer_size(const struct writer *writer);
/* Of those, the ones that an asynchronous writer has yet to pass on. */
size_t writer_backlog(const struct writer *writer);

/* The smallest size that some kernel gave its attr and that holds all of this one's fields. */
uint32_t attr_smallest_size(const struct attr *attr);
