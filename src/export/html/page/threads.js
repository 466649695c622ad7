/* Which threads the state chooses, in the profile and in its baseline. */
'use strict';

/* A pool is idle if it has this many threads that each ran for less than this share of their life. */
const SMALLEST_POOL = 4, IDLE_RUNNING_SHARE = 0.01;
/* Together they may have done no more than this share of the work. */
const IDLE_WORK_SHARE = 0.1;

/** @param {Thread} thread */
function threadKey({ name, tid }) {
  return `${name}:${tid}`;
}

/**
 * Stands for all threads of a name.
 * @param {string} name
 */
function commandKey(name) {
  return `${name}:*`;
}

/** @param {Thread} thread */
function inBaseline(thread) {
  return profile.recordings[thread.recording].baseline;
}

/**
 * For each thread, the sum of its periods, and of those in which it ran.
 * @param {ProfileEvent} event
 */
function periodsByThread({ counts }) {
  const all = new Float64Array(profile.threads.length), running = all.slice(), { fn } = wholeTree();
  eachCount(counts, (node, _samples, period, i) => {
    all[counts.thread[i]] += period;
    if (runStateOf(fn[node]) === 'running') running[counts.thread[i]] += period;
  });
  return { all, running };
}

/**
 * @param {Float64Array} periods by thread
 * @param {number[]} threads
 */
function sumAt(periods, threads) {
  return sumOf(threads.map(thread => periods[thread]));
}

/**
 * The threads of idle pools, if they would drown the others. A pool's names differ at most in their numbers.
 * @param {ProfileEvent} event
 * @returns {number[][]} for each, its indexes: one for each name that it has had
 */
function idleThreads(event) {
  if (!event.wallClock || hasBaseline) return [];
  const { all, running } = periodsByThread(event), { threads } = profile;
  const lives = groupBy([...threads.keys()].sort((a, b) => all[b] - all[a]),
    thread => `${threads[thread].recording}:${threads[thread].tid}`);
  const resting = [...lives.values()].filter(life => sumAt(running, life) < IDLE_RUNNING_SHARE * sumAt(all, life));
  const pools = groupBy(resting, ([longest]) => threads[longest].name.replace(/\d+/gu, ''));
  const idle = [...pools.values()].filter(pool => pool.length >= SMALLEST_POOL).flat();
  const period = sumAt(all, idle.flat()), work = shareOf(sumAt(running, idle.flat()), sumOf([...running]));
  return period > event.period / 2 && period < event.period && work <= IDLE_WORK_SHARE ? idle : [];
}

/**
 * Another run has other ids. So a thread that the baseline lacks stands for its name, if each side has one such thread.
 * @param {Set<string>} keys gains the counterparts
 * @returns {Thread[]} those that have none
 */
function addCounterparts(keys) {
  /** @type {Thread[]} */
  const unmatched = [];
  for (const namesakes of groupBy(profile.threads, thread => thread.name).values()) {
    const old = namesakes.filter(inBaseline), oldIds = new Set(old.map(thread => thread.tid));
    const own = namesakes.filter(thread => !inBaseline(thread));
    const lacking = own.filter(thread => keys.has(threadKey(thread)) && !oldIds.has(thread.tid));
    if (lacking.length && own.length === 1 && old.length === 1) keys.add(threadKey(old[0]));
    else if (!keys.has(commandKey(namesakes[0].name))) unmatched.push(...lacking);
  }
  return unmatched;
}

/** @param {ProfileEvent} event */
function chooseThreads(event) {
  const keys = new Set(state.threads.get());
  const unmatched = hasBaseline && keys.size ? addCounterparts(keys) : [];
  const kept = Uint8Array.from(profile.threads, thread =>
    Number(!keys.size || keys.has(threadKey(thread)) || keys.has(commandKey(thread.name))));
  const idle = keys.size || state.withIdle.get() || state.runState.get() === 'running' ? [] : idleThreads(event);
  for (const thread of idle.flat()) kept[thread] = 0;
  return { kept, idle, unmatched };
}
