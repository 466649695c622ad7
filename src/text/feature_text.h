/*
 * The lines that describe each feature section. A printer reads the section as it prints and need not check its reads:
 * if the section proves too short, print_feature() drops the text and notes the damage.
 */
#pragma once

#include "base/out.h"
#include "file/features.h"

/* perf's name for a feature, such as "CPU_TOPOLOGY", or NULL if it is unknown. */
const char *feature_name(uint64_t feature);
/* Without `full`, a long feature gets one line that points to -I. */
void print_feature(struct out *out, const struct recording *recording, uint64_t feature, struct span bytes, bool full);

enum { FIRST_SCHEDSTAT_WITH_DOMAIN_NAMES = 17 };

typedef void feature_printer(struct out *out, struct cursor *in);
/* For a feature whose text also draws on others. */
typedef void joint_feature_printer(struct out *out, const struct recording *recording, struct cursor *in);

/* feature_topology.c */
joint_feature_printer print_cpu_topology;
feature_printer print_numa_topology, print_caches, print_memory_topology, print_hybrid_topology,
	print_scheduler_domains;
/* feature_bpf.c */
joint_feature_printer print_bpf_programs;
feature_printer print_btf_ids;

/* Takes one of a feature's strings and prints it between two fixed texts. */
static inline void print_feature_string(struct out *out, const char *before, struct cursor *in, const char *after)
{
	out_text(out, before);
	out_name(out, cursor_feature_string(in), 0);
	out_text(out, after);
}
