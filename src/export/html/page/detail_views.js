/* What the views of sections share: a list, and beside it the functions and lines behind its chosen row. */
'use strict';

const ROWS_BEHIND = 6;

/** The name of the view whose lens the code is seen through, and the placeIn() of the chosen instruction. */
const lensField = textField('lens'), placeField = textField('at');

/**
 * Goes to the code of a tally's function, at its hottest instruction.
 * @param {Lens} lens
 * @param {Tally} tally
 */
function openTally(lens, tally) {
  if (tally.first.fn < 0) return;
  openCode(tally.first.fn);
  lensField.set(lens.view);
  placeField.set(hottestPlace(lens, tally));
}

/**
 * @param {Lens} lens
 * @param {Tally} tally
 */
function hottestPlace(lens, tally) {
  const hottest = highestOf(tally.only(({ site }) => placeOf(site)).by(({ site }) => placeOf(site)), lens.rank);
  return hottest ? placeOf(hottest.first.site) : '';
}

/** @type {Column<Tally>} */
const TALLY_FUNCTION = {
  title: 'Function',
  value: ({ first }) => first.fn < 0 ? '' : nameOf(first.fn),
  cell: ({ first }) => first.fn < 0 ? '–' : makeFunctionName(first.fn),
  words: true,
};

/** @type {Column<Tally>} */
const TALLY_BINARY = {
  title: 'Binary',
  value: ({ first }) => first.fn < 0 ? details.routines[routineOf(first.site)].binary : binaryOf(first.fn),
  width: 140,
  words: true,
  minor: true,
};

/** @type {Column<Tally>} */
const TALLY_LINE = {
  title: 'Line',
  value: ({ first }) => labelOfLine(lineOf(first.site)).replace(/\d+$/u, number => number.padStart(10)),
  cell: ({ first }) => makeSourceLine(lineOf(first.site)),
  words: true,
};

/**
 * Its instruction and line; in cold code, its function.
 * @param {string} title
 * @returns {Column<Tally>}
 */
function placeColumn(title) {
  /** @param {Tally} tally */
  const value = ({ first }) => placeOf(first.site) || labelOf(first.fn);
  /** @param {Tally} tally */
  const cell = tally => make('div', '', make('span', 'code', value(tally)), ' ',
    lineOf(tally.first.site) < 0 ? '' : makeSourceLine(lineOf(tally.first.site)));
  return { title, value, cell, words: true };
}

/**
 * A table whose rows lead to code.
 * @param {string} name
 * @param {Lens} lens
 * @param {Column<Tally>[]} columns
 * @param {Tally[]} rows
 * @param {number} [limit]
 */
function makeCodeTable(name, lens, columns, rows, limit) {
  /** @param {Tally} row */
  const choose = row => openTally(lens, row);
  const keys = { o: choose, g: (/** @type {Tally} */ { first }) => first.fn >= 0 && openInGraph(first.fn) };
  const table = new SortableTable(name, columns, { limit, choose, keys });
  table.element.id = name;
  return table.show(rows.sort((a, b) => b.samples - a.samples));
}

/**
 * @param {Lens} lens
 * @returns {Content[]}
 */
function codeBehind(lens) {
  const whole = new Tally(lens.entries), figures = lens.columns(whole);
  const lines = whole.only(({ site }) => lineOf(site) >= 0).by(({ fn, site }) => `${fn} ${lineOf(site)}`);
  return [
    makeCodeTable(`${lens.view}-functions`, lens, [...figures, TALLY_FUNCTION, TALLY_BINARY],
      whole.by(({ fn }) => fn), ROWS_BEHIND),
    !lines.length ? ''
      : makeCodeTable(`${lens.view}-lines`, lens, [...figures, TALLY_LINE, TALLY_FUNCTION], lines, ROWS_BEHIND)];
}

/**
 * A table whose chosen row the state names.
 * @template Row
 * @param {string} name
 * @param {Column<Row>[]} columns
 * @param {Row[]} rows
 * @param {TableOptions<Row> & {select: (row: Row, how: 'set' | 'adjust') => void}} options
 */
function makeChoiceTable(name, columns, rows, options) {
  const table = new SortableTable(name, columns,
    { ...options, choose: row => options.select(row, 'set'), visit: row => options.select(row, 'adjust') });
  table.element.id = name;
  return table.show(rows);
}

/** @param {string[]} sentences */
function makeRemark(...sentences) {
  return make('p', 'muted', sentences.filter(Boolean).join(' '));
}

/**
 * How a section keeps more samples than the controls say.
 * @param {Narrowing} narrowing
 * @param {Section} section
 */
function wideningsOf(narrowing, section) {
  const time = narrowing.timeIn(countsOf(section, narrowing.event)), words = [];
  if (time && String(time) !== String(narrowing.timeIn(narrowing.counts))) {
    words.push(`Here the time is widened: from ${formatTime(time[0], time[1])} to ${formatTime(time[1])}.`);
  }
  if (widenedFor(narrowing, section).threads.some((kept, thread) => kept > narrowing.threads[thread])) {
    words.push('Here all threads of one name count together.');
  }
  return words;
}

/**
 * @param {Narrowing} narrowing
 * @param {Section} section
 */
function makeCaveats(narrowing, section) {
  const caveats = wideningsOf(narrowing, section);
  if (section.dropped) {
    caveats.push(`${formatCounted(section.dropped, 'sample')} of all events, at rare places, found no room.`);
  }
  if (hasBaseline) caveats.push('This view does not show the baseline.');
  return caveats.length ? make('p', 'warning', caveats.join(' ')) : '';
}

/**
 * Each pane keeps its scroll position, and shows its current row.
 * @param {HTMLElement} panel
 * @param {Content[][]} contents one for each pane
 */
function showPanes(panel, ...contents) {
  if (panel.children.length !== contents.length) panel.replaceChildren(...contents.map(() => make('div', 'pane')));
  panel.className = 'panes';
  contents.forEach((content, i) => panel.children[i].replaceChildren(...content));
  const current = panel.children[0].querySelector('[aria-current="true"]');
  if (current) current.scrollIntoView({ block: 'nearest' });
}

/**
 * @typedef {object} DetailView
 * @property {string} name
 * @property {string} title
 * @property {(event: ProfileEvent) => number} amountOf how much an event has for it
 * @property {string} traceEvent the event of an Arm SPE trace that suits it
 * @property {(narrowing: Narrowing) => Lens} lens
 * @property {(narrowing: Narrowing, lens: Lens) => Content[][]} panes for a lens that has entries
 */

/** @param {DetailView} view */
function registerDetailView({ name, title, amountOf, traceEvent, lens, panes }) {
  const events = profile.events.filter(amountOf);
  const best = events.find(event => event.name === traceEvent) || highestOf(events, amountOf);
  lenses.set(name, lens);
  registerView({
    name,
    title,
    present: () => events.length > 0,
    defaultEvent: () => best,
    draw(panel, narrowing) {
      const chosen = lens(narrowing);
      if (chosen.entries.length) {
        const [first, ...others] = panes(narrowing, chosen);
        showPanes(panel, [makeCaveats(narrowing, chosen.section), ...first], ...others);
      } else if (best && !events.includes(narrowing.event)) {
        showPanes(panel, [make('p', 'empty', `${narrowing.event.name} has nothing for this view. `,
          makeButton(`Show ${best.name}`, 'link first-focus', () => state.event.set(best.name)))]);
      } else {
        showPanes(panel, [make('p', 'empty', 'No samples in this selection.')]);
      }
    },
  });
}

/**
 * For DetailView.amountOf.
 * @param {Section} section
 * @param {(item: number) => unknown} matters
 * @returns {(event: ProfileEvent) => number}
 */
function samplesIn(section, matters = () => true) {
  return event => {
    const { samples, item } = countsOf(section, event);
    return sumOf(samples.filter((_, i) => matters(item[i])));
  };
}
