/*
 * Prints each sample's call stack on one line, outermost first.
 *
 *	cc stacks.c $(pkg-config --cflags --libs perfsift) -o stacks
 *	./stacks perf.data [SYMFS]
 */
#include <inttypes.h>
#include <stdio.h>

#include <perfsift/perfsift.h>

static void print_frame(FILE *output, const struct sift_frame *frame)
{
	fputc(';', output);
	for (const char *name = frame->symbol ? frame->symbol : "[unknown]"; *name; name++)
		fputc((unsigned char)*name < ' ' ? '?' : *name, output);
}

static bool print_sample(void *context, const struct sift_sample *sample)
{
	FILE *output = (FILE *)context;
	size_t depth = 0;
	while (sift_sample_frame(sample, depth))
		depth++;
	fprintf(output, "%" PRId32, sample->tid);
	if (depth == 0)
		print_frame(output, sample->frame);
	while (depth > 0)
		print_frame(output, sift_sample_frame(sample, --depth));
	return fprintf(output, " %" PRIu64 "\n", sample->period) > 0;
}

int main(int argc, char **argv)
{
	if (argc < 2 || argc > 3) {
		fputs("usage: stacks RECORDING [SYMFS]\n", stderr);
		return 2;
	}
	struct sift_options options = { .size = sizeof options, .symfs = argv[2] };
	struct sift_recording *recording;
	struct sift_error err;
	enum sift_status status = sift_open(argv[1], &options, &recording, &err);
	if (status == SIFT_OK) {
		status = sift_read(recording, print_sample, stdout, &err);
		for (size_t i = 0; sift_warning(recording, i); i++)
			fprintf(stderr, "%s\n", sift_warning(recording, i));
		sift_close(recording);
	}
	if (status != SIFT_OK)
		fprintf(stderr, "%s\n", err.message);
	return status != SIFT_OK;
}
