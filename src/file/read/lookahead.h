/*
 * Steps through the records of a seekable file ahead of its reader, without reading trace data. A trace buffer may be
 * written long after the records around its samples, so all buffers are found first. The file's own index of them
 * would not do: pipe format and unfinished files have none.
 */
#pragma once

#include "file/recording.h"

struct lookahead {
	int fd; /* -1 if the recording comes through a pipe */
	struct watched_file *watched;
	bool big_endian;
	uint64_t offset, end;
	uint64_t window_start, window_size, read_size;
	uint8_t window[UINT16_MAX + 1];
};

/* Call it before the reader has given any record. */
void lookahead_start(struct lookahead *ahead, const struct recording *recording);
/*
 * False at the end and at damage, which the reader will report. The record is valid until the next call. Its
 * `extra_size` counts the bytes that the file has, but they are not in memory.
 */
bool lookahead_next(struct lookahead *ahead, struct record *record);
