/* The flame graph's view: zooming, the pointer and the keys. */
'use strict';

const flameState = {
  /** The path of the marked frame. */
  marked: listField('frame'),
  colours: textField('colours'),
  widths: textField('widths'),
};

function currentMeasure() {
  return currentComparison().possible && flameState.widths.get() === 'baseline' ? 'baseline' : 'period';
}

/** @param {boolean} inverted */
function zoomField(inverted = state.inverted.get()) {
  return inverted ? state.invertedZoom : state.zoom;
}

/** The boxes, and the zoomed one of the graph the other way up. */
const currentGraph = remembered(() => [currentSelection(), state.inverted.get(), currentMeasure(),
  JSON.stringify(zoomField(!state.inverted.get()).get())], () => {
  const selection = currentSelection(), inverted = state.inverted.get(), measure = currentMeasure();
  const turned = new BoxTree(selection, !inverted, measure, null), within = turned.find(zoomField(!inverted).get());
  return { boxes: new BoxTree(selection, inverted, measure, within.parent && turned.endsIn(within)), within };
});

function currentBoxes() {
  return currentGraph().boxes;
}

function zoomedBox() {
  return currentBoxes().find(zoomField().get());
}

/** The frame that the state names, unless another view has chosen another function since. */
function markedBox() {
  const boxes = currentBoxes(), path = flameState.marked.get(), fn = chosenFunction();
  const box = path.length ? boxes.find(path) : zoomedBox();
  return fn < 0 || box.fn === fn ? box : boxes.widestOf(fn, zoomedBox()) || box;
}

/**
 * @param {Box} box
 * @param {'set' | 'adjust'} how
 */
function markBox(box, how) {
  flameState.marked[how](box.parent || !zoomField().get().length ? box.path() : [functionKey(box.fn)]);
  state.fn[how](box.parent ? functionKey(box.fn) : '');
}

/** @param {Box} box */
function zoomInto(box) {
  zoomField().set(box.path());
  if (!box.parent) zoomField(!state.inverted.get()).set([]);
  markBox(box, 'set');
}

/**
 * Marks a function's widest frame, and zooms only as far as it takes to see that.
 * @param {number} fn
 */
function revealInGraph(fn) {
  const leastShare = 0.02;
  if (kindOf(fn) === INLINED) state.noInlined.set(false);
  const row = currentSelection().functions.get(fn);
  if (row && !row.total[currentMeasure()]) flameState.widths.set(row.total.period ? '' : 'baseline');
  if (!currentBoxes().widestOf(fn, zoomedBox())) zoomInto(currentBoxes().root);
  if (!currentBoxes().widestOf(fn, zoomedBox())) state.inverted.set(false);
  const box = currentBoxes().widestOf(fn, zoomedBox()), { measure } = currentBoxes();
  if (!box) return;
  if (box[measure] < leastShare * zoomedBox()[measure]) {
    zoomInto(box.lineage().find(outer => box[measure] >= leastShare * outer[measure]) || box);
  }
  markBox(box, 'set');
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
    const mark = box => box && markBox(box, 'adjust');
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
    const { within } = currentGraph();
    byId('unzoom').hidden = !state.zoom.get().length && !state.invertedZoom.get().length;
    byId('zoomed').textContent = within.parent ? `Only the stacks in ${labelOf(within.fn)}` : '';
    byId('legend').replaceChildren(...flameLegend(this.colouring()));
    this.arrange();
    const { scroller } = this, top = this.marked.depth * ROW_HEIGHT;
    scroller.scrollTop = Math.min(top, Math.max(scroller.scrollTop, top + 2 * ROW_HEIGHT - scroller.clientHeight));
  }

  colouring() {
    return currentComparison().possible && !flameState.colours.get() ? currentChangeColours() : null;
  }

  arrange() {
    const boxes = currentBoxes(), empty = !boxes.root[boxes.measure], marked = markedBox();
    byId('graph-extent').hidden = empty;
    byId('graph-empty').hidden = !empty;
    this.layout = new FlameLayout(boxes, zoomedBox(), this.canvas.clientWidth);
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
