/* Numbers as text. */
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

/** @param {number} share */
function formatShare(share) {
  return `${(100 * share).toFixed(2)}%`;
}

/** @param {number} change of a share */
function formatChange(change) {
  const size = formatShare(Math.abs(change));
  return size === formatShare(0) ? size : (change < 0 ? '−' : '+') + size;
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
 * @param {ProfileEvent} event
 * @param {number} period
 */
function formatPeriod(event, period) {
  return event.nanoseconds ? formatTime(period) : formatCounted(period, 'event');
}

/** @param {number[]} values */
function sumOf(values) {
  return values.reduce((sum, value) => sum + value, 0);
}

/** @param {number[]} values */
function largestOf(values) {
  return values.reduce((largest, value) => Math.max(largest, value), 0);
}
