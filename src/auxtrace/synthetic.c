#include "auxtrace/synthetic.h"

/* perf's way to keep the new ids apart from the kernel's. */
#define ID_DISTANCE UINT64_C(1000000000)

struct attr synthetic_attr(const struct attr *source, bool timed)
{
	uint64_t inherited_flags = BIT(ATTR_EXCLUDE_USER) | BIT(ATTR_EXCLUDE_KERNEL) | BIT(ATTR_EXCLUDE_HV) |
				   BIT(ATTR_EXCLUDE_HOST) | BIT(ATTR_EXCLUDE_GUEST) | BIT(ATTR_SAMPLE_ID_ALL);
	uint64_t inherited_fields = SAMPLE_ID | SAMPLE_IDENTIFIER | SAMPLE_CPU | SAMPLE_STREAM_ID;
	return (struct attr){
		.type = EVENT_HARDWARE,
		.size = source->size,
		.sample_type =
			SAMPLE_IP | SAMPLE_TID | (timed ? SAMPLE_TIME : 0) | (source->sample_type & inherited_fields),
		.read_format = source->read_format,
		.flags = source->flags & inherited_flags,
	};
}

uint64_t first_synthetic_id(const struct event *source)
{
	return (source->ids.count ? source->ids.items[0] : 0) + ID_DISTANCE;
}

enum sift_status add_synthetic_event(struct events *events, const struct attr *attr, uint64_t id, const char *name,
				     const struct event **added, struct sift_error *err)
{
	struct event *event;
	TRY(events_add(events, attr, (struct words){ (const uint8_t *)&id, 1 }, &event, err));
	event->synthetic = true;
	*added = event;
	return name ? events_rename(events, event, name, err) : SIFT_OK;
}

const struct event *event_of_pmu(const struct events *events, uint32_t pmu_type)
{
	vec_each(event, &events->list)
		if ((*event)->attr.type == pmu_type)
			return *event;
	return events->list.items[0];
}
