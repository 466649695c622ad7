/* Two threads each count in a member of their own, and take the cache line from each other. */
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>

#ifdef PROPOSED
#include PROPOSED
#else
struct traffic {
	_Atomic uint64_t received;
	_Atomic uint64_t sent;
	const char *interface;
};
#endif

enum { PACKETS = 30000000 };

static struct traffic traffic;

static void *receive(void *unused)
{
	for (int32_t i = 0; i < PACKETS; i++)
		traffic.received++;
	return unused;
}

int main(void)
{
	pthread_t receiver;
	if (pthread_create(&receiver, NULL, receive, NULL) != 0)
		return 1;
	for (int32_t i = 0; i < PACKETS; i++)
		traffic.sent++;
	pthread_join(receiver, NULL);
	printf("%" PRIu64 "\n", traffic.received + traffic.sent);
	return 0;
}
