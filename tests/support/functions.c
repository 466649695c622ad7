#include "support/functions.h"

#include <inttypes.h>

const char *build_functions(struct builder *builder, int32_t pid, const char *const *names)
{
	static uint32_t roots;
	const char *map = "", *root = textf("functions-%" PRIu32, roots++);
	size_t count = 0;
	for (; names[count]; count++)
		map = textf("%s%" PRIx64 " 100 %s\n", map, IN_FUNCTION(count) - 0x10, names[count]);
	write_text(temp_path(textf("%s/tmp/perf-%" PRId32 ".map", root, pid)), map);
	build_comm(builder, pid, pid, "demo");
	build_mmap(builder, .pid = pid, .start = 0x10000, .length = 0x10000, .path = "//anon");
	return temp_path(root);
}
