/* The lines and instructions of the chosen function. */
'use strict';

/**
 * @param {Narrowing} narrowing
 * @returns {Lens}
 */
function plainLens(narrowing) {
  const { entries } = tallyOf(narrowing, details.code);
  return { view: '', words: '', section: details.code, entries, rank: tally => tally.amount, columns: periodColumns };
}

/**
 * Inlined code is wherever it was copied to.
 * @param {Entry} entry
 * @param {number} fn
 */
function liesIn(entry, fn) {
  return kindOf(fn) === INLINED ? entry.site >= 0 && details.sites.inlined[entry.site].includes(fn) : entry.fn === fn;
}

/**
 * The calls that brought a line here, innermost first; of several ways, the busiest.
 * @param {Tally} line
 */
function describeInlining(line) {
  /** @param {Entry} entry */
  const callsOf = ({ site }) => details.sites.inlined[site].map(labelOf).join(' ← ');
  const ways = line.by(callsOf).sort((a, b) => b.samples - a.samples), busiest = callsOf(ways[0].first);
  return busiest && ways.length > 1 ? `${busiest}, and ${formatCounted(ways.length - 1, 'other way')}` : busiest;
}

/** @type {Column<Tally>} */
const INLINED_CALLS = {
  title: 'Inlined from',
  value: describeInlining,
  cell: row => make('span', 'code', describeInlining(row)),
  words: true,
};

/** All that stays while only the chosen instruction changes. */
class FunctionCode {
  /** @param {Narrowing} narrowing */
  constructor(narrowing) {
    const lens = (viewNamed(lensField.get()) && lenses.get(lensField.get()) || plainLens)(narrowing);
    const all = new Tally(lens.entries), chosen = chosenFunction();
    const named = all.only(({ site }) => routineOf(site) >= 0 && details.routines[routineOf(site)].fn >= 0);
    const hottest = highestOf((named.first ? named : all.only(({ fn }) => fn >= 0)).by(({ fn }) => fn), lens.rank);
    this.narrowing = narrowing;
    this.lens = lens;
    this.fn = chosen >= 0 && isCode(chosen) ? chosen : hottest ? hottest.first.fn : -1;
    this.whole = all.only(entry => this.fn >= 0 && liesIn(entry, this.fn));
    this.placed = this.whole.only(({ site }) => routineOf(site) >= 0);
    this.row = currentSelection().functions.get(this.fn);
    /* The section of code lacks the samples that have no site. */
    if (!lens.view && this.row && hasSelf(this.fn) && !wideningsOf(narrowing, lens.section).length) {
      this.whole.samples = this.row.self.samples;
      this.whole.amount = this.row.self.period;
    }
    this.hottestPlace = hottestPlace(lens, this.placed);
    this.figures = lens.columns(this.whole);
    this.listings = this.placed.by(({ site }) => routineOf(site)).sort((a, b) => lens.rank(b) - lens.rank(a))
      .map(part => makeListing(this.figures, instructionsOf(routineOf(part.first.site), part), () => this.place()));
    this.lines = this.makeLines();
  }

  place() {
    return placeField.get() || this.hottestPlace;
  }

  /** Of the chosen instruction. */
  line() {
    const place = this.place(), row = this.listings.flatMap(table => table.rows).find(other => other.place === place);
    return row ? row.line : -1;
  }

  makeLines() {
    const rows = this.placed.only(({ site }) => lineOf(site) >= 0).by(({ site }) => lineOf(site));
    const inlined = rows.some(describeInlining);
    const line = remembered(() => [this.place()], () => this.line());
    /** @type {SortableTable<Tally>} */
    const table = new SortableTable('code-lines', [...this.figures, TALLY_LINE, ...inlined ? [INLINED_CALLS] : []], {
      isCurrent: row => lineOf(row.first.site) === line(),
      choose: row => placeField.set(hottestPlace(this.lens, row)),
      visit: row => placeField.adjust(hottestPlace(this.lens, row)),
    });
    table.element.id = 'code-lines';
    table.show(rows);
    return table;
  }

  makeOrigin() {
    const { view, words } = this.lens;
    return !view ? '' : make('p', 'bar lens', `Only ${words}.`,
      makeButton('Back to the list', 'link', () => state.view.set(view)),
      makeButton('Show all samples', 'link', () => lensField.set('')));
  }

  /** @returns {Content[]} */
  heading() {
    const { fn, lens, whole } = this, missing = whole.samples - this.placed.samples;
    const title = make('h2', 'code', makeFunctionName(fn));
    const self = this.row && hasSelf(fn) ? `Self is ${formatShare(currentSelection().share(this.row.self))}.` : '';
    return [make('div', 'bar', title, make('span', 'muted', describeCode(fn)), makeFunctionLinks(fn)),
      this.makeOrigin(), makeCaveats(this.narrowing, lens.section),
      makeRemark(lens.view ? '' : self, this.placed.entries.length ? 'Shares are of this function.' : '',
        missing > 0 ? `Only the hottest code has lines, so ${formatCounted(missing, 'sample')} are not listed.` : '')];
  }

  /** Where to go from a function that has no samples of its own. */
  makeCallees() {
    const { callees } = currentSelection().callsOf(this.fn), rows = callees.filter(row => isCode(row.fn));
    const share = shareColumn('Total', (/** @type {FunctionRow} */ row) => currentSelection().share(row.total));
    return rows.length ? new SortableTable('code-callees', [share, functionColumn('Callees')],
      { choose: row => openCode(row.fn) }).show(rows) : '';
  }

  /** @param {SortableTable<Instruction>} table */
  listingContent(table) {
    const routine = details.routines[table.rows[0].routine], holder = routineFunctions()[table.rows[0].routine];
    return [holder === this.fn && this.listings.length === 1 ? '' : make('h2', '', 'In ', makeFunctionName(holder)),
      describeLack(routine) && make('p', 'warning', describeLack(routine)), table.element,
      makeSkipped(routine.skippedAtEnd)];
  }

  /** @param {HTMLElement} panel */
  fill(panel) {
    const lines = this.lines.rows.length ? this.lines.element : makeRemark('No source lines are known for it.');
    if (this.fn < 0) {
      showPanes(panel, [this.makeOrigin(), make('p', 'empty', 'No samples in this selection.')]);
    } else if (this.listings.length) {
      showPanes(panel, [...this.heading(), lines], this.listings.flatMap(table => this.listingContent(table)));
    } else {
      showPanes(panel, [...this.heading(),
        this.whole.samples ? '' : makeRemark('No sample of this selection is in the function itself.'),
        this.makeCallees()]);
    }
  }

  /**
   * @param {HTMLElement} panel
   * @param {boolean} fresh it was not in the panel before
   */
  show(panel, fresh) {
    if (fresh) this.fill(panel);
    const line = this.lines.markCurrent();
    if (line && !fresh) line.scrollIntoView({ block: 'nearest' });
    for (const table of this.listings) {
      const current = table.markCurrent(), inside = table.body.contains(document.activeElement);
      if (current) current.scrollIntoView({ block: inside ? 'nearest' : 'center' });
      if (current && inside) current.focus({ preventScroll: true });
    }
  }
}

/** Any field but the chosen instruction may change what a lens keeps. */
const functionCode = remembered(
  () => [currentNarrowing(), JSON.stringify([...store.values].filter(([name]) => name !== placeField.name))],
  () => new FunctionCode(currentNarrowing()));

/** @type {FunctionCode | null} */
let shownCode = null;

registerView({
  name: 'code',
  title: 'Code',
  draw(panel) {
    if (!shownCode) bindKeys(panel, { g: () => functionCode().fn >= 0 && openInGraph(functionCode().fn) });
    functionCode().show(panel, functionCode() !== shownCode);
    shownCode = functionCode();
  },
  reveal: fn => isCode(fn) ? openCode(fn) : openInGraph(fn),
});
