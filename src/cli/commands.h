/* One function per command. SIFT_INVALID means wrong usage. main() prints the error and the notes. */
#pragma once

#include "cli/run.h"

typedef enum sift_status command_function(struct run *run, int argc, char **argv, struct sift_error *err);

command_function command_report, command_mem, command_script, command_evlist, command_buildid_list;
command_function command_annotate, command_layout, command_c2c, command_diff, command_export;
command_function command_stat, command_top, command_list, command_kallsyms, command_record_accesses;
command_function command_record, command_record_tracepoints, command_inject, command_archive, command_buildid_cache;
command_function command_trace, command_version;
command_function command_sched_latency, command_sched_timehist, command_sched_map, command_sched_script;
command_function command_lock_report, command_lock_contention, command_lock_info, command_lock_script;
