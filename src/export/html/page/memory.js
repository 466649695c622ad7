/* Memory accesses and their latencies, by level and then by operation. */
'use strict';

const levelField = textField('level'), operationField = textField('operation');

/**
 * @param {Tally} whole
 * @param {(item: number) => number} timed whether an item has a latency
 * @returns {Column<Tally>[]}
 */
function latencyColumns(whole, timed) {
  const samples = [shareColumn('Of samples', (/** @type {Tally} */ tally) => shareOf(tally.samples, whole.samples)),
    countColumn('Samples', tally => tally.samples)];
  return !whole.amount ? samples : [
    shareColumn('Of latency', tally => shareOf(tally.amount, whole.amount), 'The share of all the waiting'),
    samples[1], meanColumn('Mean', tally => tally.amount, tally => tally.count(timed))];
}

/**
 * @param {Tally} tally of the levels
 * @param {number} length
 */
function makeSpread(tally, length) {
  const spread = Array.from({ length }, (_, power) => tally.count(item => details.levels.bits[item] === power + 1));
  return make('div', 'spread', ...spread.map((samples, power) => {
    const bar = make('span');
    bar.style.height = samples ? `max(1px, ${formatShare(samples / largestOf(spread))})` : '0';
    bar.title = `${formatCounted(samples, 'sample')} from ${2 ** power} to ${2 ** (power + 1) - 1}`;
    return bar;
  }));
}

/**
 * @param {Tally} whole of the levels
 * @param {'level' | 'operation'} key
 * @returns {Column<Tally>[]}
 */
function levelColumns(whole, key) {
  const { bits } = details.levels, powers = largestOf(whole.entries.map(({ item }) => bits[item]));
  const figures = latencyColumns(whole, item => Math.sign(bits[item]));
  /** @type {Column<Tally>} */
  const name = {
    title: key === 'level' ? 'Level' : 'Operation', value: ({ first }) => details.levels[key][first.item], words: true,
  };
  if (!whole.amount) return [...figures, name];
  const [latency, samples, mean] = figures;
  return [latency, shareColumn('Of samples', tally => tally.samples / whole.samples), samples, mean, name,
    { ...mean, title: `Spread, 1 to ${2 ** powers}`, cell: tally => makeSpread(tally, powers), width: 170 }];
}

/**
 * The level and operation that the state names, if they have samples. Else the worst level, with all its operations.
 * @param {Narrowing} narrowing
 */
function chosenLevel(narrowing) {
  const { levels } = details, whole = tallyOf(narrowing, levels), rows = whole.by(({ item }) => levels.level[item]);
  const row = rows.find(({ first }) => levels.level[first.item] === levelField.get()) ||
    highestOf(rows, tally => whole.amount ? tally.amount : tally.samples) || whole;
  const named = row.entries.some(({ item }) => levels.operation[item] === operationField.get());
  const level = row.first ? levels.level[row.first.item] : levelField.get();
  return { whole, rows, row, level, operation: named && operationField.get() };
}

/**
 * @param {Narrowing} narrowing
 * @returns {Lens}
 */
function memoryLens(narrowing) {
  const { accesses } = details, { level, operation } = chosenLevel(narrowing);
  const { entries, amount } = tallyOf(narrowing, accesses).only(({ item }) =>
    accesses.level[item] === level && (!operation || accesses.operation[item] === operation));
  return {
    view: 'memory',
    words: `${operation || 'accesses'}${level && ` at level ${level}`}`,
    section: accesses,
    entries,
    rank: tally => amount ? tally.amount : tally.samples,
    columns: whole => latencyColumns(whole, item => accesses.timed[item]),
  };
}

/**
 * @param {Narrowing} narrowing
 * @param {Lens} lens
 */
function memoryPanes(narrowing, lens) {
  const { levels } = details, { whole, rows, row, level, operation } = chosenLevel(narrowing);
  const levelTable = makeChoiceTable('levels', levelColumns(whole, 'level'), rows, {
    isCurrent: other => other === row,
    select({ first }, how) {
      levelField[how](levels.level[first.item]);
      operationField[how]('');
    },
  });
  const operationTable = makeChoiceTable('operations', levelColumns(row, 'operation'),
    row.by(({ item }) => levels.operation[item]), {
      limit: 2,
      isCurrent: ({ first }) => levels.operation[first.item] === operation,
      select: ({ first }, how) => operationField[how](levels.operation[first.item]),
    });
  const remark = whole.amount ? 'Latencies are in cycles. Each bar of a spread covers twice the range of the last.'
    : 'These samples have no latencies. Record with -W for them.';
  return [[make('h2', '', 'Memory levels'),
    makeRemark(`${formatCounted(whole.samples, 'access', 'accesses')}.`, remark), levelTable],
  [make('div', 'bar', make('h2', '', operation ? `${level}: ${operation}` : level),
    operation ? makeButton('Show all operations', 'link', () => operationField.set('')) : ''),
  operationTable, ...codeBehind(lens)]];
}

registerDetailView({
  name: 'memory',
  title: 'Memory',
  amountOf: samplesIn(details.levels),
  traceEvent: 'memory',
  lens: memoryLens,
  panes: memoryPanes,
});
