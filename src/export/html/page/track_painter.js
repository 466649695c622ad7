/* Draws the tracks that are in sight. Where pieces share a column of pixels, each kind gets its share of the height. */
'use strict';

const TRACK_HEIGHT = 22, TRACK_NAMES_WIDTH = 190, TICKS_HEIGHT = 6, RULER_HEIGHT = 20;
const LEAST_LABEL_WIDTH = 36, FEWEST_LABEL_LETTERS = 8, LEAST_OUTLINED_WIDTH = 4, MOST_ARROWS = 150;

/* Stands for the kind of a piece in which the search has found a function. */
const FOUND = KIND_NAMES.length;

/** Tells which kind's colour a piece gets. */
const currentColouring = remembered(() => [currentMatches()], () => {
  const matches = currentMatches(), { size, fn, parent } = wholeTree(), found = new Uint8Array(size);
  for (let node = 1; matches && node < size; node++) found[node] = found[parent[node]] || matches[fn[node]];
  return (/** @type {Piece} */ { call, node, flags, kind }) =>
    matches && (call ? matches[call.fn] : found[node] && !(flags & MARK_TOTAL)) ? FOUND : kind;
});

/** Between times and tracks, and the pixels of the canvas. */
class TrackLayout {
  /**
   * @param {HTMLCanvasElement} canvas
   * @param {number} scrolled
   */
  constructor(canvas, scrolled) {
    this.tracks = shownTracks();
    this.time = shownTime();
    this.scrolled = scrolled;
    this.width = Math.max(1, canvas.clientWidth - TRACK_NAMES_WIDTH);
    this.height = canvas.clientHeight;
    this.pixelTime = (this.time[1] - this.time[0]) / this.width;
  }

  /** @param {number} time */
  xOf(time) {
    return TRACK_NAMES_WIDTH + Math.max(0, Math.min(this.width, (time - this.time[0]) / this.pixelTime));
  }

  /** @param {number} x */
  timeAt(x) {
    return this.time[0] + Math.max(0, Math.min(this.width, x - TRACK_NAMES_WIDTH)) * this.pixelTime;
  }

  /** @param {number} row */
  topOf(row) {
    return RULER_HEIGHT + row * TRACK_HEIGHT - this.scrolled;
  }

  /** @param {number} y */
  rowAt(y) {
    return Math.floor((y - RULER_HEIGHT + this.scrolled) / TRACK_HEIGHT);
  }

  /** The rows in sight, with the pieces of each that are. */
  rows() {
    const first = this.rowAt(RULER_HEIGHT);
    return this.tracks.slice(first, this.rowAt(this.height) + 1).map((track, index) => {
      const [bars, ticks] = [track.bars, track.ticks]
        .map(pieces => keptPieces(track, pieces.filter(piece => touches(piece, this.time))));
      return { track, top: this.topOf(first + index), bars, ticks };
    });
  }

  /**
   * For each kind and for all together, the period in each column.
   * @param {Piece[]} pieces
   */
  columnsOf(pieces) {
    const { width, pixelTime, time } = this, all = new Float64Array(width), colourOf = currentColouring();
    /** @type {Float64Array[]} */
    const kinds = [];
    for (const piece of pieces) {
      const { start, end, period } = piece, kind = colourOf(piece);
      const left = (start - time[0]) / pixelTime, right = (end - time[0]) / pixelTime;
      const sums = kinds[kind] = kinds[kind] || new Float64Array(width);
      for (let x = Math.max(0, Math.floor(left)); x < width && x <= right; x++) {
        const part = end > start ? period * (Math.min(right, x + 1) - Math.max(left, x)) / (right - left) : period;
        sums[x] += part;
        all[x] += part;
      }
    }
    return { kinds, all };
  }
}

/** @typedef {ReturnType<TrackLayout['rows']>[0]} TrackRow */

class TrackPainter {
  /**
   * @param {HTMLCanvasElement} canvas
   * @param {TrackLayout} layout
   */
  constructor(canvas, layout) {
    this.context = startDrawing(canvas);
    this.layout = layout;
    this.colours = [...KIND_NAMES.map((_, kind) => trackColourOf(kind)), 'match'].map(themeValue);
    this.ink = Object.fromEntries(['text', 'muted', 'page', 'raised', 'chosen', 'accent']
      .map(name => [name, themeValue(name)]));
    this.context.font = `12px ${themeValue('sans')}`;
  }

  paint() {
    const { context, layout } = this, rows = layout.rows(), event = currentEvent();
    const ticks = rows.map(row => layout.columnsOf(row.ticks));
    const peak = event.nanoseconds ? layout.pixelTime : largestOf(ticks.map(({ all }) => Math.max(...all)));
    rows.forEach((row, index) => {
      context.globalAlpha = keepsTrack(row.track) ? 1 : 0.4;
      this.paintName(row);
      this.paintPieces(row, ticks[index], peak);
    });
    context.globalAlpha = 1;
    this.paintWakeUps(rows);
    this.paintChosenTime();
    this.paintCursor();
    context.clearRect(0, 0, TRACK_NAMES_WIDTH + layout.width, RULER_HEIGHT);
    paintTimeAxis(context, layout.time, { left: TRACK_NAMES_WIDTH, top: 2, width: layout.width });
  }

  /**
   * @param {string} colour
   * @param {[number, number, number, number]} place
   */
  fill(colour, ...place) {
    this.context.fillStyle = colour;
    this.context.fillRect(...place);
  }

  /** @param {TrackRow} row */
  paintName({ track, top }) {
    const { context, ink } = this, middle = top + TRACK_HEIGHT / 2, right = TRACK_NAMES_WIDTH - 8;
    const number = track.level ? `calls, level ${track.level}` : track.cpu < 0 ? String(track.thread().tid) : '';
    const numberLeft = right - context.measureText(number).width;
    if (isChosenTrack(track)) this.fill(ink.chosen, 0, top, right + 4, TRACK_HEIGHT);
    this.fill(ink.raised, TRACK_NAMES_WIDTH, top + 1, this.layout.width, TRACK_HEIGHT - 2);
    context.fillStyle = ink.muted;
    context.fillText(number, numberLeft, middle);
    context.fillStyle = ink.text;
    if (!track.level) context.fillText(track.name, 6, middle, numberLeft - 12);
  }

  /**
   * @param {ReturnType<TrackLayout['columnsOf']>} columns
   * @param {{bottom: number, height: number, full: number, least: number}} band `full` is the period that fills it
   */
  paintColumns({ kinds, all }, { bottom, height, full, least }) {
    const filled = new Float64Array(all.length);
    kinds.forEach((sums, kind) => {
      this.context.fillStyle = this.colours[kind];
      for (let x = 0, end = 1; x < sums.length; x = end++) {
        if (!sums[x]) continue;
        while (sums[end] === sums[x] && all[end] === all[x] && filled[end] === filled[x]) end++;
        /* What little ran or was sampled stays visible. */
        const size = Math.min(height - filled[x],
          Math.max(filled[x] ? 0 : least, height * sums[x] / Math.max(full, all[x])));
        this.context.fillRect(TRACK_NAMES_WIDTH + x, bottom - filled[x] - size, end - x, size);
        filled.fill(filled[x] + size, x, end);
      }
    });
  }

  /**
   * @param {TrackRow} row
   * @param {ReturnType<TrackLayout['columnsOf']>} ticks
   * @param {number} peak the period of samples that fills a column
   */
  paintPieces({ track, top, bars }, ticks, peak) {
    const { layout } = this, whole = TRACK_HEIGHT - 2, bottom = top + 1 + whole;
    const height = track.level ? whole : statesEvent ? whole - TICKS_HEIGHT : 0, rest = whole - height;
    this.paintColumns(layout.columnsOf(bars), { bottom: bottom - rest, height, full: layout.pixelTime, least: 1 });
    this.paintColumns(ticks, { bottom, height: height ? rest - 1 : rest, full: peak, least: height ? 2 : 4 });
    if (currentEvent().wallClock) {
      const sampled = bars.filter(piece => piece.flags & MARK_SAMPLED).map(piece => Math.floor(layout.xOf(piece.end)));
      for (const x of new Set(sampled)) this.fill(this.ink.muted, x, bottom - rest + 1, 1, 3);
    }
    for (const piece of bars) if (!(piece.flags & MARK_SUMMED)) this.paintLabel(track, piece, top + 1, height);
  }

  /**
   * @param {Track} track
   * @param {Piece} piece
   * @param {number} top
   * @param {number} height
   */
  paintLabel(track, piece, top, height) {
    const { context, layout } = this, left = layout.xOf(piece.start), width = layout.xOf(piece.end) - left;
    const parted = track.level || track.cpu >= 0;
    if (parted && width >= LEAST_OUTLINED_WIDTH) this.fill(this.ink.page, left, top, 1, height);
    if (width < LEAST_LABEL_WIDTH) return;
    const whole = whatHappened(track, piece, 2);
    /* The colour tells the state, so that goes first. */
    const text = context.measureText(whole).width + 8 <= width ? whole : whole.replace(/^\w+ in /u, '');
    const share = (width - 8) / context.measureText(text).width;
    if (share < 1 && share * text.length < FEWEST_LABEL_LETTERS) return;
    context.fillStyle = this.ink.text;
    context.fillText(share >= 1 ? text : `${text.slice(0, Math.max(1, share * text.length - 2))}…`, left + 4,
      top + height / 2 + 1, width - 6);
  }

  /**
   * An arrow from the waker to the end of each wait. If they would hide the tracks, only the cursor's thread has them.
   * @param {TrackRow[]} rows
   */
  paintWakeUps(rows) {
    const { context, layout } = this, cursor = cursorTrack(), lives = tracksByLife();
    const all = rows.flatMap(({ track, top, bars }) => bars.filter(piece => piece.waker && piece.end <= layout.time[1])
      .map(piece => ({ track, top, piece, waker: wakerTrack(piece, lives) })).filter(({ waker }) => waker));
    const marked = piecesAt(cursor, trackState.at.get());
    const choices = [all, all.filter(({ track, waker }) => track === cursor || waker === cursor)];
    context.fillStyle = this.ink.text;
    for (const { top, piece, waker } of choices.find(arrows => arrows.length <= MOST_ARROWS) ||
      all.filter(arrow => marked.includes(arrow.piece))) {
      const x = Math.floor(layout.xOf(piece.end)), to = top + 8, row = waker ? layout.tracks.indexOf(waker) : -1;
      if (row < 0) continue;
      const from = layout.topOf(row) + 8, back = from < to ? -5 : 5;
      context.globalAlpha = marked.includes(piece) ? 1 : 0.45;
      context.fillRect(x, from, 1, to - from);
      context.fillRect(x - 1, from - 1, 3, 3);
      context.fill(new Path2D(`M ${x + 0.5} ${to} l 3 ${back} h -6 z`));
    }
    context.globalAlpha = 1;
  }

  paintChosenTime() {
    const { context, layout, ink } = this, narrowing = currentNarrowing(), time = narrowing.timeIn(narrowing.counts);
    if (!time) return;
    const [left, right] = time.map(moment => layout.xOf(moment));
    context.globalAlpha = 0.6;
    this.fill(ink.page, TRACK_NAMES_WIDTH, 0, left - TRACK_NAMES_WIDTH, layout.height);
    this.fill(ink.page, right, 0, layout.width, layout.height);
    context.globalAlpha = 1;
    for (const x of [left, right - 1]) this.fill(ink.accent, Math.round(x), 0, 1, layout.height);
  }

  paintCursor() {
    const { context, layout } = this, track = cursorTrack(), top = layout.topOf(layout.tracks.indexOf(track));
    const [piece] = piecesAt(track, trackState.at.get());
    this.fill(this.ink.accent, 0, top + 2, 3, TRACK_HEIGHT - 4);
    if (!piece || !touches(piece, layout.time)) return;
    const left = Math.floor(layout.xOf(piece.start));
    context.strokeStyle = this.ink.text;
    context.lineWidth = 2;
    context.strokeRect(left - 1, top + 1, Math.ceil(layout.xOf(piece.end)) - left + 2, TRACK_HEIGHT - 2);
  }
}
