/* The ways of `script` in which the lines do not simply go to the output: a handler, a file for each event, a dump. */
#include "base/parcels.h"
#include "text/script/printer.h"

static void *state_beside(const struct consumer *other, const struct printer *printer)
{
	return consumer_state(other, printer->worker);
}

static enum sift_status pack_sample(void *state, const struct visit *visit, struct out *text, struct sift_error *err)
{
	struct printer *printer = state;
	const struct consumer *handler = printer->script->options->handler;
	size_t start = begin_parcel(text, PARCEL_OF_LINES + (handler ? 0 : 1 + visit->event->index));
	printer->is_for_handler = false;
	TRY(print_sample(printer, visit, text, err));
	end_parcel(text, start);
	return handler && printer->is_for_handler ? handler->sample(state_beside(handler, printer), visit, text, err)
						  : SIFT_OK;
}

static enum sift_status pack_record(void *state, const struct visit *visit, struct out *text, struct sift_error *err)
{
	struct printer *printer = state;
	const struct consumer *handler = printer->script->options->handler;
	if (handler)
		TRY(handler->record(state_beside(handler, printer), visit, text, err));
	if (handler && visit->record->type == RECORD_AUXTRACE_ERROR)
		return SIFT_OK;
	size_t start = begin_parcel(text, PARCEL_OF_LINES);
	TRY(print_record(printer, visit, text, err));
	end_parcel(text, start);
	return SIFT_OK;
}

static enum sift_status sort_lines(void *context, const struct out *parcels, struct sift_error *err)
{
	struct line_sorter *sorter = context;
	TRY_ALLOC(!parcels->failure, err);
	size_t at = 0;
	for (const struct parcel *parcel; (parcel = next_parcel(parcels, &at));) {
		const struct event_outputs *outputs = &sorter->script->options->event_outputs;
		struct out lines = { (char *)parcel->bytes, parcel->size };
		sorter->padding.out = sorter->out;
		if (parcel->kind != PARCEL_OF_LINES)
			TRY(outputs->for_sample(outputs->context, parcel->kind - PARCEL_OF_LINES - 1,
						&sorter->padding.out, err));
		TRY(sorter->pads ? pad_calls(&sorter->padding, &lines, err)
				 : append_to_out(sorter->padding.out, &lines, err));
	}
	return SIFT_OK;
}

static enum sift_status dump_and_print_sample(void *state, const struct visit *visit, struct out *text,
					      struct sift_error *err)
{
	struct printer *printer = state;
	const struct consumer *dump = printer->script->options->dump;
	TRY(dump->sample(state_beside(dump, printer), visit, text, err));
	struct visit resolved = *visit;
	TRY_ALLOC(resolved.frame = visit_frame(visit, visit->sample.mode, visit->sample.ip), err);
	return print_sample(printer, &resolved, text, err);
}

static enum sift_status dump_and_print_record(void *state, const struct visit *visit, struct out *text,
					      struct sift_error *err)
{
	struct printer *printer = state;
	const struct consumer *dump = printer->script->options->dump;
	TRY(dump->record(state_beside(dump, printer), visit, text, err));
	return print_record(printer, visit, text, err);
}

void divert_lines(struct consumer *consumer, struct line_sorter *sorter)
{
	const struct script_options *options = sorter->script->options;
	if (options->dump) {
		consumer->sample = dump_and_print_sample;
		consumer->record = dump_and_print_record;
		consumer->raw_samples = true;
	} else if (options->handler || options->event_outputs.for_sample) {
		sorter->pads = consumer->take;
		consumer->sample = pack_sample;
		consumer->record = pack_record;
		consumer->take = options->handler ? options->handler->take : sort_lines;
		consumer->take_context = options->handler ? options->handler->take_context : sorter;
	}
}
