/*
 * Finds false sharing by member. Without data addresses all threads are taken to use one instance, and so only members
 * that they never have in common count.
 */
#include "analysis/structs/usage.h"

/* A line that is merely handed from one thread to another is not sampled again and again. */
enum { LEAST_SAMPLES = 4, LEAST_PERCENT = 2, MOST_PER_LINE = 2048 };

/* What one thread does to one member of one instance. */
struct contact {
	int32_t pid, agent;
	uint64_t line, instance;
	uint32_t member;
	bool writes;
	struct use use;
	uint64_t count, contended, cpus;
};

struct contacts {
	struct contact *items;
	size_t count, capacity;
};

/* The load of `count++` may have the sample. */
static bool updates_member(const struct data_access *access)
{
	const struct data_access *sibling = access;
	while (!(sibling->writes && sibling->block == access->block && sibling->offset == access->offset))
		if ((sibling = sibling->sibling) == access)
			return false;
	return true;
}

static int compare_lines(const struct contact *a, const struct contact *b)
{
	return COMPARE(a->pid, b->pid) ?: COMPARE(a->line, b->line);
}

static int compare_contacts(const void *left, const void *right)
{
	const struct contact *a = left, *b = right;
	return compare_lines(a, b) ?: COMPARE(a->instance, b->instance) ?: COMPARE(a->member, b->member) ?: COMPARE(a->agent, b->agent) ?: COMPARE(a->writes, b->writes) ?: COMPARE((uintptr_t)a->use.touches, (uintptr_t)b->use.touches);
}

static void join_contacts(struct contact *sum, const struct contact *part)
{
	sum->count += part->count;
	sum->contended += part->contended;
	sum->cpus |= part->cpus;
}

static bool list_contacts(struct struct_usage *usage, struct contacts *contacts)
{
	const struct struct_samples *samples = usage->samples;
	AUTO(table_free) struct table uses = { 0 }; /* by access: a place plus one */
	vec_each(data, &samples->data) {
		if (data->frame->object != usage->sampled->object)
			continue;
		const struct data_access *access = type_finder_sampled_access(samples->finder, data->frame->object,
									      data->frame->address, data->has_skid);
		if (access && access->type != usage->type)
			continue;
		union table_value *known = access ? table_put(&uses, (uintptr_t)access, 0) : NULL;
		const struct use *use = !known		? NULL
					: known->number ? &usage->uses.items[known->number - 1]
							: use_of(usage, access);
		if (!use)
			return false;
		known->number = (uint64_t)(use - usage->uses.items) + 1;
		usage->has_addresses |= data->address != 0;
		uint64_t address = data->address ?: access->offset;
		/* All processes share the kernel's memory. */
		struct contact contact = { (int64_t)address < 0 ? 0 : data->pid,
					   data->agent,
					   address / samples->line_size,
					   address - access->offset,
					   touched_member(access),
					   updates_member(access),
					   *use,
					   data->count,
					   data->contended,
					   data->cpus };
		if (!vec_append(contacts, contact))
			return false;
	}
	vec_sort_and_join(contacts, compare_contacts, join_contacts);
	return true;
}

/* An index into a member moves the start a little. */
static bool are_apart(const struct struct_usage *usage, const struct contact *a, const struct contact *b)
{
	return MAX(a->instance, b->instance) - MIN(a->instance, b->instance) >= usage->type->size;
}

static bool has_contact(struct contacts line, int32_t agent, uint32_t member)
{
	vec_each(contact, &line)
		if (contact->agent == agent && contact->member == member && contact->count >= LEAST_SAMPLES)
			return true;
	return false;
}

static bool disturbs(const struct struct_usage *usage, struct contacts line, const struct contact *writer,
		     const struct contact *other)
{
	bool is_one_cpu = count_bits(writer->cpus | other->cpus) == 1;
	if (!writer->writes || writer->agent == other->agent || is_one_cpu ||
	    MIN(writer->count, other->count) < LEAST_SAMPLES)
		return false;
	if (usage->has_addresses && are_apart(usage, writer, other))
		return true;
	/* A thread that needs the written member anyway loses nothing. */
	if (writer->member == other->member || use_touches(&other->use, writer->member))
		return false;
	return usage->has_addresses ||
	       (!has_contact(line, other->agent, writer->member) && !has_contact(line, writer->agent, other->member));
}

static int compare_pairs(const void *left, const void *right)
{
	const struct false_sharing *a = left, *b = right;
	return COMPARE(a->written, b->written) ?: COMPARE(a->wanted, b->wanted) ?: COMPARE(a->across_instances, b->across_instances);
}

static void join_pairs(struct false_sharing *sum, const struct false_sharing *part)
{
	sum->samples += part->samples;
	sum->contended += part->contended;
}

static int compare_weights(const void *left, const void *right)
{
	const struct false_sharing *a = left, *b = right;
	return COMPARE(b->samples, a->samples) ?: compare_pairs(a, b);
}

static bool search_line(struct struct_usage *usage, struct contacts line)
{
	vec_each(other, &line) {
		const struct contact *counted = NULL;
		vec_each(writer, &line) {
			if ((counted && counted->member == writer->member) || !disturbs(usage, line, writer, other))
				continue;
			counted = writer;
			bool across = are_apart(usage, writer, other);
			if (!vec_append(&usage->sharings, (struct false_sharing){ writer->member, other->member, across,
										  other->count, other->contended }))
				return false;
		}
	}
	return true;
}

bool find_false_sharing(struct struct_usage *usage)
{
	AUTO_VEC struct contacts contacts = { 0 };
	if (!list_contacts(usage, &contacts))
		return false;
	for (size_t first = 0, end = 0; first < contacts.count; first = end) {
		while (end < contacts.count && !compare_lines(&contacts.items[first], &contacts.items[end]))
			end++;
		if (!search_line(usage,
				 (struct contacts){ contacts.items + first, MIN(end - first, (size_t)MOST_PER_LINE) }))
			return false;
	}
	vec_sort_and_join(&usage->sharings, compare_pairs, join_pairs);
	vec_sort(&usage->sharings, compare_weights);
	while (usage->sharings.count &&
	       vec_last(&usage->sharings).samples * 100 < usage->sampled->fields.items->counts->samples * LEAST_PERCENT)
		usage->sharings.count--;
	return true;
}
