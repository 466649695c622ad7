#include "text/branch_names.h"
#include "text/dump_parts.h"
#include "text/registers.h"
#include "text/units.h"

static void print_labelled_number(struct out *out, const char *label, uint64_t value)
{
	out_text(out, label);
	out_unsigned(out, value, 0);
	out_char(out, '\n');
}

static void print_labelled_hex(struct out *out, const char *label, uint64_t value, uint32_t digits)
{
	out_text(out, label);
	out_hex_zeros(out, value, digits);
	out_char(out, '\n');
}

static void start_entry(struct out *out, uint32_t index, uint64_t address)
{
	out_text(out, "..... ");
	out_unsigned(out, index, 2);
	out_text(out, ": ");
	out_hex_zeros(out, address, 16);
}

static void print_entry(struct out *out, uint32_t index, uint64_t address)
{
	start_entry(out, index, address);
	out_char(out, '\n');
}

static const char *marker_text(uint64_t entry)
{
	switch (entry) {
	case CONTEXT_HYPERVISOR:
		return " (PERF_CONTEXT_HV)";
	case CONTEXT_KERNEL:
		return " (PERF_CONTEXT_KERNEL)";
	case CONTEXT_USER:
		return " (PERF_CONTEXT_USER)";
	case CONTEXT_USER_DEFERRED:
		return " (PERF_CONTEXT_USER_DEFERRED)";
	case CONTEXT_GUEST:
		return " (PERF_CONTEXT_GUEST)";
	case CONTEXT_GUEST_KERNEL:
		return " (PERF_CONTEXT_GUEST_KERNEL)";
	case CONTEXT_GUEST_USER:
		return " (PERF_CONTEXT_GUEST_USER)";
	default:
		return "";
	}
}

void dump_chain(struct out *out, struct words chain)
{
	print_labelled_number(out, "... FP chain: nr:", chain.count);
	for (uint32_t i = 0; i < chain.count; i++) {
		uint64_t entry = words_at(chain, i);
		start_entry(out, i, entry);
		if (entry >= CONTEXT_FIRST)
			out_text(out, marker_text(entry));
		out_char(out, '\n');
	}
}

/* A branch stack of calls gives the innermost callee, then each call site. */
static void print_call_sites(struct out *out, const struct branch_stack *calls, uint32_t first_index)
{
	if (calls->count)
		print_entry(out, first_index, branch_at(calls, 0).to);
	for (uint32_t i = 0; i < calls->count; i++)
		print_entry(out, first_index + 1 + i, branch_at(calls, i).from);
}

/* The kernel part of the chain, then the user part as the branch stack gives it. */
static void print_mixed_chain(struct out *out, const struct sample *sample)
{
	uint32_t marker = 0;
	while (marker < sample->chain.count && words_at(sample->chain, marker) != CONTEXT_USER)
		marker++;
	if (marker == sample->chain.count || !sample->branches.count)
		return;
	print_labelled_number(out, "... LBR call chain: nr:", marker + 2 + sample->branches.count);
	for (uint32_t i = 0; i <= marker; i++)
		print_entry(out, i, words_at(sample->chain, i));
	print_call_sites(out, &sample->branches, marker + 1);
}

static void print_chains(struct out *out, const struct attr *attr, const struct sample *sample)
{
	if (attr->branch_sample_type & BRANCH_SAMPLE_CALL_STACK)
		print_mixed_chain(out, sample);
	dump_chain(out, sample->chain);
	if (attr_has(attr, ATTR_DEFER_CALLCHAIN) &&
	    words_at(sample->chain, (size_t)sample->chain.count - 2) == CONTEXT_USER_DEFERRED)
		out_text(out, "...... (deferred)\n");
}

static void print_branch(struct out *out, uint32_t index, const struct branch *branch)
{
	start_entry(out, index, branch->from);
	out_text(out, " -> ");
	out_hex_zeros(out, branch->to, 16);
	out_char(out, ' ');
	out_unsigned(out, branch->cycles, 0);
	out_text(out, " cycles ");
	out_char(out, branch->mispredicted ? 'M' : ' ');
	out_char(out, branch->predicted ? 'P' : ' ');
	out_char(out, branch->abort ? 'A' : ' ');
	out_char(out, branch->in_transaction ? 'T' : ' ');
	out_char(out, ' ');
	out_hex(out, branch->reserved, 0);
	out_char(out, ' ');
	out_text(out, branch_type_name(branch));
	out_char(out, ' ');
	out_text(out, branch_speculation_name(branch));
	out_char(out, '\n');
}

static void print_branch_counters(struct out *out, const struct dump_setting *setting, struct words counters)
{
	out_text(out, "... branch stack counters: nr:");
	out_unsigned(out, counters.count, 0);
	out_text(out, " (counter width: ");
	out_unsigned(out, setting->branch_counter_width, 0);
	out_text(out, " max counter nr:");
	out_unsigned(out, setting->branch_counter_count, 0);
	out_text(out, ")\n");
	for (uint32_t i = 0; i < counters.count; i++)
		print_entry(out, i, words_at(counters, i));
}

static void print_branches(struct out *out, const struct dump_setting *setting, const struct attr *attr,
			   const struct branch_stack *stack)
{
	if (attr->branch_sample_type & BRANCH_SAMPLE_CALL_STACK) {
		print_labelled_number(out, "... branch callstack: nr:", stack->count + 1);
		print_call_sites(out, stack, 0);
	} else {
		print_labelled_number(out, "... branch stack: nr:", stack->count);
		for (uint32_t i = 0; i < stack->count; i++) {
			struct branch branch = branch_at(stack, i);
			print_branch(out, i, &branch);
		}
	}
	if (stack->counters.count)
		print_branch_counters(out, setting, stack->counters);
}

static void print_weights(struct out *out, uint64_t type, const struct sample *sample)
{
	out_text(out, "... weight: ");
	out_unsigned(out, sample->weight, 0);
	if (type & SAMPLE_WEIGHT_STRUCT) {
		out_text(out, ",0x");
		out_hex(out, sample->instruction_latency, 0);
		out_text(out, ",0x");
		out_hex(out, sample->weight3, 0);
	}
	out_char(out, '\n');
}

static void print_page_size(struct out *out, const char *label, uint64_t size)
{
	out_text(out, label);
	if (size)
		print_byte_size(out, size);
	out_text(out, size ? "\n" : "N/A\n");
}

static void print_counter_reads(struct out *out, const struct counter_reads *reads)
{
	out_text(out, "... sample_read:\n");
	if (reads->format & READ_TIME_ENABLED)
		print_labelled_hex(out, "...... time enabled ", reads->time_enabled, 16);
	if (reads->format & READ_TIME_RUNNING)
		print_labelled_hex(out, "...... time running ", reads->time_running, 16);
	if (reads->format & READ_GROUP)
		print_labelled_number(out, ".... group nr ", reads->count);
	for (uint32_t i = 0; i < reads->count; i++) {
		struct counter_read read = counter_read_at(reads, i);
		out_text(out, "..... id ");
		out_hex_zeros(out, read.id, 16);
		out_text(out, ", value ");
		out_hex_zeros(out, read.value, 16);
		if (reads->format & READ_LOST)
			print_labelled_number(out, ", lost ", read.lost);
		else
			out_char(out, '\n');
	}
}

static void print_later_fields(struct out *out, uint64_t type, const struct sample *sample)
{
	if (type & SAMPLE_STACK_USER) {
		out_text(out, "... ustack: size ");
		out_unsigned(out, sample->stack.size, 0);
		print_labelled_hex(out, ", offset 0x", sample->stack_position, 1);
	}
	if (type & (SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT))
		print_weights(out, type, sample);
	if (type & SAMPLE_DATA_SRC)
		print_labelled_hex(out, " . data_src: 0x", sample->data_src, 1);
	if (type & SAMPLE_PHYS_ADDR)
		print_labelled_hex(out, " .. phys_addr: 0x", sample->phys_addr, 1);
	if (type & SAMPLE_DATA_PAGE_SIZE)
		print_page_size(out, " .. data page size: ", sample->data_page_size);
	if (type & SAMPLE_CODE_PAGE_SIZE)
		print_page_size(out, " .. code page size: ", sample->code_page_size);
	if (type & SAMPLE_TRANSACTION)
		print_labelled_hex(out, "... transaction: ", sample->transaction, 1);
	if (type & SAMPLE_READ)
		print_counter_reads(out, &sample->reads);
}

void dump_sample_origin(struct out *out, const struct sample *sample, uint64_t address)
{
	out_text(out, "(IP, 0x");
	out_hex(out, sample->misc, 0);
	out_text(out, "): ");
	out_signed(out, sample->pid, 0);
	out_char(out, '/');
	out_signed(out, sample->tid, 0);
	out_text(out, ": ");
	out_hex_prefixed(out, address);
}

void dump_sample(struct out *out, const struct dump_setting *setting, const struct attr *attr,
		 const struct sample *sample)
{
	dump_sample_origin(out, sample, sample->ip);
	out_text(out, " period: ");
	out_unsigned(out, sample->period, 0);
	out_text(out, " addr: ");
	out_hex_prefixed(out, sample->addr);
	out_char(out, '\n');

	if (attr->sample_type & SAMPLE_CALLCHAIN)
		print_chains(out, attr, sample);
	if (attr->sample_type & SAMPLE_BRANCH_STACK)
		print_branches(out, setting, attr, &sample->branches);
	if (attr->sample_type & SAMPLE_REGS_USER)
		print_registers_listed(out, setting->registers, "user", &sample->user_regs);
	if (attr->sample_type & SAMPLE_REGS_INTR)
		print_registers_listed(out, setting->registers, "intr", &sample->intr_regs);
	print_later_fields(out, attr->sample_type, sample);
}
