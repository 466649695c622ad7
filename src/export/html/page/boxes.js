/*
 * The boxes of a flame graph. Children are found only when someone asks, which is when a box is wide enough to see:
 * a whole inverted tree would have a box for nearly every frame of every stack. An inverted stack starts with the
 * function whose Self it counts for.
 */
'use strict';

/** @typedef {'period' | 'baseline'} Measure */

class Box extends Sum {
  /**
   * @param {number} fn
   * @param {Box | null} parent
   */
  constructor(fn, parent) {
    super();
    this.fn = fn;
    this.parent = parent;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
    /** @type {number[]} the nodes of the call tree that it stands for */
    this.nodes = [];
    /** @type {number[]} if inverted: for each of those, the node where its stack ends */
    this.ends = [];
    /** @type {Box[] | null} */
    this.children = null;
  }

  /** The boxes from the root down to this one. */
  lineage() {
    /** @type {Box[]} */
    const boxes = [this];
    for (let box = this.parent; box; box = box.parent) boxes.push(box);
    return boxes.reverse();
  }

  /** What stands for it in the address. */
  path() {
    return this.lineage().slice(1).map(box => functionKey(box.fn));
  }
}

class BoxTree {
  /**
   * @param {SampleSelection} selection
   * @param {boolean} inverted
   * @param {Measure} measure what gives a box its width
   * @param {Uint8Array | null} only by node: 1 if the stacks that end there are wanted
   */
  constructor({ tree, own, total }, inverted, measure, only) {
    this.tree = tree;
    this.inverted = inverted;
    this.measure = measure;
    this.own = only ? new Amounts(column => own[column].map((amount, node) => amount * only[node])) : own;
    this.total = only ? new Amounts(column => tree.withDescendants(this.own[column])) : total;
    this.root = new Box(tree.fn[0], null);
    this.root.nodes.push(0);
    this.root.add(this.total, 0);
  }

  /**
   * The widest first, but of commands, those that ran most.
   * @param {Box} box
   */
  childrenOf(box) {
    const { measure } = this;
    /** @param {Box} child */
    const running = child => kindOf(child.fn) === COMMAND ? child.period - child.waiting : 0;
    if (!box.children) {
      box.children = (this.inverted ? this.callersOf(box) : this.calleesOf(box)).filter(child => child[measure]);
      box.children.sort((a, b) => running(b) - running(a) || b[measure] - a[measure] || a.fn - b.fn);
    }
    return box.children;
  }

  /** @param {Box} box */
  calleesOf(box) {
    const { tree, total } = this, children = [];
    for (let node = tree.firstChild[box.nodes[0]]; node; node = tree.nextSibling[node]) {
      const child = new Box(tree.fn[node], box);
      child.nodes.push(node);
      children.push(child.add(total, node));
    }
    return children;
  }

  /** @param {Box} box */
  callersOf(box) {
    const { tree, own } = this;
    /** @type {Map<number, Box>} */
    const children = new Map();
    /** @type {(node: number, end: number) => void} */
    const include = (node, end) => {
      const child = children.get(tree.fn[node]) || new Box(tree.fn[node], box);
      if (!child.nodes.length) children.set(child.fn, child);
      child.nodes.push(node);
      child.ends.push(end);
      child.add(own, end);
    };
    if (box.parent) {
      box.nodes.forEach((node, i) => tree.parent[node] && include(tree.parent[node], box.ends[i]));
    } else {
      for (let node = 1; node < tree.size; node++) if (own.has(node)) include(tree.holder[node], node);
    }
    return [...children.values()];
  }

  /**
   * The box that a path leads to, or the last one on the way that there is. Inlined frames may have come or gone.
   * @param {string[]} path
   */
  find(path) {
    let box = this.root;
    for (const fn of path.map(functionWithKey)) {
      const child = this.childWith(box, fn);
      if (!child && (fn < 0 || kindOf(fn) !== INLINED)) break;
      box = child || box;
    }
    return box;
  }

  /**
   * @param {Box} box
   * @param {number} fn
   * @returns {Box | undefined}
   */
  childWith(box, fn) {
    const children = this.childrenOf(box);
    return children.find(child => child.fn === fn) ||
      children.flatMap(child => kindOf(child.fn) === INLINED && this.childWith(child, fn) || [])[0];
  }

  /**
   * By node: 1 if the stacks that end there are in a box.
   * @param {Box} box
   */
  endsIn(box) {
    const { size, parent } = this.tree, ends = new Uint8Array(size), spreads = !this.inverted || !box.parent;
    for (const node of spreads ? box.nodes : box.ends) ends[node] = 1;
    for (let node = 1; spreads && node < size; node++) ends[node] |= ends[parent[node]];
    return ends;
  }

  /**
   * A function's widest box in or below another, if it has one. Inverted, it is that on its heaviest stack.
   * @param {number} fn
   * @param {Box} within
   */
  widestOf(fn, within) {
    const { tree, inverted, measure } = this, ends = this.endsIn(within);
    const weights = (inverted ? this.own : this.total)[measure];
    const nearest = new Uint32Array(tree.size);
    let best = 0;
    for (let node = 1; node < tree.size; node++) {
      nearest[node] = tree.fn[node] === fn ? node : nearest[tree.parent[node]];
      const fits = inverted ? nearest[tree.holder[node]] : nearest[node] === node;
      if (fits && ends[node] && weights[node] > (best && weights[best])) best = node;
    }
    if (!best) return null;
    const stack = [];
    for (let node = inverted ? tree.holder[best] : best; node; node = tree.parent[node]) stack.push(tree.fn[node]);
    return this.find((inverted ? stack.slice(0, stack.indexOf(fn) + 1) : stack.reverse()).map(functionKey));
  }
}
