/* What the hardware says of single operations: memory accesses and branches. These cover the whole recording. */
'use strict';

/**
 * Its event is at first the one that has the most to show. Of an Arm SPE trace, that is the one named after the view.
 * @param {string} title
 * @param {(event: ProfileEvent) => number} amountOf
 * @param {(event: ProfileEvent) => Content[]} contentOf
 */
function registerDetailView(title, amountOf, contentOf) {
  const name = title.toLowerCase(), events = profile.events.filter(amountOf).sort((a, b) => amountOf(b) - amountOf(a));
  registerView({
    name,
    title,
    present: () => events.length > 0,
    defaultEvent: () => events.find(event => name.startsWith(event.name)) || events[0],
    draw: (panel, { event }) => panel.replaceChildren(make('div', 'bar warning', 'For all threads and the whole time'),
      ...amountOf(event) ? contentOf(event) : [make('p', 'empty', `Choose another event, such as ${events[0].name}.`)]),
  });
}

/** @param {ProfileEvent} event */
function countAccesses(event) {
  return sumOf(event.memory.map(row => row.samples));
}

/**
 * @param {number[]} spread
 * @param {number} length
 */
function makeSpread(spread, length) {
  const most = largestOf(spread);
  return make('div', 'spread', ...Array.from({ length }, (_, power) => {
    const bar = make('span'), samples = spread[power] || 0;
    bar.style.height = samples ? `max(1px, ${formatShare(samples / most)})` : '0';
    bar.title = `${formatCounted(samples, 'sample')} from ${2 ** power} to ${2 ** (power + 1) - 1}`;
    return bar;
  }));
}

/** @param {ProfileEvent} event */
function memoryContent(event) {
  const rows = event.memory, samples = countAccesses(event), latency = sumOf(rows.map(row => row.latency));
  const powers = largestOf(rows.map(row => row.spread.length));
  /** @param {MemoryRow} row */
  const mean = row => shareOf(row.latency, row.timed);
  /** @type {Column<MemoryRow>[]} */
  const counts = [
    { title: 'Operation', value: row => row.operation, width: 130, words: true },
    { title: 'Level', value: row => row.level, words: true },
    { title: 'Samples', value: row => row.samples, width: 100 },
    shareColumn('Of samples', row => row.samples / samples),
  ];
  /** @type {Column<MemoryRow>[]} */
  const latencies = [
    shareColumn('Of latency', row => row.latency / latency, 'The share of all the waiting'),
    { title: 'Mean', value: mean, cell: row => row.timed ? mean(row).toFixed(1) : '–', width: 90 },
    { title: 'Longest', value: row => row.longest, cell: row => row.timed ? formatCount(row.longest) : '–', width: 90 },
    { title: `Spread, 1 to ${2 ** powers}`, value: mean, cell: row => makeSpread(row.spread, powers), width: 220 },
  ];
  const table = new SortableTable('memory', latency ? [...counts, ...latencies] : counts,
    { sortedBy: latency ? 'Of latency' : 'Samples' });
  const remark = latency ? 'Latencies are in cycles. Each bar of a spread covers twice the range of the one before.'
    : 'These samples have no latencies. Record with -W for them.';
  return [make('h2', '', 'Latency by memory level and operation'), make('p', 'muted', remark), table.show(rows)];
}

/** @param {ProfileEvent} event */
function branchesContent(event) {
  const { worst, places, count, mispredicted, takenOnly, predictions } = event.branches;
  /** @type {Column<BranchRow>[]} */
  const columns = [{ title: 'Seen', value: row => row.count, width: 84 }];
  if (predictions) {
    columns.unshift({ title: 'Misses', value: row => row.mispredicted, width: 84, hint: 'Mispredictions' });
    columns.push(shareColumn('Mispredicted', row => row.mispredicted / row.count));
  }
  if (!takenOnly) columns.push(shareColumn('Taken', row => row.taken / row.count));
  columns.push(nameColumn('Branch', row => row.place));
  if (worst.some(row => row.source)) columns.push({ ...nameColumn('Source', row => row.source), width: 200 });
  columns.push({ title: 'Binary', value: row => row.binary, width: 150, words: true });

  const summary = [`${formatCounted(count, 'branch', 'branches')} at ${formatCounted(places, 'address', 'addresses')}.`,
    predictions ? `${formatShare(mispredicted / count)} were mispredicted.` : 'The hardware recorded no predictions.'];
  if (worst.length < places) summary.push(`Only the worst ${formatCount(worst.length)} addresses are listed.`);
  if (takenOnly) summary.push('The hardware recorded taken branches only, so their taken share is unknown.');
  return [make('h2', '', 'The worst branches'), make('p', 'muted', summary.join(' ')),
    new SortableTable('branches', columns).show(worst)];
}

registerDetailView('Memory', countAccesses, memoryContent);
registerDetailView('Branches', event => event.branches.count, branchesContent);
