/* The timeline's view: its parts, the pointer and the keys. */
'use strict';

const ZOOM_STEP = 2, PAN_STEP = 0.25, LEAST_DRAG = 3, TICK_REACH = 3;

/** @param {[string, string][]} facts */
function makeInlineFacts(facts) {
  return facts.map(([label, value]) => make('span', '', make('span', 'muted', label), ` ${value}`));
}

class TrackView {
  constructor() {
    this.canvas = /** @type {HTMLCanvasElement} */ (byId('track-canvas'));
    this.scroller = byId('track-scroller');
    this.showOnly = bindControl('track-kinds', trackState.only);
    /** The cursor's row when it was last brought into sight. */
    this.row = -1;
    byId('track-legend').append(...trackLegend());
    byId('zoom-in').addEventListener('click', () => zoomTime(ZOOM_STEP, 'set'));
    byId('zoom-out').addEventListener('click', () => zoomTime(1 / ZOOM_STEP, 'set'));
    byId('zoom-to-span').addEventListener('click', zoomToChosenTime);
    byId('whole-time').addEventListener('click', () => trackState.window.set(null));
    this.followDrags();
    this.followPointer();
    this.followKeys();
    this.scroller.addEventListener('scroll', () => this.paint());
    new ResizeObserver(() => byId('tracks').hidden || this.paint()).observe(this.scroller);
  }

  layout() {
    return new TrackLayout(this.canvas, this.scroller.scrollTop);
  }

  /**
   * The track under the pointer, and a moment of the nearest sample or of the piece that fills most of that pixel.
   * @param {MouseEvent} event
   */
  pointed({ offsetX: x, offsetY: y }) {
    const layout = this.layout(), row = layout.rowAt(y), track = y < RULER_HEIGHT ? undefined : layout.tracks[row];
    if (!track || x < TRACK_NAMES_WIDTH) return { track, time: null };
    const onTicks = !track.bars.length || y > layout.topOf(row + 1) - TICKS_HEIGHT && track.ticks.length > 0;
    const reach = onTicks ? TICK_REACH : 0.5, time = Math.floor(layout.timeAt(x));
    const near = /** @type {Span} */ ([layout.timeAt(x - reach), layout.timeAt(x + reach)]);
    /** @param {Piece} piece */
    const momentOf = ({ start, end }) => Math.max(start, Math.min(end - 1, time));
    const [best] = keptPieces(track, (onTicks ? track.ticks : track.bars).filter(piece => touches(piece, near))).sort(
      (a, b) => onTicks ? Math.abs(momentOf(a) - time) - Math.abs(momentOf(b) - time)
        : periodWithin(b, near) - periodWithin(a, near));
    return { track, time: best ? momentOf(best) : time };
  }

  /** @param {MouseEvent} event */
  click(event) {
    const { track, time } = this.pointed(event);
    if (track && time === null) chooseTrack(track, event.shiftKey || event.ctrlKey || event.metaKey);
    else if (track) moveCursor(track, time, 'set');
  }

  /** Across the tracks a drag chooses a time; on the ruler it moves them. */
  followDrags() {
    const { canvas } = this;
    /** @type {{x: number, y: number, layout: TrackLayout, moved: boolean} | null} */
    let drag = null;
    canvas.addEventListener('pointerdown', event => {
      if (event.button) return;
      canvas.setPointerCapture(event.pointerId);
      drag = { x: event.offsetX, y: event.offsetY, layout: this.layout(), moved: false };
    });
    canvas.addEventListener('pointermove', ({ offsetX: x }) => {
      if (!drag || !drag.moved && Math.abs(x - drag.x) < LEAST_DRAG) return;
      const { layout } = drag, how = drag.moved ? 'adjust' : 'set', shift = (drag.x - x) * layout.pixelTime;
      if (drag.y < RULER_HEIGHT) showTime([layout.time[0] + shift, layout.time[1] + shift], how);
      else state.time[how]([layout.timeAt(Math.min(x, drag.x)), layout.timeAt(Math.max(x, drag.x))]);
      drag.moved = true;
    });
    canvas.addEventListener('pointerup', event => drag && !drag.moved && this.click(event));
    canvas.addEventListener('lostpointercapture', () => {
      drag = null;
    });
  }

  followPointer() {
    const { canvas } = this;
    canvas.addEventListener('mousemove', event => {
      const { track, time } = this.pointed(event), pieces = track ? piecesAt(track, time) : [];
      canvas.style.cursor = event.offsetY < RULER_HEIGHT ? 'grab' : track && time === null ? 'pointer' : '';
      if (!track || event.buttons || time !== null && !pieces.length) {
        hideTooltip();
        return;
      }
      const { headline, facts } = pieces.length ? describeMoment(track, pieces)
        : { headline: track.title(), facts: factsOfTrack(track) };
      showTooltip(event, make('div', 'code', headline), makeFacts(facts));
    });
    canvas.addEventListener('mouseleave', hideTooltip);
    canvas.addEventListener('dblclick', ({ offsetX }) => offsetX >= TRACK_NAMES_WIDTH && leaveTracks(openInGraph));
    canvas.addEventListener('wheel', event => {
      const { deltaX, deltaY } = event, layout = this.layout(), pixelsToHalve = 200;
      if (event.ctrlKey || event.metaKey) {
        const how = trackState.window.get() ? 'adjust' : 'set';
        zoomTime(2 ** (-deltaY / pixelsToHalve), how, layout.timeAt(event.offsetX));
      } else if (event.shiftKey || Math.abs(deltaX) > Math.abs(deltaY)) {
        panTime((deltaX || deltaY) / layout.width);
      } else {
        return;
      }
      event.preventDefault();
    }, { passive: false });
  }

  followKeys() {
    const page = () => Math.max(1, Math.floor(this.canvas.clientHeight / TRACK_HEIGHT) - 2);
    bindKeys(this.canvas, {
      ArrowUp: () => moveToTrack(-1),
      ArrowDown: () => moveToTrack(1),
      PageUp: () => moveToTrack(-page()),
      PageDown: () => moveToTrack(page()),
      Home: () => moveToTrack(-Infinity),
      End: () => moveToTrack(Infinity),
      ArrowLeft: event => moveToPiece(-1, event.shiftKey),
      ArrowRight: event => moveToPiece(1, event.shiftKey),
      Enter: event => chooseTrack(cursorTrack(), event.shiftKey),
      Escape: widenTracks,
      '+': () => zoomTime(ZOOM_STEP, 'set'),
      '=': () => zoomTime(ZOOM_STEP, 'set'),
      '-': () => zoomTime(1 / ZOOM_STEP, 'set'),
      '[': () => panTime(-PAN_STEP),
      ']': () => panTime(PAN_STEP),
      s: () => chooseTimeOf([cursorPiece()].filter(Boolean)),
      z: zoomToChosenTime,
      w: goToWaker,
      g: () => leaveTracks(openInGraph),
      c: () => leaveTracks(openCalls),
      o: () => leaveTracks(openCode),
    });
  }

  /** @param {Track} track */
  momentContent(track) {
    const pieces = piecesAt(track, trackState.at.get()), [piece] = pieces;
    if (!piece) {
      return [make('span', 'muted', 'Click a piece to read it, or a name to choose it. Drag to choose a time. ' +
        'Ctrl and the wheel zoom.')];
    }
    const { headline, facts } = describeMoment(track, pieces);
    const links = [
      ...framesOf(piece).length ? [makeButton('Graph', 'link to-flame', () => leaveTracks(openInGraph))] : [],
      ...wakerTrack(piece) ? [makeButton('Go to the waker', 'link to-waker', goToWaker)] : []];
    return [make('span', 'code', headline), make('span', 'links', ...links), ...makeInlineFacts(facts)];
  }

  draw() {
    const { scroller } = this, tracks = shownTracks(), track = cursorTrack(), row = tracks.indexOf(track);
    this.showOnly();
    byId('track-kinds').hidden = !cpuTracks().length;
    byId('zoom-to-span').hidden = !state.time.get();
    byId('whole-time').hidden = !trackState.window.get();
    byId('track-remarks').textContent = trackRemarks();
    byId('track-extent').style.height = `${RULER_HEIGHT + tracks.length * TRACK_HEIGHT}px`;
    byId('track-sums').replaceChildren(make('strong', '', track.title()), ...makeInlineFacts(factsOfTrack(track)));
    byId('track-moment').replaceChildren(...this.momentContent(track));
    const top = row * TRACK_HEIGHT, least = top + RULER_HEIGHT + TRACK_HEIGHT - scroller.clientHeight;
    if (row !== this.row) scroller.scrollTop = Math.min(top, Math.max(scroller.scrollTop, least));
    this.row = row;
    this.paint();
  }

  paint() {
    this.canvas.style.height = `${Math.min(byId('track-extent').clientHeight, this.scroller.clientHeight)}px`;
    new TrackPainter(this.canvas, this.layout()).paint();
  }
}

const trackView = once(() => new TrackView());

registerView({ name: 'tracks', title: 'Timeline', present: () => profile.slices > 1 && profile.events.length > 0,
  draw: () => trackView().draw() });
