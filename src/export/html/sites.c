#include "export/html/sites.h"

#include <inttypes.h>
#include <stdio.h>

#include "symbols/binary.h"

/* The first two are for each recording, and the others for the page. */
enum { MOST_ROUTINES = 300, MOST_SITES = 20000, MOST_LISTINGS = 40, MOST_LISTED_BYTES = 160000 };

/* Only the used part of `inlined` is kept. */
struct site {
	uint64_t offset; /* in the function; without a symbol, in the object */
	int32_t routine, line, touch;
	uint32_t depth;
	uint32_t inlined[MAX_INLINE_DEPTH]; /* functions, innermost first */
};

struct placer {
	struct sites *sites;
	const struct page_input *input;
	struct line_finder lines;
	struct lister lister;
};

static void placer_free(struct placer *placer)
{
	lister_free(&placer->lister);
	line_finder_free(&placer->lines);
}

/* After a failure the texts have failed, and this gives 0. */
static uint32_t enter(struct placer *placer, struct interner *list, const void *item, size_t size)
{
	uint32_t id = intern(list, item, size);
	placer->input->texts->failed |= id == INTERN_FAILED;
	return id == INTERN_FAILED ? 0 : id;
}

static const char *binary_of(struct placer *placer, const struct object *object)
{
	return page_keep(placer->input->texts,
			 object ? page_binary_name(object->kind, object->short_name) : "[unknown]");
}

static uint32_t function_of(struct placer *placer, const struct frame *frame, const struct symbol *symbol)
{
	bool inlined = symbol != frame->symbol, kernel = frame->mode == MODE_KERNEL || frame->mode == MODE_GUEST_KERNEL;
	struct named_code code = { page_keep(placer->input->texts, symbol_name(frame->object, symbol)),
				   binary_of(placer, frame->object), inlined ? 0 : symbol->start,
				   kind_of_code(inlined, kernel, frame->object->kind) };
	return enter(placer, &placer->sites->functions, &code, sizeof code);
}

/* NULL when memory runs out. */
static struct routine *routine_of(struct placer *placer, const struct frame *frame)
{
	struct sites *sites = placer->sites;
	struct routine routine = { frame->symbol ? (int32_t)function_of(placer, frame, frame->symbol) : NO_NUMBER,
				   binary_of(placer, frame->object) };
	char hex[BUILD_ID_TEXT_SIZE];
	struct build_id id = frame->object ? known_build_id(frame->object) : (struct build_id){ 0 };
	const char *build = id.size || !frame->object ? build_id_text(&id, hex) : frame->object->path;
	const uint64_t key[] = { (uint64_t)routine.function, (uintptr_t)routine.binary,
				 (uintptr_t)page_keep(placer->input->texts, build) };
	uint32_t number = intern(&sites->routine_keys, key, sizeof key);
	if (number == INTERN_FAILED || (number == sites->routines.count && !vec_append(&sites->routines, routine)))
		return NULL;
	return &sites->routines.items[number];
}

static enum sift_status list_routine(struct placer *placer, struct routine *routine, const struct frame *frame,
				     struct sift_error *err)
{
	struct sites *sites = placer->sites;
	uint64_t size = frame->symbol ? frame->symbol->end - frame->symbol->start : 0;
	if (!size || routine->listing.instructions.count || sites->listings == MOST_LISTINGS ||
	    size > MOST_LISTED_BYTES - sites->listed_bytes)
		return SIFT_OK;
	TRY(list_function(&placer->lister, frame, &routine->listing, err));
	sites->listings += !routine->listing.obstacle;
	sites->listed_bytes += routine->listing.obstacle ? 0 : size;
	return SIFT_OK;
}

/* Without a routine, only for its members. */
static void place_spot(struct placer *placer, struct spot *spot, struct routine *routine)
{
	struct sites *sites = placer->sites;
	const struct frame *frame = spot->frame;
	struct site site = { 0, NO_NUMBER, NO_NUMBER, spot->touch };
	if (routine) {
		const struct symbol *calls[MAX_INLINE_DEPTH];
		site.routine = (int32_t)(routine - sites->routines.items);
		site.offset = frame->address - (frame->symbol ? frame->symbol->start : 0);
		site.line = source_line_at(&placer->lines, frame->object, frame->address);
		if (frame->symbol && placer->input->inlines)
			site.depth = object_inlined_calls(frame->object, frame->address, frame->symbol, calls);
		for (uint32_t i = 0; i < site.depth; i++)
			site.inlined[i] = function_of(placer, frame, calls[i]);
		listing_mark_samples(&routine->listing, site.offset);
	}
	spot->site = (int32_t)enter(placer, &sites->list, &site,
				    offsetof(struct site, inlined) + site.depth * sizeof *site.inlined);
}

static int compare_heats(const void *left, const void *right)
{
	return COMPARE(*(const double *)right, *(const double *)left);
}

/* The heat above which the spots of the first runs are few enough; negative if all are. */
static bool find_least_heat(const struct spots *spots, size_t runs, size_t most, double *least)
{
	AUTO_VEC VEC(double) heats = { 0 };
	for (const struct spot_run *run = spots->runs.items; runs--; run++)
		for (size_t i = 0; i < run->count; i++)
			if (!vec_append(&heats, run->first[i].heat))
				return false;
	vec_sort(&heats, compare_heats);
	*least = heats.count > most ? heats.items[most] : -1;
	return true;
}

enum sift_status sites_add(struct sites *sites, struct spots *spots, const struct page_input *input,
			   struct sift_error *err)
{
	AUTO(placer_free) struct placer placer = { sites, input, { &sites->lines, input }, { &placer.lines } };
	placer.lines.files.search.symfs = input->options->symfs;
	size_t runs = MIN(spots->runs.count, MOST_ROUTINES);
	double least;
	/* Many recordings of different programs would otherwise fill the page. */
	size_t most = sites->list.entries.count / 2 < MOST_SITES ? MOST_SITES : MOST_SITES / 20;
	TRY_ALLOC(find_least_heat(spots, runs, most, &least), err);
	for (const struct spot_run *run = spots->runs.items; runs--; run++) {
		struct routine *routine = routine_of(&placer, run->first->frame);
		TRY_ALLOC(routine, err);
		TRY(list_routine(&placer, routine, run->first->frame, err));
		for (size_t i = 0; i < run->count; i++)
			if (run->first[i].heat > least)
				place_spot(&placer, &run->first[i], routine);
	}
	vec_each(spot, &spots->list)
		if (spot->site == NO_NUMBER && spot->touch != NO_NUMBER)
			place_spot(&placer, spot, NULL);
	TRY_ALLOC(!input->texts->failed, err);
	return SIFT_OK;
}

bool sites_link(struct sites *sites, struct call_nodes *tree, const struct collapsed *collapsed)
{
	vec_each(entry, &sites->functions.entries) {
		uint32_t function = call_nodes_function(tree, collapsed, *(const struct named_code *)entry->data);
		if (function == INTERN_FAILED || !vec_append(&sites->page_functions, function))
			return false;
	}
	return true;
}

static void write_routine(struct json *json, const struct sites *sites, const struct routine *routine)
{
	json_open_object(json, NULL);
	json_signed(json, "fn",
		    routine->function == NO_NUMBER ? NO_NUMBER
						   : (int64_t)sites->page_functions.items[routine->function]);
	json_text(json, "binary", routine->binary);
	listing_write(json, &routine->listing);
	json_close_object(json);
}

static const struct site *site_at(const struct sites *sites, size_t id)
{
	return (const struct site *)sites->list.entries.items[id].data;
}

/* As text, since an address may be too large for a script's numbers. */
static void write_offset(struct json *json, const struct site *site)
{
	char hex[sizeof "ffffffffffffffff"];
	snprintf(hex, sizeof hex, "%" PRIx64, site->offset);
	json_text(json, NULL, hex);
}

static void write_inlined(struct json *json, const struct sites *sites, const struct site *site)
{
	JSON_COLUMN(json, NULL, site->depth, json_unsigned(json, NULL, sites->page_functions.items[site->inlined[i]]));
}

void sites_write(struct json *json, const struct sites *sites)
{
	size_t count = sites->list.entries.count;
	JSON_COLUMN(json, "routines", sites->routines.count, write_routine(json, sites, &sites->routines.items[i]));
	json_open_object(json, "sites");
	JSON_COLUMN(json, "routine", count, json_signed(json, NULL, site_at(sites, i)->routine));
	JSON_COLUMN(json, "offset", count, write_offset(json, site_at(sites, i)));
	JSON_COLUMN(json, "line", count, json_signed(json, NULL, site_at(sites, i)->line));
	JSON_COLUMN(json, "touch", count, json_signed(json, NULL, site_at(sites, i)->touch));
	JSON_COLUMN(json, "inlined", count, write_inlined(json, sites, site_at(sites, i)));
	json_close_object(json);
	source_lines_write(json, &sites->lines);
}

void sites_free(struct sites *sites)
{
	interner_free(&sites->functions);
	vec_free(&sites->page_functions);
	interner_free(&sites->routine_keys);
	vec_each(routine, &sites->routines)
		vec_free(&routine->listing.instructions);
	vec_free(&sites->routines);
	interner_free(&sites->list);
	source_lines_free(&sites->lines);
}
