/* The flame graph's view: zooming, the pointer and the keys. */
'use strict';

const flameState = {
  /** The path of the marked frame. */
  marked: listField('frame'),
  /** The zoom's path is that of the graph the other way up, from before it was turned. */
  zoomTurned: flagField('zoom-turned'),
  colours: textField('colours'),
  widths: textField('widths'),
};

function currentMeasure() {
  return currentComparison().possible && flameState.widths.get() === 'baseline' ? 'baseline' : 'period';
}

/** If the graph was turned while zoomed, it has only the stacks that were in the zoomed frame. */
const currentBoxes = remembered(() => [currentSelection(), state.inverted.get(), currentMeasure(),
  flameState.zoomTurned.get() && JSON.stringify(state.zoom.get())], () => {
  const selection = currentSelection(), inverted = state.inverted.get(), measure = currentMeasure();
  if (!flameState.zoomTurned.get()) return new BoxTree(selection, inverted, measure, null);
  const turned = new BoxTree(selection, !inverted, measure, null);
  return new BoxTree(selection, inverted, measure, turned.endsIn(turned.find(state.zoom.get())));
});

function zoomedBox() {
  const boxes = currentBoxes();
  return flameState.zoomTurned.get() ? boxes.root : boxes.find(state.zoom.get());
}

/** @param {Box} box */
function zoomInto(box) {
  state.zoom.set(box.path());
  flameState.zoomTurned.set(false);
  flameState.marked.set(box.path());
  if (isCode(box.fn)) state.fn.set(functionKey(box.fn));
}

/**
 * Marks a function's widest frame, and zooms only as far as it takes to see that.
 * @param {number} fn
 */
function revealInGraph(fn) {
  const leastShare = 0.02, boxes = () => currentBoxes();
  if (kindOf(fn) === INLINED) state.noInlined.set(false);
  const row = currentSelection().functions.get(fn);
  if (row && !row.total[currentMeasure()]) flameState.widths.set(row.total.period ? '' : 'baseline');
  if (!boxes().widestOf(fn, zoomedBox())) zoomInto(boxes().root);
  if (!boxes().widestOf(fn, zoomedBox())) state.inverted.set(false);
  const box = boxes().widestOf(fn, zoomedBox()), { measure } = boxes();
  if (!box) return;
  if (box[measure] < leastShare * zoomedBox()[measure]) {
    zoomInto(box.lineage().find(outer => box[measure] >= leastShare * outer[measure]) || box);
  }
  flameState.marked.set(box.path());
  state.fn.set(functionKey(fn));
  queueMicrotask(() => byId('graph').focus());
}

class FlameView {
  constructor() {
    this.canvas = /** @type {HTMLCanvasElement} */ (byId('graph'));
    this.scroller = byId('graph-scroller');
    this.layout = new FlameLayout(currentBoxes(), zoomedBox(), 0);
    this.marked = this.layout.zoomed;
    this.bound = [bindControl('invert', state.inverted), bindControl('colours', flameState.colours),
      bindControl('widths', flameState.widths)];
    byId('invert').addEventListener('change', () => {
      flameState.zoomTurned.adjust(state.zoom.get().length > 0 && !flameState.zoomTurned.get());
      flameState.marked.adjust([]);
    });
    byId('unzoom').addEventListener('click', () => zoomInto(currentBoxes().root));
    bindKeys(document.body, { i: () => byId('flame').hidden || byId('invert').click() });
    this.followPointer();
    this.followKeys();
    this.scroller.addEventListener('scroll', () => this.paint());
    new ResizeObserver(() => byId('flame').hidden || this.arrange()).observe(this.scroller);
  }

  followPointer() {
    /** @param {MouseEvent} event */
    const pointed = event => this.layout.boxAt(event.offsetX, event.offsetY + this.scroller.scrollTop);
    this.canvas.addEventListener('click', event => {
      const box = pointed(event);
      if (box) zoomInto(box);
    });
    this.canvas.addEventListener('mousemove', event => {
      const box = pointed(event);
      this.canvas.style.cursor = box ? 'pointer' : '';
      if (box) showTooltip(event, ...frameTooltip(box));
      else hideTooltip();
    });
    this.canvas.addEventListener('mouseleave', hideTooltip);
  }

  followKeys() {
    /** @param {Box | null | undefined} box */
    const mark = box => {
      if (!box) return;
      flameState.marked.adjust(box.parent ? box.path() : [functionKey(box.fn)]);
      if (isCode(box.fn)) state.fn.adjust(functionKey(box.fn));
    };
    /** @param {number} step */
    const beside = step => {
      const row = this.layout.boxesInRow(this.marked.depth);
      return row[row.indexOf(this.marked) + step];
    };
    bindKeys(this.canvas, {
      ArrowUp: () => mark(this.marked.parent),
      ArrowDown: () => mark(this.layout.boxesInRow(this.marked.depth + 1).find(box => box.parent === this.marked)),
      ArrowLeft: () => mark(beside(-1)),
      ArrowRight: () => mark(beside(1)),
      Enter: () => zoomInto(this.marked),
      Escape: () => zoomInto(currentBoxes().root),
      c: () => isCode(this.marked.fn) && openCalls(this.marked.fn),
      o: () => isCode(this.marked.fn) && openCode(this.marked.fn),
    });
  }

  draw() {
    for (const show of this.bound) show();
    byId('colours-choice').hidden = byId('widths-choice').hidden = !currentComparison().possible;
    const zoom = state.zoom.get(), last = functionWithKey(zoom[zoom.length - 1]);
    byId('unzoom').hidden = !zoom.length;
    byId('zoomed').textContent = flameState.zoomTurned.get() && last >= 0 ? `Only the stacks in ${labelOf(last)}` : '';
    byId('legend').replaceChildren(...flameLegend(this.colouring()));
    this.arrange();
    const { scroller } = this, top = this.marked.depth * ROW_HEIGHT;
    scroller.scrollTop = Math.min(top, Math.max(scroller.scrollTop, top + 2 * ROW_HEIGHT - scroller.clientHeight));
  }

  colouring() {
    return currentComparison().possible && !flameState.colours.get() ? currentChangeColours() : null;
  }

  arrange() {
    const boxes = currentBoxes(), empty = !boxes.root[boxes.measure], path = flameState.marked.get();
    byId('graph-extent').hidden = empty;
    byId('graph-empty').hidden = !empty;
    this.layout = new FlameLayout(boxes, zoomedBox(), this.canvas.clientWidth);
    const marked = path.length ? boxes.find(path) : this.layout.zoomed;
    this.marked = this.layout.boxesInRow(marked.depth).includes(marked) ? marked : this.layout.zoomed;
    byId('frame').replaceChildren(...frameSummary(this.marked));

    const height = this.layout.rows.length * ROW_HEIGHT;
    byId('graph-extent').style.height = `${height}px`;
    this.canvas.style.height = `${Math.min(height, this.scroller.clientHeight)}px`;
    this.paint();
  }

  paint() {
    const look = { matches: currentMatches(), changes: this.colouring(), marked: this.marked };
    new FlamePainter(this.canvas, this.layout, look).paint(this.scroller.scrollTop);
  }
}

const flameView = once(() => new FlameView());

registerView({ name: 'flame', title: 'Flame graph', draw: () => flameView().draw() });
