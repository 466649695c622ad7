/* The header of a recording in file format: its events, its feature sections and where its records are. */
#pragma once

#include "file/recording.h"

/* Fills the recording from a file of `size` bytes. `finished` is false if the recorder never completed the header. */
MUST_CHECK enum sift_status file_header_read(struct recording *recording, int fd, uint64_t size, bool *finished,
					     struct sift_error *err);
