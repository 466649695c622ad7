/* The calls of an instruction trace, as levels under their threads' tracks. */
'use strict';

/**
 * By thread, level and time.
 * @typedef {object} Calls
 * @property {{name: Name, binary: string, kind: number}[]} functions
 * @property {{name: string, tid: number, count: number}[]} threads each has the next so many calls
 * @property {number[]} level
 * @property {number[]} gap from the end of the call before to its start
 * @property {number[]} length
 * @property {number[]} fn twice its index in `functions`, plus one if an end of the call is not in the trace
 * @property {number} shortest calls that took less time are left out
 * @property {number} deepest so are the levels beyond this
 * @property {number} omitted how many those are
 *
 * @typedef {{name: Name, binary: string, kind: number, fn: number}} CalledFunction `fn` is -1 unless it has samples
 */

/* A thread that ran only briefly has calls but no samples. */
if (profile.calls) {
  const sampled = new Set(profile.threads.map(thread => thread.tid));
  for (const { name, tid } of profile.calls.threads) {
    if (!sampled.has(tid)) profile.threads.push({ name, tid, recording: 0 });
  }
}

/** For each thread id, the calls at each level. */
const callsByThread = once(() => {
  const { calls } = profile, byThread = /** @type {Map<number, Piece[][]>} */ (new Map());
  if (!calls) return byThread;
  const sampled = new Map([...profile.functions.name.keys()].filter(hasSelf)
    .map(fn => [`${nameOf(fn)}@${binaryOf(fn)}`, fn + 1]));
  const functions = calls.functions.map(called =>
    ({ ...called, fn: (sampled.get(`${wholeName(called.name)}@${called.binary}`) || 0) - 1 }));
  let i = 0, end = 0;
  for (const { tid, count } of calls.threads) {
    /** @type {Piece[][]} */
    const levels = [];
    for (const last = i + count; i < last; i++) {
      const start = end + calls.gap[i], period = calls.length[i], call = functions[calls.fn[i] >> 1];
      end = start + period;
      while (levels.length <= calls.level[i]) levels.push([]);
      levels[calls.level[i]].push({ start, end, period, samples: 0, thread: 0, node: 0, kind: call.kind, cpu: -1,
        flags: calls.fn[i] & 1 ? MARK_PARTIAL : 0, call });
    }
    byThread.set(tid, levels);
  }
  return byThread;
});

/** @param {Track[]} tracks of threads */
function addCallLevels(tracks) {
  for (const track of profile.calls ? tracks : []) {
    track.levels = (callsByThread().get(track.thread().tid) || []).map((bars, index) =>
      Object.assign(new Track(`${track.key}/${index + 1}`, track.name, track.threads), { bars, level: index + 1 }));
  }
}
