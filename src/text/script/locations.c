/* Addresses with their symbols and objects: the ip, the call stack and addr. */
#include "resolve/source_text.h"
#include "symbols/binary.h"
#include "text/script/printer.h"

enum { ADDRESS_WIDTH = 16, PADDED_DSO_WIDTH = 50 };

static size_t naming_style(field_set fields)
{
	return bit_field(fields, FIELD_SYM, NAMING_FIELDS);
}

/* A location's text holds for a whole symbol, but for two numbers. They lie from `start` to `end`, or are absent. */
struct gap {
	uint32_t start, end;
};

struct location {
	const char *text;
	uint32_t size;
	struct gap symbol_offset, object_offset;
};

static struct gap format_offset(uint64_t offset, struct out *out)
{
	out_text(out, "+0x");
	uint32_t start = (uint32_t)out->size;
	out_hex(out, offset, 0);
	return (struct gap){ start, (uint32_t)out->size };
}

static const char *object_label(struct object *object, bool kernel_paths)
{
	if (!object)
		return "[unknown]";
	const struct image *image = kernel_paths && object->kind == OBJECT_KERNEL ? object_runtime_image(object) : NULL;
	return image ? image->path : object->unlisted_module && !kernel_paths ? object->short_name : object->path;
}

/* Says where in `out` the numbers are. */
static struct location format_location(const struct frame *frame, field_set fields, struct out *out)
{
	struct location location = { 0 };
	if (fields & FIELD(SYM)) {
		out_char(out, ' ');
		out_name(out, frame->name ? frame->name : "[unknown]", 0);
		if (frame->symbol && fields & FIELD(SYMOFF))
			location.symbol_offset = format_offset(frame->address - frame->symbol->start, out);
	}
	if (fields & FIELD(DSO) && !frame->inlined) {
		out_text(out, " (");
		out_name(out, object_label(frame->object, fields & FIELD(KERNEL_PATH)),
			 fields & FIELD(PADDED_DSO) ? -PADDED_DSO_WIDTH : 0);
		if (fields & FIELD(DSOFF) && frame->object && object_has_offsets(frame->object))
			location.object_offset = format_offset(frame->address, out);
		out_char(out, ')');
	}
	if (fields & FIELD(SRCLINE) && frame->object) {
		out_text(out, "\n  ");
		print_source_line(out, frame, FALLBACK_OBJECT);
	}
	print_inlined_mark(out, frame);
	return location;
}

/* What the text depends on, but for its numbers. */
static uintptr_t subject_of(const struct frame *frame, field_set fields)
{
	if (fields & FIELD(SRCLINE))
		return (uintptr_t)frame;
	return frame->symbol ? (uintptr_t)frame->symbol : (uintptr_t)frame->object;
}

/* NULL when memory runs out. */
static const struct location *add_location(struct printer *printer, const struct frame *frame, field_set fields)
{
	printer->scratch.size = 0;
	struct location location = format_location(frame, fields, &printer->scratch);
	struct location *kept = arena_new(&printer->arena, struct location);
	union table_value *place = table_put(&printer->locations, subject_of(frame, fields), naming_style(fields));
	size_t size;
	if (!kept || !place || !(location.text = printer_keep_scratch(printer, &size)))
		return NULL;
	location.size = (uint32_t)size;
	*kept = location;
	return place->pointer = kept;
}

static inline uint32_t fill_gap(const char *text, uint32_t from, struct gap gap, uint64_t number, struct out *out)
{
	if (!gap.end)
		return from;
	copy_text(out, text + from, gap.start - from);
	out_hex(out, number, 0);
	return gap.end;
}

void print_location(struct printer *printer, const struct frame *frame, field_set fields, bool spaced, struct out *out)
{
	const struct location *location =
		frame ? table_get(&printer->locations, subject_of(frame, fields), naming_style(fields)).pointer : NULL;
	if (UNLIKELY(!location) && !(frame && (location = add_location(printer, frame, fields)))) {
		printer_out_of_memory(printer);
		return;
	}
	uint32_t from = !spaced && location->size;
	if (frame->symbol)
		from = fill_gap(location->text, from, location->symbol_offset, frame->address - frame->symbol->start,
				out);
	from = fill_gap(location->text, from, location->object_offset, frame->address, out);
	copy_text(out, location->text + from, location->size - from);
}

void prefetch_locations(void *state, const struct frame *const *frames, size_t count)
{
	const struct printer *printer = state;
	if (!printer->layout || printer->layout->stacks || !printer->locations.count)
		return;
	field_set fields = printer->layout->fields;
	for (size_t i = 0; i < count; i++) {
		table_prefetch(&printer->locations, subject_of(frames[i], fields), naming_style(fields));
		__builtin_prefetch(frames[i]->symbol);
	}
	for (size_t i = 0; i < count; i++) {
		const char *location =
			table_get(&printer->locations, subject_of(frames[i], fields), naming_style(fields)).pointer;
		if (!location)
			continue;
		/* Its text follows it in the arena. */
		__builtin_prefetch(location);
		__builtin_prefetch(location + CACHE_LINE);
	}
}

static void format_stack_line(struct stack_entry entry, field_set fields, struct out *out)
{
	out_char(out, '\t');
	out_hex(out, entry.ip, ADDRESS_WIDTH);
	format_location(entry.frame, fields, out);
	out_char(out, '\n');
}

bool is_listed(const char *name, const char *list)
{
	size_t length = strlen(name);
	for (const char *at = list; length && (at = strstr(at, name)); at++) {
		if ((at == list || at[-1] == ',') && (!at[length] || at[length] == ','))
			return true;
	}
	return false;
}

/* One text holds the lines of all the calls that were inlined at the address. */
static void cache_stack_lines(struct printer *printer, const struct visit *visit, struct stack_entry entry,
			      struct frame_text *cached)
{
	const char *stop_at = printer->script->options->stop_at;
	const struct inline_frames *inlines = visit_inline_frames(visit, entry.frame);
	if (!inlines) {
		printer_out_of_memory(printer);
		return;
	}
	printer->scratch.size = 0;
	for (uint32_t depth = 0; depth < MAX(inlines->count, 1) && !cached->ends_stack; depth++) {
		const struct frame *frame = inlines->count ? &inlines->frames[depth] : entry.frame;
		format_stack_line((struct stack_entry){ frame, entry.ip }, printer->layout->fields, &printer->scratch);
		cached->ends_stack = stop_at && frame->name && is_listed(frame->name, stop_at);
	}
	size_t size;
	cached->text = printer_keep_scratch(printer, &size);
	cached->size = (uint32_t)size;
	cached->ip = entry.ip;
}

/* Another process has the same code at another address. Each of the text's lines that has a tab has the address. */
static void change_address(struct frame_text *cached, uint64_t ip)
{
	char digits[ADDRESS_WIDTH];
	memset(digits, ' ', sizeof digits);
	cached->ip = ip;
	size_t at = sizeof digits;
	do
		digits[--at] = "0123456789abcdef"[ip & 15];
	while (ip >>= 4);

	const char *end = cached->text + cached->size;
	for (char *tab = cached->text; tab; tab = memchr(tab, '\t', (size_t)(end - tab)))
		tab = mempcpy(tab + 1, digits, sizeof digits);
}

static void print_stack_lines(struct printer *printer, const struct visit *visit, struct stack stack, struct out *out)
{
	__auto_type cache = &printer->stack_lines[naming_style(printer->layout->fields)];
	/* Here the cache misses overlap; below, each would wait for the copy before it. */
	for (uint32_t i = 0; i < stack.count; i++)
		if (LIKELY(stack.entries[i].frame->id < cache->count))
			__builtin_prefetch(cache->items[stack.entries[i].frame->id].text);
	for (uint32_t i = 0; i < stack.count; i++) {
		struct stack_entry entry = stack.entries[i];
		if (UNLIKELY(!vec_extend_to(cache, (size_t)entry.frame->id + 1))) {
			printer_out_of_memory(printer);
			return;
		}
		struct frame_text *cached = &cache->items[entry.frame->id];
		if (UNLIKELY(!cached->text))
			cache_stack_lines(printer, visit, entry, cached);
		else if (cached->ip != entry.ip)
			change_address(cached, entry.ip);
		copy_text(out, cached->text, cached->size);
		if (UNLIKELY(cached->ends_stack))
			return;
	}
}

/* A chain whose user part was deferred and has not been joined to it ends with a cookie in its place. */
static bool ends_with_cookie(struct words chain, struct stack stack)
{
	return chain.count >= 2 && words_at(chain, chain.count - 2) == CONTEXT_USER_DEFERRED &&
	       words_at(chain, chain.count - 1) == stack.entries[stack.count - 1].ip;
}

static void print_stack(struct printer *printer, const struct visit *visit, struct out *out)
{
	struct stack stack = { 0 };
	if (LIKELY(printer->script->max_stack && printer->status == SIFT_OK))
		printer->status = visit_stack_without_inlines(visit, &stack, printer->err);
	if (UNLIKELY(printer->status != SIFT_OK))
		return;
	bool cookie = stack.count && attr_has(&visit->event->attr, ATTR_DEFER_CALLCHAIN) &&
		      !printer->script->joins_deferred && ends_with_cookie(visit->sample.chain, stack);
	stack.count -= cookie;
	out_char(out, '\n');
	print_stack_lines(printer, visit, stack, out);
	if (cookie) {
		struct stack_entry entry = { &(struct frame){ .name = "(cookie)" }, stack.entries[stack.count].ip };
		format_stack_line(entry, printer->layout->fields, out);
	}
}

void print_deferred_stack(struct printer *printer, const struct visit *visit, struct words chain, struct out *out)
{
	out_char(out, '\n');
	for (uint32_t i = 0; i < MIN(chain.count, printer->script->max_stack); i++) {
		struct stack_entry entry = { .ip = words_at(chain, i) };
		entry.frame = (i ? visit_return_frame : visit_frame)(visit, MODE_USER, entry.ip);
		if (!entry.frame) {
			printer_out_of_memory(printer);
			return;
		}
		print_stack_lines(printer, visit, (struct stack){ &entry, 1 }, out);
	}
}

/* An instruction trace passes the same few addresses over and over, so the whole text of each is kept. */
static inline void print_traced_address(struct printer *printer, const struct frame *frame, uint64_t ip,
					struct out *out)
{
	field_set fields = printer->layout->fields;
	__auto_type cache = &printer->traced_addresses[naming_style(fields)];
	if (UNLIKELY(!frame || !vec_extend_to(cache, (size_t)frame->id + 1))) {
		printer_out_of_memory(printer);
		return;
	}
	struct frame_text *cached = &cache->items[frame->id];
	if (LIKELY(cached->text && cached->ip == ip)) {
		copy_text(out, cached->text, cached->size);
		return;
	}
	size_t start = out->size, size;
	out_hex(out, ip, ADDRESS_WIDTH);
	print_location(printer, frame, fields, true, out);
	if (cached->text || out->failure)
		return;
	printer->scratch.size = 0;
	out_bytes(&printer->scratch, out->data + start, out->size - start);
	cached->text = printer_keep_scratch(printer, &size);
	cached->size = (uint32_t)size;
	cached->ip = ip;
}

void print_ip_field(struct printer *printer, const struct visit *visit, struct out *out)
{
	if (printer->layout->stacks) {
		print_stack(printer, visit, out);
		return;
	}
	if (visit->sample.traced.executed) {
		out_char(out, ' ');
		print_traced_address(printer, visit->frame, visit->sample.ip, out);
		return;
	}
	out_hex(out, visit->sample.ip, ADDRESS_WIDTH + 1);
	print_location(printer, visit->frame, printer->layout->fields, true, out);
}

void print_addr_field(struct printer *printer, const struct visit *visit, struct out *out)
{
	out_hex(out, visit->sample.addr, ADDRESS_WIDTH);
	if (!printer->layout->names_addr)
		return;
	struct place place = visit_place(visit, visit->sample.addr);
	struct frame frame = { .object = place.map.object, .symbol = place.symbol, .address = place.address };
	if (place.symbol)
		frame.name = symbol_name(place.map.object, place.symbol);
	print_location(printer, &frame, printer->layout->fields & ~FIELD(SRCLINE), true, out);
}

void print_branch_target_field(struct printer *printer, const struct visit *visit, struct out *out)
{
	out_text(out, " => ");
	if (visit->sample.traced.executed)
		print_traced_address(printer, visit_frame_any_mode(visit, visit->sample.addr), visit->sample.addr, out);
	else
		print_addr_field(printer, visit, out);
}

void print_branch_srcline_field(struct printer *printer, const struct visit *visit, struct out *out)
{
	print_location(printer, visit->frame, FIELD(SRCLINE), true, out);
}
