/* An event's samples as pieces of time: each by itself if the page had room for that, else summed by slice. */
'use strict';

/**
 * Each sample or stretch of an event, by thread and then by time.
 * @typedef {object} Marks
 * @property {boolean} stretches each lasts as long as its period; else each is a moment
 * @property {number[]} thread as the step from the entry before
 * @property {number[]} gap from the end of the entry before to its start
 * @property {number[]} period one entry may stand for all
 * @property {number[]} node
 * @property {number[]} cpu -1 if it took none; this and the next two may be empty
 * @property {number[]} flags
 * @property {number[]} waker counted from 1, or 0
 * @property {Waker[]} wakers
 *
 * @typedef {{name: string, tid: number}} Waker of a blocked thread, or the holder of its lock
 *
 * @typedef {object} Piece
 * @property {number} start
 * @property {number} end the same, for one sample
 * @property {number} period
 * @property {number} samples
 * @property {number} thread
 * @property {number} node of wholeTree()
 * @property {number} kind of its wait, else of its code
 * @property {number} cpu or -1
 * @property {number} flags
 * @property {Waker} [waker]
 * @property {CalledFunction} [call] if it is a call of an instruction trace, which has no node
 */

const MARK_SAMPLED = 1, MARK_BY_INTERRUPT = 2, MARK_SUMMED = 4, MARK_PARTIAL = 8, MARK_STATE = 16;
/* It is of all threads and stacks on a CPU, so its `thread` and `node` mean nothing. */
const MARK_TOTAL = 32;

/** @param {number} node where a stack ends */
function kindAtEnd(node) {
  const { fn, holder } = wholeTree();
  return kindOf(fn[isWait(fn[node]) ? node : holder[node]]);
}

/**
 * @param {Marks} marks
 * @param {number} flags that all have
 * @returns {Piece[]}
 */
function piecesOfMarks(marks, flags) {
  let thread = 0, end = 0;
  return marks.node.map((node, i) => {
    const period = marks.period[i % marks.period.length], start = end + marks.gap[i];
    thread += marks.thread[i];
    end = marks.stretches ? start + period : start;
    return { start, end, period, samples: 1, thread, node, kind: kindAtEnd(node),
      cpu: marks.cpu.length ? marks.cpu[i] : -1, flags: flags | (marks.stretches ? marks.flags[i] : 0),
      waker: marks.waker.length && marks.waker[i] ? marks.wakers[marks.waker[i] - 1] : undefined };
  });
}

/**
 * @param {Counts} counts its items, if any, are CPUs
 * @param {number} flags that all have
 */
function piecesOfCounts(counts, flags) {
  /** @type {Piece[]} */
  const pieces = [];
  eachCount(counts, (node, samples, period, i) => {
    const start = counts.slice[i] * counts.sliceTime, item = counts.item.length ? counts.item[i] : -1;
    const [cpu, kind] = flags & MARK_TOTAL ? [item >>> 1, item & 1 ? KERNEL : 0] : [item, kindAtEnd(node)];
    pieces.push({ start, end: start + counts.sliceTime, period, samples, thread: counts.thread[i], node,
      kind, cpu, flags: flags | MARK_SUMMED, waker: undefined });
  });
  return pieces;
}

/** @type {Map<Marks | Counts, Piece[]>} */
const knownPieces = new Map();

/**
 * @param {ProfileEvent} event
 * @param {boolean} withCpus sums tell their CPU only on request, as they may then be coarser and have no waits
 */
function piecesOf({ marks, counts, byCpu, cpuTotals, wallClock }, withCpus = false) {
  const sums = withCpus && (byCpu || cpuTotals) || counts;
  const flags = (wallClock ? MARK_STATE : 0) | (sums === cpuTotals ? MARK_TOTAL : 0);
  const pieces = knownPieces.get(marks || sums) || (marks ? piecesOfMarks(marks, flags) : piecesOfCounts(sums, flags));
  knownPieces.set(marks || sums, pieces);
  return pieces;
}

/**
 * @param {Piece} piece
 * @param {Span} span
 */
function touches({ start, end }, span) {
  return start < span[1] && (end > span[0] || start === span[0]);
}

/**
 * The part of its period that lies in a span that it touches.
 * @param {Piece} piece
 * @param {Span} span
 */
function periodWithin({ start, end, period }, span) {
  const inside = start >= span[0] && end <= span[1];
  return inside ? period : Math.round(period * (Math.min(end, span[1]) - Math.max(start, span[0])) / (end - start));
}

/**
 * Counts that are narrower than the event's own can be.
 * @param {ProfileEvent} event
 * @param {Set<number>} cpus none for all
 * @param {Span | null} time if the event has marks, they are cut to it, as `report --time` does
 */
function finerCounts(event, cpus, time) {
  const exact = event.marks && time, sliceTime = exact ? 1 : (event.byCpu || event.counts).sliceTime;
  /** @type {Counts} */
  const counts = { node: [], item: [], thread: [], slice: [], samples: [], period: [], each: 0, sliceTime };
  let lastNode = 0;
  /** @type {(piece: Piece, span: Span, samples: number) => void} */
  const add = (piece, span, samples) => {
    counts.node.push(piece.node - lastNode);
    counts.thread.push(piece.thread);
    counts.slice.push(span[0] / sliceTime);
    counts.samples.push(samples);
    counts.period.push(periodWithin(piece, span));
    lastNode = piece.node;
  };
  for (const piece of piecesOf(event, true)) {
    if (cpus.size && !cpus.has(piece.cpu) || exact && !touches(piece, exact)) continue;
    if (exact) {
      add(piece, exact, piece.samples);
      continue;
    }
    let from = piece.start - piece.start % sliceTime;
    for (; from + sliceTime < piece.end; from += sliceTime) add(piece, [from, from + sliceTime], 0);
    add(piece, [from, from + sliceTime], piece.samples);
  }
  return counts;
}
