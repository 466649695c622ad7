/*
 * The page's one state. It is the fragment of the address and is kept nowhere else, so reload, Back, Forward and a
 * copied link give the same view.
 *
 * A control or a view only sets fields; it never draws in answer to an event. All that is set in one go is one step of
 * the history, after which the controls and the open view are drawn from the state. Fields name things as the user
 * does, never by an index, and may name what this page lacks. A view makes its own fields with the functions below.
 */
'use strict';

/* Browsers limit how often the address may change, so it follows a drag or typing only after a pause. */
const ADDRESS_DELAY = 100;

class Store {
  constructor() {
    this.values = new URLSearchParams(location.hash.slice(1));
    /** Draws the page. */
    this.listener = () => {};
    /** @type {'step' | 'adjustment' | null} what has been set and not yet drawn */
    this.pending = null;
    this.timer = 0;
    for (const type of ['popstate', 'hashchange', 'pageshow']) addEventListener(type, () => this.readAddress());
  }

  readAddress() {
    const values = new URLSearchParams(location.hash.slice(1));
    clearTimeout(this.timer);
    if (String(values) === String(this.values)) return;
    this.values = values;
    this.listener();
  }

  /** @param {'pushState' | 'replaceState'} method */
  writeAddress(method) {
    clearTimeout(this.timer);
    const fragment = `#${String(this.values).replace(/%(3A|40|2F|2C)/gu, decodeURIComponent)}`;
    if (fragment !== (location.hash || '#')) history[method](null, '', fragment);
  }

  /**
   * @param {string} name
   * @param {string[]} texts
   * @param {'step' | 'adjustment'} kind
   */
  put(name, texts, kind) {
    if (JSON.stringify(texts) === JSON.stringify(this.values.getAll(name))) return;
    if (!this.pending) {
      if (kind === 'step') this.writeAddress('replaceState');
      queueMicrotask(() => this.commit());
    }
    if (this.pending !== 'step') this.pending = kind;
    this.values.delete(name);
    for (const text of texts) this.values.append(name, text);
  }

  commit() {
    clearTimeout(this.timer);
    if (this.pending === 'step') this.writeAddress('pushState');
    else this.timer = setTimeout(() => this.writeAddress('replaceState'), ADDRESS_DELAY);
    this.pending = null;
    this.listener();
  }
}

const store = new Store();

/** @template Value */
class Field {
  /**
   * @param {string} name in the address
   * @param {(texts: string[]) => Value} read gives the default for no texts, and for bad ones
   * @param {(value: Value) => string[]} write gives no texts for the default
   */
  constructor(name, read, write) {
    this.name = name;
    this.read = read;
    this.write = write;
  }

  get() {
    return this.read(store.values.getAll(this.name));
  }

  /**
   * As a step that Back undoes.
   * @param {Value} value
   */
  set(value) {
    store.put(this.name, this.write(value), 'step');
  }

  /**
   * As a part of the last step: for the rest of a drag or a word, or a move to the next row.
   * @param {Value} value
   */
  adjust(value) {
    store.put(this.name, this.write(value), 'adjustment');
  }
}

/** @type {(name: string) => Field<string>} */
const textField = name => new Field(name, ([text = '']) => text, text => text ? [text] : []);

/** @type {(name: string) => Field<string[]>} */
const listField = name => new Field(name, texts => texts, texts => texts);

/** @type {(name: string) => Field<boolean>} */
const flagField = name => new Field(name, texts => texts.includes('1'), on => on ? ['1'] : []);

/** @typedef {[number, number]} Span from its first nanosecond up to its end, counted from the recording's start */

/** @type {(name: string) => Field<Span | null>} */
const spanField = name => new Field(name, ([text = '']) => {
  const [from, to] = text.split('-').map(Number);
  return from < to && Number.isFinite(to) ? /** @type {Span} */ ([from, to]) : null;
}, span => span ? [span.map(time => Math.max(0, Math.round(time))).join('-')] : []);

/** The fields that views share. */
const state = {
  view: textField('view'),

  /* These narrow the samples: see narrowing.js. */
  event: textField('event'),
  /** Each is a threadKey() or a commandKey(). */
  threads: listField('thread'),
  time: spanField('time'),
  /** Their numbers. */
  cpus: listField('cpu'),
  /** That of the sampled function. */
  binary: textField('binary'),
  /** 'user' or 'kernel'. */
  mode: textField('mode'),
  /** One of RUN_STATES. */
  runState: textField('state'),
  withIdle: flagField('idle'),

  noInlined: flagField('no-inlined'),
  /** A comparison is of shares, not of amounts. */
  shares: flagField('shares'),
  search: textField('search'),
  /** The functionKey() of the chosen function. */
  fn: textField('function'),
  /** The functionKey() of each frame down to the one that fills the graph. */
  zoom: listField('zoom'),
  /** The same for the inverted graph. Each graph has only the stacks that are in the other's zoomed frame. */
  invertedZoom: listField('inverted-zoom'),
  inverted: flagField('inverted'),
};

/**
 * Keeps what `compute` gives until its key changes.
 * @template Value
 * @param {() => unknown[]} keyOf the parts are compared with ===
 * @param {() => Value} compute
 */
function remembered(keyOf, compute) {
  /** @type {{key: unknown[], value: Value} | null} */
  let last = null;
  return () => {
    const key = keyOf();
    if (!last || last.key.some((part, i) => part !== key[i])) last = { key, value: compute() };
    return last.value;
  };
}

/**
 * Computes it when it is first wanted.
 * @template Value
 * @param {() => Value} compute
 */
function once(compute) {
  return remembered(() => [], compute);
}
