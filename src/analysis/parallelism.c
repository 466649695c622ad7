#include "analysis/parallelism.h"

#include "file/sample.h"

enum runner { THREAD, CPU };

static bool set_running(struct parallelism *parallelism, enum runner runner, int32_t id, bool runs)
{
	union table_value *ran = table_put(&parallelism->running, (uint32_t)id, runner);
	if (!ran)
		return false;
	uint64_t *count = runner == CPU ? &parallelism->cpus : &parallelism->threads;
	*count = *count - ran->number + runs;
	ran->number = runs;
	return true;
}

static bool follow_switch(struct parallelism *parallelism, const struct event *event, const struct record *record)
{
	struct sample trailer;
	if (!sample_parse_trailer(event, record, &trailer))
		return true;
	/* Thread 0 is an idle CPU. */
	bool runs = !(record->misc & MISC_SWITCH_OUT) && trailer.tid > 0;
	if (record->type == RECORD_SWITCH)
		return set_running(parallelism, THREAD, trailer.tid, runs);
	parallelism->system_wide = true;
	return set_running(parallelism, CPU, trailer.cpu == -1 ? trailer.tid : trailer.cpu, runs);
}

bool parallelism_follow(struct parallelism *parallelism, const struct event *event, const struct record *record)
{
	struct comm_record comm;
	struct task_record ended;
	if (record->type == RECORD_SWITCH || record->type == RECORD_SWITCH_CPU_WIDE)
		return follow_switch(parallelism, event, record);
	/* The recording of a command starts while it runs, and a thread's last switch comes after its events end. */
	if (record->type == RECORD_COMM && record->misc & MISC_COMM_EXEC && parse_comm(record, &comm))
		return set_running(parallelism, THREAD, comm.tid, true);
	return record->type != RECORD_EXIT || !parse_task(record, &ended) ||
	       set_running(parallelism, THREAD, ended.tid, false);
}
