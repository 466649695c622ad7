/* Looks inside a function or a data type: at its instructions, or at its members. */
#pragma once

#include "analysis/annotate/annotation.h"
#include "text/annotate/style.h"

/* The last two start zeroed and are made on first use, so that LLVM loads only if needed. */
struct annotation_view {
	struct annotation_options options;
	struct annotate_style style;
	const struct hits *hits;
	struct type_finder *types;
	uint32_t line_size;

	struct annotator *annotator;
	struct struct_samples *samples;
};

enum type_view { TYPE_MEMBERS, TYPE_LAYOUT };

/* Each holds the screen until the user goes back. What goes wrong is shown there too. */
void show_function_annotation(struct annotation_view *annotations, struct event_columns columns, struct object *object,
			      const struct symbol *symbol);
/* The label starts with the type's name. */
void show_type(struct annotation_view *annotations, struct event_columns columns, const char *label,
	       enum type_view how);
void show_annotation_failure(const struct sift_error *err);

/* Menus of all that have samples, or of the types that a name fits. False when memory runs out. */
MUST_CHECK bool browse_functions(struct annotation_view *annotations, struct event_columns columns);
MUST_CHECK bool browse_types(struct annotation_view *annotations, struct event_columns columns, const char *typed);

void annotation_view_free(struct annotation_view *annotations);
