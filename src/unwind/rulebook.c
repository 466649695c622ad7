#include "unwind/rulebook.h"

#include "symbols/binary.h"
#include "symbols/jit/jit.h"
#include "unwind/arm_index.h"
#include "unwind/cfi.h"

struct object_rules {
	pthread_mutex_t lock;
	struct object *object;
	struct image *image;	     /* the file that ran, or NULL */
	const struct stack_abi *abi; /* NULL if there is no file to go by */
	bool opened, debug_frame_opened;
	bool surveyed, lacks_frame_pointers;
	struct cfi_table eh_frame, debug_frame;
	struct unwind_rule draft;
	struct interner distinct;
};

static const struct unwind_rule no_tables = { .kind = RULE_NO_TABLES }, no_binary = { .kind = RULE_NO_BINARY },
				no_vdso = { .kind = RULE_NO_VDSO }, broken = { .kind = RULE_BROKEN };

static struct unwind_section section_of(const struct image *image, struct span bytes, uint64_t address)
{
	return (struct unwind_section){ bytes, address, image->big_endian, image->wide ? 8 : 4 };
}

static struct unwind_section named_section(struct image *image, const char *name)
{
	const struct image_section *section = image_find_section(image, name);
	return section_of(image, image_section_bytes(image, section), section ? section->address : 0);
}

static struct unwind_section section_at(struct image *image, uint64_t address)
{
	return section_of(image, address ? image_bytes_at(image, address) : (struct span){ 0 }, address);
}

/* The program header serves also where the section headers were stripped. */
static bool open_eh_frame(struct cfi_table *table, struct image *image)
{
	uint64_t header_address = 0;
	for (uint32_t i = 0; i < image->segment_count; i++)
		if (image->segments[i].type == PT_GNU_EH_FRAME)
			header_address = image->segments[i].address;
	struct unwind_section header = section_at(image, header_address), frame = named_section(image, ".eh_frame");
	if (!frame.bytes.size)
		frame = section_at(image, cfi_header_frame_address(header));
	return !frame.bytes.size || cfi_table_from_eh_frame(table, frame, header);
}

static bool open_object(struct object_rules *rules)
{
	rules->opened = true;
	rules->image = object_runtime_image(rules->object);
	const struct image *any = rules->image ? rules->image : object_debug_image(rules->object);
	rules->abi = any ? stack_abi_of_binary(any->machine) : NULL;
	return !rules->image || open_eh_frame(&rules->eh_frame, rules->image);
}

/* Put off until an address needs it, since it may mean finding and decompressing a debug file. */
static bool open_debug_frame(struct object_rules *rules)
{
	if (rules->debug_frame_opened)
		return true;
	rules->debug_frame_opened = true;
	bool is_at_hand = rules->image && image_find_section(rules->image, ".debug_frame");
	struct image *image = is_at_hand ? rules->image : object_debug_image(rules->object);
	return !image || cfi_table_from_debug_frame(&rules->debug_frame, named_section(image, ".debug_frame"));
}

/* The address is the byte before the code if a handler returns there, or within the code if it was sampled. */
static bool compile_signal_return(const struct object_rules *rules, uint64_t address, struct unwind_rule *rule)
{
	enum { REACH = SIGNAL_RETURN_MAX_SIZE };
	uint8_t around[2 * REACH];
	const struct signal_return *layout = rules->abi->signal_returns;
	if (!layout || !rules->image || !image_peek(rules->image, address + 1 - REACH, around, sizeof around))
		return false;
	for (; layout->code_size; layout++) {
		size_t size = layout->code_size;
		if (memmem(around + REACH + 1 - size, 2 * size - 1, layout->code, size)) {
			rule_for_signal_return(rule, rules->abi, layout);
			return true;
		}
	}
	return false;
}

/* glibc leaves the instructions around this system call without tables, as two stacks come out of it. */
static bool compile_clone(const struct object_rules *rules, uint64_t address, struct unwind_rule *rule)
{
	enum { BEHIND = 16, AHEAD = 8 };
	/* mov $number,%eax; syscall */
	static const uint8_t calls[][7] = { { 0xb8, 0x38, 0, 0, 0, 0x0f, 0x05 }, { 0xb8, 0xb3, 1, 0, 0, 0x0f, 0x05 } };
	uint8_t around[BEHIND + AHEAD];
	if (rules->abi->elf_machine != EM_X86_64 || !rules->image ||
	    !image_peek(rules->image, address - BEHIND, around, sizeof around))
		return false;
	for (size_t i = 0; i < COUNT_OF(calls); i++) {
		if (memmem(around, sizeof around, calls[i], sizeof calls[i])) {
			rule_for_stub(rule, rules->abi, 0);
			rule->kind = RULE_CLONE;
			return true;
		}
	}
	return false;
}

/* lld and mold, and every linker on some architectures, describe none of their stubs. */
static bool compile_stub(const struct object_rules *rules, uint64_t address, struct unwind_rule *rule)
{
	static const char *const names[] = { ".plt", ".plt.sec", ".plt.got", ".iplt", ".glink" };
	for (size_t i = 0; rules->image && i < COUNT_OF(names); i++) {
		const struct image_section *stubs = image_find_section(rules->image, names[i]);
		if (stubs && address - stubs->address < stubs->size) {
			struct span code = image_section_bytes(rules->image, stubs);
			rule_for_stub(rule, rules->abi,
				      stack_abi_stub_depth(rules->abi, code, address - stubs->address));
			return true;
		}
	}
	return false;
}

static enum table_result compile_arm_index(const struct object_rules *rules, uint64_t address, struct unwind_rule *rule)
{
	if (!rules->image || rules->abi->elf_machine != EM_ARM)
		return TABLE_NO_ENTRY;
	struct unwind_section index = named_section(rules->image, ".ARM.exidx");
	struct unwind_section details = named_section(rules->image, ".ARM.extab");
	return arm_index_compile(&index, &details, rules->abi, address, rule);
}

/* Gives `rule`, a constant rule, or NULL when memory runs out. */
static const struct unwind_rule *compile(struct object_rules *rules, uint64_t address, struct unwind_rule *rule)
{
	/* A vdso's tables may describe its signal return as an ordinary function. */
	if (rules->object->kind == OBJECT_VDSO && compile_signal_return(rules, address, rule))
		return rule;
	enum table_result first = cfi_compile(&rules->eh_frame, rules->abi, address, rule);
	if (first == TABLE_FOUND || compile_stub(rules, address, rule) || compile_signal_return(rules, address, rule) ||
	    compile_clone(rules, address, rule))
		return rule;
	if (!open_debug_frame(rules))
		return NULL;
	enum table_result second = cfi_compile(&rules->debug_frame, rules->abi, address, rule);
	if (second == TABLE_NO_ENTRY)
		second = compile_arm_index(rules, address, rule);
	if (second == TABLE_FOUND)
		return rule;
	return first == TABLE_BROKEN || second == TABLE_BROKEN ? &broken : &no_tables;
}

/* JITs disagree on where their one entry starts, but it is for the code that it comes with. */
static const struct unwind_rule *compile_generated(struct object *dump, uint64_t address, struct unwind_rule *rule)
{
	struct jit_unwind_table given = jitdump_unwind_table(dump, address);
	const struct stack_abi *abi = given.bytes.size ? stack_abi_of_binary(given.elf_machine) : NULL;
	AUTO(cfi_table_free) struct cfi_table table = { 0 };
	if (!abi)
		return &no_tables;
	if (!cfi_table_from_eh_frame(
		    &table, (struct unwind_section){ given.bytes, given.address, given.big_endian, abi->word_size },
		    (struct unwind_section){ 0 }))
		return NULL;
	if (table.starts.count == 1)
		address += table.starts.items->address - given.code_start;
	return cfi_compile(&table, abi, address, rule) == TABLE_FOUND ? rule : &no_tables;
}

static const struct unwind_rule *find_rule(struct object_rules *rules, uint64_t address, struct unwind_rule *rule)
{
	if (rules->object->kind == OBJECT_JITDUMP)
		return compile_generated(rules->object, address, rule);
	if (!rules->opened && !open_object(rules))
		return NULL;
	if (!rules->abi)
		return rules->object->kind == OBJECT_VDSO ? &no_vdso
		       : rules->object->may_be_generated  ? &no_tables
							  : &no_binary;
	uint64_t elf_address;
	return object_to_elf_address(rules->object, address, &elf_address) ? compile(rules, elf_address, rule)
									   : &no_tables;
}

static const struct unwind_rule *make_rule(struct object_rules *rules, uint64_t address)
{
	const struct unwind_rule *rule = find_rule(rules, address, &rules->draft);
	if (rule != &rules->draft)
		return rule;
	uint32_t id = intern(&rules->distinct, rule, rule_size(rule));
	return id == INTERN_FAILED ? NULL : (const void *)rules->distinct.entries.items[id].data;
}

/* With its lock taken. NULL when memory runs out. */
static struct object_rules *lock_rules(struct rulebook *book, struct object *object)
{
	pthread_mutex_lock(&book->lock);
	struct object_rules *rules = NULL;
	if (vec_extend_to(&book->by_object, (size_t)object->id + 1) && !(rules = book->by_object.items[object->id]) &&
	    (rules = book->by_object.items[object->id] = malloc(sizeof *rules)))
		*rules = (struct object_rules){ .lock = PTHREAD_MUTEX_INITIALIZER, .object = object };
	pthread_mutex_unlock(&book->lock);
	if (rules)
		pthread_mutex_lock(&rules->lock);
	return rules;
}

const struct unwind_rule *rulebook_compile(struct rulebook *book, struct object *object, uint64_t address)
{
	if (object->kind == OBJECT_JIT)
		return &no_tables;
	struct object_rules *rules = lock_rules(book, object);
	if (!rules)
		return NULL;
	const struct unwind_rule *rule = make_rule(rules, address);
	pthread_mutex_unlock(&rules->lock);
	return rule;
}

/* Looks at the middle of some functions. The linker's stubs have rules of their own kind, and no say. */
static bool mostly_breaks_chains(const struct object_rules *rules)
{
	enum { MOST_SURVEYED = 64 };
	size_t count = cfi_table_count(&rules->eh_frame), linking = 0, breaking = 0;
	for (size_t i = 0; i < count; i += howmany(count, MOST_SURVEYED)) {
		struct cfi_entry entry;
		struct unwind_rule rule;
		if (cfi_table_find(&rules->eh_frame, cfi_table_start(&rules->eh_frame, i), &entry) != TABLE_FOUND ||
		    compile_stub(rules, entry.start, &rule) ||
		    cfi_compile(&rules->eh_frame, rules->abi, entry.start + entry.size / 2, &rule) != TABLE_FOUND ||
		    rule.return_address.kind == RECOVER_NOTHING)
			continue;
		linking += rule_links_frame(&rule, rules->abi);
		breaking += rule_breaks_chain(&rule, rules->abi);
	}
	return breaking > linking;
}

bool rulebook_lacks_frame_pointers(struct rulebook *book, struct object *object)
{
	struct object_rules *rules = lock_rules(book, object);
	if (!rules)
		return false;
	if (!rules->surveyed && rules->abi)
		rules->lacks_frame_pointers = mostly_breaks_chains(rules);
	rules->surveyed |= rules->abi != NULL;
	bool lacks = rules->lacks_frame_pointers;
	pthread_mutex_unlock(&rules->lock);
	return lacks;
}

void rulebook_free(struct rulebook *book)
{
	vec_each(rules, &book->by_object) {
		if (!*rules)
			continue;
		cfi_table_free(&(*rules)->eh_frame);
		cfi_table_free(&(*rules)->debug_frame);
		interner_free(&(*rules)->distinct);
		free(*rules);
	}
	vec_free(&book->by_object);
}
