#include "auxtrace/pt/skim.h"

/* No function is called with a struct skim, so that its members can stay in registers. */
#define IN_LINE static inline __attribute__((always_inline))

/* Outcomes wait in the top bits of a word, with a set bit after them. */
#define NO_OUTCOMES BIT(63)

/* What is yet to be written. Instructions are counted from the start of the skim. */
struct fold {
	struct pt_walk *walk;
	uint64_t until;	       /* the estimated time at which to stop */
	uint64_t written;      /* instructions that runs have */
	uint64_t time, cycles; /* of the last branch that a packet was about */
	uint64_t uncounted;    /* the instructions before those cycles were counted */
	uint32_t calls;	       /* so many of the walk's innermost have no run */
	bool shows_every_time;
	bool circles; /* the code has led in one */
};

struct skim {
	struct pt_walk *walk;
	struct fold *fold;
	uint32_t sampled;	/* as the writer's sampled_branches */
	struct pt_block *block; /* NULL where there is no code; the walk then has the address */
	uint64_t bias;		/* from a block's code to its address */
	uint64_t done, timed;	/* instructions so far, and when the time last changed */
	uint64_t outcomes;
	const struct pt_block *decided; /* the last step, if that was a conditional branch with the jumps after it */
	size_t taken;
};

static const struct pt_block no_branch;

static void write_instructions(struct fold *fold, uint64_t done)
{
	while (fold->written < done) {
		uint16_t count = (uint16_t)MIN(done - fold->written, UINT16_MAX);
		flow_add_run(fold->walk->writer, (struct flow_run){ .instructions = count, .flags = FLOW_FOLDED });
		fold->written += count;
	}
}

static inline void stop_if_full(struct fold *fold)
{
	if (UNLIKELY(flow_is_full(fold->walk->writer)))
		fold->until = 0;
}

static inline void write_time(struct fold *fold, uint64_t done)
{
	struct flow_writer *writer = fold->walk->writer;
	if (writer->time == fold->time && writer->cycles == fold->cycles)
		return;
	/* The place of the mark only tells whether the cycles were counted at a sample's own instruction. */
	if (done <= fold->uncounted + 1)
		write_instructions(fold, fold->uncounted);
	flow_set_time(writer, fold->time, fold->cycles);
	stop_if_full(fold);
}

static void write_open_calls(struct fold *fold)
{
	const struct pt_walk *walk = fold->walk;
	while (fold->calls) {
		uint64_t end = walk->calls[(walk->call_top - --fold->calls) % RETURN_STACK_SIZE].return_address;
		flow_add_run(walk->writer,
			     (struct flow_run){ end, .flags = TRACED_BRANCH | TRACED_CALL | FLOW_FOLDED });
	}
}

/* Only a branch that may be a sample, or a call that may end in one, needs its time and the instructions up to it. */
static void write_branch(struct fold *fold, const struct pt_block *block, uint64_t start, uint64_t target,
			 uint64_t done)
{
	struct flow_writer *writer = fold->walk->writer;
	uint16_t instructions = 0;
	if (fold->calls)
		write_open_calls(fold);
	if (writer->sampled_branches && block->run.flags & (writer->sampled_branches | TRACED_CALL)) {
		write_time(fold, done);
		if (UNLIKELY(done - fold->written > UINT16_MAX))
			write_instructions(fold, done - UINT16_MAX);
		instructions = (uint16_t)(done - fold->written);
		fold->written = done;
	}
	struct flow_run *run = flow_new_run(writer);
	*run = block->run;
	run->start = start;
	run->target = target;
	run->instructions = instructions;
	run->flags = block->run.flags | fold->walk->lasting_flags | FLOW_FOLDED;
	stop_if_full(fold);
}

/* An interrupt may come before the jumps that follow the last outcome. */
IN_LINE uint64_t surely_done(const struct skim *skim)
{
	return skim->done - skim->decided->jumped[skim->taken];
}

IN_LINE uint64_t block_address(const struct skim *skim)
{
	return (uintptr_t)skim->block->code + skim->bias;
}

IN_LINE void arrive(struct skim *skim, struct pt_block *block, uint64_t ip)
{
	skim->block = block;
	skim->bias = LIKELY(block) ? ip - (uintptr_t)block->code : 0;
}

/*
 * Which code an address holds may depend on the time. That gets no mark here, or the order of a merge would depend on
 * the blocks that this worker happens to know.
 */
static struct pt_block *look_up(struct pt_walk *walk, uint64_t time)
{
	SWAP(walk->writer->time, time);
	bool found = walk_has_code(walk);
	walk->writer->time = time;
	return found ? walk->block : NULL;
}

IN_LINE void jump_to(struct skim *skim, uint64_t ip)
{
	struct pt_walk *walk = skim->walk;
	struct pt_block *block = find_recent_block(walk->blocks, walk->writer, ip, walk->set);
	if (UNLIKELY(!block)) {
		walk_jump(walk, ip);
		block = look_up(walk, skim->fold->time);
	}
	arrive(skim, block, ip);
}

IN_LINE void go_past(struct skim *skim, struct pt_block *block, uint64_t end, bool taken)
{
	struct pt_block *next = block->next[taken];
	if (LIKELY(next)) {
		skim->block = next;
		skim->bias = end - block->run.size - (uintptr_t)block->code;
		return;
	}
	walk_past(skim->walk, block, end, taken);
	next = look_up(skim->walk, skim->fold->time);
	arrive(skim, next, skim->walk->ip);
}

/* In a profile a call gets no run unless it is still open when something else is written. */
IN_LINE void take_call(struct skim *skim, uint64_t start, uint64_t target)
{
	struct fold *fold = skim->fold;
	uint64_t end = start + skim->block->run.size;
	if (skim->sampled || UNLIKELY(fold->calls == RETURN_STACK_SIZE || target == end))
		write_branch(fold, skim->block, start, target, skim->done);
	else
		fold->calls++;
	push_call(skim->walk, skim->block, end);
}

IN_LINE void take_return(struct skim *skim, uint64_t target)
{
	struct pt_walk *walk = skim->walk;
	if (!skim->sampled &&
	    LIKELY(skim->fold->calls && walk->calls[walk->call_top % RETURN_STACK_SIZE].return_address == target))
		skim->fold->calls--;
	else
		write_branch(skim->fold, skim->block, block_address(skim), target, skim->done);
}

/* Passes the branches that the trace is silent about. False if there is no code, or if they lead in a circle. */
IN_LINE bool pass_silent_blocks(struct skim *skim)
{
	skim->decided = &no_branch;
	for (struct circle_finder finder = { 0 }; skim->block->end < END_CONDITIONAL;) {
		struct pt_block *block = skim->block;
		uint64_t start = block_address(skim), end = start + block->run.size,
			 target = end + (uint64_t)(int64_t)block->distance;
		if (UNLIKELY(closes_circle(&finder, start))) {
			skim->fold->circles = true;
			return false;
		}
		skim->done += block->run.instructions;
		if (block->end == END_CALL)
			take_call(skim, start, target);
		else if (UNLIKELY(!is_mere_jump(block)))
			write_branch(skim->fold, block, start, target, skim->done);
		go_past(skim, block, end, true);
		if (UNLIKELY(!skim->block))
			return false;
	}
	return true;
}

/* The clock's time is that of the branch which ends the present block. */
IN_LINE void take_time(struct skim *skim)
{
	struct fold *fold = skim->fold;
	const struct pt_clock *clock = &skim->walk->clock;
	if (fold->cycles != clock->cycles)
		fold->uncounted = skim->done + skim->block->run.instructions - 1;
	fold->time = clock->shown;
	fold->cycles = clock->cycles;
	if (UNLIKELY(fold->shows_every_time))
		write_time(fold, skim->done + skim->block->run.instructions);
}

/* A conditional branch that is not linked ahead, or a return. False if the outcome does not fit. */
IN_LINE bool take_rarer_outcome(struct skim *skim, bool taken)
{
	struct pt_block *block = skim->block;
	struct pt_walk *walk = skim->walk;
	skim->decided = &no_branch;
	if (block->end == END_RETURN ? UNLIKELY(!taken || !walk->call_count) : block->end != END_CONDITIONAL)
		return false;
	skim->done += block->run.instructions;
	skim->outcomes <<= 1;
	if (UNLIKELY(block->end == END_CONDITIONAL)) {
		go_past(skim, block, block_address(skim) + block->run.size, taken);
		link_ahead(block, taken);
		return true;
	}
	take_return(skim, walk->calls[walk->call_top % RETURN_STACK_SIZE].return_address);
	struct pt_call call = pop_call(walk);
	if (LIKELY(call.block))
		go_past(skim, call.block, call.return_address, false);
	else
		jump_to(skim, call.return_address);
	return true;
}

/* It does not branch on an outcome, which the host's CPU would keep guessing wrong. Some may be left for a TIP. */
IN_LINE bool take_outcomes(struct skim *skim)
{
	if (!pass_silent_blocks(skim))
		return false;
	if (UNLIKELY(skim->block->end > END_RETURN))
		return true;
	if (UNLIKELY(skim->block->end == END_RETURN && !(skim->outcomes >> 63 && skim->walk->call_count)))
		return false;
	take_time(skim);
	do {
		size_t taken = skim->outcomes >> 63;
		struct pt_block *block = skim->block, *next = block->ahead[taken];
		if (LIKELY(next)) {
			skim->done += block->passed[taken];
			skim->outcomes <<= 1;
			skim->decided = block;
			skim->taken = taken;
			skim->block = next;
		} else if (block->end < END_CONDITIONAL) {
			if (!pass_silent_blocks(skim))
				return false;
		} else if (!take_rarer_outcome(skim, taken) || UNLIKELY(!skim->block)) {
			return skim->block && skim->block->end > END_RETURN;
		}
	} while (skim->outcomes != NO_OUTCOMES);
	return true;
}

/* False if the code has no branch for it. */
IN_LINE bool take_target(struct skim *skim, uint64_t target)
{
	if (!pass_silent_blocks(skim) || UNLIKELY(skim->block->end == END_CONDITIONAL))
		return false;
	const struct pt_block *block = skim->block;
	take_time(skim);
	skim->done += block->run.instructions;
	if (block->end == END_INDIRECT_CALL) {
		take_call(skim, block_address(skim), target);
	} else if (block->end == END_RETURN) {
		take_return(skim, target);
		if (skim->walk->call_count)
			pop_call(skim->walk);
	} else if (UNLIKELY(block->run.flags & (TRACED_CALL | TRACED_RETURN))) {
		write_branch(skim->fold, block, block_address(skim), target, skim->done);
	}
	jump_to(skim, target);
	return true;
}

/* Gives the size of a CYC, MTC or PAD, and 0 for any other packet. */
IN_LINE size_t take_timing(struct skim *skim, const uint8_t *at)
{
	struct pt_clock *clock = &skim->walk->clock;
	uint64_t before = clock->time;
	size_t size = 1;
	if (LIKELY(pt_is_short_cyc(at))) {
		struct pt_packet packet = pt_short_cyc(at);
		pt_clock_take_cycles(clock, packet.payload, true);
		clock->after_cyc = true;
		size = packet.size;
	} else if (*at) {
		struct pt_packet packet = pt_rarer_packet_at((struct span){ at, PT_SHORT_REACH }, &(pt_item_size){ 0 });
		if (packet.kind != PT_MTC)
			return 0;
		pt_clock_take(clock, packet, true);
		clock->after_cyc = false;
		size = packet.size;
	}
	skim->timed = clock->time == before ? skim->timed : surely_done(skim);
	return size;
}

/* Gives the first packet that it has not taken. */
IN_LINE const uint8_t *take_packets(struct skim *skim, const uint8_t *at, const uint8_t *last, uint64_t *last_ip)
{
	struct pt_clock *clock = &skim->walk->clock;
	while (LIKELY(at <= last)) {
		bool is_tnt = pt_is_short_tnt(*at);
		if (!is_tnt && !pt_is_short_tip(*at)) {
			size_t size = take_timing(skim, at);
			if (UNLIKELY(!size))
				break;
			at += size;
			continue;
		}
		if (UNLIKELY(clock->time + surely_done(skim) - skim->timed >= skim->fold->until))
			break;
		if (is_tnt) {
			if (UNLIKELY(skim->outcomes != NO_OUTCOMES))
				break;
			uint64_t marked = *at++ | 1U;
			skim->outcomes = marked << 1 << __builtin_clzll(marked);
		} else {
			struct pt_packet packet = pt_short_tip(at);
			uint64_t target = pt_address(packet, *last_ip);
			if (UNLIKELY(!take_target(skim, target)) && !skim->fold->circles)
				break;
			*last_ip = target;
			at += packet.size;
			if (UNLIKELY(skim->fold->circles))
				break;
		}
		clock->after_cyc = false;
		if (UNLIKELY(!skim->block || (skim->outcomes != NO_OUTCOMES && !take_outcomes(skim))))
			break;
	}
	return at;
}

IN_LINE void hand_back(struct skim *skim)
{
	struct pt_walk *walk = skim->walk;
	skim->done = surely_done(skim);
	if (skim->decided != &no_branch)
		skim->block = skim->decided->next[skim->taken];
	if (skim->block) {
		walk_jump(walk, block_address(skim));
		walk->block = skim->block;
	}
	walk->instructions = skim->done - skim->timed;
	write_open_calls(skim->fold);
	write_time(skim->fold, skim->done);
	write_instructions(skim->fold, skim->done);
	flow_expect_time(walk->writer, walk->clock.time, walk->instructions);
}

IN_LINE struct pt_skimmed skim_bytes(struct fold *fold, uint32_t sampled, struct span bytes, uint64_t *last_ip)
{
	struct pt_walk *walk = fold->walk;
	struct skim skim = { walk, fold, sampled, .timed = -walk->instructions, NO_OUTCOMES, &no_branch };
	arrive(&skim, walk->block, walk->ip);
	const uint8_t *end = take_packets(&skim, bytes.data, bytes.data + bytes.size - PT_SHORT_REACH, last_ip);
	hand_back(&skim);
	uint32_t left = (uint32_t)(63 - __builtin_ctzll(skim.outcomes));
	return (struct pt_skimmed){ (size_t)(end - bytes.data),
				    { skim.outcomes >> 1 >> (63 - left), left },
				    fold->circles };
}

/* The estimated time up to which no sample of instructions is due, and the thread stays; 0 if that is now. */
static uint64_t next_stop(struct pt_skimmer *skimmer, const struct pt_walk *walk)
{
	/* More than nearly any packet leads through. Should one do, the sample comes a little late. */
	enum { MARGIN = 1024 };
	const struct flow_writer *writer = walk->writer;
	uint64_t now = walk->clock.time + walk->instructions, period_end = now | (writer->sampling_ticks - 1);
	/* Without any time, only the instructions of all earlier sections tell where a period ends. */
	if (writer->sampling_ticks && !walk->clock.time)
		return 0;
	bool is_sampled = period_end == skimmer->sampled_period;
	skimmer->sampled_period = period_end;
	return is_sampled && period_end - now > MARGIN && MAX(now, walk->clock.shown) < writer->view.until
		       ? MIN(period_end - MARGIN, writer->view.until)
		       : 0;
}

struct pt_skimmed pt_skim(struct pt_skimmer *skimmer, struct pt_walk *walk, struct span bytes, uint64_t *last_ip)
{
	const struct flow_writer *writer = walk->writer;
	/* Without CYC packets all CPUs have the same few times, and the merge needs each to settle who is first. */
	struct fold fold = { walk, next_stop(skimmer, walk), .time = writer->time, writer->cycles,
			     .shows_every_time = !walk->clock.rates->counts_cycles };
	if (!fold.until || bytes.size < PT_SHORT_REACH || !walk_has_code(walk))
		return (struct pt_skimmed){ 0 };
	/* A profile gets a copy of the code that has no test for this. */
	return writer->sampled_branches ? skim_bytes(&fold, writer->sampled_branches, bytes, last_ip)
					: skim_bytes(&fold, 0, bytes, last_ip);
}
