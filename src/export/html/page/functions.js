/* The table of functions, and the callers and callees of the chosen one. */
'use strict';

const CALLS_AT_FIRST = 6;

/**
 * @param {string} title
 * @returns {Column<{fn: number}>}
 */
function functionColumn(title) {
  /** @param {{fn: number}} row */
  const cell = ({ fn }) => make('span', '', makeSwatch(KIND_NAMES[kindOf(fn)]), makeFunctionName(fn),
    kindOf(fn) === INLINED ? make('span', 'tag', '(inlined)') : '');
  return { title, value: row => nameOf(row.fn), cell, words: true };
}

/**
 * @param {Comparison} comparison
 * @param {'Self' | 'Total'} title
 * @returns {Column<FunctionRow>[]} none if that cannot be compared
 */
function changeColumns(comparison, title) {
  const part = title === 'Self' ? 'self' : 'total';
  /** @param {FunctionRow} row */
  const value = row => {
    const { size, noise } = comparison.changeOf(row[part]);
    return Math.abs(size) + (noise || !size ? 0 : comparison.extent);
  };
  const hint = `${title}, less that in the baseline. Sorts by size, whatever the sign, and noise (≈) comes last.`;
  return (part === 'self' ? comparison.possible : comparison.ofTotals)
    ? [{ title: `Δ ${title}`, value, cell: row => comparison.makeChange(row[part]), width: 104, hint }] : [];
}

/**
 * @param {Comparison} comparison
 * @returns {Column<FunctionRow>[]}
 */
function functionColumns(comparison) {
  const { selection } = comparison, crowded = comparison.possible || selection.event.wallClock;
  /** @type {(title: string, part: 'self' | 'total', side: Measure, hint: string) => Column<FunctionRow>} */
  const amountColumn = (title, part, side, hint) => comparison.possible
    ? { title, value: row => row[part][side], cell: row => comparison.format(row[part], side), width: 88, hint }
    : shareColumn(title, row => selection.share(row[part]), hint);
  /** @type {Column<FunctionRow>} */
  const waiting = shareColumn('Not running', ({ total }) => shareOf(total.waiting, total.period), 'Of its Total');
  const baseline = amountColumn('Baseline', 'self', 'baseline', 'Self in the baseline');
  return [
    ...comparison.possible ? [{ ...baseline, minor: true }] : [],
    amountColumn('Self', 'self', 'period', 'In the function itself, with the code inlined into it'),
    ...changeColumns(comparison, 'Self'),
    amountColumn('Total', 'total', 'period', 'With all that it calls'),
    ...changeColumns(comparison, 'Total'),
    ...selection.event.wallClock && !comparison.possible ? [waiting] : [],
    { title: 'Samples', value: row => row.self.samples, width: 84, minor: crowded, hint: 'Those behind Self' },
    functionColumn('Function'),
    { title: 'Binary', value: row => binaryOf(row.fn), width: 140, words: true, minor: crowded },
  ];
}

/**
 * A function's Self and Total, wherever it is called, and how they have changed.
 * @param {Comparison} comparison
 * @param {FunctionRow} row
 * @returns {[string, Content][]}
 */
function functionFacts(comparison, { fn, self, total }) {
  const { selection } = comparison;
  /** @type {(sum: Sum, compared: boolean) => Content} */
  const figure = (sum, compared) => !compared ? formatShare(selection.share(sum)) : make('span', '',
    `${comparison.format(sum, 'baseline')} → ${comparison.format(sum, 'period')}: `, comparison.makeChange(sum));
  /** @type {[string, Content][]} */
  const facts = [['Self', figure(self, comparison.possible)], ['Total', figure(total, comparison.ofTotals)]];
  return hasSelf(fn) ? facts : facts.slice(1);
}

/** @type {Record<string, (row: FunctionRow) => void>} */
const FUNCTION_KEYS = { g: row => openInGraph(row.fn), o: row => isCode(row.fn) && openCode(row.fn) };

/**
 * @param {Comparison} comparison
 * @param {'Callers' | 'Callees'} title
 * @param {FunctionRow[]} rows
 */
function makeCalls(comparison, title, rows) {
  const { selection, ofTotals } = comparison, name = title.toLowerCase();
  /** @param {FunctionRow} row */
  const cell = ({ total }) => ofTotals ? comparison.format(total, 'period') : formatShare(selection.share(total));
  const changes = [...changeColumns(comparison, 'Total'), ...changeColumns(comparison, 'Self')]
    .map(column => ({ ...column, hint: 'Of the called function, in these calls' }));
  /** @type {Column<FunctionRow>[]} */
  const columns = [{ title: 'Total', value: row => row.total.period, cell, width: 80, hint: 'Of these calls' },
    ...ofTotals ? changes : [], functionColumn(title)];
  const table = new SortableTable(name, columns,
    { limit: CALLS_AT_FIRST, choose: row => isCode(row.fn) && openCalls(row.fn), keys: FUNCTION_KEYS });
  const shown = rows.filter(row => ofTotals || row.total.period);
  const element = shown.length ? table.show(shown) : make('p', 'empty', `No ${name} recorded.`);
  element.id = name;
  return element;
}

/**
 * @param {Comparison} comparison
 * @param {FunctionRow} row
 */
function callsContent(comparison, row) {
  const { fn } = row, { callers, callees } = comparison.selection.callsOf(fn);
  const fullName = make('details', '', make('summary', '', 'Full name'), make('p', 'code', nameOf(fn)));
  return [make('h2', 'code', labelOf(fn)), labelOf(fn) === nameOf(fn) ? '' : fullName,
    make('p', 'bar', make('span', 'muted', describeCode(fn)), makeFunctionLinks(fn)),
    makeFacts(functionFacts(comparison, row)),
    makeCalls(comparison, 'Callers', callers), makeCalls(comparison, 'Callees', callees)];
}

/** It stays while only the chosen function changes. */
const functionTable = remembered(() => [currentComparison(), currentMatches(),
  sortField('functions').get()], () => {
  const comparison = currentComparison(), matches = currentMatches();
  const rows = [...comparison.selection.functions.values()].filter(({ fn, total }) =>
    isCode(fn) && (!matches || matches[fn]) && (comparison.possible || total.period || total.samples));
  /** @type {SortableTable<FunctionRow>} */
  const table = new SortableTable('functions', functionColumns(comparison), {
    sortedBy: comparison.possible ? 'Δ Self' : 'Self',
    isCurrent: row => row.fn === chosenFunction(),
    choose: row => state.fn.set(functionKey(row.fn)),
    visit: row => state.fn.adjust(functionKey(row.fn)),
    keys: { ...FUNCTION_KEYS, Enter: row => viewNamed('code') ? openCode(row.fn) : openInGraph(row.fn) },
  });
  table.show(rows.sort((a, b) => b.total.period - a.total.period));
  return table;
});

registerView({
  name: 'functions',
  title: 'Functions',
  draw() {
    const comparison = currentComparison(), { functions } = comparison.selection, table = functionTable();
    const nothing = functions.size ? 'No function matches the search.' : 'No samples in this selection.';
    const content = table.rows.length ? table.element : make('p', 'empty', nothing);
    if (!content.isConnected) byId('function-list').replaceChildren(content);
    const line = table.markCurrent(), row = functions.get(chosenFunction()) || table.rows[0];
    if (line && !table.head.contains(document.activeElement)) line.scrollIntoView({ block: 'nearest' });
    byId('calls').replaceChildren(...row ? callsContent(comparison, row) : []);
  },
  reveal(fn) {
    openCalls(fn);
    queueMicrotask(() => (functionTable().markCurrent() || byId('calls')).focus());
  },
});
