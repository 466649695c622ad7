#include "analysis/hindsight.h"

#include <inttypes.h>

/* A place is that of the byte after a head, so 0 is none. */
struct step_head {
	uint64_t offset;   /* of its record in the file */
	uint64_t previous; /* the place of the step before it on its CPU */
	uint32_t size;	   /* of what follows */
	uint32_t gaps;	   /* how many open after it */
	int32_t cpu;
	bool is_loss;
};

static struct step_head head_of(const struct visit *visit)
{
	return (struct step_head){ visit->record->offset, .cpu = visit->sample.cpu };
}

size_t step_begin(struct out *steps)
{
	out_bytes(steps, &(struct step_head){ 0 }, sizeof(struct step_head));
	return steps->size;
}

void step_end(struct out *steps, size_t begin, const struct visit *visit)
{
	struct step_head head = head_of(visit);
	size_t size = steps->size - begin;
	head.size = (uint32_t)round_up(size + 1, sizeof(uint64_t));
	out_repeat(steps, '\0', (int64_t)(head.size - size));
	if (!steps->failure)
		memcpy(steps->data + begin - sizeof head, &head, sizeof head);
}

static void write_head(struct out *steps, const struct visit *visit, bool is_loss)
{
	struct step_head head = head_of(visit);
	head.is_loss = is_loss;
	out_bytes(steps, &head, sizeof head);
}

void step_skip(struct out *steps, const struct visit *visit)
{
	/* A throttled event drops samples too. The LOST_SAMPLES records that a recorder adds at the end are only sums.
	 */
	uint32_t type = visit->record->type;
	bool is_loss = type == RECORD_LOST || type == RECORD_THROTTLE || type == RECORD_UNTHROTTLE;
	if (is_loss || type == RECORD_SAMPLE)
		write_head(steps, visit, is_loss);
}

void step_lose(struct out *steps, const struct visit *visit)
{
	write_head(steps, visit, true);
}

static struct step_head *head_at(const struct hindsight *hindsight, uint64_t place)
{
	return (struct step_head *)(hindsight->held.data + (place - hindsight->held_from)) - 1;
}

static void open_gap(struct hindsight *hindsight, const struct step_head *loss)
{
	uint64_t place = loss->previous;
	/* Some kernels give the loss a later time than the record that they write after it. */
	if (place > hindsight->followed && head_at(hindsight, place)->offset > loss->offset)
		place = head_at(hindsight, place)->previous;
	if (place > hindsight->followed) {
		head_at(hindsight, place)->gaps++;
		return;
	}
	hindsight->open_gaps++;
	hindsight->gaps_out_of_reach += place != 0;
}

static bool follow_oldest(struct hindsight *hindsight)
{
	const struct step_head *head = head_at(hindsight, hindsight->followed + sizeof *head);
	hindsight->followed += sizeof *head + head->size;
	hindsight->era += hindsight->open_gaps != 0;
	hindsight->open_gaps += head->gaps;
	hindsight->open_gaps -= head->is_loss;
	return !head->size || hindsight->follow(hindsight->context, head + 1);
}

static void drop_followed(struct hindsight *hindsight)
{
	struct out *held = &hindsight->held;
	size_t spent = (size_t)(hindsight->followed - hindsight->held_from);
	if (spent < HINDSIGHT_REACH)
		return;
	held->size -= spent;
	memmove(held->data, held->data + spent, held->size);
	hindsight->held_from = hindsight->followed;
}

enum sift_status hindsight_take(void *context, const struct out *steps, struct sift_error *err)
{
	struct hindsight *hindsight = context;
	drop_followed(hindsight);
	uint64_t at = hindsight->held_from + hindsight->held.size;
	out_bytes(&hindsight->held, steps->data, steps->size);
	TRY_ALLOC(!steps->failure && !hindsight->held.failure, err);
	while (at < hindsight->held_from + hindsight->held.size) {
		uint64_t place = at + sizeof(struct step_head);
		struct step_head *head = head_at(hindsight, place);
		union table_value *last = table_put(&hindsight->last_places, (uint32_t)head->cpu, 0);
		TRY_ALLOC(last, err);
		head->previous = last->number;
		last->number = place;
		if (head->is_loss)
			open_gap(hindsight, head);
		/* Step by step, so that the result does not depend on how the steps were batched. */
		for (at = place + head->size; at - hindsight->followed > HINDSIGHT_REACH;)
			TRY_ALLOC(follow_oldest(hindsight), err);
	}
	return SIFT_OK;
}

enum sift_status hindsight_finish(struct hindsight *hindsight, const struct recording *recording,
				  struct sift_error *err)
{
	while (hindsight->followed < hindsight->held_from + hindsight->held.size)
		TRY_ALLOC(follow_oldest(hindsight), err);
	if (hindsight->gaps_out_of_reach)
		notes_add(recording->notes, NOTE_WARNING,
			  "%s: some durations may be too long, as losses of records were reported very late: %" PRIu64,
			  recording->path, hindsight->gaps_out_of_reach);
	return SIFT_OK;
}

void hindsight_free(struct hindsight *hindsight)
{
	out_free(&hindsight->held);
	table_free(&hindsight->last_places);
}
