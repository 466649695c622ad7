#include "live/record/trace_info.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "auxtrace/etm/info.h"
#include "auxtrace/pt/info.h"
#include "auxtrace/spe/info.h"

#define SPE_BLOCK_MAGIC UINT64_C(0x1010101010101010)

/* The kernel changes `lock` whenever it updates the page. */
static struct perf_event_mmap_page steady_copy(const struct perf_event_mmap_page *page)
{
	struct perf_event_mmap_page copy = { 0 };
	do {
		copy.lock = __atomic_load_n(&page->lock, __ATOMIC_ACQUIRE);
		memcpy(&copy.index, &page->index, sizeof copy - offsetof(struct perf_event_mmap_page, index));
	} while (copy.lock != __atomic_load_n(&page->lock, __ATOMIC_ACQUIRE));
	return copy;
}

static void pack_time_conversion(const struct perf_event_mmap_page *page, struct packer *records)
{
	enum { HAS_TIME_ZERO = 1 };
	if (!page->cap_user_time_zero)
		return;
	size_t start = pack_record_begin(records, RECORD_TIME_CONV, 0);
	const uint64_t words[] = { page->time_shift, page->time_mult, page->time_zero, page->time_cycles,
				   page->time_mask };
	pack_words(records, host_words(words, COUNT_OF(words)));
	pack_u8(records, HAS_TIME_ZERO);
	pack_u8(records, page->cap_user_time_short);
	pack_zeros(records, 6);
	pack_record_end(records, start);
}

static uint64_t cpu_model(struct host *host, int32_t cpu)
{
	return (uint64_t)host_number(host, 0, CPU_DIRECTORY "/cpu%d/regs/identification/midr_el1", cpu);
}

/* Version 1 suits older readers too, but only version 2 can say that the CPUs differ or what they can report. */
static void pack_spe_words(const struct plan *plan, const struct planned_event *event, struct packer *records)
{
	struct host *host = plan->host;
	uint64_t filter = (uint64_t)host_number(host, 0, PMU_DIRECTORY "/%s/caps/event_filter", event->pmu);
	bool plain = !filter;
	vec_each(cpu, &plan->cpus)
		plain &= cpu_model(host, *cpu) == cpu_model(host, plan->cpus.items[0]);
	if (plain) {
		pack_words(records,
			   host_words((const uint64_t[]){ event->attr.type,
							  !plan_is_per_task(plan) /* a buffer for each CPU */ },
				      2));
		return;
	}
	const uint64_t header[SPE_HEADER_WORDS] = { 2, SPE_HEADER_WORDS, event->attr.type, plan->cpus.count };
	pack_words(records, host_words(header, COUNT_OF(header)));
	vec_each(cpu, &plan->cpus) {
		const uint64_t block[SPE_CPU_WORDS] = {
			[SPE_WORD_MAGIC] = SPE_BLOCK_MAGIC,
			[SPE_WORD_CPU] = (uint64_t)*cpu,
			[SPE_WORD_PARAMETER_COUNT] = SPE_CPU_WORDS - SPE_WORD_MIDR,
			[SPE_WORD_MIDR] = cpu_model(host, *cpu),
			[SPE_WORD_CPU_PMU_TYPE] = event->attr.type,
			[SPE_WORD_MIN_INTERVAL] =
				(uint64_t)host_number(host, 0, PMU_DIRECTORY "/%s/caps/min_interval", event->pmu),
			[SPE_WORD_EVENT_FILTER] = filter,
		};
		pack_words(records, host_words(block, COUNT_OF(block)));
	}
}

/* TRCCONFIGR as the driver will set it. */
static uint64_t etm_configuration(struct host *host, const struct planned_event *event)
{
	static const struct {
		const char *term;
		uint32_t bits;
	} terms[] = {
		{ "branch_broadcast", ETM_BROADCASTS_BRANCHES },
		{ "cycacc", ETM_COUNTS_CYCLES },
		{ "contextid1", ETM_TRACES_CONTEXT_ID },
		{ "contextid2", ETM_TRACES_VMID | ETM_VMID_IS_CONTEXT_ID },
		{ "timestamp", ETM_STAMPS_TIME },
		{ "retstack", ETM_HAS_RETURN_STACK },
	};
	uint64_t bits = 0;
	for (size_t i = 0; i < COUNT_OF(terms); i++)
		bits |= event->attr.config & term_bits(host, event, terms[i].term) ? terms[i].bits : 0;
	/* Before Linux 5.12 there was only one kind. */
	if (!term_bits(host, event, "contextid1") && event->attr.config & term_bits(host, event, "contextid"))
		bits |= ETM_TRACES_CONTEXT_ID;
	return bits;
}

static void pack_etm_block(struct host *host, const struct planned_event *event, int32_t cpu, struct packer *records)
{
	enum { ARCHITECTURE_MASK = 0xffff, ETE_ARCHITECTURE = 0x5a13, FIRST_ID = 0x10 };
	static const char *const files[ETM_REGISTERS] = {
		[ETM_IDR0] = "trcidr/trcidr0",		 [ETM_IDR1] = "trcidr/trcidr1",
		[ETM_IDR2] = "trcidr/trcidr2",		 [ETM_IDR8] = "trcidr/trcidr8",
		[ETM_AUTHSTATUS] = "mgmt/trcauthstatus", [ETM_DEVARCH] = "mgmt/trcdevarch",
	};
	/* The id is what older kernels choose. Newer ones tell theirs in AUX_OUTPUT_HW_ID records. */
	uint64_t registers[ETM_REGISTERS] = {
		[ETM_CONFIGR] = etm_configuration(host, event),
		[ETM_TRACEIDR] = FIRST_ID + 2 * (uint64_t)cpu,
		[ETM_TS_SOURCE] = (uint64_t)host_number(host, -1, PMU_DIRECTORY "/%s/cpu%d/ts_source", event->pmu, cpu),
	};
	for (size_t i = 0; i < ETM_REGISTERS; i++)
		if (files[i])
			registers[i] =
				pmu_hex(host, event, arena_printf(&host->arena, "cpu%d/%s", cpu, files[i]) ?: "");
	bool is_ete = (registers[ETM_DEVARCH] & ARCHITECTURE_MASK) == ETE_ARCHITECTURE;
	uint64_t magic = is_ete ? ETM_MAGIC_ETE : ETM_MAGIC_V4;
	uint32_t count = is_ete ? ETM_REGISTERS : ETM_REGISTERS - 1;
	pack_words(records, host_words((const uint64_t[]){ magic, (uint64_t)cpu, count }, 3));
	for (uint32_t place = 0; place < count; place++)
		pack_u64(records, registers[etm_register_at(magic, place)]);
}

static void pack_etm_words(const struct plan *plan, const struct planned_event *event, struct packer *records)
{
	const uint64_t header[ETM_HEADER_WORDS] = { ETM_NEWEST_VERSION,
						    (uint64_t)event->attr.type << 32 | plan->cpus.count,
						    plan->options->aux_snapshots };
	pack_words(records, host_words(header, COUNT_OF(header)));
	vec_each(cpu, &plan->cpus)
		pack_etm_block(plan->host, event, *cpu, records);
}

static void read_crystal_ratio(uint64_t words[PT_INFO_WORDS])
{
	uint32_t denominator = 0, numerator = 0;
#ifdef __x86_64__
	enum { TSC_LEAF = 0x15 };
	uint32_t unused;
	__get_cpuid(TSC_LEAF, &denominator, &numerator, &unused, &unused);
#endif
	words[PT_TSC_CTC_NUMERATOR] = numerator;
	words[PT_TSC_CTC_DENOMINATOR] = denominator;
}

static void pack_pt_words(const struct plan *plan, const struct planned_event *event,
			  const struct perf_event_mmap_page *page, struct packer *records)
{
	enum { NO_SWITCHES, SWITCHES_OF_TASKS = 2, SWITCHES_OF_CPUS };
	struct host *host = plan->host;
	uint64_t words[PT_INFO_WORDS] = {
		[PT_PMU_TYPE] = event->attr.type,
		[PT_TIME_SHIFT] = page->time_shift,
		[PT_TIME_MULTIPLIER] = page->time_mult,
		[PT_TIME_ZERO] = page->time_zero,
		[PT_HAS_TIME_ZERO] = page->cap_user_time_zero,
		[PT_TSC_BIT] = term_bits(host, event, "tsc"),
		[PT_NO_RETURN_COMPRESSION_BIT] = term_bits(host, event, "noretcomp"),
		[PT_SWITCH_SOURCE] = plan_is_per_task(plan) ? NO_SWITCHES
				     : plan->system_wide    ? SWITCHES_OF_CPUS
							    : SWITCHES_OF_TASKS,
		[PT_SNAPSHOT_MODE] = plan->options->aux_snapshots || plan->options->overwrite,
		[PT_PER_CPU] = !plan_is_per_task(plan),
		[PT_MTC_BIT] = term_bits(host, event, "mtc"),
		[PT_MTC_PERIOD_BITS] = term_bits(host, event, "mtc_period"),
		[PT_CYC_BIT] = term_bits(host, event, "cyc"),
		[PT_NOMINAL_RATIO] = (uint64_t)host_number(host, 0, PMU_DIRECTORY "/%s/max_nonturbo_ratio", event->pmu),
		[PT_FILTER_LENGTH] = strlen(event->filter ?: ""),
	};
	read_crystal_ratio(words);
	pack_words(records, host_words(words, COUNT_OF(words)));
	if (words[PT_FILTER_LENGTH])
		pack_string(records, event->filter);
	pack_u64(records, pmu_hex(host, event, "caps/event_trace"));
}

void pack_trace_info(const struct counters *counters, struct packer *records)
{
	vec_each(counter, &counters->list) {
		const struct planned_event *event = &counters->plan->events.items[counter->event];
		if (!event->traces)
			continue;
		struct perf_event_mmap_page page = steady_copy(counters->rings.items[counter->slot].page);
		pack_time_conversion(&page, records);
		size_t start = pack_record_begin(records, RECORD_AUXTRACE_INFO, 0);
		pack_u32(records, event->traces);
		pack_u32(records, 0);
		if (event->traces == AUX_INTEL_PT)
			pack_pt_words(counters->plan, event, &page, records);
		else if (event->traces == AUX_CORESIGHT)
			pack_etm_words(counters->plan, event, records);
		else
			pack_spe_words(counters->plan, event, records);
		pack_record_end(records, start);
		return;
	}
}

uint64_t trace_reference(const struct plan *plan, uint64_t bytes_before)
{
	vec_each(event, &plan->events) {
#ifdef __x86_64__
		if (event->traces == AUX_INTEL_PT)
			return __builtin_ia32_rdtsc();
#endif
	}
	return bytes_before;
}
