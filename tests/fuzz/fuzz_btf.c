/* The BTF of a small kernel. libbpf checks its frame, and we follow its types. */
#include "fuzz/targets.h"

enum { ROOM = 4096, FILLER = 0xab };

static const char source[] =
	"struct list { struct list *next; };\n"
	"typedef struct { union { long a; int b[2]; }; unsigned bits : 3; struct list list; } task;\n"
	"__attribute__((section(\".data..percpu\"))) task own = { 1 };\n"
	"__attribute__((noipa)) task *find(int id) { return &own + id; }\n"
	"void *walk(task *t) { return t->list.next->next + t->b[1] + t->bits + find(1)->a; }\n"
	"__asm__(\".text; .globl _text; _text:\");\n";

static const char *with_dwarf(void)
{
	static const char layout[] = "-Wl,--build-id,-e,0,-Ttext-segment=0xffffffff81000000,--unique=.data..percpu";
	static const char *path;
	return path = path
			      ?: compile("x86_64-linux-gnu-gcc", "kernel.c", source, "-O2", "-g", "-mcmodel=kernel",
					 "-fno-PIE", "-static", "-nostdlib", layout);
}

static struct {
	const char *path, *recording;
	struct span image;
	uint8_t *section;
} kernel;

static void make_kernel(void)
{
	uint8_t filler[ROOM];
	memset(filler, FILLER, sizeof filler);
	kernel.path = temp_path("vmlinux");
	tool_output("x86_64-linux-gnu-objcopy", "--strip-debug",
		    textf("--add-section=.BTF=%s", write_bytes(temp_path("filler"), (struct span){ filler, ROOM })),
		    with_dwarf(), kernel.path);
	kernel.image = read_bytes(kernel.path);
	kernel.section = memmem(kernel.image.data, kernel.image.size, filler, ROOM);

	struct builder *b = builder_new(LITTLE);
	uint64_t text = elf_symbol_address(kernel.path, "_text");
	build_event(b, "cycles", .flags = PRECISE);
	build_build_id(b, MODE_KERNEL, elf_file_build_id(kernel.path), "[kernel.kallsyms]");
	build_kernel(b, text, 0x1000);
	for (uint64_t offset = 0; offset < 0x60; offset++)
		build_sample(b, 0, .pid = 1, .ip = text + offset);
	kernel.recording = builder_save(b, AS_FILE);
}

static void run(struct span input, uint8_t setting)
{
	if (!kernel.path)
		make_kernel();
	memset(kernel.section, 0, ROOM);
	memcpy(kernel.section, input.data, MIN(input.size, (size_t)ROOM));
	write_bytes(kernel.path, kernel.image);
	if (setting & 1)
		run_on_file(command_annotate,
			    STRINGS("annotate", "--stdio", "--data-type", "--no-cache", "-k", kernel.path),
			    kernel.recording);
	else
		run_on_file(command_layout, STRINGS("layout", "--no-cache", "-k", kernel.path), kernel.recording);
}

static void make_seeds(seed_taker *take)
{
	tool_output("pahole", textf("--btf_encode_detached=%s", temp_path("btf")), with_dwarf());
	take(read_bytes(temp_path("btf")), 0);
	take(read_bytes(temp_path("btf")), 1);
}

const struct fuzz_target fuzz_btf = { "btf", run, make_seeds };
