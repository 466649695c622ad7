#include "auxtrace/pt/decoder.h"

enum { INTERRUPT = TRACED_CALL | TRACED_ASYNC | TRACED_INTERRUPT };

static void lose(struct pt_decoder *decoder, enum flow_gap cause)
{
	struct pt_walk *walk = &decoder->walk;
	if (cause != GAP_OVERFLOW)
		pt_clock_estimate(&walk->clock, walk->instructions);
	walk_show_time(walk);
	flow_add_gap(walk->writer, cause, walk->ip);
	walk->call_count = 0;
	decoder->outcomes.count = 0;
	decoder->interrupted = decoder->fup_is_bound = decoder->has_transaction = decoder->in_psb = false;
	decoder->phase = cause == GAP_OVERFLOW	   ? PHASE_OVERFLOWED
			 : cause == GAP_BAD_PACKET ? PHASE_UNSYNCED
						   : PHASE_LOST;
}

/* Whether the walk has come to its end. */
static inline bool walked(struct pt_decoder *decoder, uint32_t gap)
{
	if (UNLIKELY(gap))
		lose(decoder, gap);
	return !gap;
}

/* Quick decoding knows of an instruction only that it was executed. */
static void add_lone_instruction(struct pt_walk *walk, uint64_t ip)
{
	walk_jump(walk, ip);
	walk_show_time(walk);
	flow_add_run(walk->writer,
		     (struct flow_run){ ip, .instructions = 1, .set = (uint8_t)walk->set, walk->lasting_flags });
}

static void begin(struct pt_decoder *decoder, uint64_t ip)
{
	struct pt_walk *walk = &decoder->walk;
	walk->set = decoder->next_set;
	walk_jump(walk, ip);
	pt_clock_estimate(&walk->clock, walk->instructions);
	walk_add_branch(walk, 0, ip, TRACED_BEGIN);
	if (decoder->trace->quickness)
		add_lone_instruction(walk, ip);
	decoder->phase = PHASE_ON;
	decoder->interrupted = decoder->fup_is_bound = decoder->resumed_at_fup = false;
}

static void show_event(struct pt_decoder *decoder, struct pt_event event)
{
	struct pt_walk *walk = &decoder->walk;
	walk_show_time(walk);
	flow_add_event(walk->writer, event.event, decoder->phase == PHASE_ON ? walk->ip : 0, event.flags,
		       event.payload);
}

static void show_waiting_events(struct pt_decoder *decoder)
{
	for (uint32_t i = 0; i < decoder->event_count; i++)
		show_event(decoder, decoder->events[i]);
	decoder->event_count = 0;
}

/* MWAIT and PWRE are of the EXSTOP that follows them. */
static void take_event(struct pt_decoder *decoder, enum flow_event event, struct pt_packet packet)
{
	if (decoder->event_count == COUNT_OF(decoder->events))
		show_waiting_events(decoder);
	decoder->events[decoder->event_count++] = (struct pt_event){ (uint8_t)event, packet.has_fup, packet.payload };
	decoder->fup_is_bound |= packet.has_fup;
	if (!packet.has_fup && event != FLOW_MWAIT && event != FLOW_PWRE)
		show_waiting_events(decoder);
}

static void show_bus_ratio(struct pt_decoder *decoder)
{
	uint32_t ratio = decoder->walk.clock.bus_ratio, nominal = decoder->trace->rates.nominal_ratio;
	if (ratio != decoder->shown_bus_ratio)
		show_event(decoder, (struct pt_event){ FLOW_CBR, ratio | nominal << 16,
						       (uint64_t)ratio * decoder->trace->bus_khz });
	decoder->shown_bus_ratio = ratio;
}

static inline void take_outcomes(struct pt_decoder *decoder, struct pt_packet packet)
{
	if (decoder->trace->quickness || !packet.count)
		return;
	if (UNLIKELY(decoder->phase != PHASE_ON || decoder->outcomes.count)) {
		if (decoder->phase == PHASE_ON || decoder->phase == PHASE_OFF)
			lose(decoder, GAP_MISMATCH);
		return;
	}
	decoder->interrupted = decoder->resumed_at_fup = false;
	decoder->outcomes.bits = packet.payload;
	decoder->outcomes.count = packet.count;
	walked(decoder, walk_outcomes(&decoder->walk, &decoder->outcomes));
}

/* An address that packets hold whole can be trusted even after a gap. */
static bool is_whole(struct pt_packet packet)
{
	return packet.count >= PT_IP_48_SIGNED;
}

static bool take_address(struct pt_decoder *decoder, struct pt_packet packet, uint64_t *ip)
{
	*ip = packet.count ? decoder->last_ip = pt_address(packet, decoder->last_ip) : 0;
	return packet.count;
}

static void take_interrupt(struct pt_decoder *decoder, uint64_t target, uint32_t flags)
{
	struct pt_walk *walk = &decoder->walk;
	walk_show_time(walk);
	if (decoder->has_transaction) {
		flags = TRACED_ABORT | (flags & TRACED_END);
		flow_add_event(walk->writer, FLOW_TRANSACTIONS, walk->ip, TRACED_BRANCH | flags, target);
	}
	if (target >> 63 && !decoder->trace->quickness && !walk_has_code(walk))
		flow_add_gap(walk->writer, GAP_NONE, walk->ip);
	walk_add_branch(walk, walk->ip, target, flags);
	if (decoder->trace->quickness && !walk->writer->out_of_memory)
		vec_last(&walk->writer->page.runs).instructions = 1;
	walk_jump(walk, target);
	decoder->interrupted = decoder->has_transaction = false;
}

static inline void take_tip(struct pt_decoder *decoder, struct pt_packet packet)
{
	struct pt_walk *walk = &decoder->walk;
	uint64_t target;
	take_address(decoder, packet, &target);
	if (UNLIKELY(decoder->phase != PHASE_ON)) {
		if (is_whole(packet))
			begin(decoder, target);
		return;
	}
	if (UNLIKELY(decoder->resumed_at_fup) && !walk_has_code(walk))
		lose(decoder, GAP_NO_CODE);
	else if (UNLIKELY(decoder->interrupted))
		take_interrupt(decoder, target, INTERRUPT);
	else if (!decoder->trace->quickness)
		walked(decoder, walk_to_target(walk, target));
	walk->set = decoder->next_set;
	decoder->resumed_at_fup = decoder->fup_is_bound = false;
	if (UNLIKELY(decoder->trace->quickness))
		add_lone_instruction(walk, target);
	else if (decoder->outcomes.count)
		walked(decoder, walk_outcomes(walk, &decoder->outcomes));
}

static void take_end(struct pt_decoder *decoder, struct pt_packet packet)
{
	struct pt_walk *walk = &decoder->walk;
	uint64_t target;
	take_address(decoder, packet, &target);
	if (decoder->phase != PHASE_ON)
		return;
	if (decoder->resumed_at_fup && !walk_has_code(walk))
		lose(decoder, GAP_NO_CODE);
	else if (decoder->outcomes.count)
		lose(decoder, GAP_MISMATCH);
	else if (decoder->interrupted)
		take_interrupt(decoder, target, TRACED_ASYNC | TRACED_END);
	else if (!decoder->trace->quickness)
		walked(decoder, walk_to_end(walk, target));
	if (decoder->phase == PHASE_ON)
		decoder->phase = PHASE_OFF;
}

static uint32_t walk_to(struct pt_decoder *decoder, uint64_t ip)
{
	if (decoder->trace->quickness) {
		walk_jump(&decoder->walk, ip);
		return WALKED;
	}
	return decoder->outcomes.count ? GAP_MISMATCH : walk_to_address(&decoder->walk, ip);
}

static void take_transaction(struct pt_decoder *decoder)
{
	struct pt_walk *walk = &decoder->walk;
	walk->lasting_flags = decoder->transaction & PT_TSX_INSIDE ? TRACED_IN_TRANSACTION : 0;
	decoder->has_transaction = decoder->interrupted = decoder->transaction & PT_TSX_ABORT;
	if (!decoder->has_transaction)
		show_event(decoder, (struct pt_event){ FLOW_TRANSACTIONS, walk->lasting_flags });
}

static void take_fup(struct pt_decoder *decoder, struct pt_packet packet)
{
	uint64_t ip;
	bool bound = TAKE(decoder->fup_is_bound), has_ip = take_address(decoder, packet, &ip);
	if (decoder->in_psb) {
		decoder->psb_ip = ip;
		return;
	}
	if (decoder->phase == PHASE_OVERFLOWED && has_ip) {
		begin(decoder, ip);
	} else if (decoder->phase == PHASE_LOST && is_whole(packet)) {
		begin(decoder, ip);
		decoder->interrupted = decoder->resumed_at_fup = !bound;
	} else if (decoder->phase == PHASE_ON && has_ip && walked(decoder, walk_to(decoder, ip))) {
		decoder->walk.set = bound ? decoder->next_set : decoder->walk.set;
		decoder->interrupted = !bound;
		decoder->resumed_at_fup = false;
		if (decoder->has_transaction)
			take_transaction(decoder);
	}
	show_waiting_events(decoder);
}

static void take_mode(struct pt_decoder *decoder, struct pt_packet packet)
{
	if (packet.kind == PT_MODE_EXEC) {
		decoder->next_set = packet.payload & PT_EXEC_64	  ? SET_X86_64
				    : packet.payload & PT_EXEC_32 ? SET_I386
								  : SET_NONE;
		decoder->fup_is_bound |= !decoder->in_psb && !decoder->interrupted;
	} else if (decoder->phase == PHASE_ON && !decoder->in_psb) {
		decoder->transaction = (uint8_t)packet.payload;
		decoder->has_transaction = decoder->fup_is_bound = true;
	} else {
		decoder->walk.lasting_flags = packet.payload & PT_TSX_INSIDE ? TRACED_IN_TRANSACTION : 0;
	}
}

/* A PSB within the lookahead is the next section's. This one only walks up to it. */
static void finish_psb(struct pt_decoder *decoder)
{
	struct pt_walk *walk = &decoder->walk;
	decoder->in_psb = false;
	if (decoder->phase == PHASE_ON && decoder->psb_ip && !decoder->trace->quickness)
		walked(decoder, walk_to(decoder, decoder->psb_ip));
	walk_show_time(walk);
	if (decoder->psb_position >= decoder->section->bytes.size)
		return;
	decoder->phase = decoder->psb_ip ? PHASE_ON : PHASE_OFF;
	decoder->interrupted = decoder->resumed_at_fup = decoder->fup_is_bound = decoder->has_transaction = false;
	decoder->outcomes.count = 0;
	walk->set = decoder->next_set;
	walk->call_count = 0;
	walk_jump(walk, decoder->psb_ip);
	show_event(decoder, (struct pt_event){ FLOW_PSB, 0, decoder->section->offset + decoder->psb_position });
	show_bus_ratio(decoder);
	if (decoder->trace->quickness && decoder->psb_ip)
		add_lone_instruction(walk, decoder->psb_ip);
	if (decoder->trace->quickness > 1)
		decoder->phase = PHASE_UNSYNCED;
}

static inline void take_time(struct pt_decoder *decoder, struct pt_packet packet)
{
	struct pt_walk *walk = &decoder->walk;
	uint64_t before = walk->clock.time;
	if (packet.kind == PT_CYC)
		pt_clock_take_cycles(&walk->clock, packet.payload, decoder->phase == PHASE_ON);
	else
		pt_clock_take(&walk->clock, packet, decoder->phase == PHASE_ON);
	if (walk->clock.time != before) {
		walk->instructions = 0;
		flow_expect_time(walk->writer, walk->clock.time, 0);
	}
	if (UNLIKELY(packet.kind == PT_CBR) && !decoder->in_psb)
		show_bus_ratio(decoder);
}

static void take_rarer_packet(struct pt_decoder *decoder, struct pt_packet packet)
{
	static const uint8_t events[PT_KIND_COUNT] = {
		[PT_PTW] = FLOW_PTWRITE,   [PT_MWAIT] = FLOW_MWAIT, [PT_PWRE] = FLOW_PWRE,
		[PT_EXSTOP] = FLOW_EXSTOP, [PT_PWRX] = FLOW_PWRX,
	};
	uint64_t ip;
	switch (packet.kind) {
	case PT_TIP_PGE:
		if (take_address(decoder, packet, &ip) && (decoder->phase != PHASE_LOST || is_whole(packet)))
			begin(decoder, ip);
		break;
	case PT_TIP_PGD:
		take_end(decoder, packet);
		break;
	case PT_FUP:
		take_fup(decoder, packet);
		break;
	case PT_MODE_EXEC:
	case PT_MODE_TSX:
		take_mode(decoder, packet);
		break;
	case PT_PSB:
		decoder->in_psb = true;
		decoder->psb_position = decoder->position - packet.size;
		decoder->last_ip = decoder->psb_ip = 0;
		break;
	case PT_PSBEND:
		if (decoder->in_psb)
			finish_psb(decoder);
		break;
	case PT_OVF:
		lose(decoder, GAP_OVERFLOW);
		break;
	case PT_STOP:
		decoder->phase = PHASE_OFF;
		break;
	case PT_BAD:
		decoder->item_size = 0;
		lose(decoder, GAP_BAD_PACKET);
		break;
	case PT_CUT_SHORT:
		decoder->in_psb = false;
		decoder->phase = PHASE_UNSYNCED;
		break;
	default:
		if (events[packet.kind])
			take_event(decoder, events[packet.kind], packet);
		decoder->fup_is_bound |= packet.has_fup;
		break;
	}
}

static inline void take_packet(struct pt_decoder *decoder, struct pt_packet packet)
{
	if (LIKELY(packet.kind == PT_TNT))
		take_outcomes(decoder, packet);
	else if (packet.kind == PT_TIP)
		take_tip(decoder, packet);
	else if (packet.kind >= PT_TSC && packet.kind <= PT_CBR)
		take_time(decoder, packet);
	else if (packet.kind != PT_PAD)
		take_rarer_packet(decoder, packet);
	if (packet.kind != PT_PAD)
		decoder->walk.clock.after_cyc = packet.kind == PT_CYC;
}

/* While the flow goes on, that of the next section's PSB is read too. */
static inline bool has_packet(struct pt_decoder *decoder)
{
	struct span bytes = decoder->section->bytes;
	if (UNLIKELY(decoder->phase == PHASE_UNSYNCED) && !decoder->in_psb && decoder->position < bytes.size)
		decoder->position +=
			pt_find_psb((struct span){ bytes.data + decoder->position, bytes.size - decoder->position });
	if (LIKELY(decoder->position < bytes.size))
		return true;
	return decoder->position < bytes.size + decoder->section->lookahead &&
	       (decoder->in_psb || (decoder->position == bytes.size && decoder->phase == PHASE_ON));
}

/* Whether no earlier packet waits for a later one. */
static bool flows_steadily(const struct pt_decoder *decoder)
{
	return decoder->phase == PHASE_ON && !decoder->trace->quickness && !decoder->item_size && !decoder->in_psb &&
	       !decoder->outcomes.count && !decoder->interrupted && !decoder->resumed_at_fup &&
	       !decoder->fup_is_bound && decoder->next_set == decoder->walk.set;
}

/* Whether it has taken any packet. */
static bool skim(struct pt_decoder *decoder)
{
	struct span bytes = decoder->section->bytes;
	if (!flows_steadily(decoder) || decoder->position >= bytes.size)
		return false;
	struct span rest = { bytes.data + decoder->position, bytes.size - decoder->position };
	if (!pt_is_short_tnt(*rest.data) && !pt_is_short_tip(*rest.data))
		return false;
	struct pt_skimmed skimmed = pt_skim(&decoder->skimmer, &decoder->walk, rest, &decoder->last_ip);
	decoder->position += skimmed.size;
	decoder->outcomes = skimmed.left;
	if (skimmed.circles)
		lose(decoder, GAP_ENDLESS_LOOP);
	else if (skimmed.left.count)
		walked(decoder, walk_outcomes(&decoder->walk, &decoder->outcomes));
	return skimmed.size;
}

bool pt_decode(const void *trace, void *state, const struct flow_section *section, struct flow_writer *writer)
{
	struct pt_decoder *decoder = state;
	size_t readable = section->bytes.size + section->lookahead;
	if (!decoder->trace) {
		*decoder = (struct pt_decoder){ trace, section, .next_set = SET_X86_64 };
		decoder->walk.clock = (struct pt_clock){ &decoder->trace->rates, section->extent->piece.reference };
	}
	if (!walk_resume(&decoder->walk, writer))
		return true;
	while (!flow_is_full(writer) && has_packet(decoder)) {
		if (writer->may_fold && skim(decoder))
			continue;
		struct pt_packet packet = pt_packet_at(
			(struct span){ section->bytes.data + decoder->position, readable - decoder->position },
			&decoder->item_size);
		decoder->position += packet.size;
		take_packet(decoder, packet);
	}

	return !has_packet(decoder);
}
