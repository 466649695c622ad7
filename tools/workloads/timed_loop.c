/*
 * Does about a second of vector arithmetic, and prints how long it took by the wall clock. Each step waits for the one
 * before, so the time hardly depends on what else runs on the same physical core.
 */
#include <stdio.h>
#include <time.h>

enum { TURNS = 500000000 };

typedef float lanes __attribute__((vector_size(16)));

static double seconds(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(void)
{
	double start = seconds();
	lanes values = { 1, 3, 5, 7 };
	for (int turn = 0; turn < TURNS; turn++)
		values = values * 0.75f + 1;
	volatile lanes result = values;
	printf("%f\n", seconds() - start);
	return result[0] > 0 ? 0 : 1;
}
