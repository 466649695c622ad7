#include "tui/annotation_view.h"

#include "analysis/profile/row_counter.h"
#include "text/annotate/types.h"
#include "tui/code_view.h"
#include "tui/dialog.h"
#include "tui/pen.h"

/* Takes the events of `histogram`. */
static enum sift_status prepare(struct annotation_view *annotations, const struct histogram *histogram,
				struct arena *arena, struct event_columns *columns, struct sift_error *err)
{
	if (!annotations->profile->options.count_hits)
		return fail(err, SIFT_UNSUPPORTED, "annotation needs a single recording; give one -i");
	draw_bar(LINES - 1, INK_NOTICE, "Annotating...", "");
	refresh();
	const struct event **events = arena_array(arena, const struct event *, histogram->members.count);
	TRY_ALLOC(events &&
			  (annotations->hits.totals.count || hits_of_profile(&annotations->hits, annotations->profile)),
		  err);
	*columns = (struct event_columns){ events };
	vec_each(member, &histogram->members)
		events[columns->count++] = member->event;
	return SIFT_OK;
}

static void show_failure(const struct sift_error *err)
{
	AUTO(out_free) struct out text = { 0 };
	out_name(&text, err->message, 0);
	dialog_page("Cannot annotate", out_string(&text));
}

static void view_function(struct annotation_view *annotations, struct event_columns columns, struct object *object,
			  const struct symbol *symbol)
{
	struct sift_error err;
	AUTO(annotation_free) struct annotation annotation = { 0 };
	if (annotate_function(annotations->annotator, hits_of_function(&annotations->hits, object, symbol), columns,
			      &annotation, &err) != SIFT_OK) {
		show_failure(&err);
		return;
	}
	size_t cursor = SIZE_MAX;
	for (const struct symbol *callee; (callee = view_code(&annotation, &annotations->style, &cursor));)
		view_function(annotations, columns, object, callee);
}

void show_function_annotation(struct annotation_view *annotations, const struct histogram *histogram,
			      const struct label *function)
{
	AUTO(arena_free) struct arena arena = { 0 };
	struct event_columns columns;
	struct sift_error err;
	struct annotation_options options = { .source = true, .search = annotations->sources };
	if (prepare(annotations, histogram, &arena, &columns, &err) != SIFT_OK ||
	    (!annotations->annotator && annotator_new(&options, &annotations->annotator, &err) != SIFT_OK)) {
		show_failure(&err);
		return;
	}
	/* An inlined call has no code but that of the function around it. */
	const struct symbol *host = object_find_symbol(function->object, function->symbol->start);
	bool sampled = hits_of_function(&annotations->hits, function->object, function->symbol).count;
	view_function(annotations, columns, function->object, sampled || !host ? function->symbol : host);
}

/* The label may go on with an offset or a cache line. */
static bool names_type(const char *label, const char *name)
{
	const char *rest = starts_with(label, name) ? label + strlen(name) : NULL;
	return rest && (!*rest || starts_with(rest, " +") || starts_with(rest, ": "));
}

static enum sift_status print_type(struct annotation_view *annotations, const struct histogram *histogram,
				   const char *name, struct out *text, struct sift_error *err)
{
	AUTO(arena_free) struct arena arena = { 0 };
	struct event_columns columns;
	TRY(prepare(annotations, histogram, &arena, &columns, err));
	if (!annotations->accesses)
		TRY_ALLOC(annotations->accesses =
				  find_accesses(&annotations->hits, annotations->profile->options.keys.types, 1),
			  err);
	AUTO(type_profile_free) struct type_profile types = { 0 };
	TRY_ALLOC(type_profile_build(&types, &annotations->hits, annotations->accesses, columns), err);
	vec_each(type, &types.types)
		if (names_type(name, type->fields.items->type->name))
			print_sampled_type(text, type, columns, &annotations->hits, &annotations->style);
	return text->size ? SIFT_OK : fail(err, SIFT_UNSUPPORTED, "%s is not a type with a known layout", name);
}

void show_type_annotation(struct annotation_view *annotations, const struct histogram *histogram,
			  const struct label *type)
{
	AUTO(out_free) struct out text = { 0 };
	struct sift_error err;
	if (print_type(annotations, histogram, type->text, &text, &err) == SIFT_OK)
		dialog_page("Annotation of a type", out_string(&text));
	else
		show_failure(&err);
}

void annotation_view_free(struct annotation_view *annotations)
{
	annotator_free(annotations->annotator);
	free(annotations->accesses);
	hits_free(&annotations->hits);
}
