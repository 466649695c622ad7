#include "text/header.h"

#include <inttypes.h>

#include "text/feature_text.h"
#include "text/units.h"

static void print_features(struct out *out, const struct recording *recording, bool full)
{
	for (enum feature feature = 1; feature < FEATURE_KNOWN_END; feature++)
		if (has_feature(recording, feature))
			print_feature(out, recording, feature, recording->features[feature].bytes, full);
}

static void print_missing_features(struct out *out, const struct recording *recording)
{
	out_text(out, "# missing features: ");
	for (enum feature feature = 1; feature < FEATURE_KNOWN_END; feature++)
		if (!has_feature(recording, feature))
			out_printf(out, "%s ", feature_name(feature));
	out_char(out, '\n');
}

void print_header(struct out *out, const struct recording *recording, bool full)
{
	out_text(out, "# ========\n# captured on    : ");
	print_local_time(out, "%a %b %e %T %Y", recording->status.st_mtime);
	out_printf(out,
		   "\n# header version : 1\n# data offset    : %" PRIu64 "\n# data size      : %" PRIu64
		   "\n# feat offset    : %" PRIu64 "\n",
		   recording->data_offset, recording->data_size, recording->data_offset + recording->data_size);
	if (!recording->piped) {
		print_features(out, recording, full);
		print_missing_features(out, recording);
	}
	out_text(out, "# ========\n#\n");
	/* perf prints a pipe's features as they arrive, which is after the block. */
	if (recording->piped)
		print_features(out, recording, full);
}
