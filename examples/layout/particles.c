/* The loop needs four members of a large struct, and drags the others through the cache. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef PROPOSED
#include PROPOSED
#else
struct particle {
	char name[48];
	float position;
	double history[8];
	float speed;
	uint64_t created, collisions;
	float drag;
	const char *source;
	uint8_t is_alive;
};
#endif

enum { COUNT = 2000000, STEPS = 40 };

static __attribute__((noinline)) void advance(struct particle *particles, size_t count)
{
	for (struct particle *particle = particles; particle < particles + count; particle++) {
		if (particle->is_alive) {
			particle->speed -= particle->speed * particle->drag;
			particle->position += particle->speed;
		}
	}
}

int main(void)
{
	struct particle *particles = calloc(COUNT, sizeof *particles);
	if (!particles)
		return EXIT_FAILURE;
	for (size_t i = 0; i < COUNT; i++)
		particles[i] = (struct particle){ .speed = (float)(i % 7), .drag = 0.01F, .is_alive = 1 };
	for (int32_t step = 0; step < STEPS; step++)
		advance(particles, COUNT);
	printf("%g\n", (double)particles[COUNT - 1].position);
	free(particles);
	return EXIT_SUCCESS;
}
