#include "support/waiting.h"

#include "file/off_cpu.h"

const char *scene_symfs(void)
{
	write_text(temp_path("root/tmp/perf-7.map"), "10000 100 main\n10100 100 work\n10200 100 pthread_mutex_lock\n"
						     "10300 100 pthread_mutex_unlock\n10400 100 poll\n");
	return textf("--symfs=%s", temp_path("root"));
}

struct scene scene_new(enum byte_order order)
{
	const uint64_t fields = USUAL_FIELDS | SAMPLE_CALLCHAIN;
	struct scene scene = { builder_new(order) };
	build_event(scene.b, "cpu-clock", EVENT_SOFTWARE, .sample_type = fields, .sample_period = MS);
	scene.leaving =
		build_tracepoint(scene.b, "sched:sched_switch", "pid_t prev_pid; long prev_state; pid_t next_pid",
				 "\"%d\", REC->prev_pid", SAMPLE_CALLCHAIN);
	scene.waking =
		build_tracepoint(scene.b, "sched:sched_waking", "pid_t pid", "\"%d\", REC->pid", SAMPLE_CALLCHAIN);
	build_event(scene.b, BLOCKED_THREAD_EVENT, EVENT_SOFTWARE, .config = SOFTWARE_DUMMY,
		    .flags = BIT(ATTR_CONTEXT_SWITCH));
	scene.b->now = START;
	build_exec(scene.b, PID, "app");
	build_mmap(scene.b, .pid = PID, .start = CODE, .length = 0x1000, .path = "//anon");
	return scene;
}

void scene_sample(struct scene scene, uint32_t event, int32_t tid, uint64_t ms, uint64_t ip, struct span raw)
{
	build_sample(scene.b, event, .pid = PID, .tid = tid, .time = START + ms * MS, .ip = ip,
		     .period = event == CLOCK ? MS : 1, .chain = WORDS(CONTEXT_USER, ip, IN_MAIN + 8), .raw = raw);
}

void scene_switch(struct scene scene, int32_t tid, uint64_t ms, uint16_t misc)
{
	scene.b->now = START + ms * MS;
	begin_record(scene.b, RECORD_SWITCH, misc);
	end_record(scene.b, PID, tid);
}

void scene_leave(struct scene scene, int32_t tid, uint64_t ms, uint64_t ip, bool preempted)
{
	scene_sample(scene, scene.leaving, tid, ms, ip,
		     payload_of(scene.b, scene.leaving, "prev_pid=%d prev_state=%d", tid, !preempted));
	scene_switch(scene, tid, ms, MISC_SWITCH_OUT | (preempted ? MISC_SWITCH_OUT_PREEMPT : 0));
}

void scene_wake(struct scene scene, int32_t waker, int32_t tid, uint64_t ms)
{
	scene_sample(scene, scene.waking, waker, ms, IN_UNLOCK, payload_of(scene.b, scene.waking, "pid=%d", tid));
}

void scene_spawn(struct scene scene, int32_t tid, uint64_t ms, const char *name)
{
	scene.b->now = START + ms * MS;
	build_fork(scene.b, PID, tid, PID, PID);
	build_comm(scene.b, PID, tid, name);
	scene_switch(scene, tid, ms, 0);
}

void scene_end(struct scene scene, int32_t tid, uint64_t ms)
{
	scene.b->now = START + ms * MS;
	build_exit(scene.b, PID, tid);
}

const char *contended_scene(enum byte_order order, enum form form)
{
	struct scene scene = scene_new(order);
	scene_spawn(scene, 8, 0, "holder");
	for (int32_t tid = 20; tid < 23; tid++) {
		scene_spawn(scene, tid, 0, "idler");
		scene_leave(scene, tid, 0, IN_POLL, false);
	}
	scene_sample(scene, CLOCK, PID, 10, IN_WORK, (struct span){ 0 });
	scene_leave(scene, PID, 10, IN_LOCK, false);
	scene_sample(scene, CLOCK, 8, 70, IN_WORK, (struct span){ 0 });
	scene_wake(scene, 8, PID, 70);
	scene_end(scene, 8, 70);
	scene_switch(scene, PID, 80, 0);
	scene_sample(scene, CLOCK, PID, 100, IN_WORK, (struct span){ 0 });
	scene_end(scene, PID, 100);
	return builder_save(scene.b, form);
}
