/* The events that sample memory accesses on this machine: Arm SPE, Intel PEBS, POWER's marked events or AMD IBS. */
#pragma once

#include "live/events/host.h"

struct access_request {
	bool loads, stores;
	const char *least_latency; /* of loads, in cycles; or NULL */
};

/* As -e takes them. */
MUST_CHECK enum sift_status choose_access_events(struct host *host, struct access_request request, const char **events,
						 struct sift_error *err);
