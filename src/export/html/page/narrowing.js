/*
 * What the state keeps of the samples. A view gets a Narrowing when it is drawn, and reads any `Counts` through it.
 * It is the same object until one of its fields changes, so it can be the key of remembered().
 */
'use strict';

const RUN_STATES = ['running', 'runnable', 'blocked', 'unknown'];
/* These read nothing but `Narrowing.counts`, so they can be narrowed by CPU, and to any moment. */
const VIEWS_OF_STACKS = ['flame', 'functions', 'tracks'];

/** A baseline has only its sums, and both sides must be narrowed alike. */
function narrowsFinely() {
  return profile.slices > 0 && !hasBaseline && VIEWS_OF_STACKS.includes(currentView().name);
}

/** @param {ProfileEvent} event */
function narrowsByCpu(event) {
  return narrowsFinely() && Boolean(event.marks || event.byCpu);
}

/**
 * @callback CountVisitor
 * @param {number} node of wholeTree(); in a breakdown, only its function and its holder's mean anything
 * @param {number} samples
 * @param {number} period
 * @param {number} index in the columns of the counts
 * @returns {void}
 */

/**
 * The state of the thread where a stack of a wall-clock profile ends in this function.
 * @param {number} fn
 */
function runStateOf(fn) {
  const kind = KIND_NAMES[kindOf(fn)];
  return RUN_STATES.includes(kind) ? kind : 'running';
}

class Narrowing {
  /** @param {ProfileEvent} event */
  constructor(event) {
    this.event = event;
    this.time = profile.slices ? state.time.get() : null;
    this.binary = state.binary.get();
    this.mode = state.mode.get();
    this.runState = event.wallClock ? state.runState.get() : '';
    const { kept, idle, unmatched } = chooseThreads(event);
    /** By thread: 1 if it is kept. */
    this.threads = kept;
    /** The threads of idle pools that are left out. */
    this.idle = idle;
    /** The chosen threads for which the baseline has no counterpart. */
    this.unmatched = unmatched;
    /** By node: 1 if the stacks that end there are kept. */
    this.ends = this.keptEnds();
    /** None stands for all. */
    this.cpus = new Set(narrowsByCpu(event) ? state.cpus.get().map(Number) : []);
    /** The event's own counts, or finer ones that hold only the chosen time and CPUs. */
    this.counts = this.countsIn(this.time);
  }

  /** @param {Span | null} time */
  countsIn(time) {
    const { event, cpus } = this;
    return cpus.size || time && event.marks && narrowsFinely() ? finerCounts(event, cpus, time) : event.counts;
  }

  keptEnds() {
    const tree = wholeTree(), ends = new Uint8Array(tree.size).fill(1);
    if (!this.binary && !this.mode && !this.runState) return ends;
    return ends.map((_, node) => Number(this.keepsFunction(tree.fn[tree.holder[node]]) &&
      (!this.runState || runStateOf(tree.fn[node]) === this.runState)));
  }

  /**
   * Whether samples in it pass the filters on binary and mode.
   * @param {number} fn
   */
  keepsFunction(fn) {
    return this.keepsCode(binaryOf(fn), kindOf(fn));
  }

  /**
   * @param {string} binary
   * @param {number} kind
   */
  keepsCode(binary, kind) {
    return (!this.binary || binary === this.binary) && (!this.mode || (kind === KERNEL) === (this.mode === 'kernel'));
  }

  /**
   * The chosen time, widened to whole slices of these counts. A view says so if that is more than `time`.
   * @param {{sliceTime: number}} counts
   * @returns {Span | null}
   */
  timeIn({ sliceTime }) {
    const { time } = this;
    return time && [Math.floor(time[0] / sliceTime) * sliceTime, Math.ceil(time[1] / sliceTime) * sliceTime];
  }

  /**
   * Visits what is kept.
   * @param {Counts} counts
   * @param {CountVisitor} visit
   * @param {Span | null} time another than the chosen one; null for all
   */
  each(counts, visit, time = this.timeIn(counts)) {
    const { threads, ends } = this, { thread, slice } = counts;
    const [first, end] = time ? time.map(moment => moment / counts.sliceTime) : [0, Infinity];
    eachCount(counts, (node, samples, period, i) => {
      if (threads[thread[i]] && ends[node] && slice[i] >= first && slice[i] < end) visit(node, samples, period, i);
    });
  }

  /**
   * What is kept of a breakdown, by its items.
   * @param {Counts} counts
   */
  sumByItem(counts) {
    /** @type {Map<number, {samples: number, period: number}>} */
    const sums = new Map();
    this.each(counts, (_node, samples, period, i) => {
      const sum = sums.get(counts.item[i]) || { samples: 0, period: 0 };
      sum.samples += samples;
      sum.period += period;
      sums.set(counts.item[i], sum);
    });
    return sums;
  }
}

function currentEvent() {
  const { defaultEvent } = currentView(), { events } = profile;
  return events.find(event => event.name === state.event.get()) || defaultEvent && defaultEvent() ||
    events.find(event => event.preferred) || events[0];
}

const currentNarrowing = remembered(() => {
  const fields = [state.threads, state.time, state.cpus, state.binary, state.mode, state.runState, state.withIdle];
  return [currentEvent(), narrowsFinely(), JSON.stringify(fields.map(field => field.get()))];
}, () => new Narrowing(currentEvent()));
