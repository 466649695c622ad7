/* The bytes of a CoreSight trace, which also serve as its code. The setting gives the unit and the framing. */
#include "auxtrace/etm/follower.h"
#include "fuzz/targets.h"
#include "support/etm_trace.h"

enum { FRAMED = 1, ETE = 2, SPECULATES = 4, RETURN_STACK = 8, CODE_START = 0x1000 };

struct code_world {
	struct flow_world world;
	struct span code;
};

static void find_view(struct flow_world *world, struct flow_writer *writer)
{
	writer->view = (struct flow_view){ .until = UINT64_MAX, .user_space = world };
}

static struct flow_code find_code(struct flow_world *world, const struct flow_writer *writer, uint64_t address)
{
	struct span code = ((struct code_world *)world)->code;
	uint64_t offset = MIN(address - CODE_START, code.size);
	(void)writer;
	return (struct flow_code){ { code.data + offset, code.size - offset } };
}

static void run(struct span input, uint8_t setting)
{
	static struct opencsd library;
	struct sift_error err;
	if (!library.ocsd_pkt_str)
		require(opencsd_load(&library, &err) == SIFT_OK);
	struct etm_unit unit = { .is_ete = setting & ETE,
				 .registers = { [ETM_CONFIGR] = setting & RETURN_STACK ? ETM_HAS_RETURN_STACK : 0,
						[ETM_IDR0] = 0x08000ea1,
						[ETM_IDR1] = 0x4100f443,
						[ETM_IDR2] = 0x20001088,
						[ETM_IDR8] = setting & SPECULATES,
						[ETM_DEVARCH] = 0x47705a13 } };
	struct etm_sieve sieve = { setting & FRAMED, ETM_ANY_ID };
	size_t half = input.size / 2 / ETM_FRAME_SIZE * ETM_FRAME_SIZE;
	size_t cut = half + etm_find_sync(sieve, (struct span){ input.data + half, input.size - half });
	struct etm_follower follower = { .uses_timestamps = true };
	etm_elements_start(&follower.elements, &library, &unit, sieve, (struct span){ input.data, cut },
			   (struct span){ input.data + cut, input.size - cut });

	struct code_world world = { { find_view, find_code }, input };
	struct flow_writer writer = { .room = 8, .world = &world.world };
	for (bool ended = false; !ended;) {
		writer.page.runs.count = writer.page.marks.count = 0;
		flow_set_time(&writer, writer.time, 0);
		ended = etm_follow(&follower, &writer);
		vec_each(one, &writer.page.runs)
			require(!one->size || one->start - CODE_START + one->size <= input.size);
	}
	etm_elements_free(&follower.elements);
	vec_free(&writer.page.runs);
	vec_free(&writer.page.marks);
	free(world.world.workspace);
}

static void make_seeds(seed_taker *take)
{
	for (uint8_t setting = 0; setting < 16; setting++) {
		AUTO(packer_free) struct packer trace = { 0 }, frames = { 0 };
		pack_u32(&trace, A64_BNE(4));
		pack_u32(&trace, A64_BLR);
		for (uint64_t turn = 1; turn < 12; turn++) {
			put_etm_start(&trace.out, CODE_START, 7);
			put_etm_atoms(&trace.out, "NE");
			put_etm_address(&trace.out, CODE_START);
			put_etm_time(&trace.out, turn);
			put_etm_exception(&trace.out, ETM_IRQ, CODE_START);
		}
		if (setting & FRAMED)
			put_etm_frames(&frames.out, &trace.out, &(uint8_t){ 0x10 }, 1, setting);
		take(packer_bytes(setting & FRAMED ? &frames : &trace), setting);
	}
}

const struct fuzz_target fuzz_etm = { "etm", run, make_seeds };
