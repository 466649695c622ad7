/* The bytes of an SPE stream. The setting gives the CPU model. */
#include "auxtrace/spe/decoder.h"
#include "auxtrace/spe/synthesis.h"
#include "fuzz/targets.h"
#include "support/spe_trace.h"
#include "text/spe_dump.h"

static const struct spe_synthesis *all_events(void)
{
	static struct spe_synthesis synthesis;
	static struct events events;
	struct sift_error err;
	struct itrace itrace = { 0 };
	if (!events.list.count)
		require(spe_synthesis_init(&synthesis, &itrace, &(struct event){ .name = "spe" }, true, &events,
					   &err) == SIFT_OK);
	return &synthesis;
}

static void decode(struct span trace, struct spe_model model)
{
	struct spe_decoder decoder;
	spe_decoder_init(&decoder);
	spe_decoder_start_buffer(&decoder);
	struct aux_input input = { cursor_over(trace, false), .last = true };
	size_t count = 0;
	for (struct spe_record record; spe_decode(&decoder, &input, &record);) {
		struct sample sample = { 0 };
		struct spe_variants variants;
		spe_events_of(all_events(), &record);
		spe_fill_sample(all_events(), &record, model, &sample, &variants);
		require(++count <= trace.size);
	}
	require(decoder.damage.bytes <= trace.size);
}

static void run(struct span input, uint8_t setting)
{
	struct spe_models models = { .shared = { setting & 3, setting & 8, setting & 16 } };
	decode(input, models.shared);

	AUTO(packer_free) struct packer packed = { 0 };
	size_t start = pack_record_begin(&packed, RECORD_AUXTRACE, 0);
	pack_words(&packed, WORDS(input.size, 0, 0, 0, 0));
	pack_record_end(&packed, start);
	struct record record = { .type = RECORD_AUXTRACE,
				 .size = (uint16_t)packed.out.size,
				 .extra_size = (uint32_t)input.size };
	pack_bytes(&packed, input);
	AUTO_FREE uint8_t *bytes = exact_copy(packer_bytes(&packed));
	record.data = bytes;
	AUTO(out_free) struct out text = { 0 };
	dump_trace_buffer(&text, &record, &models);
}

static void make_seeds(seed_taker *take)
{
	for (uint32_t op = 0; op < 0x300; op += 0x25) {
		AUTO(packer_free) struct packer trace = { 0 };
		for (uint64_t time = 0; time < 3; time++)
			put_spe(&trace.out, .pc = 0x1000, .op = op, .events = op * 0x101, .address = 0x8000,
				.physical = 0x9000, .target = 0x2000, .previous_target = 0xff0, .latency = 9,
				.issue_latency = 2, .translation_latency = 1, .source = SOURCE(op & 15), .context = 7,
				.time = time);
		take(packer_bytes(&trace), (uint8_t)op);
	}
}

const struct fuzz_target fuzz_spe = { "spe", run, make_seeds };
