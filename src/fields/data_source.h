/* A sample's data_src as text. Each function appends one part in perf's words. */
#pragma once

#include "base/out.h"
#include "file/data_src.h"
#include "file/traced.h"

/* "LOAD", or "LOAD MTE" with an extended operation. */
void print_memory_op(struct out *out, uint64_t data_src, enum mem_op extension);
/* "L1 hit", "Remote RAM miss"; it ends in a space if the outcome is unknown. */
void print_memory_level(struct out *out, uint64_t data_src);
void print_memory_snoop(struct out *out, uint64_t data_src);
void print_memory_tlb(struct out *out, uint64_t data_src);
void print_memory_lock(struct out *out, uint64_t data_src);
/* " Data Addr" or " N/A", with the leading space. */
void print_memory_blocked(struct out *out, uint64_t data_src);
/* "PRED SG" or "N/A", for MEM_AFF_* bits. */
void print_memory_attributes(struct out *out, uint8_t mem_aff);

/* The whole of script's field. With `extended` (else NULL) it has the extended operation and the AFF part too. */
void print_data_source(struct out *out, uint64_t data_src, const struct traced *extended);
/* The same without the number before it. */
void print_data_source_words(struct out *out, uint64_t data_src, const struct traced *extended);
