/* What perfsift writes into the page. Long lists are stored by column. */
'use strict';

/** @typedef {string | [string, string]} Name alone, or with its form without types */

/**
 * The samples of one event, summed by stack, thread and slice of time. Read them through a Narrowing.
 * @typedef {object} Counts
 * @property {number[]} node where the stack ends, as the step from the entry before
 * @property {number[]} item empty unless it is of a breakdown
 * @property {number[]} thread
 * @property {number[]} slice
 * @property {number[]} samples
 * @property {number[]} period empty if every sample has the period `each`
 * @property {number} each
 * @property {number} sliceTime that of the profile, or a multiple
 *
 * @typedef {object} ProfileEvent
 * @property {string} name
 * @property {boolean} preferred it is shown first
 * @property {boolean} nanoseconds whether periods are times
 * @property {boolean} wallClock its stacks end in a wait unless the thread ran
 * @property {boolean} wakeUps its stacks are the wakers', and its periods the waits that they ended
 * @property {number} samples
 * @property {number} period
 * @property {Counts} counts
 * @property {Counts} baseline
 * @property {Marks} [marks] if there was room for them
 * @property {Counts} [byCpu] if not: what ran or was sampled, with its CPU as the item and its whole stack
 * @property {Counts} [cpuTotals] if not that either: without stacks or threads; the item is twice the CPU, plus one
 *   in the kernel
 *
 * @typedef {{name: string, tid: number, recording: number}} Thread
 * @typedef {{path: string, baseline: boolean, header: string[]}} Recording
 *
 * @typedef {object} Profile
 * @property {Recording[]} recordings
 * @property {string} filters the flags that left samples out
 * @property {string[]} notes
 * @property {string[]} pruning what was left out to keep the page small
 * @property {string[]} binaries
 * @property {{name: Name[], binary: number[], kind: number[]}} functions
 * @property {{up: number[], fn: number[]}} nodes a call tree; node 0 is its root, and a parent is `up` nodes earlier
 * @property {Thread[]} threads
 * @property {number} slices 0 if the samples have no times
 * @property {number} sliceTime in nanoseconds
 * @property {ProfileEvent[]} events
 * @property {Details} details
 * @property {Calls} [calls] of an instruction trace
 */

/** @type {Profile} */
const profile = JSON.parse(String(/** @type {HTMLElement} */ (document.getElementById('profile')).textContent));

const hasBaseline = profile.recordings.some(recording => recording.baseline);

/** @returns {Span} */
function wholeTime() {
  return [0, profile.slices * profile.sliceTime];
}

/* As `enum code_kind`. Each has a colour of its name in the theme. */
const KIND_NAMES = ['user', 'kernel', 'jit', 'inlined', 'command', 'pruned', 'blocked', 'runnable', 'unknown', 'woke'];
const KIND_LABELS = ['User', 'Kernel', 'JIT', 'Inlined', 'Command', 'Pruned', 'Blocked', 'Runnable', 'Unknown state',
  'Wake-up'];
const KERNEL = 1, INLINED = 3, COMMAND = 4, FIRST_WAIT = 6;

/** @param {number} fn */
function nameOf(fn) {
  return wholeName(profile.functions.name[fn]);
}

/** @param {number} fn */
function binaryOf(fn) {
  return profile.binaries[profile.functions.binary[fn]];
}

/** @param {number} fn */
function kindOf(fn) {
  return profile.functions.kind[fn];
}

/** @param {number} fn */
function describeCode(fn) {
  return `${binaryOf(fn)} (${KIND_LABELS[kindOf(fn)]})`;
}

/**
 * Whether it is a real function, and not the root, a command, a wait or the mark for pruned frames.
 * @param {number} fn
 */
function isCode(fn) {
  return kindOf(fn) < COMMAND;
}

/** @param {number} fn */
function isWait(fn) {
  return kindOf(fn) >= FIRST_WAIT;
}

/**
 * Inlined code and waits count for the Self of the function that holds them.
 * @param {number} fn
 */
function hasSelf(fn) {
  return kindOf(fn) !== INLINED && !isWait(fn);
}

/**
 * Visits all of them, whatever the state keeps.
 * @param {Counts} counts
 * @param {CountVisitor} visit
 */
function eachCount(counts, visit) {
  const { samples, period, each } = counts;
  let node = 0;
  for (let i = 0; i < samples.length; i++) {
    node += counts.node[i];
    visit(node, samples[i], period.length ? period[i] : samples[i] * each, i);
  }
}
