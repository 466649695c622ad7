/* An attr and then the body of a sample. The setting gives the byte order, the architecture and the lanes. */
#include "fuzz/targets.h"
#include "text/dump_parts.h"

static void require_within(struct span part, struct span whole)
{
	require(!part.size || (part.data >= whole.data && part.data + part.size <= whole.data + whole.size));
}

static void run(struct span input, uint8_t setting)
{
	struct recording recording = { .big_endian = setting & 1, .arch = setting >> 1 & 7 };
	struct cursor in = cursor_over(input, recording.big_endian);
	struct event event = { .name = "fuzzed", .branch_counters = setting >> 7 };
	attr_read(&in, &event.attr);
	if (cursor_overran(&in) || cursor_left(&in) > UINT16_MAX - RECORD_HEADER_SIZE)
		return;
	struct span bytes = { in.at - RECORD_HEADER_SIZE, cursor_left(&in) + RECORD_HEADER_SIZE };
	struct record record = { .data = bytes.data, .size = (uint16_t)bytes.size, .big_endian = recording.big_endian };

	struct sample sample;
	record.type = RECORD_COMM;
	record_peek(&event, &record);
	sample_parse_trailer(&event, &record, &sample);
	record.type = RECORD_SAMPLE;
	struct record_stamp stamp = record_peek(&event, &record);
	if (!sample_parse(&event, &record, &sample))
		return;
	require(stamp.time == sample.time && stamp.tid == sample.tid);
	require_within(sample.raw, bytes);
	require_within(sample.stack, bytes);
	require_within(sample.aux, bytes);

	AUTO(out_free) struct out text = { 0 };
	struct register_style style = { recording.arch, (setting >> 4 & 7) % (LANES_I64 + 1) };
	dump_sample(&text, &(struct dump_setting){ &recording, style, 2, 4 }, &event.attr, &sample);
	print_registers_inline(&text, style, &sample.user_regs);
	print_registers_inline(&text, style, &sample.intr_regs);
}

/* Each sample field beside the usual ones, over a body of small numbers, which serve as counts too. */
static void make_seeds(seed_taker *take)
{
	for (uint32_t bit = 0; bit < 50; bit++) {
		AUTO(packer_free) struct packer seed = { .big_endian = bit >= 25 };
		struct attr attr = { .size = ATTR_KNOWN_SIZE,
				     .sample_type = USUAL_FIELDS | BIT(bit % 25),
				     .read_format = 0x1f,
				     .sample_regs_user = 7,
				     .sample_regs_intr = 7,
				     .simd_regs_enabled = 1,
				     .simd_vec_reg_qwords = 2,
				     .simd_vec_reg_user = 3 };
		uint8_t encoded[ATTR_KNOWN_SIZE];
		attr_encode(&attr, seed.big_endian, encoded);
		pack_bytes(&seed, (struct span){ encoded, sizeof encoded });
		for (uint32_t word = 0; word < 48; word++)
			pack_u64(&seed, word == 6 ? 6 : 2);
		take(packer_bytes(&seed), (uint8_t)(seed.big_endian | ARCH_X86 << 1));
	}
}

const struct fuzz_target fuzz_samples = { "samples", run, make_seeds };
