/* Does about a second of vector arithmetic, and prints how long it took by the wall clock. */
#include <stdio.h>
#include <time.h>

enum { LANES = 4096, TURNS = 1500000 };

static float values[LANES];

static double seconds(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(void)
{
	double start = seconds();
	for (int turn = 0; turn < TURNS; turn++) {
		for (int i = 0; i < LANES; i++)
			values[i] = values[i] * 0.5f + 1;
		/* So that no turn is optimised away. */
		__asm__ volatile("" : : "r"(values) : "memory");
	}
	printf("%f\n", seconds() - start);
	return 0;
}
