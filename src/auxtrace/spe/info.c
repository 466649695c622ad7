#include "auxtrace/spe/info.h"

#include "auxtrace/spe/packet.h"
#include "file/features.h"

enum { VERSION_1_WORDS = 2 };

/* A MIDR without its variant and revision. */
#define MODEL_MASK UINT32_C(0xff0ffff0)
#define ARM_PART(part) (UINT32_C(0x410f0000) | (part) << 4)
#define NEOVERSE_N1 ARM_PART(0xd0c)

static enum spe_family family_of(uint32_t model)
{
	switch (model) {
	case NEOVERSE_N1:
	case ARM_PART(0xd49): /* Neoverse N2 */
	case ARM_PART(0xd40): /* Neoverse V1 */
	case ARM_PART(0xd4f): /* Neoverse V2 */
	case ARM_PART(0xd84): /* Neoverse V3 */
	case ARM_PART(0xd4b): /* Cortex-A78C */
	case ARM_PART(0xd4d): /* Cortex-A715 */
	case ARM_PART(0xd81): /* Cortex-A720 */
	case ARM_PART(0xd89): /* Cortex-A720AE */
	case ARM_PART(0xd87): /* Cortex-A725 */
	case ARM_PART(0xd44): /* Cortex-X1 */
	case ARM_PART(0xd4c): /* Cortex-X1C */
	case ARM_PART(0xd4e): /* Cortex-X3 */
	case ARM_PART(0xd82): /* Cortex-X4 */
	case ARM_PART(0xd85): /* Cortex-X925 */
	case 0x4e0f0100:      /* NVIDIA Olympus */
		return SPE_FAMILY_COMMON;
	case 0xc00fac40:
		return SPE_FAMILY_AMPEREONE;
	case 0x480fd060: /* HIP12 */
		return SPE_FAMILY_HISILICON;
	default:
		return SPE_FAMILY_UNKNOWN;
	}
}

static struct spe_model make_model(uint64_t midr, uint64_t event_filter)
{
	uint32_t model = (uint32_t)midr & MODEL_MASK;
	return (struct spe_model){ (uint8_t)family_of(model), event_filter & SPE_SNOOPED, model == NEOVERSE_N1 };
}

uint32_t aux_info_kind(const struct record *record)
{
	struct cursor in = record_body(record);
	return cursor_u32(&in);
}

bool spe_info_parse(const struct record *record, struct spe_info *info)
{
	struct cursor in = record_body(record);
	cursor_skip(&in, 8);
	struct words words = cursor_words(&in, cursor_left(&in) / 8);
	if (words.count == VERSION_1_WORDS) {
		*info = (struct spe_info){ words, 1, (uint32_t)words_at(words, 0) };
		return true;
	}
	uint64_t header_size = words_at(words, SPE_WORD_HEADER_SIZE), cpu_count = words_at(words, SPE_WORD_CPU_COUNT);
	if (header_size < SPE_HEADER_WORDS || header_size > words.count || cpu_count > words.count - header_size)
		return false;
	*info = (struct spe_info){
		.words = words,
		.version = 2,
		.pmu_type = (uint32_t)words_at(words, SPE_WORD_PMU_TYPE),
		.header_size = (uint32_t)header_size,
		.cpu_count = (uint32_t)cpu_count,
		.block_size = (uint32_t)(cpu_count ? (words.count - header_size) / cpu_count : 0),
	};
	return true;
}

uint64_t spe_info_cpu_word(const struct spe_info *info, uint32_t block, enum spe_cpu_word word)
{
	return word < info->block_size ? words_at(info->words, info->header_size + block * info->block_size + word) : 0;
}

bool spe_models_read(struct spe_models *models, const struct spe_info *info, const struct recording *recording)
{
	if (info->version == 1) {
		const char *cpuid = feature_string(recording, FEATURE_CPUID);
		if (cpuid)
			models->shared = make_model(strtoull(cpuid, NULL, 16), 0);
		return true;
	}
	models->per_cpu = true;
	for (uint32_t block = 0; block < info->cpu_count; block++) {
		uint64_t midr = spe_info_cpu_word(info, block, SPE_WORD_MIDR);
		struct spe_model model = make_model(midr, spe_info_cpu_word(info, block, SPE_WORD_EVENT_FILTER));
		union table_value *value = table_put(&models->by_cpu, spe_info_cpu_word(info, block, SPE_WORD_CPU), 0);
		if (!value)
			return false;
		memcpy(value, &model, sizeof model);
		if (!block)
			models->shared = model;
		else if (midr != spe_info_cpu_word(info, 0, SPE_WORD_MIDR))
			models->shared = (struct spe_model){ 0 };
	}
	return true;
}

struct spe_model spe_model_of(const struct spe_models *models, int32_t cpu)
{
	struct spe_model model = models->shared;
	if (models->per_cpu && cpu >= 0) {
		union table_value value = table_get(&models->by_cpu, (uint64_t)cpu, 0);
		memcpy(&model, &value, sizeof model);
	}
	return model;
}

void spe_models_free(struct spe_models *models)
{
	table_free(&models->by_cpu);
}
