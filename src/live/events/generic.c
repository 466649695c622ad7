#include "live/events/generic.h"

#include "file/event_name.h"

static const struct {
	const char *alias, *name;
} generic_aliases[] = {
	{ "cpu-cycles", "cycles" },
	{ "branch-instructions", "branches" },
	{ "idle-cycles-frontend", "stalled-cycles-frontend" },
	{ "idle-cycles-backend", "stalled-cycles-backend" },
	{ "faults", "page-faults" },
	{ "cs", "context-switches" },
	{ "migrations", "cpu-migrations" },
};

/* The spellings of each part of a cache event, by its number in attr.config. */
static const char *const cache_words[] = {
	"L1-dcache l1-d l1d L1-data",
	"L1-icache l1-i l1i L1-instruction",
	"LLC L2",
	"dTLB d-tlb Data-TLB",
	"iTLB i-tlb Instruction-TLB",
	"branch bpu btb bpc",
	"node",
};
static const char *const operation_words[] = { "load loads read", "store stores write",
					       "prefetch prefetches speculative-read speculative-load" };
static const char *const result_words[] = { "refs Reference ops access", "misses miss" };

/* The reader already knows what each generic event is called, so ask it about each. */
static bool take_if_named(const char *name, uint32_t type, uint64_t config, struct attr *attr)
{
	AUTO(out_free) struct out known = { 0 };
	print_default_event_name(&known, &(struct attr){ .type = type, .config = config });
	const char *text = out_string(&known);
	size_t length = strcspn(text, ":");
	if (length != strlen(name) || strncasecmp(text, name, length) != 0)
		return false;
	attr->type = type;
	attr->config = config;
	return true;
}

/* Takes the longest of the spellings that `*text` starts with, and a dash after it. Gives its row, or -1. */
static int32_t take_word(const char **text, const char *const *rows, size_t count)
{
	int32_t found = -1;
	size_t longest = 0;
	for (size_t row = 0; row < count; row++) {
		for (const char *word = rows[row]; *word; word += *word == ' ') {
			size_t length = strcspn(word, " ");
			if (length > longest && strncasecmp(*text, word, length) == 0 && strchr("-", (*text)[length])) {
				found = (int32_t)row;
				longest = length;
			}
			word += length;
		}
	}
	*text += longest + (longest && (*text)[longest]);
	return found;
}

/* CACHE[-OPERATION][-RESULT]; reads and all accesses unless it says otherwise. */
static bool find_cache_event(const char *name, struct attr *attr)
{
	int32_t cache = take_word(&name, cache_words, COUNT_OF(cache_words));
	int32_t operation = take_word(&name, operation_words, COUNT_OF(operation_words));
	int32_t result = take_word(&name, result_words, COUNT_OF(result_words));
	if (cache < 0 || *name)
		return false;
	attr->type = EVENT_HW_CACHE;
	attr->config = (uint64_t)(cache | MAX(operation, 0) << 8 | MAX(result, 0) << 16);
	return true;
}

bool find_generic_event(const char *name, struct attr *attr)
{
	enum { PLAIN_EVENTS = 10, CGROUP_SWITCHES = 11 };
	for (size_t i = 0; i < COUNT_OF(generic_aliases); i++) {
		if (same_text(name, generic_aliases[i].alias))
			name = generic_aliases[i].name;
	}
	for (uint64_t config = 0; config < PLAIN_EVENTS; config++) {
		if (take_if_named(name, EVENT_HARDWARE, config, attr) ||
		    take_if_named(name, EVENT_SOFTWARE, config, attr))
			return true;
	}
	if (!same_text(name, "cgroup-switches"))
		return find_cache_event(name, attr);
	attr->type = EVENT_SOFTWARE;
	attr->config = CGROUP_SWITCHES;
	return true;
}

const char *generic_event_alias(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(generic_aliases); i++)
		if (same_text(name, generic_aliases[i].name))
			return generic_aliases[i].alias;
	return NULL;
}
