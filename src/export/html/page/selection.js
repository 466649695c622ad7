/* The samples that the user has chosen, summed over the call tree. The graph and the function table both show one. */
'use strict';

/**
 * @typedef {object} Choice
 * @property {ProfileEvent} event
 * @property {CallTree} tree
 * @property {string | null} command only the threads of this name
 * @property {number | null} thread only this one of them
 * @property {[number, number] | null} range the first slice of time, and the one after the last
 *
 * @typedef {{period: Float64Array, samples: Float64Array, baseline: Float64Array}} Amounts
 */

/**
 * @param {number} size
 * @returns {Amounts}
 */
function newAmounts(size) {
  return { period: new Float64Array(size), samples: new Float64Array(size), baseline: new Float64Array(size) };
}

class SampleSelection {
  /** @param {Choice} choice */
  constructor({ event, tree, command, thread: onlyThread, range }) {
    this.event = event;
    this.tree = tree;
    this.range = range;
    /** For each kind of code, the samples in each slice of time, chosen or not. */
    this.activity = KIND_NAMES.map(() => new Float64Array(profile.slices));

    const own = newAmounts(tree.size), [first, end] = range || [0, Infinity];
    const named = profile.threads.map(thread => command === null || thread.name === command);
    eachCount(event.counts, (place, thread, slice, samples, period) => {
      if (!named[thread] || onlyThread !== null && thread !== onlyThread) return;
      const node = tree.nodeFor[place];
      this.activity[kindOf(tree.fn[tree.holderOf(node)])][slice] += samples;
      if (slice < first || slice >= end) return;
      own.period[node] += period;
      own.samples[node] += samples;
    });
    /* Another run has other thread ids and times, so only names narrow the baseline. */
    eachCount(event.baseline, (place, thread, _slice, _samples, period) => {
      if (named[thread]) own.baseline[tree.nodeFor[place]] += period;
    });

    this.own = own;
    /** @type {Amounts} */
    this.total = {
      period: tree.withDescendants(own.period),
      samples: tree.withDescendants(own.samples),
      baseline: tree.withDescendants(own.baseline),
    };
    this.period = this.total.period[0];
    this.samples = this.total.samples[0];
    this.baseline = this.total.baseline[0];
  }

  /**
   * By how much a share has grown since the baseline.
   * @param {{period: number, baseline: number}} part
   */
  changeOf(part) {
    return shareOf(part.period, this.period) - shareOf(part.baseline, this.baseline);
  }

  /**
   * The share of the stacks that hold any of these functions.
   * @param {boolean[]} wanted by function
   */
  shareThrough(wanted) {
    const { tree } = this, inside = new Uint8Array(tree.size);
    let period = 0;
    for (let node = 1; node < tree.size; node++) {
      inside[node] = inside[tree.parent[node]] || Number(wanted[tree.fn[node]]);
      if (inside[node]) period += this.own.period[node];
    }
    return shareOf(period, this.period);
  }
}
