/* The strip of samples over time, on which the user chooses a range. */
'use strict';

const AXIS_HEIGHT = 18, LEAST_TICK_GAP = 80;

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Span} span
 * @param {{left: number, top: number, width: number}} place
 */
function paintTimeAxis(context, [from, to], { left, top, width }) {
  const least = Math.max(1, (to - from) * LEAST_TICK_GAP / width), power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find(factor => power * factor >= least) || 10), first = Math.ceil(from / step);
  context.font = `11px ${themeValue('sans')}`;
  context.fillStyle = themeValue('muted');
  for (let tick = 0, free = 0; tick < to / step - first; tick++) {
    const time = (first + tick) * step, x = Math.round((time - from) / (to - from) * width);
    const label = formatMoment(time, step, to), end = x + 4 + context.measureText(label).width;
    context.fillRect(left + x, top, 1, 5);
    if (x < free || end >= width) continue;
    context.fillText(label, left + x + 4, top + 10);
    free = end;
  }
}

class Timeline {
  constructor() {
    this.canvas = /** @type {HTMLCanvasElement} */ (byId('timeline'));
    this.canvas.hidden = profile.slices < 2;
    /** @type {number[] | null} the first chosen slice, and the one after the last */
    this.range = null;
    /** For each kind of code, the periods in each slice of time, chosen or not. */
    this.activity = KIND_NAMES.map(() => new Float64Array(profile.slices));
    this.followPointer();
    this.followKeys();
    new ResizeObserver(() => this.paint()).observe(this.canvas);
  }

  /**
   * @param {[number, number] | null} range
   * @param {boolean} adjusting
   */
  choose(range, adjusting = false) {
    state.time[adjusting ? 'adjust' : 'set'](range && [range[0] * profile.sliceTime, range[1] * profile.sliceTime]);
  }

  /** @param {PointerEvent} event */
  sliceAt(event) {
    const slice = Math.floor(event.offsetX / this.canvas.clientWidth * profile.slices);
    return Math.max(0, Math.min(profile.slices - 1, slice));
  }

  followPointer() {
    const { canvas } = this, leastDrag = 3;
    let anchor = 0, anchorX = 0, dragged = false;
    canvas.addEventListener('pointerdown', event => {
      canvas.setPointerCapture(event.pointerId);
      [anchor, anchorX, dragged] = [this.sliceAt(event), event.offsetX, false];
    });
    canvas.addEventListener('pointermove', event => {
      if (!canvas.hasPointerCapture(event.pointerId)) return;
      const slice = this.sliceAt(event);
      if (!dragged && Math.abs(event.offsetX - anchorX) < leastDrag) return;
      this.choose([Math.min(anchor, slice), Math.max(anchor, slice) + 1], dragged);
      dragged = true;
    });
    canvas.addEventListener('pointerup', () => dragged || this.choose(null));
  }

  followKeys() {
    const { slices } = profile, step = Math.ceil(slices / 50);
    /** @type {(event: KeyboardEvent, by: number) => void} */
    const move = (event, by) => {
      if (!this.range) {
        this.choose([0, Math.min(slices, 5 * step)]);
        return;
      }
      const [first, end] = this.range, shift = Math.max(-first, Math.min(slices - end, by));
      if (event.shiftKey) this.choose([first, Math.max(first + 1, Math.min(slices, end + by))], true);
      else this.choose([first + shift, end + shift], true);
    };
    bindKeys(this.canvas, {
      ArrowLeft: event => move(event, -step),
      ArrowRight: event => move(event, step),
      Escape: () => this.choose(null),
    });
  }

  /** @param {Narrowing} narrowing */
  show(narrowing) {
    const counts = narrowing.countsIn(null), time = narrowing.timeIn(narrowing.counts);
    const ratio = counts.sliceTime / profile.sliceTime, parts = Math.ceil(ratio);
    this.range = time && time.map(moment => moment / profile.sliceTime);
    for (const periods of this.activity) periods.fill(0);
    narrowing.each(counts, (node, _samples, period, i) => {
      const periods = this.activity[kindAtEnd(node)], first = Math.floor(counts.slice[i] * ratio);
      for (let part = 0; part < parts; part++) periods[first + part] += period / parts;
    }, null);
    this.paint();
  }

  paint() {
    const { canvas, activity, range } = this, { slices } = profile;
    if (!canvas.clientWidth) return;
    const context = startDrawing(canvas), height = canvas.clientHeight - AXIS_HEIGHT;
    /** @param {number} slice */
    const xOf = slice => Math.round(slice / slices * canvas.clientWidth);
    const [first, end] = range || [0, slices];
    context.fillStyle = themeValue('raised');
    context.fillRect(0, 0, canvas.clientWidth, height);

    const sums = Array.from({ length: slices }, (_, slice) => sumOf(activity.map(samples => samples[slice])));
    const scale = (height - 3) / largestOf(sums), colours = KIND_NAMES.map(themeValue);
    for (let slice = 0; slice < slices; slice++) {
      let top = height;
      context.globalAlpha = slice + 1 > first && slice < end ? 1 : 0.3;
      activity.forEach((samples, kind) => {
        if (!samples[slice]) return;
        /* A lone sample stays visible. */
        const size = samples[slice] * Math.max(scale, 1 / sums[slice]);
        top -= size;
        context.fillStyle = colours[kind];
        context.fillRect(xOf(slice), top, xOf(slice + 1) - xOf(slice), size);
      });
    }
    context.globalAlpha = 1;
    context.strokeStyle = themeValue('accent');
    if (range) context.strokeRect(xOf(first) + 0.5, 0.5, xOf(end) - xOf(first) - 1, height - 1);
    paintTimeAxis(context, wholeTime(), { left: 0, top: height, width: canvas.clientWidth });
  }
}
