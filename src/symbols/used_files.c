/* The files that a run has read, so that they can be given to another host. */
#include "symbols/store.h"

struct listing {
	cached_file_receiver *receive;
	void *context;
	struct sift_error *err;
};

static enum sift_status list_image(const struct listing *listing, struct image *image, struct cached_file file)
{
	if (!image_as_cached_file(image, &file))
		return fail(listing->err, SIFT_IO, "%s changed while it was being read", image->path);
	return listing->receive(listing->context, &file, listing->err);
}

static enum sift_status list_shared_file(const struct listing *listing, const struct object *object,
					 struct image *debug)
{
	struct image *shared = open_shared_file(object, debug);
	enum sift_status status = SIFT_OK;
	if (shared && shared_file_key(shared).size)
		status = list_image(listing, shared, (struct cached_file){ shared_file_key(shared), "dwz", "debug" });
	image_close(shared);
	return status;
}

static enum sift_status list_images(const struct listing *listing, struct object *object, struct cached_file file)
{
	const struct object_images *images = object_images(object);
	struct image *debug = images->debug && image_find_section(images->debug, ".debug_info") ? images->debug : NULL;
	struct image *second = debug && debug != images->runtime ? debug : images->mini ? NULL : images->symbols;
	file.kind = object->kind == OBJECT_VDSO ? "vdso" : "elf";
	if (images->runtime)
		TRY(list_image(listing, images->runtime, file));
	file.kind = "debug";
	if (second && second != images->runtime)
		TRY(list_image(listing, second, file));
	return debug ? list_shared_file(listing, object, debug) : SIFT_OK;
}

static enum sift_status list_text(const struct listing *listing, struct span text, const char *kind,
				  struct cached_file file)
{
	file.kind = kind;
	file.bytes = text.data;
	file.size = text.size;
	return text.size ? listing->receive(listing->context, &file, listing->err) : SIFT_OK;
}

static enum sift_status list_object(const struct listing *listing, struct object *object)
{
	struct cached_file file = { object_key(object), object->contents->file_path };
	if (object->kind == OBJECT_JIT || object->kind == OBJECT_JITDUMP) {
		AUTO_BLOB struct blob text = read_jit_file(object);
		return list_text(listing, blob_span(text), "jit", file);
	}
	TRY(list_images(listing, object, file));
	if (!is_kernel_code(object) || object_images(object)->symbols || !object_table(object)->count)
		return SIFT_OK;
	AUTO(out_free) struct out text = { 0 };
	print_kallsyms(&text, object);
	TRY(out_flush(&text, listing->err));
	return list_text(listing, (struct span){ (const uint8_t *)text.data, text.size }, "kallsyms", file);
}

enum sift_status object_store_list_used_files(struct object_store *store, cached_file_receiver *receive, void *context,
					      struct sift_error *err)
{
	vec_each(object, &store->objects)
		if (once_done(&(*object)->contents->symbols_once))
			TRY(list_object(&(struct listing){ receive, context, err }, *object));
	return SIFT_OK;
}
