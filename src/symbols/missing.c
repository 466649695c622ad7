/* The closing notes on binaries whose symbols were missing or doubtful. */
#include "symbols/store.h"

enum { MOST_NAMED = 5 };
/* A binary that has some symbols is worth a word only if it left this share of all samples unnamed. */
#define STRIPPED_SHARE 0.01
#define JIT_FLAGS                                                                                                      \
	"(node --perf-basic-prof, python -X perf, java -XX:+DumpPerfMapAtExit, DOTNET_PerfMapEnabled=1, erl +JPperf "  \
	"true)"

struct loss {
	struct object *object;
	uint64_t samples;
};

static int compare_losses(const void *left, const void *right)
{
	const struct loss *a = left, *b = right;
	return a->samples != b->samples ? COMPARE(b->samples, a->samples) : COMPARE(a->object->id, b->object->id);
}

static const char *kernel_remedy(const struct object *object)
{
	if (object->contents->store->kernel.hidden)
		return "kallsyms hides its addresses from this user; run as root, or give a copy with --kallsyms";
	if (object->kind == OBJECT_MODULE && object->contents->store->kernel.ends_in_a_line)
		return "kallsyms ends within a line, as if it was cut short; give a whole one with --kallsyms";
	if (object->kind == OBJECT_MODULE)
		return "give the recorded boot's kallsyms with --kallsyms, or the module with --symfs";
	return "give the recorded kernel's symbols with --kallsyms or --vmlinux";
}

static const char *remedy(struct object *object)
{
	if (object->contents->unreadable)
		return object->contents->unreadable;
	if (is_kernel_code(object))
		return kernel_remedy(object);
	if (object->contents->jitdump)
		return "its jitdump does not list these addresses";
	if (object->contents->flaw)
		return arena_printf(&object->contents->arena, "the file %s", object->contents->flaw) ?: "";
	if (object->kind == OBJECT_JIT && !object->contents->text.data && !is_recording_host(object->contents->store))
		return "it was recorded on another host; run `perfsift archive` there, or give that host's map with "
		       "--symfs";
	if (object->kind == OBJECT_JIT)
		return object->contents->text.data ? "the file does not list these addresses"
						   : "not found; have the JIT write it " JIT_FLAGS;
	const struct object_images *images = object_images(object);
	if (images->runtime)
		return "it is stripped; install its debug symbols or give --debuginfod";
	if (object->may_be_generated && !images->refusal)
		return "it is no ELF file, and no perf map or jitdump lists these addresses; have the JIT write "
		       "one " JIT_FLAGS;
	if (object->kind == OBJECT_VDSO)
		return "give the recording host's build-id cache with --buildid-dir";
	if (images->refusal == REFUSED_BUILD_ID)
		return "the file there is another build; give the recorded one with --symfs or --buildid-dir";
	if (images->refusal == REFUSED_OTHER_HOST)
		return "it was recorded on another host, and the file here is newer or has another size; if it is the "
		       "same, give --symfs /";
	if (images->refusal == REFUSED_CHANGED)
		return "the file has changed since the recording; give the recorded one with --symfs";
	return "no readable ELF file there; give it with --symfs or --buildid-dir";
}

static enum note_kind kind_of_loss(const struct object *object)
{
	return object->contents->unreadable ? NOTE_DAMAGE : NOTE_WARNING;
}

static void note_loss(struct notes *notes, const struct loss *loss, uint64_t all_samples)
{
	struct build_id id = recorded_build_id(loss->object);
	char hex[BUILD_ID_TEXT_SIZE];
	notes_add(notes, kind_of_loss(loss->object), "no symbols for %.1f%% of samples in %s%s%s%s: %s",
		  100.0 * (double)loss->samples / (double)all_samples, loss->object->path, id.size ? " (build id " : "",
		  build_id_text(&id, hex), id.size ? ")" : "", remedy(loss->object));
}

static bool is_worth_noting(struct object *object, uint64_t samples, uint64_t all_samples)
{
	if (!samples || object->kind == OBJECT_ANONYMOUS || object->kind == OBJECT_JITDUMP ||
	    object->kind == OBJECT_KSYMBOL)
		return false;
	if (!object_table(object)->count && !object->contents->jitdump)
		return true;
	bool partial = object->kind == OBJECT_JIT || (object->kind == OBJECT_FILE &&
						      (!object_images(object)->symbols || object_images(object)->mini));
	return partial && (double)samples >= STRIPPED_SHARE * (double)all_samples;
}

/* One note for all, so that a tree of copied binaries does not fill the screen. */
static void note_doubts(struct object_store *store)
{
	vec_each(item, &store->objects) {
		struct object_contents *contents = (*item)->contents;
		if (!once_done(&contents->images_once) || !contents->images.layout)
			continue;
		/* On the host that recorded, the earlier of two files at a path is refused. */
		bool undecided = contents->replaced && (contents->store->options.symfs || !is_recording_host(store));
		const char *doubt = undecided ? "was replaced during the recording" : contents->doubt;
		if (doubt)
			notes_count(store->recording->notes, NOTE_WARNING,
				    "%s %s, and its map has no build id to check it by: its symbols may be wrong",
				    (*item)->path, doubt);
	}
}

/* A binary that only call stacks pass through costs no samples, but a rebuilt or unreadable one needs a word. */
static void note_refusal(struct notes *notes, struct object *object)
{
	struct object_contents *contents = object->contents;
	if (object->kind == OBJECT_FILE && once_done(&contents->images_once) &&
	    (contents->images.refusal || contents->unreadable) && !contents->images.layout)
		notes_count(notes, kind_of_loss(object), "no symbols for callers in %s: %s", object->path,
			    remedy(object));
}

/* As in perf this is no failure, but it is the likeliest cause of what is missing. */
static void note_absent_place(struct notes *notes, const char *flag, const char *path)
{
	if (path && *path && access(path, F_OK) != 0)
		notes_add(notes, NOTE_WARNING, "%s %s: %m", flag, path);
}

static void note_source(struct object *object)
{
	const struct object_images *images = &object->contents->images;
	const struct image *source =
		once_done(&object->contents->symbols_once) ? images->symbols ?: images->runtime : NULL;
	if (source)
		notes_add(object_notes(object), NOTE_WARNING, "%s: symbols from %s", object->path, source->path);
}

void object_store_note_missing(struct object_store *store, const uint64_t *unnamed_samples_by_id, size_t id_count,
			       uint64_t all_samples)
{
	struct notes *notes = store->recording->notes;
	AUTO_VEC VEC(struct loss) losses = { 0 };
	for (size_t id = 0; id < store->objects.count; id++) {
		struct loss loss = { store->objects.items[id], id < id_count ? unnamed_samples_by_id[id] : 0 };
		if (store->options.names_sources)
			note_source(loss.object);
		if (!loss.samples)
			note_refusal(notes, loss.object);
		if (is_worth_noting(loss.object, loss.samples, all_samples) && !vec_append(&losses, loss)) {
			note_no_memory(loss.object);
			return;
		}
	}
	if (losses.count) {
		note_absent_place(notes, "--symfs", store->options.symfs);
		note_absent_place(notes, "--buildid-dir", store->options.buildid_dir);
	}
	vec_sort(&losses, compare_losses);
	size_t named = losses.count == MOST_NAMED + 1 ? losses.count : MIN(losses.count, MOST_NAMED);
	uint64_t rest = 0;
	size_t others = 0;
	for (size_t i = 0; i < losses.count; i++) {
		if (i < named || losses.items[i].object->contents->unreadable) {
			note_loss(notes, &losses.items[i], all_samples);
		} else {
			rest += losses.items[i].samples;
			others++;
		}
	}
	if (rest)
		notes_add(notes, NOTE_WARNING,
			  "no symbols for %.1f%% of samples in %zu more binaries; buildid-list names them",
			  100.0 * (double)rest / (double)all_samples, others);
	note_doubts(store);
}
