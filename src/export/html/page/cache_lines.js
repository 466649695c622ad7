/* The cache lines that CPUs contend for. Loads and stores are often two events, so this view sums all events. */
'use strict';

const cacheLineField = textField('cache-line');
const HITS_TITLE = details.peerHits ? 'Peer hits' : 'HITMs';

/** @param {Entry} entry */
function cacheLineOf({ item }) {
  const { address, owner } = details.cacheLines;
  return address[item] && `${address[item]} in ${owner[item]}`;
}

/** @param {Tally} tally */
function countHits(tally) {
  return tally.count(details.cacheLines.hits);
}

/**
 * @param {Tally} whole
 * @returns {Column<Tally>[]}
 */
function contentionColumns(whole) {
  const { loads, stores, hits } = details.cacheLines, all = countHits(whole);
  return [shareColumn('Share', tally => shareOf(countHits(tally), all), `Of the ${HITS_TITLE}`),
    countColumn(HITS_TITLE, countHits, 'Loads that found the line in another core’s cache'),
    meanColumn('Mean', tally => tally.only(({ item }) => hits[item]).amount,
      tally => tally.count(item => hits[item] > 0)),
    countColumn('Loads', tally => tally.count(loads)), countColumn('Stores', tally => tally.count(stores))];
}

/** @param {Narrowing} narrowing */
function chosenCacheLine(narrowing) {
  const whole = tallyOf(narrowing, details.cacheLines, profile.events), rows = whole.only(cacheLineOf).by(cacheLineOf);
  const row = rows.find(({ first }) => cacheLineOf(first) === cacheLineField.get()) || highestOf(rows, countHits);
  return { whole, rows, row };
}

/**
 * @param {Narrowing} narrowing
 * @returns {Lens}
 */
function cacheLineLens(narrowing) {
  const { row } = chosenCacheLine(narrowing);
  return {
    view: 'sharing',
    words: `accesses to the cache line ${row ? cacheLineOf(row.first) : cacheLineField.get()}`,
    section: details.cacheLines,
    entries: row ? row.entries : [],
    rank: tally => countHits(tally) + tally.samples / (tally.samples + 1),
    columns: contentionColumns,
  };
}

/**
 * Who touches which bytes of the line.
 * @param {Lens} lens
 */
function makeOffsetTable(lens) {
  const { offset } = details.cacheLines, whole = new Tally(lens.entries);
  const rows = whole.by(({ item, site, fn }) => `${offset[item]} ${fn} ${placeOf(site)}`);
  /** @type {Column<Tally>} */
  const members = nameColumn('Member', ({ first }) => describeTouch(touchOf(first.site)));
  /** @type {Column<Tally>[]} */
  const columns = [...contentionColumns(whole), {
    ...countColumn('Offset', ({ first }) => offset[first.item]),
    cell: ({ first }) => `0x${offset[first.item].toString(16)}`,
  }, ...rows.some(members.value) ? [members] : [], placeColumn('Code'), TALLY_BINARY];
  return makeCodeTable('offsets', lens, columns, rows);
}

/**
 * @param {Narrowing} narrowing
 * @param {Lens} lens
 */
function cacheLinePanes(narrowing, lens) {
  const { whole, rows, row } = chosenCacheLine(narrowing), rest = countHits(whole.only(entry => !cacheLineOf(entry)));
  const table = makeChoiceTable('cache-lines',
    [...contentionColumns(whole), nameColumn('Cache line', ({ first }) => cacheLineOf(first))], rows,
    { isCurrent: other => other === row, select: ({ first }, how) => cacheLineField[how](cacheLineOf(first)) });
  return [[make('h2', '', 'Contended cache lines'),
    makeRemark(`${formatCounted(countHits(whole), 'load')} of all events found the line in another core’s cache.`,
      rest ? `${formatCount(rest)} of them were in lines too rare to list.` : ''), table],
  [make('h2', '', cacheLineOf(lens.entries[0])),
    makeRemark('Stores at one offset and contended loads at another suggest false sharing.'), makeOffsetTable(lens)]];
}

registerDetailView({
  name: 'sharing',
  title: 'Cache lines',
  amountOf: samplesIn(details.cacheLines, item => details.cacheLines.address[item]),
  traceEvent: 'memory',
  lens: cacheLineLens,
  panes: cacheLinePanes,
});
