/* How samples have changed since the baseline, whether that is more than chance, and when nothing can be said. */
'use strict';

/**
 * @typedef {object} Change
 * @property {number} size of the period, or of the share
 * @property {boolean} noise sampling alone could have made it
 */

/**
 * @param {Sum} sum
 * @param {number} scale of the profile's periods
 * @param {number} baselineScale
 * @returns {Change}
 */
function measureChange({ period, samples, baseline, baselineSamples }, scale = 1, baselineScale = 1) {
  const now = period * scale, before = baseline * baselineScale, size = now - before;
  const variance = now ** 2 / (samples || 1) + before ** 2 / (baselineSamples || 1);
  return { size, noise: Math.abs(size) < 2 * Math.sqrt(variance) };
}

/**
 * Whether any sample has a caller.
 * @param {Counts} counts
 */
function hasStacks(counts) {
  const { holder, parent } = wholeTree();
  let found = false;
  eachCount(counts, node => {
    found = found || parent[holder[node]] > 0;
  });
  return found;
}

class Comparison {
  /**
   * @param {SampleSelection} selection
   * @param {boolean} shares
   */
  constructor(selection, shares) {
    const { event, whole } = selection;
    this.selection = selection;
    this.shares = shares;
    /** What a change is measured against. */
    this.extent = shares ? 1 : Math.max(whole.period, whole.baseline);
    /** Why there is nothing to compare, or ''. */
    this.obstacle = hasBaseline ? this.findObstacle() : '';
    this.possible = hasBaseline && !this.obstacle;
    const [own, old] = this.possible ? [event.counts, event.baseline].map(hasStacks) : [];
    /** The side that alone has no stacks, or ''. */
    this.withoutStacks = own === old ? '' : own ? 'baseline' : 'profile';
    this.ofTotals = this.possible && !this.withoutStacks;
  }

  findObstacle() {
    const { event, whole, narrowing: { unmatched: [thread], threads } } = this.selection;
    if (!event.baseline.samples.length) return `The baseline has no samples of ${event.name}.`;
    if (thread) {
      const named = profile.threads.some(other => inBaseline(other) && other.name === thread.name);
      return `No thread of the baseline corresponds to ${thread.name} (${thread.tid}).` +
        (named ? ' Choose all threads of that name.' : '');
    }
    if (!profile.threads.some((other, i) => threads[i] && inBaseline(other))) return 'The baseline has no such thread.';
    return this.shares && !(whole.period && whole.baseline) ? 'One side has no samples here, so it has no shares.' : '';
  }

  /** @param {Sum} sum */
  changeOf(sum) {
    const { period, baseline } = this.selection.whole;
    return this.shares ? measureChange(sum, 1 / period, 1 / baseline) : measureChange(sum);
  }

  /**
   * One side's part of a sum, as an amount or a share.
   * @param {Sum} sum
   * @param {'period' | 'baseline'} side
   */
  format(sum, side) {
    const { event, whole } = this.selection;
    return this.shares ? formatShare(shareOf(sum[side], whole[side])) : formatAmount(event, sum[side]);
  }

  /** @param {number} size */
  formatChange(size) {
    const { event } = this.selection;
    return withSign(size, this.shares ? formatShare(Math.abs(size)) : formatAmount(event, Math.abs(size)));
  }

  /** @param {Sum} sum */
  makeChange(sum) {
    const change = this.changeOf(sum);
    return makeChange(this.formatChange(change.size), change.noise);
  }

  /** How the total moved. */
  ofWhole() {
    const { event, whole } = this.selection, { size, noise } = measureChange(whole);
    const relative = whole.baseline ? ` (${withSign(size, formatShare(Math.abs(size) / whole.baseline))})` : '';
    return make('span', '', `${formatAmount(event, whole.baseline)} → ${formatAmount(event, whole.period)}: `,
      size ? makeChange(withSign(size, formatAmount(event, Math.abs(size))) + relative, noise) : 'no change');
  }

  /** What a range of time means for two recordings. */
  remarkOnTime() {
    const { event, narrowing } = this.selection, time = narrowing.timeIn(event.counts);
    if (!time) return '';
    const [own, old] = [event.counts, event.baseline].map(counts => (largestOf(counts.slice) + 1) * counts.sliceTime);
    const end = Math.min(own, old), shorter = own < old ? 'profile' : 'baseline';
    return 'Each side’s time counts from its own first sample.' +
      (own !== old && end < time[1] ? ` The ${shorter} ends at ${formatTime(end)}.` : '');
  }

  /**
   * How the total moved, and what keeps the two sides from being alike.
   * @returns {Content[]}
   */
  headline() {
    const { event, whole } = this.selection, { size, noise } = measureChange(whole);
    if (!this.possible) return [make('span', 'warning', `Not compared. ${this.obstacle}`)];
    const remarks = [
      size && noise && 'This is within sampling noise.',
      profile.recordings.length > 2 && `The profile is the sum of ${profile.recordings.length - 1} recordings.`,
      this.remarkOnTime(),
      this.withoutStacks && `The ${this.withoutStacks} has no stacks, so only Self is compared.`,
    ];
    return [make('strong', '', `${event.name} `, this.ofWhole()),
      ...remarks.flatMap(remark => remark ? make('span', 'warning', remark) : [])];
  }
}

const currentComparison = remembered(() => [currentSelection(), state.shares.get()],
  () => new Comparison(currentSelection(), state.shares.get()));
