/* What a user can do on the timeline, by pointer or by key. Each only sets the state. */
'use strict';

/** @typedef {'set' | 'adjust'} How */

/**
 * @param {Span} span
 * @param {How} how
 */
function showTime(span, how) {
  const shown = withinRecording(span);
  trackState.window[how](shown[1] - shown[0] < wholeTime()[1] ? shown : null);
}

/**
 * @param {number} factor above 1 to come closer
 * @param {How} how
 * @param {number | null} around the time that stays in its place, if it is in sight; else the middle does
 */
function zoomTime(factor, how, around = trackState.at.get()) {
  const [from, to] = shownTime(), fixed = around !== null && around >= from && around <= to ? around : (from + to) / 2;
  showTime([fixed - (fixed - from) / factor, fixed + (to - fixed) / factor], how);
}

/** @param {number} share of what is in sight; below 0 for earlier */
function panTime(share) {
  const [from, to] = shownTime(), step = share * (to - from);
  showTime([from + step, to + step], 'adjust');
}

function zoomToChosenTime() {
  const time = state.time.get();
  if (time) showTime(time, 'set');
}

function cursorPiece() {
  return piecesAt(cursorTrack(), trackState.at.get())[0];
}

/**
 * Puts the cursor there, and brings the time into sight.
 * @param {Track} track
 * @param {number | null} time
 * @param {How} how
 */
function moveCursor(track, time, how) {
  const [from, to] = shownTime(), half = (to - from) / 2;
  trackState.track[how](track.key);
  trackState.at[how](time);
  if (time !== null && (time < from || time >= to)) showTime([time - half, time + half], how);
}

/** @param {number} step in rows */
function moveToTrack(step) {
  const tracks = shownTracks(), row = Math.max(0, Math.min(tracks.length - 1, tracks.indexOf(cursorTrack()) + step));
  moveCursor(tracks[row], trackState.at.get(), 'adjust');
}

/**
 * To the next piece or the one before. The first move goes to the first in sight.
 * @param {1 | -1} way
 * @param {boolean} choosing the chosen time grows to hold it
 */
function moveToPiece(way, choosing) {
  const track = cursorTrack(), at = trackState.at.get(), before = cursorPiece();
  const from = at === null ? shownTime()[way > 0 ? 0 : 1] - way : way < 0 && before ? before.start : at;
  const starts = keptPieces(track, [...track.bars, ...track.ticks]).map(piece => way * piece.start);
  const next = starts.reduce((best, start) => start > way * from && start < best ? start : best, Infinity);
  if (next === Infinity) return;
  moveCursor(track, way * next, 'adjust');
  if (choosing) chooseTimeOf([before, cursorPiece()].filter(Boolean), state.time.get());
}

/**
 * @param {Piece[]} pieces
 * @param {Span | null} also
 */
function chooseTimeOf(pieces, also = null) {
  const times = [...pieces.flatMap(({ start, end }) => [start, Math.max(start + 1, end)]), ...also || []];
  if (times.length) state.time[also ? 'adjust' : 'set']([Math.min(...times), Math.max(...times)]);
}

/**
 * Narrows the page to a track, or no longer does.
 * @param {Track} track
 * @param {boolean} adding to those that are chosen
 */
function chooseTrack(track, adding) {
  if (track.cpu >= 0 && !narrowsByCpu(currentEvent())) return;
  const field = track.cpu < 0 ? state.threads : state.cpus, chosen = field.get();
  const keys = track.cpu < 0 ? track.threads.map(thread => threadKey(profile.threads[thread])) : [String(track.cpu)];
  const others = chosen.filter(key => !keys.includes(key)), had = others.length < chosen.length;
  field.set(adding ? [...others, ...had ? [] : keys] : had && !others.length ? [] : keys);
  trackState.track.set(track.key);
}

/** Undoes one thing: the chosen time, else the chosen tracks, else the zoom. */
function widenTracks() {
  if (state.time.get()) {
    state.time.set(null);
  } else if (state.threads.get().length || state.cpus.get().length) {
    state.threads.set([]);
    state.cpus.set([]);
  } else {
    trackState.window.set(null);
  }
}

function goToWaker() {
  const piece = cursorPiece(), waker = piece && wakerTrack(piece);
  if (!waker) return;
  if (!shownTracks().includes(waker)) trackState.only.set('');
  moveCursor(waker, Math.max(0, piece.end - 1), 'set');
}

/**
 * Leaves for the function under the cursor, with the event and the thread in which it is.
 * @param {(fn: number) => void} open
 */
function leaveTracks(open) {
  const track = cursorTrack(), piece = cursorPiece(), [fn] = piece ? framesOf(piece) : [], time = state.time.get();
  if (fn === undefined) return;
  if (statesEvent && piece.flags & MARK_STATE) state.event.set(statesEvent.name);
  if (time && !touches(piece, time)) state.time.set(null);
  if (!keepsTrack(track)) state.cpus.set([]);
  state.threads.set((piece.call ? track.threads : [piece.thread]).map(thread => threadKey(profile.threads[thread])));
  open(fn);
}
