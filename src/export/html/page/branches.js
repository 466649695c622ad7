/* How the branches went, from branch stacks or from the branch samples of a trace. */
'use strict';

/**
 * What the hardware recorded for an event, whatever is chosen of it.
 * @param {ProfileEvent} event
 */
function branchAbilities(event) {
  const { branches } = details, items = countsOf(branches, event).item;
  return {
    predictions: items.some(item => branches.predictions[item]),
    outcomes: items.some(item => branches.outcomes[item]),
  };
}

/**
 * @param {Narrowing} narrowing
 * @returns {Lens}
 */
function branchLens(narrowing) {
  const { missed, taken } = details.branches, { predictions, outcomes } = branchAbilities(narrowing.event);
  const columns = [countColumn('Seen', tally => tally.samples)];
  if (predictions) {
    columns.unshift(countColumn('Misses', tally => tally.count(missed), 'Mispredictions'));
    columns.push(shareColumn('Mispredicted', tally => shareOf(tally.count(missed), tally.samples)));
  }
  if (outcomes) columns.push(shareColumn('Taken', tally => shareOf(tally.count(taken), tally.samples)));
  return {
    view: 'branches',
    words: 'branches',
    section: details.branches,
    entries: tallyOf(narrowing, details.branches).entries,
    rank: tally => tally.count(missed) + tally.samples / (tally.samples + 1),
    columns: () => columns,
  };
}

/**
 * @param {Narrowing} narrowing
 * @param {Lens} lens
 */
function branchPanes(narrowing, lens) {
  const whole = new Tally(lens.entries), { predictions, outcomes } = branchAbilities(narrowing.event);
  const listed = whole.only(({ site }) => placeOf(site)), rest = whole.samples - listed.samples;
  const rows = listed.by(({ site }) => `${routineOf(site)} ${details.sites.offset[site]}`);
  const columns = [...lens.columns(whole), placeColumn('Branch'), TALLY_BINARY];
  const missed = formatShare(whole.count(details.branches.missed) / whole.samples);
  return [[make('h2', '', 'The worst branches'),
    makeRemark(`${formatCounted(whole.samples, 'branch', 'branches')}.`,
      predictions ? `${missed} were mispredicted.` : 'The hardware recorded no predictions.',
      rest ? `${formatCount(rest)} are in code too cold to list.` : '',
      outcomes ? '' : 'The hardware recorded taken branches only, so their taken share is unknown.'),
    makeCodeTable('branch-list', lens, columns, rows)]];
}

registerDetailView({
  name: 'branches',
  title: 'Branches',
  amountOf: samplesIn(details.branches),
  traceEvent: 'branch',
  lens: branchLens,
  panes: branchPanes,
});
