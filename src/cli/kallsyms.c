#include <inttypes.h>

#include "cli/commands.h"
#include "symbols/kernel/running_kernel.h"

struct listed_symbol {
	uint64_t address;
	const char *name, *module; /* in the file's text */
	size_t name_length, module_length;
};

/* ADDRESS TYPE NAME, and perhaps a tab and [MODULE] */
static bool next_symbol(const char **at, struct listed_symbol *symbol)
{
	char *rest;
	if (!**at)
		return false;
	symbol->address = strtoull(*at, &rest, 16);
	symbol->name = rest + strnlen(rest, strlen(" T "));
	symbol->name_length = strcspn(symbol->name, "\t\n");
	symbol->module = symbol->name + symbol->name_length + (symbol->name[symbol->name_length] == '\t');
	symbol->module_length = strcspn(symbol->module, "\n");
	*at = symbol->module + symbol->module_length + (symbol->module[symbol->module_length] == '\n');
	return true;
}

/* It reaches to whatever comes next. */
static uint64_t end_of(const char *text, uint64_t start)
{
	uint64_t end = UINT64_MAX;
	for (struct listed_symbol symbol; next_symbol(&text, &symbol);)
		end = symbol.address > start ? MIN(end, symbol.address) : end;
	return end == UINT64_MAX ? start : end;
}

static uint64_t module_start(const struct running_kernel *kernel, const struct listed_symbol *symbol)
{
	vec_each(part, &kernel->parts)
		if (strlen(part->name) == symbol->module_length && starts_with(symbol->module, part->name))
			return part->start;
	return 0;
}

static void print_symbol(struct run *run, const struct running_kernel *kernel, const char *text, const char *name)
{
	struct listed_symbol symbol;
	const char *at = text;
	bool found = false;
	while (!found && next_symbol(&at, &symbol))
		found = symbol.name_length == strlen(name) && starts_with(symbol.name, name);
	out_name(&run->out, name, 0);
	if (!found) {
		out_text(&run->out, ": not found\n");
		return;
	}
	uint64_t start = symbol.address, end = end_of(text, start), base = module_start(kernel, &symbol);
	int length = (int)symbol.module_length;
	if (length)
		out_printf(&run->out, ": %.*s %.*s", length, symbol.module, length, symbol.module);
	else
		out_text(&run->out, ": [kernel] [kernel.kallsyms]");
	out_printf(&run->out, " %#" PRIx64 "-%#" PRIx64 " (%#" PRIx64 "-%#" PRIx64 ")\n", start, end, start - base,
		   end - base);
	if (!start)
		notes_add(&run->notes, NOTE_WARNING,
			  "kernel.kptr_restrict hides the kernel's addresses; seeing them takes CAP_SYSLOG");
}

enum sift_status command_kallsyms(struct run *run, int argc, char **argv, struct sift_error *err)
{
	struct operands names;
	const struct flag flags[] = { { FLAG_SWITCH, 'v', "verbose" }, { 0 } };
	TRY(parse_flags(&(struct syntax){ "kallsyms NAME...",
					  "  perfsift kallsyms schedule     where the running kernel has it\n", flags,
					  &names },
			argc, argv, &run->out, err));
	if (!names.count)
		return fail(err, SIFT_INVALID, "kallsyms needs the name of a symbol");
	AUTO(running_kernel_free) struct running_kernel kernel = { 0 };
	TRY(running_kernel_read(&kernel, "", err));
	if (!kernel.kallsyms.size)
		return fail(err, SIFT_IO, "cannot read /proc/kallsyms");
	const char *text = arena_copy(&kernel.arena, kernel.kallsyms.data, kernel.kallsyms.size);
	TRY_ALLOC(text, err);
	for (char **name = names.words; *name; name++)
		print_symbol(run, &kernel, text, *name);
	return SIFT_OK;
}
