/*
 * C++ names can be thousands of columns long and differ only at the end, so labels use shorter forms. Where two would
 * look the same, each gets the part in which it differs.
 */
'use strict';

const LONGEST_PLAIN_NAME = 60, LONGEST_DIFFERENCE = 28;

/** @param {Name} name */
function wholeName(name) {
  return typeof name === 'string' ? name : name[0];
}

/** @param {Name} name */
function briefName(name) {
  return typeof name === 'string' ? name : name[1];
}

/** @param {Name} name */
function shortName(name) {
  return wholeName(name).length > LONGEST_PLAIN_NAME ? briefName(name) : wholeName(name);
}

/**
 * For each of some different texts, pieces of it that tell it from the others.
 * @param {string[]} texts
 * @returns {[string, string][]}
 */
function differencesOf(texts) {
  if (texts.length === 1) return [[texts[0], '']];
  let at = 0;
  while (texts.every(text => text[at] === texts[0][at])) at++;
  let start = at;
  while (start > Math.max(0, at - LONGEST_DIFFERENCE / 2) && /\w/u.test(texts[0][start - 1])) start--;
  /** @param {string} text */
  const pieceOf = text =>
    text.slice(start, at + 1) + text.slice(at + 1, start + LONGEST_DIFFERENCE).split(/[^\w:]/u)[0];
  return [...groupBy(texts, pieceOf)].flatMap(([piece, alike]) =>
    differencesOf(alike).map(([text, more]) => /** @type {[string, string]} */ ([text, `${piece}…${more}`])));
}

/**
 * A short label for each whole name. No two are the same.
 * @param {Name[]} names
 */
function distinctLabels(names) {
  /** @type {Map<string, string>} */
  const labels = new Map();
  for (const [label, alike] of groupBy(names, shortName)) {
    for (const [whole, pieces] of differencesOf([...new Set(alike.map(wholeName))])) {
      labels.set(whole, pieces ? `${label} ‹…${pieces}›` : label);
    }
  }
  return labels;
}

const functionLabels = once(() => distinctLabels(profile.functions.name));

/** @param {number} fn */
function labelOf(fn) {
  return String(functionLabels().get(nameOf(fn)));
}

/** @param {Name} name */
function tailsOf(name) {
  const parts = briefName(name).split('::');
  return [...new Set([parts, parts.slice(-2), parts.slice(-1)].map(tail => tail.join('::')))];
}

/** The ends of names that more than one name has. */
const sharedTails = once(() => {
  const names = new Map(profile.functions.name.map(name => [wholeName(name), name]));
  const tails = groupBy([...names.values()].flatMap(tailsOf), tail => tail);
  return new Set([...tails].filter(([, owners]) => owners.length > 1).map(([tail]) => tail));
});

/**
 * Ever shorter forms of a function's name, down to its last part. One that could be another's says that it is cut.
 * @param {number} fn
 */
function labelsOf(fn) {
  const label = labelOf(fn), difference = label.slice(shortName(profile.functions.name[fn]).length);
  const tails = tailsOf(profile.functions.name[fn]).filter(tail => tail !== label);
  return [label, ...tails.map(tail => sharedTails().has(tail) ? `…${tail}${difference}` : tail)];
}

const functionKeys = once(() => {
  /** @type {Map<string, number>} */
  const functions = new Map();
  const keys = profile.functions.name.map((_, fn) => {
    const plain = labelOf(fn) + (binaryOf(fn) && `@${binaryOf(fn)}`) + (kindOf(fn) === INLINED ? ',inlined' : '');
    let key = plain;
    for (let count = 2; functions.has(key); count++) key = `${plain},${count}`;
    functions.set(key, fn);
    return key;
  });
  return { keys, functions };
});

/**
 * What stands for a function in the address.
 * @param {number} fn
 */
function functionKey(fn) {
  return functionKeys().keys[fn];
}

/**
 * -1 if there is none.
 * @param {string} key
 */
function functionWithKey(key) {
  const fn = functionKeys().functions.get(key);
  return fn === undefined ? -1 : fn;
}
