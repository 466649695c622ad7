#include <errno.h>
#include <perfsift/perfsift.h>

#include "cli/commands.h"

/* Whose flags and text these are. */
#define PERF_VERSION "7.3.8"

/* By perf's names, as tools look for those. */
static const struct {
	const char *name;
	enum { ABSENT, BUILT_IN, ON_DEMAND } state;
} features[] = {
	{ "aio", BUILT_IN },	       { "bpf", ABSENT },	    { "bpf_skeletons", ABSENT },
	{ "debuginfod", ON_DEMAND },   { "dwarf", BUILT_IN },	    { "dwarf_getlocations", BUILT_IN },
	{ "dwarf-unwind", BUILT_IN },  { "libbfd", ABSENT },	    { "babeltrace2-ctf-writer", ABSENT },
	{ "libcapstone", ABSENT },     { "libelf", BUILT_IN },	    { "libLLVM", ON_DEMAND },
	{ "libnuma", ABSENT },	       { "libopencsd", ON_DEMAND }, { "libperl", ABSENT },
	{ "libpfm4", ON_DEMAND },      { "libpython", ON_DEMAND },  { "libslang", ABSENT },
	{ "libtraceevent", BUILT_IN }, { "libunwind", ABSENT },	    { "lzma", BUILT_IN },
	{ "zlib", BUILT_IN },	       { "zstd", BUILT_IN },
};

enum sift_status command_version(struct run *run, int argc, char **argv, struct sift_error *err)
{
	bool with_features = false;
	const struct flag flags[] = {
		{ FLAG_SWITCH, 0, "build-options", &with_features, NULL, "say which of perf's optional parts it has" },
		{ 0 },
	};
	TRY(parse_flags(&(struct syntax){ "version [--build-options]", NULL, flags }, argc, argv, &run->out, err));
	/* Tools choose their flags by this line, and some take all of its rest for the number. */
	if (same_text(program_invocation_short_name, "perf"))
		out_text(&run->out, "perf version " PERF_VERSION "\n");
	out_printf(&run->out, "perfsift version %s\n", sift_version());
	for (size_t i = 0; with_features && i < COUNT_OF(features); i++)
		out_printf(&run->out, "%22s: [ %s ]%s\n", features[i].name, features[i].state == ABSENT ? "OFF" : "on ",
			   features[i].state == ON_DEMAND ? "  # if its library is installed" : "");
	return SIFT_OK;
}
