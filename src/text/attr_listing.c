#include "text/attr_listing.h"

#include "file/format.h"

struct listing {
	struct out *out;
	const char *equals;
};

static const char *const type_names[] = {
	"PERF_TYPE_HARDWARE",	"PERF_TYPE_SOFTWARE", "PERF_TYPE_TRACEPOINT", "PERF_TYPE_HW_CACHE", "cpu",
	"PERF_TYPE_BREAKPOINT",
};

static const char *const hardware_configs[] = {
	"CPU_CYCLES",	 "INSTRUCTIONS", "CACHE_REFERENCES",	    "CACHE_MISSES",	      "BRANCH_INSTRUCTIONS",
	"BRANCH_MISSES", "BUS_CYCLES",	 "STALLED_CYCLES_FRONTEND", "STALLED_CYCLES_BACKEND", "REF_CPU_CYCLES",
};

static const char *const software_configs[] = {
	"CPU_CLOCK",	    "TASK_CLOCK",      "PAGE_FAULTS",	  "CONTEXT_SWITCHES",
	"CPU_MIGRATIONS",   "PAGE_FAULTS_MIN", "PAGE_FAULTS_MAJ", "ALIGNMENT_FAULTS",
	"EMULATION_FAULTS", "DUMMY",	       "BPF_OUTPUT",	  "CGROUP_SWITCHES",
};

static const char *const cache_names[] = { "L1D", "L1I", "LL", "DTLB", "ITLB", "BPU", "NODE" };
static const char *const cache_operations[] = { "READ", "WRITE", "PREFETCH" };
static const char *const cache_results[] = { "ACCESS", "MISS" };

/* In perf's order, which is not that of the bits. perf leaves TRANSACTION out. */
#define SAMPLE_BIT(name)                                                                                               \
	{                                                                                                              \
		SAMPLE_##name, #name                                                                                   \
	}
static const struct {
	uint64_t bit;
	const char *name;
} sample_bits[] = {
	SAMPLE_BIT(IP),
	SAMPLE_BIT(TID),
	SAMPLE_BIT(TIME),
	SAMPLE_BIT(ADDR),
	SAMPLE_BIT(READ),
	SAMPLE_BIT(CALLCHAIN),
	SAMPLE_BIT(ID),
	SAMPLE_BIT(CPU),
	SAMPLE_BIT(PERIOD),
	SAMPLE_BIT(STREAM_ID),
	SAMPLE_BIT(RAW),
	SAMPLE_BIT(BRANCH_STACK),
	SAMPLE_BIT(REGS_USER),
	SAMPLE_BIT(STACK_USER),
	SAMPLE_BIT(IDENTIFIER),
	SAMPLE_BIT(REGS_INTR),
	SAMPLE_BIT(DATA_SRC),
	SAMPLE_BIT(WEIGHT),
	SAMPLE_BIT(PHYS_ADDR),
	SAMPLE_BIT(AUX),
	SAMPLE_BIT(CGROUP),
	SAMPLE_BIT(DATA_PAGE_SIZE),
	SAMPLE_BIT(CODE_PAGE_SIZE),
	SAMPLE_BIT(WEIGHT_STRUCT),
};

static const char *const read_format_bits[] = { "TOTAL_TIME_ENABLED", "TOTAL_TIME_RUNNING", "ID", "GROUP", "LOST" };

static const char *const branch_sample_bits[] = {
	"USER",	    "KERNEL",	 "HV",	      "ANY",	  "ANY_CALL",	"ANY_RETURN", "IND_CALL",
	"ABORT_TX", "IN_TX",	 "NO_TX",     "COND",	  "CALL_STACK", "IND_JUMP",   "CALL",
	"NO_FLAGS", "NO_CYCLES", "TYPE_SAVE", "HW_INDEX", "PRIV_SAVE",	"COUNTERS",
};

static const char *const flag_names[] = {
	"disabled",
	"inherit",
	"pinned",
	"exclusive",
	"exclude_user",
	"exclude_kernel",
	"exclude_hv",
	"exclude_idle",
	"mmap",
	"comm",
	"freq",
	"inherit_stat",
	"enable_on_exec",
	"task",
	"watermark",
	"precise_ip",
	NULL,
	"mmap_data",
	"sample_id_all",
	"exclude_host",
	"exclude_guest",
	"exclude_callchain_kernel",
	"exclude_callchain_user",
	"mmap2",
	"comm_exec",
	"use_clockid",
	"context_switch",
	"write_backward",
	"namespaces",
	"ksymbol",
	"bpf_event",
	"aux_output",
	"cgroup",
	"text_poke",
	"build_id",
	"inherit_thread",
	"remove_on_exec",
	"sigtrap",
	"defer_callchain",
	"defer_output",
};

static const char *const aux_action_names[] = { "aux_start_paused", "aux_pause", "aux_resume" };

/* Gives false, and prints nothing, for a field that is zero. */
static bool start_field(const struct listing *listing, const char *name, uint64_t value)
{
	if (value)
		out_printf(listing->out, ", %s%s", name, listing->equals);
	return value != 0;
}

static void list_number(const struct listing *listing, const char *name, uint64_t value)
{
	if (start_field(listing, name, value))
		out_unsigned(listing->out, value, 0);
}

static void list_hex(const struct listing *listing, const char *name, uint64_t value)
{
	if (start_field(listing, name, value))
		out_hex_prefixed(listing->out, value);
}

static void list_bits(const struct listing *listing, const char *name, uint64_t value, const char *const *bits,
		      size_t count)
{
	start_field(listing, name, value);
	for (size_t bit = 0; bit < count; bit++)
		if (value & BIT(bit))
			out_printf(listing->out, "%s%s", value & (BIT(bit) - 1) ? "|" : "", bits[bit]);
}

static void list_sample_type(const struct listing *listing, uint64_t sample_type)
{
	const char *separator = "";
	start_field(listing, "sample_type", sample_type);
	for (size_t i = 0; i < COUNT_OF(sample_bits); i++) {
		if (sample_type & sample_bits[i].bit) {
			out_printf(listing->out, "%s%s", separator, sample_bits[i].name);
			separator = "|";
		}
	}
}

/* An event's name may go on with modifiers or terms after "system:event". */
static void print_tracepoint_meaning(struct out *out, const char *event_name)
{
	const char *colon = event_name ? strchr(event_name, ':') : NULL;
	if (!colon)
		return;
	out_text(out, " (");
	out_name_bytes(out, event_name, (size_t)(colon + 1 - event_name) + strcspn(colon + 1, ":/"));
	out_char(out, ')');
}

static void print_config_meaning(struct out *out, const struct attr *attr, const char *event_name)
{
	uint64_t config = attr->config;
	/* The upper half may choose a PMU. Only the core PMU has a fixed number. */
	const char *open = config >> 32 == EVENT_RAW ? "(cpu/" : "(", *close = config >> 32 == EVENT_RAW ? "/)" : ")";
	const char *cache = NAME_AT(cache_names, bit_field(config, 0, 8), NULL);
	const char *operation = NAME_AT(cache_operations, bit_field(config, 8, 8), NULL);
	const char *result = NAME_AT(cache_results, bit_field(config, 16, 8), NULL);

	if (attr->type == EVENT_HARDWARE && (uint32_t)config < COUNT_OF(hardware_configs))
		out_printf(out, " %sPERF_COUNT_HW_%s%s", open, hardware_configs[(uint32_t)config], close);
	else if (attr->type == EVENT_SOFTWARE && config < COUNT_OF(software_configs))
		out_printf(out, " (PERF_COUNT_SW_%s)", software_configs[config]);
	else if (attr->type == EVENT_HW_CACHE && cache && operation && result)
		out_printf(out,
			   " %sPERF_COUNT_HW_CACHE_RESULT_%s | PERF_COUNT_HW_CACHE_OP_%s | PERF_COUNT_HW_CACHE_%s%s",
			   open, result, operation, cache, close);
	else if (attr->type == EVENT_TRACEPOINT)
		print_tracepoint_meaning(out, event_name);
}

static void list_flags(const struct listing *listing, const struct attr *attr)
{
	for (enum attr_flag flag = 0; flag < COUNT_OF(flag_names); flag++)
		if (flag_names[flag])
			list_number(listing, flag_names[flag],
				    flag == ATTR_PRECISE_IP ? attr_precise_ip(attr) : attr_has(attr, flag));
}

static void list_simd_fields(const struct listing *listing, const struct attr *attr)
{
	list_number(listing, "sample_simd_regs_enabled", attr->simd_regs_enabled);
	list_number(listing, "sample_simd_pred_reg_qwords", attr->simd_pred_reg_qwords);
	list_hex(listing, "sample_simd_pred_reg_intr", attr->simd_pred_reg_intr);
	list_hex(listing, "sample_simd_pred_reg_user", attr->simd_pred_reg_user);
	list_number(listing, "sample_simd_vec_reg_qwords", attr->simd_vec_reg_qwords);
	list_hex(listing, "sample_simd_vec_reg_intr", attr->simd_vec_reg_intr);
	list_hex(listing, "sample_simd_vec_reg_user", attr->simd_vec_reg_user);
}

static void list_later_fields(const struct listing *listing, const struct attr *attr)
{
	list_number(listing, "{ wakeup_events, wakeup_watermark }", attr->wakeup_events);
	list_number(listing, "bp_type", attr->bp_type);
	list_hex(listing, "{ bp_addr, config1 }", attr->config1);
	list_hex(listing, "{ bp_len, config2 }", attr->config2);
	list_bits(listing, "branch_sample_type", attr->branch_sample_type, branch_sample_bits,
		  COUNT_OF(branch_sample_bits));
	list_hex(listing, "sample_regs_user", attr->sample_regs_user);
	list_number(listing, "sample_stack_user", attr->sample_stack_user);
	if (start_field(listing, "clockid", (uint32_t)attr->clockid))
		out_signed(listing->out, attr->clockid, 0);
	list_hex(listing, "sample_regs_intr", attr->sample_regs_intr);
	list_number(listing, "aux_watermark", attr->aux_watermark);
	list_number(listing, "sample_max_stack", attr->sample_max_stack);
	list_number(listing, "aux_sample_size", attr->aux_sample_size);
	list_number(listing, "sig_data", attr->sig_data);
	for (uint32_t bit = 0; bit < COUNT_OF(aux_action_names); bit++)
		list_number(listing, aux_action_names[bit], bit_field(attr->aux_action, bit, 1));
	list_simd_fields(listing, attr);
}

void print_attr(struct out *out, const struct attr *attr, const char *event_name, enum attr_style style)
{
	struct listing listing = { out, style == ATTR_STYLE_HEADER ? " = " : ": " };

	out_text(out, style == ATTR_STYLE_HEADER ? ", type = " : ": type: ");
	out_unsigned(out, attr->type, 0);
	if (attr->type < COUNT_OF(type_names))
		out_printf(out, " (%s)", type_names[attr->type]);
	list_number(&listing, "size", attr->size);
	start_field(&listing, "config", 1);
	out_hex_prefixed(out, attr->config);
	print_config_meaning(out, attr, event_name);
	list_number(&listing, "{ sample_period, sample_freq }", attr->sample_period);
	list_sample_type(&listing, attr->sample_type);
	list_bits(&listing, "read_format", attr->read_format, read_format_bits, COUNT_OF(read_format_bits));
	list_flags(&listing, attr);
	list_later_fields(&listing, attr);
}
