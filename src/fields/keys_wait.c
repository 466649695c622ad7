/* The sort keys of a wall-clock profile. */
#include "fields/sort_key.h"
#include "resolve/visit.h"

static uint64_t state_variant(const struct key_input *input)
{
	return input->visit->stretch ? input->visit->stretch->state : STATE_COUNT;
}

static void describe_state(struct out *text, const struct key_input *input)
{
	out_text(text, input->visit->stretch ? run_state_name(input->visit->stretch->state) : "N/A");
}

static void describe_party(struct out *text, const struct task *task)
{
	if (!task) {
		out_text(text, "N/A");
		return;
	}
	out_signed(text, task->tid, 0);
	out_char(text, ':');
	out_name(text, task->comm, 0);
}

static uint64_t waker_variant(const struct key_input *input)
{
	const struct stretch *stretch = input->visit->stretch;
	return !stretch ? 0 : stretch->by_interrupt ? 1 : (uintptr_t)stretch->waker;
}

static void describe_waker(struct out *text, const struct key_input *input)
{
	const struct stretch *stretch = input->visit->stretch;
	if (stretch && stretch->by_interrupt)
		out_text(text, "[interrupt]");
	else
		describe_party(text, stretch ? stretch->waker : NULL);
}

static const struct task *wakee_of(const struct key_input *input)
{
	const struct stretch *stretch = input->visit->stretch;
	return stretch && stretch->waker ? stretch->task : NULL;
}

static uint64_t wakee_variant(const struct key_input *input)
{
	return (uintptr_t)wakee_of(input);
}

static void describe_wakee(struct out *text, const struct key_input *input)
{
	describe_party(text, wakee_of(input));
}

const struct sort_key wait_keys[] = {
	{ "state", "State", .flags = KEY_FITS, .describe = describe_state, .variant = state_variant, .field = "state" },
	{ "waker", "Waker", .flags = KEY_FITS, .describe = describe_waker, .variant = waker_variant, .field = "waker" },
	{ "wakee", "Wakee", .flags = KEY_FITS, .describe = describe_wakee, .variant = wakee_variant, .field = "wakee" },
	{ 0 },
};
