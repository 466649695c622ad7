/* Puts the calls that were inlined at each address of a stack before that address's own frame. */
#include "resolve/resolver.h"
#include "symbols/dwarf/source.h"

static const struct inline_frames nothing_inlined;

static const struct inline_frames *share_frames(struct frames *frames, const struct frame *frame,
						const struct symbol *const *calls, uint32_t call_count)
{
	uint32_t count = call_count + 1;
	struct inline_frames *made = arena_alloc(&frames->arena, sizeof *made + count * sizeof *made->frames);
	if (!made || !vec_reserve(&frames->list, frames->list.count + count))
		return NULL;
	made->count = count;
	for (uint32_t depth = 0; depth < count; depth++) {
		/* As in perf, a function that is inlined into itself stays one symbol. */
		bool inlined = depth < call_count && !same_text(symbol_name(frame->object, calls[depth]), frame->name);
		const struct symbol *symbol = inlined ? calls[depth] : frame->symbol;
		struct frame *part = &made->frames[depth];
		*part = (struct frame){ .object = frame->object,
					.symbol = symbol,
					.name = symbol_name(frame->object, symbol),
					.address = frame->address,
					.id = (uint32_t)frames->list.count,
					.mode = frame->mode,
					.inline_depth = (uint8_t)depth,
					.inlined = inlined,
					.of_return = frame->of_return,
					.after_call = frame->after_call };
		if (frames->filter)
			part->filtered = filter_frame(frames->filter, part);
		frames->list.items[frames->list.count++] = part;
	}
	return made;
}

/* NULL when memory runs out. */
static const struct inline_frames *find_inlines(struct frames *frames, struct frame *frame)
{
	const struct symbol *calls[MAX_INLINE_DEPTH];
	uint32_t count = frame->symbol
				 ? object_inlined_calls(frame->object, frame_code_address(frame), frame->symbol, calls)
				 : 0;
	if (!count) {
		atomic_store_explicit(&frame->inlines, &nothing_inlined, memory_order_release);
		return &nothing_inlined;
	}
	pthread_mutex_lock(&frames->lock);
	if (!frame->inlines)
		frame->inlines = share_frames(frames, frame, calls, count);
	pthread_mutex_unlock(&frames->lock);
	return frame->inlines;
}

const struct inline_frames *visit_inline_frames(const struct visit *visit, const struct frame *frame)
{
	const struct inline_frames *inlines = atomic_load_explicit(&frame->inlines, memory_order_acquire);
	return inlines ? inlines : find_inlines(visit->resolver->frames, (struct frame *)frame);
}

bool add_inline_frames(struct resolver *resolver)
{
	size_t count = resolver->stack.count, total = count;
	for (size_t i = 0; i < count; i++) {
		const struct frame *frame = resolver->stack.items[i].frame;
		const struct inline_frames *inlines = atomic_load_explicit(&frame->inlines, memory_order_acquire);
		if (LIKELY(inlines == &nothing_inlined))
			continue;
		if (!inlines && !(inlines = find_inlines(resolver->frames, (struct frame *)frame)))
			return false;
		total += inlines->count ? inlines->count - 1 : 0;
	}
	if (!vec_reserve(&resolver->stack, total))
		return false;
	resolver->stack.count = total;

	/* From the back, until the entries that are left are already in their places. */
	for (struct stack_entry *entries = resolver->stack.items; total > count;) {
		struct stack_entry entry = entries[--count];
		const struct inline_frames *inlines = atomic_load_explicit(&entry.frame->inlines, memory_order_relaxed);
		if (!inlines->count)
			entries[--total] = entry;
		for (uint32_t depth = inlines->count; depth--;)
			entries[--total] = (struct stack_entry){ &inlines->frames[depth], entry.ip };
	}
	return true;
}
