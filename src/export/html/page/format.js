/* Numbers as text, and sums of lists. */
'use strict';

const WHOLE_NUMBER = new Intl.NumberFormat('en-US', { maximumFractionDigits: 0 });

/** @param {number} value */
function formatCount(value) {
  return WHOLE_NUMBER.format(value);
}

/**
 * @param {number} count
 * @param {string} one
 * @param {string} many
 */
function formatCounted(count, one, many = `${one}s`) {
  return `${formatCount(count)} ${count === 1 ? one : many}`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
function shareOf(part, whole) {
  return whole ? part / whole : 0;
}

/**
 * A tie goes to the even digit, as in `report`.
 * @param {number} share
 */
function formatShare(share) {
  const percent = 100 * share, tiesDown = 8 * percent % 4 === 1;
  return `${(tiesDown ? percent - 0.001 : percent).toFixed(2)}%`;
}

/**
 * @param {number} change
 * @param {string} size its text without a sign
 */
function withSign(change, size) {
  return /[1-9]/u.test(size) ? (change < 0 ? '−' : '+') + size : size;
}

/**
 * @param {number} time in nanoseconds
 * @param {number} scale the time that decides the unit
 */
function formatTime(time, scale = time) {
  const power = Math.max(0, Math.min(3, Math.floor(Math.log10(scale) / 3)));
  return `${Number((time / 1000 ** power).toFixed(3))} ${['ns', 'µs', 'ms', 's'][power]}`;
}

/**
 * In a unit that tells moments apart that are `step` from each other.
 * @param {number} time
 * @param {number} step
 * @param {number} latest of those moments
 */
function formatMoment(time, step, latest = time) {
  return formatTime(time, Math.min(latest, 1000 * step));
}

/** @param {Span} span */
function formatSpan([from, to]) {
  const step = (to - from) / 10;
  return `from ${formatMoment(from, step, to)} to ${formatMoment(to, step)}`;
}

/**
 * @param {ProfileEvent} event
 * @param {number} period
 */
function formatPeriod(event, period) {
  return event.nanoseconds ? formatTime(period) : formatCounted(period, 'event');
}

/**
 * The same in few columns.
 * @param {ProfileEvent} event
 * @param {number} period
 */
function formatAmount(event, period) {
  if (!period) return '0';
  if (event.nanoseconds) return formatTime(Number(period.toPrecision(4)));
  const power = period < 1e5 ? 0 : Math.min(4, Math.floor(Math.log10(period) / 3));
  return power ? `${Number((period / 1000 ** power).toPrecision(4))} ${' kMGT'[power]}` : formatCount(period);
}

/** @param {number[]} values */
function sumOf(values) {
  return values.reduce((sum, value) => sum + value, 0);
}

/** @param {number[]} values */
function largestOf(values) {
  return values.reduce((largest, value) => Math.max(largest, value), 0);
}

/**
 * @template Item, Key
 * @param {Item[]} items
 * @param {(item: Item) => Key} keyOf
 */
function groupBy(items, keyOf) {
  /** @type {Map<Key, Item[]>} */
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item), group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}
