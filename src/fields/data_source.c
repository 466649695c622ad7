#include "fields/data_source.h"

/* Where the proposed kernel interface put the extended operation and the attributes. */
enum { EXTENDED_OP_SHIFT = 46, ATTRIBUTES_SHIFT = 50 };

/* Prints the names of the set bits, lowest first, or "N/A" if none has one. */
static void print_bit_names(struct out *out, uint32_t bits, const char *const *names, size_t count,
			    const char *separator)
{
	bool any = false;
	for (size_t bit = 0; bit < count; bit++) {
		if (!(bits & BIT(bit)) || !names[bit])
			continue;
		if (any)
			out_text(out, separator);
		out_text(out, names[bit]);
		any = true;
	}
	if (!any)
		out_text(out, "N/A");
}

void print_memory_op(struct out *out, uint64_t data_src, enum mem_op extension)
{
	static const char *const accesses[] = { "N/A", "LOAD", "STORE", "PFETCH", "EXEC" };
	static const char *const extensions[] = { "", " MTE", " NV", " MEMCPY", " MEMSET", " SIMD", " GCS" };
	uint32_t access = data_source_decode(data_src).access;
	out_text(out, access ? accesses[__builtin_ctz(access)] : "No");
	out_text(out, NAME_AT(extensions, extension, ""));
}

static void print_numbered_level(struct out *out, struct data_source source)
{
	static const char *const hops[] = { "", "core, same node ", "node, same socket ", "socket, same board ",
					    "board " };
	static const char *const levels[] = {
		NULL,
		"L1",
		"L2",
		"L3",
		"L4",
		"L2 MHB",
		"Memory-side Cache",
		"Unknown level 7",
		"Uncached",
		"CXL",
		"I/O",
		"Any cache",
		"LFB/MAB",
		"RAM",
		"PMEM",
	};
	if (source.remote)
		out_text(out, "Remote ");
	out_text(out, NAME_AT(hops, source.hops, "unknown distance "));
	out_text(out, levels[source.level_number]);
}

void print_memory_level(struct out *out, uint64_t data_src)
{
	static const char *const levels[] = {
		[3] = "L1",
		"LFB/MAB",
		"L2",
		"L3",
		"Local RAM",
		"Remote RAM (1 hop)",
		"Remote RAM (2 hops)",
		"Remote Cache (1 hop)",
		"Remote Cache (2 hops)",
		"I/O",
		"Uncached",
	};
	struct data_source source = data_source_decode(data_src);
	if (source.level_number != LEVEL_NUMBER_UNSET && source.level_number != LEVEL_NUMBER_NA) {
		print_numbered_level(out, source);
	} else {
		print_bit_names(out, source.level, levels, COUNT_OF(levels), " or ");
		if (source.level < LEVEL_L1)
			return;
	}
	out_text(out, source.level & LEVEL_HIT ? " hit" : source.level & LEVEL_MISS ? " miss" : " ");
}

void print_memory_snoop(struct out *out, uint64_t data_src)
{
	static const char *const names[] = { "N/A", "None", "Hit", "Miss", "HitM", "Fwd", "Peer" };
	struct data_source source = data_source_decode(data_src);
	print_bit_names(out, source.snoop | (uint32_t)source.snoopx << 5, names, COUNT_OF(names), " or ");
}

void print_memory_tlb(struct out *out, uint64_t data_src)
{
	static const char *const names[] = { "N/A", NULL, NULL, "L1", "L2", "Walker", "Fault" };
	uint8_t tlb = data_source_decode(data_src).tlb;
	print_bit_names(out, tlb, names, COUNT_OF(names), " or ");
	if (tlb & TLB_HIT)
		out_text(out, " hit");
	if (tlb & TLB_MISS)
		out_text(out, " miss");
}

void print_memory_lock(struct out *out, uint64_t data_src)
{
	uint8_t lock = data_source_decode(data_src).lock;
	out_text(out, lock & LOCK_NA ? "N/A" : lock & LOCK_LOCKED ? "Yes" : "No");
}

void print_memory_blocked(struct out *out, uint64_t data_src)
{
	static const char *const names[] = { NULL, "Data", "Addr" };
	uint8_t blocked = data_source_decode(data_src).blocked;
	out_char(out, ' ');
	print_bit_names(out, blocked & BLOCKED_NA ? 0 : blocked, names, COUNT_OF(names), " ");
}

void print_memory_attributes(struct out *out, uint8_t mem_aff)
{
	static const char *const names[] = { "DP", "FP", "PRED", "ATOMIC", "EX", "AR", "SG", "COND" };
	print_bit_names(out, mem_aff, names, COUNT_OF(names), " ");
}

void print_data_source(struct out *out, uint64_t data_src, const struct traced *extended)
{
	struct traced traced = extended ? *extended : (struct traced){ 0 };
	out_hex(out,
		data_src | (uint64_t)traced.mem_op << EXTENDED_OP_SHIFT | (uint64_t)traced.mem_aff << ATTRIBUTES_SHIFT,
		16);
	out_char(out, ' ');
	print_data_source_words(out, data_src, extended);
}

void print_data_source_words(struct out *out, uint64_t data_src, const struct traced *extended)
{
	out_text(out, "|OP ");
	print_memory_op(out, data_src, extended ? extended->mem_op : MEM_OP_PLAIN);
	out_text(out, "|LVL ");
	print_memory_level(out, data_src);
	out_text(out, "|SNP ");
	print_memory_snoop(out, data_src);
	out_text(out, "|TLB ");
	print_memory_tlb(out, data_src);
	out_text(out, "|LCK ");
	print_memory_lock(out, data_src);
	out_text(out, "|BLK ");
	print_memory_blocked(out, data_src);
	if (extended) {
		out_text(out, "|AFF ");
		print_memory_attributes(out, extended->mem_aff);
	}
}
