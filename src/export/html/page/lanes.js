/* What each function does with its vector registers. */
'use strict';

/** @enum {number} whether a sample at floating-point arithmetic had some kind of value in an active lane */
const Finding = { NO_FLOAT: 0, ABSENT: 1, UNSURE: 2, SEEN: 3 };

/**
 * @param {string} title
 * @param {(tally: Tally) => number} share
 * @param {(tally: Tally) => number | boolean} applies
 * @param {string} hint
 * @returns {Column<Tally>}
 */
function laneColumn(title, share, applies, hint) {
  return { ...countColumn(title, share, hint), cell: tally => applies(tally) ? formatShare(share(tally)) : '–' };
}

/** @param {Tally} tally */
function countFloats(tally) {
  return tally.count(item => details.lanes.denormal[item] !== Finding.NO_FLOAT);
}

/**
 * What was not seen is not zero, so the share is then a range.
 * @param {string} title
 * @param {Finding[]} findings by item
 * @returns {Column<Tally>}
 */
function findingColumn(title, findings) {
  /** @type {(tally: Tally, least: Finding) => number} */
  const percent = (tally, least) => shareOf(100 * tally.count(item => findings[item] >= least), tally.samples);
  /** @param {Tally} tally */
  const cell = tally => {
    const seen = percent(tally, Finding.SEEN), possible = percent(tally, Finding.UNSURE);
    if (possible > seen) return `${Math.floor(seen)}-${Math.ceil(possible)}%`;
    return countFloats(tally) ? formatShare(seen / 100) : '–';
  };
  const hint = 'Samples with such a value in an active lane. A range means that some operands were not recorded.';
  return { title, value: tally => percent(tally, Finding.SEEN), cell, width: 96, hint };
}

/** @param {Tally} whole */
function laneColumns(whole) {
  const { lanes, active, denormal, nan, unexamined } = details.lanes;
  /** @type {(tally: Tally) => number} */
  const masked = tally => tally.count(item => lanes[item] > 0);
  /** @type {(tally: Tally) => boolean} */
  const examined = tally => tally.count(unexamined) < tally.samples;
  return [...periodColumns(whole),
    laneColumn('Masked', tally => shareOf(masked(tally), tally.samples), examined, 'Samples at masked instructions'),
    laneColumn('Mask use', tally => shareOf(tally.count(active), tally.count(lanes)), masked, 'Their active lanes'),
    laneColumn('Float', tally => shareOf(countFloats(tally), tally.samples), examined, 'Samples at float arithmetic'),
    findingColumn('Denormal', denormal), findingColumn('NaN', nan)];
}

/**
 * @param {Narrowing} _
 * @param {Lens} lens
 */
function lanePanes(_, lens) {
  const whole = new Tally(lens.entries), unexamined = whole.count(details.lanes.unexamined);
  return [[make('h2', '', 'Vector lanes'),
    makeRemark('A mask that leaves lanes idle wastes them, and denormals and NaNs may slow arithmetic.',
      unexamined ? `The code of ${formatCounted(unexamined, 'sample')} was not at hand.` : ''),
    makeCodeTable('lane-list', lens, [...laneColumns(whole), TALLY_FUNCTION, TALLY_BINARY], whole.by(({ fn }) => fn))]];
}

registerDetailView({
  name: 'lanes',
  title: 'Vectors',
  amountOf: samplesIn(details.lanes),
  traceEvent: '',
  lens: narrowing => ({
    view: 'lanes',
    words: 'samples with vector registers',
    section: details.lanes,
    entries: tallyOf(narrowing, details.lanes).entries,
    rank: tally => tally.amount,
    columns: laneColumns,
  }),
  panes: lanePanes,
});
