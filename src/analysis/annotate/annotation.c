#include "analysis/annotate/annotation.h"

#include "symbols/binary.h"
#include "symbols/code.h"

/* Lines that made no code, such as a comment or a loop's head, are shown before the next one that did. */
enum { CONTEXT_LINES = 5 };

struct annotator {
	struct annotation_options options;
	struct disassembler *disassembler;
	struct code_reader code;
	struct source_files files;
	struct out text;
};

/* One function on its way. */
struct listing {
	struct annotator *annotator;
	struct annotation *annotation;
	struct function_code code;
	const struct hit_count *next_hit;

	const struct source_file *last_file;
	uint32_t last_line;
	struct table furthest_lines; /* that were shown, by file */
};

enum sift_status annotator_new(const struct annotation_options *options, struct annotator **made,
			       struct sift_error *err)
{
	AUTO_FREE struct annotator *annotator = calloc(1, sizeof *annotator);
	TRY_ALLOC(annotator, err);
	annotator->options = *options;
	annotator->files.search = options->search;
	TRY(disassembler_new(options->intel_syntax, &annotator->disassembler, err));
	*made = TAKE(annotator);
	return SIFT_OK;
}

void annotator_free(struct annotator *annotator)
{
	if (!annotator)
		return;
	disassembler_free(annotator->disassembler);
	code_reader_free(&annotator->code);
	source_files_free(&annotator->files);
	out_free(&annotator->text);
	free(annotator);
}

static bool add_source_text(struct listing *listing, uint64_t address, struct source_line source)
{
	struct annotation *annotation = listing->annotation;
	if (!source.path || !source.line)
		return true;
	const struct source_file *file =
		find_source_file(&listing->annotator->files, annotation->function.object, address, source.path);
	if (!file || (file == listing->last_file && source.line == listing->last_line))
		return file;
	listing->last_file = file;
	listing->last_line = source.line;
	if (!file->text.data && !annotation->missing_source)
		annotation->missing_source = file->path;
	if (source.line > file->lines.count)
		return true;

	union table_value *furthest = table_put(&listing->furthest_lines, (uintptr_t)file, 0);
	if (!furthest)
		return false;
	uint32_t last = source.line, first = last > CONTEXT_LINES ? last - CONTEXT_LINES : 1;
	first = MAX(first, (uint32_t)MIN(furthest->number + 1, last));
	furthest->number = MAX(furthest->number, last);
	for (source.line = first; source.line <= last; source.line++)
		if (!vec_append(&annotation->lines,
				(struct annotation_line){ file->lines.items[source.line - 1], source }))
			return false;
	return true;
}

/* The symbol that holds an address of the listing, and the distance from its start. */
static const struct symbol *symbol_at(const struct listing *listing, uint64_t target, uint64_t *offset)
{
	const struct function_hits *function = &listing->annotation->function;
	*offset = target - listing->code.address;
	if (*offset < listing->code.bytes.size)
		return function->symbol;
	uint64_t address = function->symbol->start + *offset;
	if (function->object->kind == OBJECT_JITDUMP ||
	    (listing->code.in_elf_file && !object_from_elf_address(function->object, target, &address)))
		return NULL;
	const struct symbol *symbol = object_find_symbol(function->object, address);
	*offset = symbol ? address - symbol->start : 0;
	return symbol;
}

static const char *text_with_target(struct listing *listing, const struct instruction_text *instruction,
				    struct annotation_line *line)
{
	struct out *text = &listing->annotator->text;
	uint64_t offset = 0;
	const struct symbol *symbol = instruction->reference ? symbol_at(listing, instruction->target, &offset) : NULL;
	text->size = 0;
	print_instruction_text(text, instruction,
			       symbol ? symbol_name(listing->annotation->function.object, symbol) : NULL, offset);
	if (instruction->reference == REFERENCE_JUMP || instruction->reference == REFERENCE_CALL) {
		line->branch = instruction->reference == REFERENCE_CALL ? BRANCH_CALL : BRANCH_JUMP;
		line->target = instruction->target;
		line->target_symbol = symbol;
	}
	return text->failure ? NULL : arena_copy(&listing->annotation->arena, text->data, text->size);
}

/* A sample inside an instruction, as after a jump over a lock prefix, counts for that instruction. */
static bool take_hits(struct listing *listing, uint64_t end, struct annotation_line *line)
{
	struct annotation *annotation = listing->annotation;
	const struct function_hits *function = &annotation->function;
	struct event_total *counts = NULL;
	for (; function->count && listing->next_hit < function->list + function->count &&
	       listing->next_hit->frame->address < end;
	     listing->next_hit++) {
		uint32_t column = column_of_event(annotation->columns, listing->next_hit->event);
		if (column == annotation->columns.count)
			continue;
		if (!counts &&
		    !(counts = arena_array(&annotation->arena, struct event_total, annotation->columns.count)))
			return false;
		event_total_add(&counts[column], listing->next_hit->total);
		outcomes_add(&line->outcomes, listing->next_hit->outcomes);
	}
	line->counts = counts;
	return true;
}

static bool is_library_source(const char *path)
{
	static const char *const marks[] = { "/usr/include/", "/include/c++/", "/lib/gcc/", "/lib/clang/",
					     "/rustc/",	      "/.cargo/",      "/go/src/",  "/pkg/mod/" };
	for (size_t i = 0; i < COUNT_OF(marks); i++)
		if (strstr(path, marks[i]))
			return true;
	return false;
}

/* The innermost call from outside the installed libraries; else, for another file's code, from the function's file. */
static struct source_line find_user_source(const struct function_hits *function, uint64_t address,
					   struct source_line own)
{
	const struct symbol *calls[MAX_INLINE_DEPTH];
	uint32_t count = own.path ? object_inlined_calls(function->object, address, function->symbol, calls) : 0;
	const char *home = count ? object_source_line(function->object, address, count).path : NULL;
	for (uint32_t depth = 1; home && !same_text(own.path, home) && depth <= count; depth++) {
		struct source_line call = object_source_line(function->object, address, depth);
		if (call.path &&
		    (same_text(call.path, home) || (is_library_source(own.path) && !is_library_source(call.path))))
			return call;
	}
	return (struct source_line){ 0 };
}

static bool add_instruction(struct listing *listing, size_t offset, const struct instruction_text *instruction)
{
	const struct annotation_options *options = &listing->annotator->options;
	struct annotation *annotation = listing->annotation;
	struct object *object = annotation->function.object;
	uint64_t address = annotation->function.symbol->start + offset;
	struct annotation_line line = { .bytes = { listing->code.bytes.data + offset, instruction->size },
					.address = listing->code.address + offset };
	if (annotation->has_dwarf && (options->source || options->lines))
		line.source = object_source_line(object, address, 0);
	if (options->types && !(line.access = type_finder_access(options->types, object, address)))
		return false;
	line.text = text_with_target(listing, instruction, &line);
	if (!line.text || !take_hits(listing, address + instruction->size, &line))
		return false;
	if (options->lines && line.counts)
		line.user_source = find_user_source(&annotation->function, address, line.source);
	return (!options->source || add_source_text(listing, address, line.source)) &&
	       vec_append(&annotation->lines, line);
}

static enum sift_status add_instructions(struct listing *listing, struct sift_error *err)
{
	const struct function_code *code = &listing->code;
	struct instruction_text instruction;
	for (size_t offset = 0; offset < code->bytes.size; offset += instruction.size) {
		uint64_t address = code->address + offset;
		if (!disassemble(listing->annotator->disassembler, code_set_at(code, address),
				 (struct span){ code->bytes.data + offset, code->bytes.size - offset }, address,
				 &instruction))
			return fail(err, SIFT_UNSUPPORTED, "%s: the installed LLVM was built without its architecture",
				    listing->annotation->function.object->path);
		TRY_ALLOC(add_instruction(listing, offset, &instruction), err);
	}
	return SIFT_OK;
}

enum sift_status annotate_function(struct annotator *annotator, struct function_hits function,
				   struct event_columns columns, struct annotation *annotation, struct sift_error *err)
{
	*annotation = (struct annotation){ function, columns };
	TRY_ALLOC(annotation->totals = arena_array(&annotation->arena, struct event_total, columns.count), err);
	sum_function_hits(function, columns, annotation->totals);

	struct listing listing = { annotator, annotation, .next_hit = function.list };
	TRY(read_function_code(&annotator->code, function.object, function.symbol, &annotation->arena, &listing.code,
			       err));
	annotation->section = listing.code.section;
	annotation->start = listing.code.address;
	if (annotator->options.source || annotator->options.lines)
		annotation->has_dwarf = object_has_lines(function.object);
	enum sift_status status = add_instructions(&listing, err);
	table_free(&listing.furthest_lines);
	TRY(status);
	TRY_ALLOC(add_line_flows(annotation), err);
	return SIFT_OK;
}

void annotation_free(struct annotation *annotation)
{
	vec_free(&annotation->lines);
	arena_free(&annotation->arena);
}
