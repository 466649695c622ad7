/* The samples that the narrowing keeps, summed over the call tree and by function. The graph and table show them. */
'use strict';

/** @typedef {{fn: number, self: Sum, total: Sum}} FunctionRow */

/** Some samples of the profile and of its baseline. */
class Sum {
  constructor() {
    this.period = this.samples = this.baseline = this.baselineSamples = 0;
    /** The part of the period in which threads did not run. */
    this.waiting = 0;
  }

  /**
   * @param {Amounts} amounts
   * @param {number} node
   */
  add(amounts, node) {
    this.period += amounts.period[node];
    this.samples += amounts.samples[node];
    this.baseline += amounts.baseline[node];
    this.baselineSamples += amounts.baselineSamples[node];
    this.waiting += amounts.waiting[node];
    return this;
  }
}

/** A Sum for each node, by column. */
class Amounts {
  /** @param {(column: 'period' | 'samples' | 'baseline' | 'baselineSamples' | 'waiting') => Float64Array} columnOf */
  constructor(columnOf) {
    this.period = columnOf('period');
    this.samples = columnOf('samples');
    this.baseline = columnOf('baseline');
    this.baselineSamples = columnOf('baselineSamples');
    this.waiting = columnOf('waiting');
  }

  /** @param {number} node */
  has(node) {
    return this.period[node] + this.samples[node] + this.baseline[node] + this.baselineSamples[node] > 0;
  }
}

/**
 * @param {Map<number, FunctionRow>} rows
 * @param {number} fn
 */
function rowFor(rows, fn) {
  const row = rows.get(fn) || { fn, self: new Sum(), total: new Sum() };
  rows.set(fn, row);
  return row;
}

class SampleSelection {
  /**
   * @param {Narrowing} narrowing
   * @param {CallTree} tree
   */
  constructor(narrowing, tree) {
    const { event } = narrowing, own = new Amounts(() => new Float64Array(tree.size));
    narrowing.each(narrowing.counts, (end, samples, period) => {
      const node = tree.nodeFor[end];
      own.period[node] += period;
      own.samples[node] += samples;
      if (event.wallClock && isWait(tree.fn[node])) own.waiting[node] += period;
    });
    narrowing.each(event.baseline, (end, samples, period) => {
      own.baseline[tree.nodeFor[end]] += period;
      own.baselineSamples[tree.nodeFor[end]] += samples;
    });
    this.narrowing = narrowing;
    this.event = event;
    this.tree = tree;
    /** Of the stacks that end at a node. */
    this.own = own;
    /** As in `report`, inlined code and waits count for the Self of the function that holds them. */
    this.self = new Amounts(column => tree.byHolder(own[column]));
    this.total = new Amounts(column => tree.withDescendants(own[column]));
    this.whole = new Sum().add(this.total, 0);
    this.functions = this.sumFunctions();
  }

  /** A stack counts once for a function's Total, however often that is on it. */
  sumFunctions() {
    const { tree, self, total } = this, rows = /** @type {Map<number, FunctionRow>} */ (new Map());
    for (let node = 1; node < tree.size; node++) {
      if (!total.has(node)) continue;
      const row = rowFor(rows, tree.fn[node]);
      row.self.add(self, node);
      if (!tree.recursive[node]) row.total.add(total, node);
    }
    return rows;
  }

  /**
   * For each caller and callee of a function, the Total of the calls, and the Self of the called function in them.
   * @param {number} fn
   */
  callsOf(fn) {
    const { tree, self, total } = this;
    /** @type {Map<number, FunctionRow>[]} */
    const [callers, callees] = [new Map(), new Map()];
    /** @type {(row: FunctionRow, node: number) => void} */
    const count = (row, node) => {
      row.self.add(self, node);
      if (!tree.repeatsCall(node)) row.total.add(total, node);
    };
    for (let node = 1; node < tree.size; node++) {
      const callee = tree.fn[node], caller = tree.fn[tree.parent[node]];
      if (callee !== fn && caller !== fn || kindOf(caller) === COMMAND || !total.has(node)) continue;
      if (callee === fn) count(rowFor(callers, caller), node);
      if (caller === fn) count(rowFor(callees, callee), node);
    }
    return { callers: [...callers.values()], callees: [...callees.values()] };
  }

  /** @param {Sum} sum */
  share(sum) {
    return shareOf(sum.period, this.whole.period);
  }

  /**
   * The share of the stacks that hold any of these functions.
   * @param {number[]} wanted by function
   */
  shareThrough(wanted) {
    const { tree } = this, inside = new Uint8Array(tree.size);
    let period = 0;
    for (let node = 1; node < tree.size; node++) {
      inside[node] = inside[tree.parent[node]] || wanted[tree.fn[node]];
      if (inside[node]) period += this.own.period[node];
    }
    return shareOf(period, this.whole.period);
  }
}

const currentSelection = remembered(() => [currentNarrowing(), state.noInlined.get()],
  () => new SampleSelection(currentNarrowing(), state.noInlined.get() ? treeWithoutInlined() : wholeTree()));
