/* What the timeline says of a track, and of a moment on it. */
'use strict';

const FRAMES_TOLD = 3, PLACES_TOLD = 4;
const SYSTEM_LIBRARY = /^(libc[.-]|libpthread|ld-musl|libstdc\+\+|libc\+\+)/u;

/**
 * The functions of a stack, innermost first. All waits pass through the kernel and the C library, so they start where
 * the program called that.
 * @param {Piece} piece
 */
function framesOf(piece) {
  const { fn, parent } = wholeTree(), frames = [];
  if (piece.flags & MARK_TOTAL) return [];
  if (piece.call) return [piece.call.fn].filter(called => called >= 0);
  for (let node = piece.node; node; node = parent[node]) if (isCode(fn[node])) frames.push(fn[node]);
  if (isRunning(piece)) return frames;
  const user = frames.findIndex(frame => kindOf(frame) !== KERNEL);
  const own = frames.findIndex(frame => kindOf(frame) !== KERNEL && !SYSTEM_LIBRARY.test(binaryOf(frame)));
  return frames.slice(Math.max(0, user, own - 1));
}

/**
 * Such as " in read < main", or nothing.
 * @param {Piece} piece
 * @param {number} most frames
 */
function whereIn(piece, most = FRAMES_TOLD) {
  const labels = framesOf(piece).slice(0, most).map(labelOf);
  while (labels[labels.length - 1] === '[unknown]') labels.pop();
  return labels.length ? ` in ${labels.join(' < ')}` : '';
}

/**
 * @param {Track} track
 * @param {Piece} piece
 * @param {number} most frames
 */
function whatHappened(track, piece, most = FRAMES_TOLD) {
  if (piece.call) return shortName(piece.call.name);
  if (piece.flags & MARK_TOTAL) return `in ${piece.kind === KERNEL ? 'kernel' : 'user'} code`;
  const last = wholeTree().fn[piece.node], thread = profile.threads[piece.thread];
  const running = piece.flags & MARK_STATE && isRunning(piece), place = whereIn(piece, most);
  const what = running ? 'running' : isRunning(piece) ? 'sampled' : nameOf(last).slice(1, -1);
  /* Without samples of the CPU, a run has the stack with which it ended, which does not tell what it did. */
  const told = running && /^ in _*schedule\b/u.test(place) ? '' : place;
  return `${track.cpu < 0 ? '' : `${thread.name} (${thread.tid}) `}${what}${told}`;
}

/**
 * The waker's side of the wake-up that ended a wait.
 * @param {Piece} wait
 */
function wakeUpOf({ start, end, waker }) {
  return waker && wakeUpsEvent && wakeUpsEvent.marks && piecesOf(wakeUpsEvent).find(piece =>
    piece.end === end && piece.start === start && profile.threads[piece.thread].tid === waker.tid);
}

/**
 * @param {Piece} piece
 * @returns {[string, string][]}
 */
function factsOfPiece(piece) {
  const { start, end, cpu, waker, flags } = piece, wakeUp = wakeUpOf(piece);
  const who = waker && (flags & MARK_BY_INTERRUPT || waker.tid <= 0 ? 'an interrupt' : `${waker.name} (${waker.tid})`);
  const partial = flags & MARK_PARTIAL ? 'at least ' : '';
  /** @type {[string, string][]} */
  const facts = [
    ['At', formatMoment(start, end - start || 1000)],
    ['For', end > start ? partial + formatTime(end - start) : ''],
    ['CPU', cpu < 0 ? '' : String(cpu)],
    [wakeUpsEvent ? 'Woken by' : 'Waited for', who ? who + (wakeUp ? whereIn(wakeUp) : '') : ''],
  ];
  return facts.filter(([, value]) => value);
}

/**
 * The largest parts of some sums.
 * @param {Track} track
 * @param {Piece[]} pieces
 * @returns {[string, string][]}
 */
function factsOfSums(track, pieces) {
  const ofStates = pieces.filter(piece => piece.flags & MARK_STATE);
  const event = ofStates.length && statesEvent || currentEvent(), told = ofStates.length ? ofStates : pieces;
  const sums = [...groupBy(told, piece => `${piece.thread}:${piece.node}:${piece.kind}`).values()]
    .map(alike => ({ piece: alike[0], period: sumOf(alike.map(piece => piece.period)) }));
  return sums.sort((a, b) => b.period - a.period).slice(0, PLACES_TOLD)
    .map(({ piece, period }) => [formatAmount(event, period), whatHappened(track, piece)]);
}

/**
 * @param {Track} track
 * @param {Piece[]} pieces from piecesAt(), at least one
 * @returns {{headline: string, facts: [string, string][]}}
 */
function describeMoment(track, pieces) {
  const [first] = pieces, sums = pieces.filter(piece => piece.flags & MARK_SUMMED);
  return first.flags & MARK_SUMMED ? { headline: formatSpan([first.start, first.end]), facts: factsOfSums(track, sums) }
    : { headline: whatHappened(track, first), facts: factsOfPiece(first) };
}

/**
 * The kept pieces in the chosen time, and that time, widened to whole slices if they are sums.
 * @param {Track} track
 * @param {Piece[]} pieces
 */
function inChosenTime(track, pieces) {
  const [first] = pieces, sliceTime = first && first.flags & MARK_SUMMED ? first.end - first.start : 1;
  const time = currentNarrowing().timeIn({ sliceTime }) || /** @type {Span} */ ([0, Infinity]);
  return { time, kept: keptPieces(track, pieces).filter(piece => touches(piece, time)) };
}

/**
 * @param {Track} track
 * @returns {[string, string][]}
 */
function factsOfStates(track) {
  const { time, kept } = inChosenTime(track, track.bars), chosen = currentNarrowing().time;
  /** @param {Piece[]} pieces */
  const lengthOf = pieces => sumOf(pieces.map(piece => periodWithin(piece, time)));
  const byState = groupBy(kept, piece => isRunning(piece) ? 'running' : KIND_NAMES[piece.kind]);
  /** @type {[string, string][]} */
  const facts = RUN_STATES.filter(name => byState.has(name)).map(name => {
    const length = lengthOf(byState.get(name) || []);
    const share = track.cpu < 0 ? ` (${formatShare(shareOf(length, lengthOf(kept)))})` : '';
    return [name[0].toUpperCase() + name.slice(1), formatTime(length) + share];
  });
  if (facts.length && chosen && String(chosen) !== String(time)) facts.push(['Summed', formatSpan(time)]);
  return facts;
}

/**
 * Its sums in the chosen time.
 * @param {Track} track
 * @returns {[string, string][]}
 */
function factsOfTrack(track) {
  if (track.level) return [[`Calls at level ${track.level}`, formatCount(inChosenTime(track, track.bars).kept.length)]];
  const event = currentEvent(), { kept } = inChosenTime(track, track.ticks), facts = factsOfStates(track);
  const samples = formatCount(sumOf(kept.map(piece => piece.samples))), period = sumOf(kept.map(piece => piece.period));
  if (event.wakeUps) facts.push(['Wake-ups', samples]);
  else if (!event.wallClock) facts.push(['Samples', `${samples} (${formatPeriod(event, period)})`]);
  return facts;
}

/** What the tracks lack, and how to get it. */
function trackRemarks() {
  const { calls } = profile, summed = [statesEvent, currentEvent()].find(event => event && !event.marks);
  const remarks = [];
  if (summed) {
    const { sliceTime } = summed.counts, ofCpus = (summed.byCpu || summed.cpuTotals || summed.counts).sliceTime;
    const slices = formatTime(sliceTime) + (ofCpus === sliceTime ? '' : ` (${formatTime(ofCpus)} by CPU)`);
    remarks.push(`There are too many ${summed.wallClock ? 'states and wake-ups' : 'samples'} to keep each, so these ` +
      `are sums over ${slices}. To see each, export a part with --time.`);
  }
  if (cpuTracks().length && [statesEvent, currentEvent()].some(event => event && event.cpuTotals)) {
    remarks.push('The CPUs have only their totals, which no filter narrows.');
  }
  if (largestOf(shownTracks().map(track => track.levels.length)) > callLevelsShown()) {
    remarks.push('Choose a thread to see all levels of its calls.');
  }
  if (calls && calls.omitted) {
    remarks.push(`${formatCounted(calls.omitted, 'call')} under ${formatTime(calls.shortest || 1)} or beyond level ` +
      `${calls.deepest} are left out. Export with --time to see more.`);
  }
  return remarks.join(' ');
}

/**
 * Threads are mostly blocked, so that is pale, and work stands out.
 * @param {number} kind
 */
function trackColourOf(kind) {
  return KIND_NAMES[kind] === 'blocked' ? 'waiting' : KIND_NAMES[kind];
}

function trackLegend() {
  const ofStates = statesEvent ? ['runnable', 'blocked', 'unknown'] : [];
  const kinds = [...KIND_NAMES.keys()].filter(kind => profile.functions.kind.includes(kind) &&
    (kind < INLINED || ofStates.includes(KIND_NAMES[kind])));
  return kinds.map(kind => make('span', '', makeSwatch(trackColourOf(kind)), KIND_LABELS[kind]));
}
