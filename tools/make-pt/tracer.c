#include "tracer.h"

#include <err.h>

enum { SHORT_TNT_BITS = 6, CYCLES_PER_MTC = (TSC_PER_CRYSTAL << MTC_PERIOD) * CORE_RATIO / TSC_RATIO };

#define PUT(tracer, kind, ...) put(tracer, &(struct pt_packet){ .type = kind, .payload = { __VA_ARGS__ } })

void tracer_init(struct tracer *tracer, enum timing timing)
{
	*tracer = (struct tracer){ .timing = timing };
	struct pt_config config = { .size = sizeof config,
				    .begin = tracer->packet,
				    .end = tracer->packet + sizeof tracer->packet };
	tracer->encoder = pt_alloc_encoder(&config);
	if (!tracer->encoder)
		errx(1, "out of memory");
}

void tracer_free(struct tracer *tracer)
{
	pt_free_encoder(tracer->encoder);
	out_free(&tracer->bytes);
}

static void put(struct tracer *tracer, const struct pt_packet *packet)
{
	pt_enc_sync_set(tracer->encoder, 0);
	int size = pt_enc_next(tracer->encoder, packet);
	if (size < 0)
		errx(1, "cannot encode a packet of type %d: %s", packet->type, pt_errstr(pt_errcode(size)));
	out_bytes(&tracer->bytes, tracer->packet, (size_t)size);
	tracer->since_psb += (size_t)size;
}

static void put_cycles(struct tracer *tracer)
{
	if (tracer->timing >= TIMING_CYC && tracer->cycles > tracer->counted_cycles)
		PUT(tracer, ppt_cyc, .cyc = { tracer->cycles - tracer->counted_cycles });
	tracer->counted_cycles = tracer->cycles;
}

static void put_outcomes(struct tracer *tracer)
{
	if (!tracer->outcomes.bit_size)
		return;
	put_cycles(tracer);
	PUT(tracer, ppt_tnt_8, .tnt = tracer->outcomes);
	tracer->outcomes = (struct pt_packet_tnt){ 0 };
}

static void add_outcome(struct tracer *tracer, bool taken)
{
	tracer->outcomes.payload = tracer->outcomes.payload << 1 | taken;
	if (++tracer->outcomes.bit_size == SHORT_TNT_BITS)
		put_outcomes(tracer);
}

static void put_address(struct tracer *tracer, enum pt_packet_type type, uint64_t ip)
{
	uint64_t changed = ip ^ tracer->last_ip;
	enum pt_ip_compression form = changed >> 32   ? pt_ipc_sext_48
				      : changed >> 16 ? pt_ipc_update_32
						      : pt_ipc_update_16;
	PUT(tracer, type, .ip = { form, ip });
	tracer->last_ip = ip;
}

static void put_target(struct tracer *tracer, enum pt_packet_type type, uint64_t ip)
{
	put_outcomes(tracer);
	put_cycles(tracer);
	put_address(tracer, type, ip);
}

static void put_mode(struct tracer *tracer)
{
	PUT(tracer, ppt_mode, .mode = { pt_mol_exec, .bits.exec = pt_set_exec_mode(ptem_64bit) });
}

/* `ip` is 0 while the kernel runs. */
static void put_psb(struct tracer *tracer, uint64_t ip)
{
	put_outcomes(tracer);
	tracer->since_psb = tracer->last_ip = tracer->depth = 0;
	PUT(tracer, ppt_psb);
	put_cycles(tracer);
	uint64_t tsc = cycles_to_tsc(tracer->cycles);
	if (tracer->timing >= TIMING_TSC)
		PUT(tracer, ppt_tsc, .tsc = { tsc });
	if (tracer->timing >= TIMING_MTC)
		PUT(tracer, ppt_tma, .tma = { (uint16_t)(tsc / TSC_PER_CRYSTAL), (uint16_t)(tsc % TSC_PER_CRYSTAL) });
	PUT(tracer, ppt_cbr, .cbr = { CORE_RATIO });
	if (ip) {
		put_mode(tracer);
		put_address(tracer, ppt_fup, ip);
	}
	PUT(tracer, ppt_psbend);
}

void tracer_start(struct tracer *tracer, uint64_t cycles)
{
	tracer->cycles = tracer->counted_cycles = cycles;
	tracer->next_mtc = (cycles / CYCLES_PER_MTC + 1) * CYCLES_PER_MTC;
	put_psb(tracer, 0);
	put_mode(tracer);
}

void tracer_enter(struct tracer *tracer, uint64_t ip)
{
	put_target(tracer, ppt_tip_pge, ip);
}

void tracer_spend(struct tracer *tracer, uint64_t cycles)
{
	uint64_t end = tracer->cycles + cycles;
	for (; tracer->timing >= TIMING_MTC && tracer->next_mtc <= end; tracer->next_mtc += CYCLES_PER_MTC) {
		tracer->cycles = tracer->next_mtc;
		put_cycles(tracer);
		PUT(tracer, ppt_mtc, .mtc = { (uint8_t)(tracer->next_mtc / CYCLES_PER_MTC) });
	}
	tracer->cycles = end;
}

static void leave(struct tracer *tracer)
{
	put_outcomes(tracer);
	put_cycles(tracer);
	PUT(tracer, ppt_tip_pgd, .ip = { pt_ipc_suppressed });
}

void tracer_interrupt(struct tracer *tracer, uint64_t ip)
{
	put_outcomes(tracer);
	put_address(tracer, ppt_fup, ip);
	leave(tracer);
}

static void push_return(struct tracer *tracer, uint64_t address)
{
	tracer->returns[++tracer->top % RETURN_STACK_DEPTH] = address;
	tracer->depth = MIN(tracer->depth + 1, RETURN_STACK_DEPTH);
}

static uint64_t pop_return(struct tracer *tracer)
{
	if (!tracer->depth)
		return 0;
	tracer->depth--;
	return tracer->returns[tracer->top-- % RETURN_STACK_DEPTH];
}

void tracer_execute(struct tracer *tracer, const struct step *step, uint64_t next)
{
	uint64_t following = step->ip + step->size;
	switch (step->kind) {
	case STEP_CONDITIONAL:
		add_outcome(tracer, next != following);
		break;
	case STEP_CALL:
		/* A call of the next instruction only reads the program counter. */
		if (next != following)
			push_return(tracer, following);
		break;
	case STEP_INDIRECT_CALL:
		push_return(tracer, following);
		put_target(tracer, ppt_tip, next);
		break;
	case STEP_INDIRECT_JUMP:
		put_target(tracer, ppt_tip, next);
		break;
	case STEP_RETURN:
		if (pop_return(tracer) == next)
			add_outcome(tracer, true);
		else
			put_target(tracer, ppt_tip, next);
		break;
	case STEP_SYSTEM_CALL:
		leave(tracer);
		return;
	default:
		/* A PSB is late by a few instructions, so it may come anywhere. */
		if (tracer->since_psb >= PSB_PERIOD && next % 4 == 0)
			put_psb(tracer, next);
	}
}
