/*
 * The ELF files behind an object, for the layers that need more than names. They are searched for on first use,
 * checked against the recording, and kept as long as the store. Any thread may call all of this.
 */
#pragma once

#include "symbols/elf/image.h"
#include "symbols/index/memo.h"
#include "symbols/object.h"

/* The file that ran, with its code and .eh_frame. NULL if it is missing or is not the recorded one. */
struct image *object_runtime_image(struct object *object);
/* The file with .debug_info or .debug_frame, which may be the one that ran; or NULL. Both have the same addresses. */
struct image *object_debug_image(struct object *object);

/* The recorded id, else that of the file that ran. Its size is 0 if there is neither. */
static inline struct build_id known_build_id(struct object *object)
{
	struct build_id id = recorded_build_id(object);
	const struct image *image = id.size ? NULL : object_runtime_image(object);
	return image ? image->build_id : id;
}

bool object_is_go(struct object *object);

/* Between the object's addresses (file offsets, for a mapped file) and ELF addresses. False without an image. */
bool object_to_elf_address(struct object *object, uint64_t address, uint64_t *elf_address);
bool object_from_elf_address(struct object *object, uint64_t elf_address, uint64_t *address);

enum memo_kind { MEMO_INLINES, MEMO_LINES, MEMO_TYPES, MEMO_KIND_COUNT };

/* The answers from its debug information that earlier runs have kept, by ELF address. NULL if none are kept. */
struct memo *object_memo(struct object *object, enum memo_kind kind);
/* This run's answers came with a warning, or from files that the memos know nothing of, and so are not to be kept. */
void object_distrust_memos(const struct object *object);
