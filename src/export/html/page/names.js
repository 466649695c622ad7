/* C++ names can be thousands of columns long and differ only at the end, so labels use shorter forms. */
'use strict';

const LONGEST_PLAIN_NAME = 60;
const NAME_TOKENS = /\(anonymous namespace\)|operator(?:\(\)|[<>=-]*) ?|->|\w+|[^]/gu;

/**
 * Without the return type, template arguments and parameters. Any other kind of name stays as it is.
 * @param {string} name
 */
function withoutTypes(name) {
  if (!/::|^[\w *&]+[(<].*\)$/u.test(name) || name.startsWith('<')) return name;
  let short = '', depth = 0, lastWord = 0, start = 0;
  for (const token of name.match(NAME_TOKENS) || []) {
    if (token === '<' || token === '(') {
      /* Only the name of a template function has a return type before it. */
      if (!depth && token === '(' && short.endsWith('<…>')) start = lastWord;
      if (!depth++ && token === '<') short += '<…>';
    } else if (token === '>' || token === ')') {
      if (!depth--) return name;
    } else if (!depth) {
      short += token;
      if (token === ' ') lastWord = short.length;
    }
  }
  return depth ? name : short.slice(start).replace(/ const\b/gu, '');
}

/** @param {string} name */
function shortName(name) {
  return name.length > LONGEST_PLAIN_NAME ? withoutTypes(name) : name;
}

/** @type {string[][]} */
const labelsByFunction = [];

/**
 * Ever shorter forms of a function's name, down to its last part.
 * @param {number} fn
 */
function labelsOf(fn) {
  if (!labelsByFunction[fn]) {
    const parts = withoutTypes(nameOf(fn)).split('::');
    const tails = [parts, parts.slice(-2), parts.slice(-1)].map(tail => tail.join('::'));
    labelsByFunction[fn] = [...new Set([shortName(nameOf(fn)), ...tails])];
  }
  return labelsByFunction[fn];
}
