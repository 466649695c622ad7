#include "support/spe_trace.h"

enum { PMU_TYPE = 10 };

static void build_info(struct builder *builder, const struct spe_setup *setup)
{
	struct packer *info = begin_record(builder, RECORD_AUXTRACE_INFO, 0);
	pack_u32(info, 4);
	pack_u32(info, 0);
	if (setup->old_metadata)
		pack_words(info, WORDS(PMU_TYPE, 1));
	else
		pack_words(info, WORDS(2, 4, PMU_TYPE, builder->cpu_count));
	/* Backwards, as a block is found by its number and not by its place. */
	for (uint32_t cpu = builder->cpu_count; cpu-- && !setup->old_metadata;)
		pack_words(info,
			   WORDS(0x1010101010101010, cpu, 4, setup->midrs[cpu], PMU_TYPE, 1024, setup->event_filter));
	end_record(builder, 0, 0);
}

struct builder *spe_builder_from(enum byte_order order, struct spe_setup setup)
{
	struct builder *builder = builder_new(order);
	builder->arch = "aarch64";
	builder->now = 0;
	for (builder->cpu_count = 1; builder->cpu_count < COUNT_OF(setup.midrs) && setup.midrs[builder->cpu_count];)
		builder->cpu_count++;
	uint64_t fields = SAMPLE_IDENTIFIER | SAMPLE_IP | SAMPLE_TID | SAMPLE_PHYS_ADDR;
	build_event(builder, "arm_spe_0//", .type = PMU_TYPE,
		    .sample_type = fields | (setup.timeless ? 0 : SAMPLE_TIME | SAMPLE_CPU));
	pack_feature_string(build_feature(builder, FEATURE_CPUID), textf("0x%016llx", (long long)setup.midrs[0]));
	if (!setup.without_clock)
		build_record(builder, RECORD_TIME_CONV, 0, WORDS(0, 1, 0, 0, 0, 0));
	build_info(builder, &setup);
	return builder;
}

static void put_packet(struct out *trace, uint32_t header, uint64_t payload)
{
	out_char(trace, (char)header);
	for (uint32_t i = 0; i < 1U << (header >> 4 & 3); i++)
		out_char(trace, (char)(payload >> 8 * i));
}

static void put_if_set(struct out *trace, uint32_t header, uint64_t payload)
{
	if (payload)
		put_packet(trace, header, payload);
}

/* Non-secure, at level 2 for a kernel address and else at 0. */
static uint64_t code(uint64_t address)
{
	return address ? BIT(63) | (address >> 63) << 62 | bit_field(address, 0, 56) : 0;
}

void put_spe_fields(struct out *trace, struct spe_fields fields)
{
	put_packet(trace, 0xb0, code(fields.pc));
	put_packet(trace, 0x48 | fields.op >> 8, fields.op & 0xff);
	put_packet(trace, 0x62, fields.events);
	put_if_set(trace, 0xb1, code(fields.target));
	put_if_set(trace, 0xb2, fields.address);
	put_if_set(trace, 0xb3, fields.physical);
	put_if_set(trace, 0xb4, code(fields.previous_target));
	put_if_set(trace, 0x98, fields.latency);
	put_if_set(trace, 0x99, fields.issue_latency);
	put_if_set(trace, 0x9a, fields.translation_latency);
	put_if_set(trace, 0x53, fields.source);
	put_if_set(trace, 0x65, fields.context);
	if (fields.time)
		put_packet(trace, 0x71, fields.time);
	else
		out_char(trace, 1);
}

static void build_buffer(struct builder *builder, struct aux_piece piece, struct out *trace)
{
	build_aux(builder, piece, (struct span){ (const uint8_t *)trace->data, trace->size });
	out_free(trace);
	*trace = (struct out){ 0 };
}

void build_spe_buffer(struct builder *builder, int32_t cpu, struct out *trace)
{
	build_buffer(builder, (struct aux_piece){ .index = cpu, .tid = -1, .cpu = cpu }, trace);
}

void build_spe_thread_buffer(struct builder *builder, int32_t index, int32_t tid, struct out *trace)
{
	build_buffer(builder, (struct aux_piece){ .index = index, .tid = tid, .cpu = -1 }, trace);
}
