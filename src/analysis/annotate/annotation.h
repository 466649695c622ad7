/* A function's instructions with their samples, and the source between them. It knows nothing of how it is shown. */
#pragma once

#include "analysis/annotate/hits.h"
#include "analysis/annotate/source_files.h"
#include "symbols/dwarf/source.h"
#include "types/data_type.h"

struct annotation_options {
	bool source;		   /* put source text between the instructions */
	bool lines;		   /* give each instruction its file and line, even without `source` */
	bool intel_syntax;	   /* on x86 */
	struct type_finder *types; /* to give each instruction its access; or NULL */
	struct source_search search;
};

enum branch_kind { BRANCH_NONE, BRANCH_JUMP, BRANCH_CALL };

/* What the blocks of branch stacks say about an instruction. */
struct line_flow {
	uint64_t runs;		/* blocks that hold it */
	uint64_t entered, left; /* of those: that start here, and that end here with a taken branch */
	uint64_t predicted, mispredicted;
	uint64_t cycles; /* the mean of the blocks that end here; 0 if unknown */
	double ipc;	 /* of the longest of them; 0 if unknown */
};

/* An instruction, or a line of source text, which has only `text` and `source`. All texts are untrusted. */
struct annotation_line {
	const char *text;
	struct source_line source;
	struct source_line
		user_source; /* where the user's own code has inlined a library's; set if there are samples */
	struct span bytes;   /* empty for source text */
	uint64_t address;    /* as objdump would show it */
	const struct event_total *counts; /* one for each column; NULL if no sample fell here */
	const struct data_access *access; /* or NULL */
	const struct line_flow *flow;	  /* or NULL */
	struct outcomes outcomes;

	enum branch_kind branch;	    /* of a direct jump or call */
	uint64_t target;		    /* like `address` */
	const struct symbol *target_symbol; /* in the same object, or NULL */
};

/* Zeroed, it is empty. */
struct annotation {
	struct function_hits function;
	struct event_columns columns;
	struct event_total *totals; /* of the function, for each column */
	const char *section;
	uint64_t start;		    /* the first instruction's address */
	bool has_dwarf;		    /* known only if the options ask for source or lines */
	const char *missing_source; /* the first file that was not found, or NULL */
	bool has_cycles;	    /* some line's flow has */
	double ipc, ipc_coverage;   /* of the timed blocks, and the percentage of the instructions that they hold */
	VEC(struct annotation_line) lines;
	struct arena arena;
};

/* Keeps disassemblers and source files from one function to the next. One thread may use it at a time. */
struct annotator;

/* Fails, and names the package, if LLVM is not installed. The options' texts must outlive the annotator. */
MUST_CHECK enum sift_status annotator_new(const struct annotation_options *options, struct annotator **made,
					  struct sift_error *err);
void annotator_free(struct annotator *annotator);

/*
 * Gives SIFT_UNSUPPORTED, with the reason, if the object's code is not at hand. Free the annotation in any case, and
 * before the annotator.
 */
MUST_CHECK enum sift_status annotate_function(struct annotator *annotator, struct function_hits function,
					      struct event_columns columns, struct annotation *annotation,
					      struct sift_error *err);
void annotation_free(struct annotation *annotation);

/* line_flow.c, for annotate_function(): fills in the flows and the IPC once there are lines. False without memory. */
MUST_CHECK bool add_line_flows(struct annotation *annotation);
