/* The flame graph's view: zooming, the pointer and the keys, the legend, and the words about one frame. */
'use strict';

class FlameView {
  /**
   * @param {SampleSelection} selection
   * @param {(fn: number) => void} showCalls
   */
  constructor(selection, showCalls) {
    this.canvas = /** @type {HTMLCanvasElement} */ (byId('graph'));
    this.scroller = byId('graph-scroller');
    this.boxes = new BoxTree(selection, false, 'period');
    this.layout = new FlameLayout(this.boxes, this.boxes.root, 0);
    /** The box that the user zoomed into, which the present selection may lack. */
    this.wanted = this.boxes.root;
    this.marked = this.boxes.root;
    /** @type {boolean[] | null} */
    this.matches = null;

    byId('colours-choice').hidden = byId('widths-choice').hidden = !hasBaseline;
    byId('invert').addEventListener('change', () => {
      this.wanted = this.marked = this.boxes.root;
      this.show(this.boxes.selection, this.matches);
    });
    for (const id of ['colours', 'widths']) {
      byId(id).addEventListener('change', () => this.show(this.boxes.selection, this.matches));
    }
    byId('unzoom').addEventListener('click', () => this.zoom(this.boxes.root));
    this.followPointer();
    this.followKeys(showCalls);
    this.scroller.addEventListener('scroll', () => this.paint());
    new ResizeObserver(() => this.arrange()).observe(this.scroller);
  }

  followPointer() {
    /** @param {MouseEvent} event */
    const pointed = event => this.layout.boxAt(event.offsetX, event.offsetY + this.scroller.scrollTop);
    this.canvas.addEventListener('click', event => {
      const box = pointed(event);
      if (box) this.zoom(box);
    });
    this.canvas.addEventListener('mousemove', event => {
      const box = pointed(event);
      this.canvas.style.cursor = box ? 'pointer' : '';
      if (box) showTooltip(event, make('div', 'code', nameOf(box.fn)), makeFacts(this.factsOf(box)));
      else hideTooltip();
    });
    this.canvas.addEventListener('mouseleave', hideTooltip);
  }

  /** @param {(fn: number) => void} showCalls */
  followKeys(showCalls) {
    /** @param {number} step */
    const beside = step => {
      const row = this.layout.boxesInRow(this.marked.depth);
      return row[row.indexOf(this.marked) + step];
    };
    bindKeys(this.canvas, {
      ArrowUp: () => this.mark(this.marked.parent),
      ArrowDown: () => this.mark(this.layout.boxesInRow(this.marked.depth + 1).find(box => box.parent === this.marked)),
      ArrowLeft: () => this.mark(beside(-1)),
      ArrowRight: () => this.mark(beside(1)),
      Enter: () => this.zoom(this.marked),
      Escape: () => this.zoom(this.boxes.root),
      c: () => isCode(this.marked.fn) && showCalls(this.marked.fn),
    });
    for (const type of ['focus', 'blur']) this.canvas.addEventListener(type, () => this.paint());
  }

  /**
   * @param {SampleSelection} selection
   * @param {boolean[] | null} matches
   */
  show(selection, matches) {
    const measure = selectById('widths').value === 'baseline' ? 'baseline' : 'period';
    this.matches = matches;
    this.boxes = new BoxTree(selection, inputById('invert').checked, measure);
    this.marked = this.boxes.counterpartOf(this.marked);
    this.arrange();
  }

  /** @param {Box} box */
  zoom(box) {
    hideTooltip();
    this.wanted = this.marked = box;
    this.arrange();
    this.mark(box);
  }

  /** @param {Box | null | undefined} box */
  mark(box) {
    if (!box) return;
    const { scroller } = this, top = box.depth * ROW_HEIGHT;
    this.marked = box;
    scroller.scrollTop = Math.min(top, Math.max(scroller.scrollTop, top + 2 * ROW_HEIGHT - scroller.clientHeight));
    this.describeMarked();
    this.paint();
  }

  arrange() {
    if (!this.scroller.clientWidth) return;
    const { boxes } = this, empty = !boxes.root[boxes.measure];
    byId('graph-extent').hidden = empty;
    byId('graph-empty').hidden = !empty;
    byId('graph-empty').textContent = boxes.measure === 'baseline'
      ? 'The baseline has no samples of this event and thread.' : 'No samples in this selection.';

    this.layout = new FlameLayout(boxes, boxes.counterpartOf(this.wanted), this.canvas.clientWidth);
    const height = this.layout.rows.length * ROW_HEIGHT;
    byId('graph-extent').style.height = `${height}px`;
    this.canvas.style.height = `${Math.min(height, this.scroller.clientHeight)}px`;
    byId('unzoom').hidden = !this.layout.zoomed.parent;
    if (!this.layout.boxesInRow(this.marked.depth).includes(this.marked)) this.marked = this.layout.zoomed;
    byId('legend').replaceChildren(...this.legend());
    this.describeMarked();
    this.paint();
  }

  byChange() {
    return this.boxes.selection.baseline > 0 && selectById('colours').value === 'change';
  }

  paint() {
    const marked = document.activeElement === this.canvas ? this.marked : null;
    const look = { matches: this.matches, byChange: this.byChange(), marked };
    new FlamePainter(this.canvas, this.layout, look).paint(this.scroller.scrollTop);
  }

  legend() {
    if (this.byChange()) {
      const { fullChange } = this.layout;
      return [make('span', '', `Share against the baseline: ${formatChange(-fullChange)}`),
        make('span', 'scale change'), make('span', '', formatChange(fullChange))];
    }
    const present = new Set(profile.functions.kind);
    const entries = KIND_NAMES.flatMap((name, kind) =>
      present.has(kind) && kind !== COMMAND ? make('span', '', makeSwatch(name), KIND_LABELS[kind]) : []);
    if (hasBaseline && !this.boxes.selection.baseline) {
      entries.unshift(make('span', 'warning', 'The baseline has no samples of this event and thread.'));
    }
    return entries;
  }

  /**
   * @param {Box} box
   * @returns {[string, Content][]}
   */
  factsOf(box) {
    const { selection } = this.boxes;
    /** @type {(period: number, whole: number) => string} */
    const amount = (period, whole) =>
      formatShare(shareOf(period, whole)) + (period ? ` (${formatPeriod(selection.event, period)})` : '');
    /** @type {[string, Content][]} */
    const facts = [['Total', amount(box.period, selection.period)]];
    if (!this.boxes.inverted && isCode(box.fn)) {
      facts.push(['Self', amount(selection.own.period[box.nodes[0]], selection.period)]);
    }
    facts.push(['Samples', formatCount(box.samples)]);
    if (selection.baseline) {
      facts.push(['Baseline', amount(box.baseline, selection.baseline)]);
      facts.push(['Change', makeChange(selection.changeOf(box))]);
    }
    if (isCode(box.fn)) facts.push(['Binary', describeCode(box.fn)]);
    return facts;
  }

  describeMarked() {
    const facts = this.factsOf(this.marked).map(([label, value]) =>
      make('span', '', make('span', 'muted', `${label} `), value));
    byId('frame').replaceChildren(makeName(profile.functions.name[this.marked.fn]), ...facts);
  }
}
