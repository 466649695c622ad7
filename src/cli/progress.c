#include "cli/progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

enum { BAR_WIDTH = 40 };

void progress_update(struct progress *progress, uint64_t done, uint64_t total)
{
	static const char filled[BAR_WIDTH + 1] = "########################################";
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
	uint64_t now = nanoseconds(time);
	if (!progress->next_drawing)
		progress->next_drawing = now + NS_PER_SECOND / 2;
	if (now < progress->next_drawing)
		return;

	progress->next_drawing = now + NS_PER_SECOND / 10;
	progress->visible = true;
	if (total)
		fprintf(stderr, "\rReading [%-*.*s] %3" PRIu64 "%%", BAR_WIDTH, (int)(done * BAR_WIDTH / total), filled,
			done * 100 / total);
	else
		fprintf(stderr, "\rReading: %" PRIu64 " MiB", done >> 20);
}

void progress_show(struct progress *progress)
{
	progress->next_drawing = 1;
	progress_update(progress, 0, 0);
}

void progress_erase(struct progress *progress)
{
	if (progress->visible)
		fputs("\r\033[K", stderr);
	progress->visible = false;
}
