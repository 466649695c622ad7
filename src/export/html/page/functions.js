/* The table of functions, and the callers and callees of one. */
'use strict';

/**
 * @typedef {{period: number, samples: number, baseline: number}} Sum
 * @typedef {{fn: number, self: Sum, total: Sum}} FunctionRow
 */

const CALLS_AT_FIRST = 6;

/** Sums by function. */
class FunctionSums {
  constructor() {
    /** @type {Map<number, FunctionRow>} */
    this.rows = new Map();
  }

  /**
   * @param {number} fn
   * @param {'self' | 'total'} part
   * @param {Amounts} amounts
   * @param {number} node
   */
  add(fn, part, amounts, node) {
    if (!amounts.samples[node] && !amounts.baseline[node]) return;
    let row = this.rows.get(fn);
    if (!row) {
      row = { fn, self: { period: 0, samples: 0, baseline: 0 }, total: { period: 0, samples: 0, baseline: 0 } };
      this.rows.set(fn, row);
    }
    row[part].period += amounts.period[node];
    row[part].samples += amounts.samples[node];
    row[part].baseline += amounts.baseline[node];
  }
}

/**
 * As in `report`, inlined code counts for the Self of the function that holds it, and a stack counts once for a Total.
 * @param {SampleSelection} selection
 */
function sumFunctions({ tree, own, total }) {
  const sums = new FunctionSums();
  for (let node = 1; node < tree.size; node++) {
    const fn = tree.fn[node];
    if (!isCode(fn)) continue;
    if (!tree.recursive[node]) sums.add(fn, 'total', total, node);
    sums.add(tree.fn[tree.holderOf(node)], 'self', own, node);
  }
  return sums.rows;
}

/**
 * @param {SampleSelection} selection
 * @param {number} fn
 */
function sumCalls({ tree, total }, fn) {
  const callers = new FunctionSums(), callees = new FunctionSums();
  for (let node = 1; node < tree.size; node++) {
    const callee = tree.fn[node], caller = tree.fn[tree.parent[node]];
    if (callee !== fn && caller !== fn || kindOf(caller) === COMMAND || tree.repeatsCall(node)) continue;
    if (callee === fn) callers.add(caller, 'total', total, node);
    if (caller === fn) callees.add(callee, 'total', total, node);
  }
  return { callers: [...callers.rows.values()], callees: [...callees.rows.values()] };
}

/**
 * @param {string} title
 * @returns {Column<FunctionRow>}
 */
function functionColumn(title) {
  /** @param {FunctionRow} row */
  const cell = ({ fn }) => make('span', '', makeSwatch(KIND_NAMES[kindOf(fn)]), makeName(profile.functions.name[fn]),
    kindOf(fn) === INLINED ? make('span', 'tag', '(inlined)') : '');
  return { title, value: row => nameOf(row.fn), cell, words: true };
}

class FunctionsView {
  /** @param {SampleSelection} selection */
  constructor(selection) {
    this.selection = selection;
    /** @type {Map<number, FunctionRow>} */
    this.rows = new Map();
    this.current = -1;
    this.table = new SortableTable(this.columns(), hasBaseline ? 'Change' : 'Self', row => this.choose(row.fn));
    this.table.isCurrent = row => row.fn === this.current;
    this.table.body.addEventListener('focusin', ({ target }) => {
      if (target instanceof HTMLTableRowElement) this.choose(this.table.rows[target.sectionRowIndex].fn);
    });
  }

  /** @param {Sum} sum */
  share(sum) {
    return shareOf(sum.period, this.selection.period);
  }

  columns() {
    /** @type {Column<FunctionRow>[]} */
    const comparison = [
      shareColumn('Baseline', row => shareOf(row.self.baseline, this.selection.baseline), 'Self in the baseline'),
      {
        title: 'Change',
        value: row => Math.abs(this.selection.changeOf(row.self)),
        cell: row => this.selection.baseline ? makeChange(this.selection.changeOf(row.self)) : '',
        width: 96,
        hint: 'Self, less Self in the baseline. Sorts by size, whatever the sign.',
      },
    ];
    /** @type {Column<FunctionRow>[]} */
    const columns = [
      shareColumn('Self', row => this.share(row.self), 'In the function itself, with the code inlined into it'),
      ...hasBaseline ? comparison : [],
      shareColumn('Total', row => this.share(row.total), 'With all that it calls'),
      { title: 'Samples', value: row => row.self.samples, width: 96, hint: 'The samples behind Self' },
      functionColumn('Function'),
      { title: 'Binary', value: row => binaryOf(row.fn), width: 170, words: true },
    ];
    return columns;
  }

  /**
   * @param {SampleSelection} selection
   * @param {boolean[] | null} matches
   */
  show(selection, matches) {
    this.selection = selection;
    this.rows = sumFunctions(selection);
    const rows = [...this.rows.values()].filter(row => !matches || matches[row.fn]);
    const nothing = this.rows.size ? 'No function matches the search.' : 'No samples in this selection.';
    const table = this.table.show(rows);
    byId('function-list').replaceChildren(rows.length ? table : make('p', 'empty', nothing));
    const current = rows.find(this.table.isCurrent) || rows[0];
    this.choose(current ? current.fn : -1);
  }

  /** @param {number} fn */
  choose(fn) {
    this.current = fn;
    const line = this.table.markCurrent(), row = this.rows.get(fn), panel = byId('calls');
    if (line) line.scrollIntoView({ block: 'nearest' });
    if (!row) {
      panel.replaceChildren();
      return;
    }
    const { callers, callees } = sumCalls(this.selection, fn), hadFocus = panel.contains(document.activeElement);
    const name = nameOf(fn), fullName = make('details', '', make('summary', '', 'Full name'), make('p', 'code', name));
    const heading = shortName(profile.functions.name[fn]);
    panel.replaceChildren(make('h2', 'code', heading), heading === name ? '' : fullName,
      make('p', 'muted', describeCode(fn)),
      make('p', '', `Self ${formatShare(this.share(row.self))} · Total ${formatShare(this.share(row.total))}`),
      this.makeCalls('Callers', callers), this.makeCalls('Callees', callees));
    const firstLine = panel.querySelector('tbody tr');
    if (hadFocus && firstLine instanceof HTMLElement) firstLine.focus();
  }

  /**
   * @param {string} title
   * @param {FunctionRow[]} rows
   */
  makeCalls(title, rows) {
    /** @type {Column<FunctionRow>[]} */
    const columns = [
      { title: 'Share', value: row => row.total.period, cell: row => formatShare(this.share(row.total)), width: 76 },
      functionColumn(title),
    ];
    const table = new SortableTable(columns, 'Share', row => isCode(row.fn) && this.choose(row.fn), CALLS_AT_FIRST);
    const sampled = rows.filter(row => row.total.samples);
    const element = sampled.length ? table.show(sampled) : make('p', 'empty', `No ${title.toLowerCase()} recorded.`);
    element.id = title.toLowerCase();
    return element;
  }
}
