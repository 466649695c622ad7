/* The words of an SPE recording's AUXTRACE_INFO record: which event made the trace, and on which CPU models. */
#pragma once

#include "base/error.h"
#include "base/vec.h"
#include "file/recording.h"

/* A block of version 2 is CPU_WORD_COUNT words long, or shorter if it is older. */
enum spe_header_word {
	SPE_WORD_VERSION,
	SPE_WORD_HEADER_SIZE,
	SPE_WORD_PMU_TYPE,
	SPE_WORD_CPU_COUNT,
	SPE_HEADER_WORDS
};
enum spe_cpu_word {
	SPE_WORD_MAGIC,
	SPE_WORD_CPU,
	SPE_WORD_PARAMETER_COUNT,
	SPE_WORD_MIDR,
	SPE_WORD_CPU_PMU_TYPE,
	SPE_WORD_MIN_INTERVAL,
	SPE_WORD_EVENT_FILTER,
	SPE_CPU_WORDS,
};

/* CPUs that share the values of their data source packets. */
enum spe_family { SPE_FAMILY_UNKNOWN, SPE_FAMILY_COMMON, SPE_FAMILY_AMPEREONE, SPE_FAMILY_HISILICON };

struct spe_model {
	uint8_t family;	     /* enum spe_family */
	bool reports_snoops; /* so a record without that event was not snooped */
	bool neoverse_n1;    /* gives event 12 a meaning of its own */
};

/* It points into the record. */
struct spe_info {
	struct words words;
	uint32_t version;
	uint32_t pmu_type;
	uint32_t header_size, cpu_count, block_size; /* of version 2, in words */
};

/* The kind of trace (enum aux_kind) that an AUXTRACE_INFO record announces. */
uint32_t aux_info_kind(const struct record *record);
/* False if the words do not fit together. */
bool spe_info_parse(const struct record *record, struct spe_info *info);

/* The word of version 2 at this place in a CPU's block, or 0 if the blocks are too short for it. */
uint64_t spe_info_cpu_word(const struct spe_info *info, uint32_t block, enum spe_cpu_word word);

/* The models of a recording's CPUs. Zeroed, it identifies none. */
struct spe_models {
	struct table by_cpu;
	struct spe_model shared; /* if all CPUs are alike */
	bool per_cpu;
};

MUST_CHECK bool spe_models_read(struct spe_models *models, const struct spe_info *info,
				const struct recording *recording);
/* `cpu` is -1 for a per-thread buffer. */
struct spe_model spe_model_of(const struct spe_models *models, int32_t cpu);
void spe_models_free(struct spe_models *models);
