/* C++ names can be thousands of columns long and differ only at the end, so labels use shorter forms. */
'use strict';

const LONGEST_PLAIN_NAME = 60;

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

/** @type {string[][]} */
const labelsByFunction = [];

/**
 * Ever shorter forms of a function's name, down to its last part.
 * @param {number} fn
 */
function labelsOf(fn) {
  if (!labelsByFunction[fn]) {
    const name = profile.functions.name[fn], parts = briefName(name).split('::');
    const tails = [parts, parts.slice(-2), parts.slice(-1)].map(tail => tail.join('::'));
    labelsByFunction[fn] = [...new Set([shortName(name), ...tails])];
  }
  return labelsByFunction[fn];
}
