#include "tui/annotation_view.h"

#include "text/annotate/types.h"
#include "text/report/percent.h"
#include "text/struct_layout.h"
#include "tui/code_view.h"
#include "tui/dialog.h"
#include "tui/pen.h"

static void show_wait(void)
{
	draw_bar(LINES - 1, INK_NOTICE, "Annotating...", "");
	refresh();
}

void show_annotation_failure(const struct sift_error *err)
{
	AUTO(out_free) struct out text = { 0 };
	out_name(&text, err->message, 0);
	dialog_page("Cannot annotate", out_string(&text));
}

void show_function_annotation(struct annotation_view *annotations, struct event_columns columns, struct object *object,
			      const struct symbol *symbol)
{
	struct sift_error err;
	AUTO(annotation_free) struct annotation annotation = { 0 };
	show_wait();
	annotations->options.types = annotations->types;
	if ((!annotations->annotator &&
	     annotator_new(&annotations->options, &annotations->annotator, &err) != SIFT_OK) ||
	    annotate_function(annotations->annotator, hits_of_function(annotations->hits, object, symbol), columns,
			      &annotation, &err) != SIFT_OK) {
		show_annotation_failure(&err);
		return;
	}
	size_t cursor = SIZE_MAX;
	for (const struct symbol *callee; (callee = view_code(&annotation, &annotations->style, &cursor));)
		show_function_annotation(annotations, columns, object, callee);
}

/* False when memory runs out. */
static bool find_types(struct annotation_view *annotations, struct event_columns columns, struct type_profile *types)
{
	show_wait();
	if (!annotations->samples && (annotations->samples = calloc(1, sizeof *annotations->samples))) {
		*annotations->samples = (struct struct_samples){ *annotations->hits, .finder = annotations->types,
								 .line_size = annotations->line_size };
		if (!struct_samples_find_types(annotations->samples, 1))
			free(TAKE(annotations->samples->accesses));
	}
	if (!annotations->samples || !annotations->samples->accesses)
		return false;
	annotations->samples->columns = columns;
	return type_profile_build(types, annotations->hits, annotations->samples->accesses, columns);
}

static void print_type(struct out *text, const struct annotation_view *annotations, const struct sampled_type *type,
		       enum type_view how)
{
	if (how == TYPE_LAYOUT && type->fields.items->type->member_count)
		print_struct_layout(text, annotations->samples, type);
	else
		print_sampled_type(text, type, annotations->samples->columns, annotations->hits, &annotations->style);
}

/* The label may go on with an offset, a variable or a cache line. */
static bool names_type(const char *label, const struct data_type *type)
{
	const char *rest = starts_with(label, type->name) ? label + strlen(type->name) : NULL;
	return rest && (!*rest || starts_with(rest, has_members(type) ? " +" : " ") || starts_with(rest, ": "));
}

void show_type(struct annotation_view *annotations, struct event_columns columns, const char *label, enum type_view how)
{
	AUTO(out_free) struct out text = { 0 };
	AUTO(type_profile_free) struct type_profile types = { 0 };
	struct sift_error err;
	error_set(&err, "%s is not a type with a known layout", label);
	if (!find_types(annotations, columns, &types))
		error_set(&err, "out of memory");
	vec_each(type, &types.types)
		if (names_type(label, type->fields.items->type))
			print_type(&text, annotations, type, how);
	if (text.size)
		dialog_page(how == TYPE_LAYOUT ? "Layout of a type" : "Annotation of a type", out_string(&text));
	else
		show_annotation_failure(&err);
}

static void print_item(struct out *items, const struct annotation_view *annotations, struct event_columns columns,
		       const struct event_total *totals, const char *name, const struct object *object)
{
	for (uint32_t column = 0; column < columns.count; column++)
		out_printf(items, "%7.2f%%",
			   percent_of(totals[column].period,
				      hits_total(annotations->hits, columns.events[column]).period));
	out_text(items, "  ");
	out_name(items, object->short_name, -20);
	out_text(items, "  ");
	out_name(items, name, 0);
	out_char(items, '\n');
}

/* The only item needs no menu. */
static bool choose(const char *title, struct out *items, size_t count, int64_t *choice)
{
	*choice = count > 1		 ? dialog_menu(title, out_string(items), (size_t)MAX(*choice, 0))
		  : count && *choice < 0 ? 0
					 : MENU_LEFT;
	return *choice >= 0;
}

bool browse_functions(struct annotation_view *annotations, struct event_columns columns)
{
	AUTO(arena_free) struct arena arena = { 0 };
	AUTO_VEC ranked_functions functions = { 0 };
	AUTO(out_free) struct out items = { 0 };
	if (!rank_functions(annotations->hits, columns, &arena, &functions))
		return false;
	vec_each(function, &functions)
		print_item(&items, annotations, columns, function->totals, function->hits.list->frame->name,
			   function->hits.object);
	for (int64_t choice = -1; !items.failure && choose("Functions", &items, functions.count, &choice);)
		show_function_annotation(annotations, columns, functions.items[choice].hits.object,
					 functions.items[choice].hits.symbol);
	return !items.failure;
}

bool browse_types(struct annotation_view *annotations, struct event_columns columns, const char *typed)
{
	AUTO(type_profile_free) struct type_profile types = { 0 };
	AUTO(out_free) struct out items = { 0 };
	if (!find_types(annotations, columns, &types))
		return false;
	if (typed && types.types.count)
		type_profile_keep(&types, &(struct nearest){ typed }, object_notes(types.types.items->object));
	if (!types.types.count)
		dialog_page("Types", "No sample touches such a type.");
	vec_each(type, &types.types)
		print_item(&items, annotations, columns, type->fields.items->counts, type->fields.items->type->name,
			   type->object);
	for (int64_t choice = -1; !items.failure && choose("Types", &items, types.types.count, &choice);) {
		AUTO(out_free) struct out text = { 0 };
		print_type(&text, annotations, &types.types.items[choice], TYPE_LAYOUT);
		dialog_page("Layout of a type", out_string(&text));
	}
	return !items.failure;
}

void annotation_view_free(struct annotation_view *annotations)
{
	annotator_free(annotations->annotator);
	if (annotations->samples) {
		annotations->samples->hits = (struct hits){ 0 };
		struct_samples_free(annotations->samples);
	}
	free(annotations->samples);
}
