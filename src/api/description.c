#include "api/description.h"

#include "file/features.h"

static bool list_arguments(struct description *description, const struct recording *recording)
{
	struct cursor in = feature_cursor(recording, FEATURE_CMDLINE);
	for (uint64_t left = cursor_argument_count(&in, recording); next_entry(&in, &left);) {
		const char *word = cursor_feature_string(&in);
		if (!cursor_overran(&in) && !vec_append(&description->command_line, word))
			return false;
	}
	return vec_append(&description->command_line, NULL);
}

static void take_numbers(struct sift_header *header, const struct recording *recording)
{
	struct cursor in = feature_cursor(recording, FEATURE_NRCPUS);
	header->cpus_available = cursor_u32(&in);
	header->cpus_online = cursor_u32(&in);
	in = feature_cursor(recording, FEATURE_TOTAL_MEM);
	header->memory = cursor_u64(&in) * 1024;
	in = feature_cursor(recording, FEATURE_SAMPLE_TIME);
	header->first_time = cursor_u64(&in);
	header->last_time = cursor_u64(&in);
	header->wall_clock_offset = wall_clock_offset(recording);
}

static struct sift_event describe_event(const struct event *event)
{
	const struct attr *attr = &event->attr;
	bool by_frequency = attr_has(attr, ATTR_FREQ);
	return (struct sift_event){
		.name = event->name,
		.type = attr->type,
		.leader = event->leader->index,
		.config = attr->config,
		.sample_type = attr->sample_type,
		.period = by_frequency ? 0 : attr->sample_period,
		.frequency = by_frequency ? attr->sample_period : 0,
	};
}

bool describe_recording(struct description *description, const struct recording *recording)
{
	if (!list_arguments(description, recording))
		return false;
	description->header = (struct sift_header){
		.hostname = feature_string(recording, FEATURE_HOSTNAME),
		.os_release = feature_string(recording, FEATURE_OSRELEASE),
		.recorder_version = feature_string(recording, FEATURE_VERSION),
		.arch = feature_string(recording, FEATURE_ARCH),
		.cpu_description = feature_string(recording, FEATURE_CPUDESC),
		.cpu_id = feature_string(recording, FEATURE_CPUID),
		.command_line = description->command_line.items,
	};
	take_numbers(&description->header, recording);
	vec_each(event, &recording->events.list)
		if (!vec_append(&description->events, describe_event(*event)))
			return false;
	return true;
}

void description_free(struct description *description)
{
	vec_free(&description->command_line);
	vec_free(&description->events);
}
