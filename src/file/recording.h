/*
 * An open recording: a file, a pipe or a directory. What the header says is here; the records come from its reader.
 * A pipe sends its header as records, and opening one reads ahead until they end, so both kinds look alike.
 */
#pragma once

#include <sys/stat.h>

#include "arch/arch.h"
#include "base/notes.h"
#include "file/event.h"
#include "file/sideband.h"

/* Which recorder wrote the file. They agree on the container but not on all that is in it. */
enum producer { RECORDER_PERF, RECORDER_SIMPLEPERF, RECORDER_HIPERF };

struct feature_section {
	bool present;
	uint64_t offset;
	struct span bytes;
};

struct recording {
	const char *path; /* as the user gave it; "-" for standard input */
	bool big_endian;
	bool piped; /* in pipe format, whether or not it comes through a pipe */
	enum producer recorder;
	struct stat status;		 /* of its main file */
	uint64_t data_offset, data_size; /* 0 in pipe format */
	const char *kallsyms_path;	 /* the copy in a --kcore directory, or NULL */
	VEC(const char *) part_paths;	 /* of the files that hold records */
	struct bundle *bundle;

	struct events events;
	struct feature_section features[FEATURE_BITS];
	VEC(struct build_id_record) build_ids;
	enum arch arch;

	struct notes *notes;
	struct reader *reader;
	struct arena arena; /* lives as long as the recording */
};

/* The path of the file that holds records with this `part`. */
const char *recording_part_path(const struct recording *recording, uint16_t part);
/* Notes that a record cannot be used, with its file, offset and type. `problem` ends the sentence "the record ...". */
void recording_note_damage(const struct recording *recording, const struct record *record, const char *problem);
