/* Looks inside a row: at the instructions of its function, or at the members of its data type. */
#pragma once

#include "analysis/annotate/annotation.h"
#include "text/annotate/style.h"

/* Zeroed but for the first three, it is ready. The rest is made on first use, so that LLVM loads only if needed. */
struct annotation_view {
	const struct profile *profile;
	struct source_search sources;
	struct annotate_style style;

	struct hits hits;
	struct annotator *annotator;

	const struct data_access **accesses;
};

/* Each holds the screen until the user goes back. What goes wrong is shown there too. */
void show_function_annotation(struct annotation_view *annotations, const struct histogram *histogram,
			      const struct label *function);
void show_type_annotation(struct annotation_view *annotations, const struct histogram *histogram,
			  const struct label *type);
void annotation_view_free(struct annotation_view *annotations);
