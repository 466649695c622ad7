/* The files that name code: a jitdump, a JIT's map or kallsyms, and an ELF file. */
#include "export/inject/jit_elf.h"
#include "file/read/open.h"
#include "fuzz/targets.h"
#include "symbols/dwarf/source.h"
#include "symbols/jit/jit.h"
#include "symbols/names/brief.h"
#include "symbols/store.h"
#include "unwind/rulebook.h"

#define KERNEL_START UINT64_C(0xffffffff81000000)
#define MODULE_START UINT64_C(0xffffffffc0000000)

struct host {
	struct notes notes;
	struct recording *recording;
	struct object_store *store;
};

static void host_free(struct host *host)
{
	object_store_free(host->store);
	recording_close(host->recording);
	notes_free(&host->notes);
}

/* The input is the one file of a machine, under every name by which it may be wanted. */
static void host_init(struct host *host, struct span input)
{
	static const char *recording, *root, *file;
	if (!recording) {
		struct builder *b = builder_new(LITTLE);
		build_event(b, "cycles", .flags = BIT(ATTR_USE_CLOCKID), .clockid = 1);
		build_sample(b, 0, .pid = 1);
		recording = builder_save(b, AS_FILE);
		root = temp_path("root");
		file = write_text(temp_path("root/file"), "");
		require(link(file, temp_path("root/jit-1.dump")) == 0 &&
			link(file, temp_path("root/tmp/perf-1.map")) == 0);
	}
	write_bytes(file, input);
	*host = (struct host){ NOTES_EMPTY };
	struct sift_error err;
	require(recording_open(recording, &host->notes, &host->recording, &err) == SIFT_OK);
	struct symbol_options options = { .symfs = root, .kallsyms = file, .buildid_dir = root };
	host->store = object_store_new(host->recording, &options);
}

static struct object *object_at(struct host *host, enum cpu_mode mode, uint64_t start, const char *path)
{
	struct mmap_record mmap = { 1, 1, start, 0x100000, .protection = MAP_PROT_EXEC, .path = path };
	struct map map;
	struct sift_error err;
	require(object_store_map(host->store, &mmap, mode, &map, &err) == SIFT_OK);
	return map.object;
}

static void name_all(struct object *object)
{
	size_t count = object_table(object)->count;
	const struct symbol *symbols = object_table(object)->symbols;
	for (size_t i = 0; i < count; i++) {
		const char *name = symbol_name(object, &symbols[i]);
		require(name && match_name(name, name) == NAME_EQUAL);
		match_name(name, "a::b");
		const struct symbol *found = object_find_symbol(object, symbols[i].start);
		require(!found || (found->start <= symbols[i].start && symbols[i].start <= found->end));
	}
}

static void make_elf_files(struct object *dump)
{
	enum { MOST_FILES = 64 };
	if (jitdump_timing(dump) == JIT_UNPLACED)
		return;
	uint64_t bias = jit_line_bias(dump);
	struct jit_code code;
	for (size_t number = 0; number < MOST_FILES && jitdump_code_at(dump, number, &code); number++) {
		AUTO(packer_free) struct packer file = { 0 };
		require(pack_jit_elf(&file, &code, bias).size && file.out.size > JIT_TEXT_OFFSET + code.bytes.size);
	}
}

static void run_jitdump(struct span input, uint8_t setting)
{
	AUTO(host_free) struct host host;
	host_init(&host, input);
	struct object *dump = object_at(&host, MODE_USER, 0, "/jit-1.dump");
	require(jit_link_dump(host.store, dump, 1, 0));
	name_all(dump);
	make_elf_files(dump);
	AUTO(rulebook_free) struct rulebook book = { 0 };
	struct cursor in = cursor_over(input, setting & 1);
	while (cursor_left(&in) >= 8) {
		struct object *object = object_at(&host, MODE_USER, 0, "//anon");
		struct jit_place place = jit_find_code(object, cursor_u64(&in), setting);
		require(place.object != dump ||
			(place.address < input.size && rulebook_compile(&book, dump, place.address)));
	}
}

static void jitdump_seeds(seed_taker *take)
{
	for (uint8_t big_endian = 0; big_endian < 2; big_endian++) {
		AUTO(packer_free) struct packer dump = { .big_endian = big_endian };
		const uint32_t header[] = { 0x4a695444, 1, 40, 62, 0, 1, 0, 0, 0, 0 };
		for (size_t i = 0; i < COUNT_OF(header); i++)
			pack_u32(&dump, header[i]);
		const uint32_t unwinding[] = { 4,
					       92,
					       0,
					       0,
					       52,
					       0,
					       0,
					       0,
					       0,
					       0,
					       20,
					       0,
					       0x00527a01,
					       0x01107801,
					       0x08070c1b,
					       0x0190,
					       24,
					       28,
					       (uint32_t)-48,
					       16,
					       0x100e4100,
					       0x0e450286,
					       8 };
		for (size_t i = 0; i < COUNT_OF(unwinding); i++)
			pack_u32(&dump, unwinding[i]);
		for (uint64_t index = 1; index <= 2; index++) {
			pack_u32(&dump, 0);
			pack_u32(&dump, 80);
			pack_words(&dump, WORDS(index, 1, 0x5000, 0x5000, 16, index));
			pack_string(&dump, index == 1 ? "_Z1fv" : "La;b()V");
			pack_zeros(&dump, 16);
		}
		pack_u32(&dump, 1);
		pack_u32(&dump, 64);
		pack_words(&dump, WORDS(3, 1, 0x6000, 0x5000, 0x6000, 16, 2));
		take(packer_bytes(&dump), 8 | big_endian);
	}
}

static void run_text_maps(struct span input, uint8_t is_kallsyms)
{
	AUTO(host_free) struct host host;
	host_init(&host, input);
	if (is_kallsyms & 1) {
		struct object *kernel = object_at(&host, MODE_KERNEL, KERNEL_START, "[kernel.kallsyms]_text");
		name_all(object_at(&host, MODE_KERNEL, MODULE_START, "/lib/modules/ext4.ko"));
		name_all(kernel);
		object_store_kernel_map(host.store, MODULE_START + 16, NULL, &(struct map){ 0 });
	} else {
		name_all(object_at(&host, MODE_USER, 0, "//anon"));
	}
}

static void text_map_seeds(seed_taker *take)
{
	const char *map = "\xef\xbb\xbf"
			  "5000 20 JS:*first a.js:1\r\n\n0x5010 0x40 second\n5000 0 third";
	const char *kallsyms = "ffffffff81000000 T _text\nffffffff81000000 t alias\nffffffff81000040 W weak\r\n"
			       "ffffffff81001000 T _etext\nffffffffc0000000 t ext4_read\t[ext4]\n"
			       "ffffffffc0001000 t bpf_prog_1\t[bpf]\nffffffff81002000 D data\n";
	take((struct span){ (const uint8_t *)map, strlen(map) }, 0);
	take((struct span){ (const uint8_t *)kallsyms, strlen(kallsyms) }, 1);
}

/* DWARF is parsed by libdw, which has fuzzers of its own, so the seeds have none. */
static void run_binary(struct span input, uint8_t setting)
{
	AUTO(host_free) struct host host;
	host_init(&host, input);
	struct object *object = object_at(&host, MODE_USER, 0, "/file");
	name_all(object);
	AUTO(rulebook_free) struct rulebook book = { 0 };
	size_t count = object_table(object)->count;
	const struct symbol *symbols = object_table(object)->symbols;
	for (size_t i = 0; i < MIN(count, 16); i++) {
		require(rulebook_compile(&book, object, symbols[i].start + setting));
		const struct symbol *calls[MAX_INLINE_DEPTH];
		if (object_go_table(object))
			object_source_line(
				object, symbols[i].start + setting,
				object_inlined_calls(object, symbols[i].start + setting, &symbols[i], calls));
	}
}

static void binary_seeds(seed_taker *take)
{
	const char *source = "int g(void); int data; int f(void) { return g() + data; }";
	static const char *const targets[] = { "x86_64", "i386", "aarch64", "armv7", "powerpc64le", "powerpc64" };
	for (size_t i = 0; i < COUNT_OF(targets); i++)
		take(read_bytes(compile("clang", "small.c", source, textf("--target=%s-linux-gnu", targets[i]), "-O1",
					"-fPIC", "-shared", "-nostdlib", "-fuse-ld=lld", "-funwind-tables",
					"-Wl,--build-id,-z,max-page-size=16")),
		     4);
	take(read_bytes(compile("gcc", "go.s", read_text(fixture_path("symbols/programs/go_table.s")), "-nostdlib",
				"-static", "-s", "-Wl,--build-id,-e,0,-z,max-page-size=16")),
	     4);
}

const struct fuzz_target fuzz_jitdump = { "jitdump", run_jitdump, jitdump_seeds };
const struct fuzz_target fuzz_text_maps = { "text_maps", run_text_maps, text_map_seeds };
const struct fuzz_target fuzz_binaries = { "binaries", run_binary, binary_seeds };
