/* The shape of the stacks, without weights. A parent always comes before its children. */
'use strict';

class CallTree {
  /**
   * @param {number[]} parent
   * @param {number[]} fn
   * @param {number[]} nodeFor for each node of the profile, the one of this tree that stands for it
   */
  constructor(parent, fn, nodeFor) {
    this.size = fn.length;
    this.parent = parent;
    this.fn = fn;
    this.nodeFor = nodeFor;
    /* The root is nobody's child, so 0 ends a list. */
    this.firstChild = new Uint32Array(this.size);
    this.nextSibling = new Uint32Array(this.size);
    for (let node = this.size - 1; node > 0; node--) {
      this.nextSibling[node] = this.firstChild[parent[node]];
      this.firstChild[parent[node]] = node;
    }
    this.recursive = this.findRecursion();
    /** For each node, itself or, for inlined code and waits, that of the function that holds it. */
    this.holder = new Uint32Array(this.size);
    for (let node = 1; node < this.size; node++) {
      this.holder[node] = hasSelf(fn[node]) ? node : this.holder[parent[node]];
    }
  }

  static ofProfile() {
    const { up, fn } = profile.nodes;
    return new CallTree(up.map((distance, node) => node - distance), fn, fn.map((_, node) => node));
  }

  /** Marks the nodes whose function is also further out on their stack. */
  findRecursion() {
    const recursive = new Uint8Array(this.size), open = new Uint32Array(profile.functions.name.length);
    let node = this.firstChild[0];
    while (node) {
      recursive[node] = open[this.fn[node]]++ ? 1 : 0;
      let next = this.firstChild[node];
      for (; !next && node; node = this.parent[node]) {
        open[this.fn[node]]--;
        next = this.nextSibling[node];
      }
      node = next;
    }
    return recursive;
  }

  /** The same stacks, with inlined code as a part of the function that holds it. */
  withoutInlined() {
    const parent = [0], fn = [this.fn[0]], nodeFor = [0], functionCount = profile.functions.name.length;
    /** @type {Map<number, number>} */
    const known = new Map();
    for (let old = 1; old < this.size; old++) {
      const caller = nodeFor[this.parent[old]], key = caller * functionCount + this.fn[old];
      let node = kindOf(this.fn[old]) === INLINED ? caller : known.get(key);
      if (node === undefined) {
        node = fn.push(this.fn[old]) - 1;
        parent.push(caller);
        known.set(key, node);
      }
      nodeFor.push(node);
    }
    return new CallTree(parent, fn, nodeFor);
  }

  /**
   * Whether the same caller calls the same function further out on this stack.
   * @param {number} node
   */
  repeatsCall(node) {
    const { fn, parent } = this;
    for (let outer = this.recursive[node] ? parent[node] : 0; outer; outer = parent[outer]) {
      if (fn[outer] === fn[node] && fn[parent[outer]] === fn[parent[node]]) return true;
    }
    return false;
  }

  /**
   * Adds to each node's amount those of all below it.
   * @param {Float64Array} own
   */
  withDescendants(own) {
    const total = own.slice();
    for (let node = this.size - 1; node > 0; node--) total[this.parent[node]] += total[node];
    return total;
  }

  /**
   * Moves each node's amount to its holder.
   * @param {Float64Array} own
   */
  byHolder(own) {
    const held = new Float64Array(this.size);
    for (let node = 0; node < this.size; node++) held[this.holder[node]] += own[node];
    return held;
  }
}

const wholeTree = once(CallTree.ofProfile), treeWithoutInlined = once(() => wholeTree().withoutInlined());
