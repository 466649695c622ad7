/*
 * The boxes of a flame graph. Children are found only when someone asks, which is when a box is wide enough to see:
 * a whole inverted tree would have a box for nearly every frame of every stack.
 */
'use strict';

/** @typedef {'period' | 'baseline'} Measure */

class Box {
  /**
   * @param {number} fn
   * @param {Box | null} parent
   */
  constructor(fn, parent) {
    this.fn = fn;
    this.parent = parent;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
    this.period = this.samples = this.baseline = 0;
    /** @type {number[]} the nodes of the call tree that it stands for */
    this.nodes = [];
    /** @type {number[]} if inverted: for each of those, the node where its stack ends */
    this.ends = [];
    /** @type {Box[] | null} */
    this.children = null;
  }

  /**
   * @param {Amounts} amounts
   * @param {number} node
   */
  add(amounts, node) {
    this.period += amounts.period[node];
    this.samples += amounts.samples[node];
    this.baseline += amounts.baseline[node];
  }

  /** The boxes from the root down to this one. */
  lineage() {
    /** @type {Box[]} */
    const boxes = [this];
    for (let box = this.parent; box; box = box.parent) boxes.push(box);
    return boxes.reverse();
  }
}

class BoxTree {
  /**
   * @param {SampleSelection} selection
   * @param {boolean} inverted
   * @param {Measure} measure what gives a box its width
   */
  constructor(selection, inverted, measure) {
    this.selection = selection;
    this.inverted = inverted;
    this.measure = measure;
    this.root = new Box(selection.tree.fn[0], null);
    this.root.nodes.push(0);
    this.root.add(selection.total, 0);
  }

  /**
   * The widest first.
   * @param {Box} box
   */
  childrenOf(box) {
    const { measure } = this;
    if (!box.children) {
      box.children = (this.inverted ? this.callersOf(box) : this.calleesOf(box)).filter(child => child[measure]);
      box.children.sort((a, b) => b[measure] - a[measure] || a.fn - b.fn);
    }
    return box.children;
  }

  /** @param {Box} box */
  calleesOf(box) {
    const { tree, total } = this.selection, children = [];
    for (let node = tree.firstChild[box.nodes[0]]; node; node = tree.nextSibling[node]) {
      const child = new Box(tree.fn[node], box);
      child.nodes.push(node);
      child.add(total, node);
      children.push(child);
    }
    return children;
  }

  /** @param {Box} box */
  callersOf(box) {
    const { tree, own } = this.selection;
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
      for (let node = 1; node < tree.size; node++) if (own.period[node] || own.baseline[node]) include(node, node);
    }
    return [...children.values()];
  }

  /**
   * The box that is most like one of another tree: the deepest on the same path.
   * @param {Box} other
   */
  counterpartOf(other) {
    let box = this.root;
    for (const step of other.lineage().slice(1)) {
      if (kindOf(step.fn) === INLINED && this.selection.tree.size < profile.nodes.fn.length) continue;
      const child = this.childrenOf(box).find(candidate => candidate.fn === step.fn);
      if (!child) break;
      box = child;
    }
    return box;
  }
}
