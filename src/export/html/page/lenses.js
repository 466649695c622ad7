/*
 * A lens is a choice among the items of a section, such as the loads from one level, and the figures that describe it.
 * The same lens ranks functions, lines and instructions, so each view that has one leads to code in the same way.
 */
'use strict';

/**
 * The samples of one item in one function.
 * @typedef {{item: number, site: number, fn: number, samples: number, amount: number}} Entry
 *
 * @typedef {object} Lens
 * @property {string} view that it comes from
 * @property {string} words what it keeps
 * @property {Section} section
 * @property {Entry[]} entries
 * @property {(tally: Tally) => number} rank
 * @property {(whole: Tally) => Column<Tally>[]} columns the first is in the order of the rank
 */

/** @type {Map<string, (narrowing: Narrowing) => Lens>} by view: what the state has chosen in it */
const lenses = new Map();

/** Some entries, and their sums. */
class Tally {
  /** @param {Entry[]} entries */
  constructor(entries) {
    this.entries = entries;
    this.first = entries[0];
    this.samples = sumOf(entries.map(entry => entry.samples));
    this.amount = sumOf(entries.map(entry => entry.amount));
  }

  /** @param {number[] | ((item: number) => number | boolean)} column what each sample of an item counts for */
  count(column) {
    return sumOf(this.entries.map(({ item, samples }) =>
      samples * Number(Array.isArray(column) ? column[item] : column(item))));
  }

  /**
   * The parts that have the same key.
   * @param {(entry: Entry) => unknown} keyOf
   */
  by(keyOf) {
    return [...groupBy(this.entries, keyOf).values()].map(entries => new Tally(entries));
  }

  /** @param {(entry: Entry) => unknown} keeps */
  only(keeps) {
    return new Tally(this.entries.filter(keeps));
  }
}

/**
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => number} rank
 * @returns {Item | undefined}
 */
function highestOf(items, rank) {
  const ranks = items.map(rank);
  return items[ranks.indexOf(largestOf(ranks))];
}

/**
 * @param {Section} section
 * @param {ProfileEvent} event
 */
function countsOf(section, event) {
  return section.counts[profile.events.indexOf(event)];
}

/**
 * A section that knows threads only by name keeps all the namesakes of a kept one.
 * @param {Narrowing} narrowing
 * @param {Section} section
 * @returns {Narrowing}
 */
function widenedFor(narrowing, section) {
  if (!section.byName) return narrowing;
  const keys = profile.threads.map(({ recording, name }) => `${recording} ${name}`);
  const kept = new Set(keys.filter((_, thread) => narrowing.threads[thread]));
  const threads = narrowing.threads.map((_, thread) => Number(kept.has(keys[thread])));
  return Object.assign(Object.create(narrowing), { threads });
}

/**
 * What a narrowing keeps of a section. A branch may lie elsewhere than its sample, so only its site tells its function.
 * @param {Narrowing} narrowing
 * @param {Section} section
 * @param {ProfileEvent[]} events
 */
function tallyOf(narrowing, section, events = [narrowing.event]) {
  const tree = wholeTree(), entries = /** @type {Map<number, Entry>} */ (new Map());
  for (const counts of events.map(event => countsOf(section, event))) {
    widenedFor(narrowing, section).each(counts, (node, samples, amount, i) => {
      const item = counts.item[i], site = section.site[item];
      const fn = routineOf(site) >= 0 ? routineFunctions()[routineOf(site)]
        : section === details.branches ? -1 : tree.fn[tree.holder[node]];
      const key = (fn + 1) * section.site.length + item;
      const entry = entries.get(key) || { item, site, fn, samples: 0, amount: 0 };
      entry.samples += samples;
      entry.amount += amount;
      entries.set(key, entry);
    });
  }
  return new Tally([...entries.values()]);
}

/**
 * @param {string} title
 * @param {(tally: Tally) => number} value
 * @param {string} [hint]
 * @returns {Column<Tally>}
 */
function countColumn(title, value, hint) {
  return { title, value, width: Math.max(72, 36 + 8 * title.length), hint };
}

/**
 * @param {string} title
 * @param {(tally: Tally) => number} sum
 * @param {(tally: Tally) => number} count
 * @returns {Column<Tally>}
 */
function meanColumn(title, sum, count) {
  /** @param {Tally} tally */
  const value = tally => shareOf(sum(tally), count(tally));
  return { ...countColumn(title, value, 'In cycles'), cell: tally => sum(tally) ? value(tally).toFixed(1) : '–' };
}

/**
 * @param {Tally} whole
 * @returns {Column<Tally>[]}
 */
function periodColumns(whole) {
  return [shareColumn('Share', tally => shareOf(tally.amount, whole.amount)),
    countColumn('Samples', tally => tally.samples)];
}

/**
 * A column of tallies for other rows. It is blank where a row has no entries.
 * @template Row
 * @param {Column<Tally>} column
 * @param {(row: Row) => Tally} tallyIn
 * @returns {Column<Row>}
 */
function figureColumn(column, tallyIn) {
  const { value, cell = tally => formatCount(Number(value(tally))) } = column;
  return { ...column, value: row => value(tallyIn(row)), cell: row => tallyIn(row).first ? cell(tallyIn(row)) : '' };
}
