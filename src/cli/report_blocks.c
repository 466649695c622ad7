#include "cli/report_blocks.h"

#include <stdio.h>

#include "analysis/annotate/annotation.h"
#include "cli/profile_inputs.h"
#include "text/report/block_table.h"

enum sift_status show_total_cycles(struct report_request *request, struct run *run, struct sift_error *err)
{
	AUTO(blocks_free) struct blocks blocks = { 0 };
	struct consumer consumer;
	TRY(check_has_blocks(run->recording, err));
	TRY_ALLOC(blocks_start(&blocks, session_jobs(run->session), &consumer), err);
	TRY(session_run(run->session, &consumer, err));
	TRY(blocks_finish_timed(&blocks, &run->notes, err));
	if (!blocks.totals.count)
		notes_add(&run->notes, NOTE_WARNING, "%s has no branches to report", run->recording->path);
	style_for_run(&request->style, request->colour, run);
	return print_block_tables(&run->out, run->recording, &blocks, session_tally(run->session)->lost_samples,
				  &request->style, err);
}

enum sift_status function_ipcs_start(struct function_ipcs *ipcs, struct profile_options *options, const struct run *run,
				     struct sift_error *err)
{
	TRY_ALLOC(blocks_start(&ipcs->blocks, session_jobs(run->session), &ipcs->consumer), err);
	options->also = &ipcs->consumer;
	options->keys.ipc_texts = &ipcs->texts;
	return SIFT_OK;
}

static enum sift_status add_function(struct function_ipcs *ipcs, struct annotator *annotator,
				     struct function_hits function, struct sift_error *err)
{
	AUTO(annotation_free) struct annotation annotation = { 0 };
	enum sift_status status = annotate_function(annotator, function, (struct event_columns){ 0 }, &annotation, err);
	if (status != SIFT_OK || !(annotation.ipc > 0))
		return status == SIFT_UNSUPPORTED ? SIFT_OK : status;
	char text[64];
	snprintf(text, sizeof text, "%-5.2f [%5.1f%%]", annotation.ipc, annotation.ipc_coverage);
	union table_value *place = table_put(&ipcs->texts, (uintptr_t)function.symbol, 0);
	TRY_ALLOC(place && (place->pointer = arena_copy(&ipcs->arena, text, strlen(text))), err);
	return SIFT_OK;
}

enum sift_status function_ipcs_finish(struct function_ipcs *ipcs, struct notes *notes, struct sift_error *err)
{
	TRY_ALLOC(blocks_finish(&ipcs->blocks), err);
	struct block_span rest = all_blocks(&ipcs->blocks);
	struct timed_block block;
	if (!take_timed_block(&rest, NULL, &block))
		return SIFT_OK;
	struct annotator *annotator = NULL;
	enum sift_status status = annotator_new(&(struct annotation_options){ 0 }, &annotator, err);
	if (status == SIFT_UNSUPPORTED) {
		notes_add(notes, NOTE_WARNING, "no IPC: %s", err->message);
		return SIFT_OK;
	}
	for (size_t i = 0; status == SIFT_OK && i < ipcs->blocks.list.count;) {
		const struct frame *frame = ipcs->blocks.list.items[i].end;
		struct function_hits function = { frame->object, frame->symbol,
						  .blocks = blocks_of_function(&ipcs->blocks, frame->object,
									       frame->symbol) };
		status = add_function(ipcs, annotator, function, err);
		i += function.blocks.count;
	}
	annotator_free(annotator);
	return status;
}

void function_ipcs_free(struct function_ipcs *ipcs)
{
	blocks_free(&ipcs->blocks);
	table_free(&ipcs->texts);
	arena_free(&ipcs->arena);
}
