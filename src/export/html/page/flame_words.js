/* What the flame graph's colours mean, and the words about one frame. */
'use strict';

/* A change of less than this part of the whole never gets the full colour. */
const LEAST_FULL_CHANGE = 0.02;

/** A frame has the colour of the change in its function's Self, wherever that is called, as in the table. */
class ChangeColours {
  /** @param {Comparison} comparison */
  constructor(comparison) {
    this.comparison = comparison;
    /** @type {Map<number, number>} by function, unless it is noise */
    this.sizes = new Map();
    for (const { fn, self } of comparison.selection.functions.values()) {
      const { size, noise } = comparison.changeOf(self);
      if (!noise) this.sizes.set(fn, size);
    }
    this.full = Math.max(LEAST_FULL_CHANGE * comparison.extent, largestOf([...this.sizes.values()].map(Math.abs)));
  }

  /**
   * From -1 to 1.
   * @param {number} fn
   */
  strengthOf(fn) {
    return shareOf(this.sizes.get(fn) || 0, this.full);
  }
}

const currentChangeColours = remembered(() => [currentComparison()], () => new ChangeColours(currentComparison()));

/** @param {ChangeColours | null} changes */
function flameLegend(changes) {
  if (changes) {
    const { comparison, full } = changes;
    return [make('span', '', `Change of the function’s Self: ${comparison.formatChange(-full)}`),
      make('span', 'scale change'), make('span', '', comparison.formatChange(full)),
      make('span', '', makeSwatch('unchanged'), 'none, or noise (≈)')];
  }
  const { functions, whole } = currentSelection(), present = new Set([...functions.keys()].map(kindOf));
  return [...KIND_NAMES.flatMap((name, kind) =>
    present.has(kind) && kind !== COMMAND ? make('span', '', makeSwatch(name), KIND_LABELS[kind]) : []),
  ...whole.waiting ? [make('span', '', makeSwatch('waiting'), 'Part not running')] : []];
}

/**
 * The frame's own width, and then its function's figures as the table has them.
 * @param {Box} box
 * @returns {[string, Content][]}
 */
function frameFacts(box) {
  const comparison = currentComparison(), { selection } = comparison, { event, functions, whole } = selection;
  const side = currentMeasure(), row = functions.get(box.fn);
  const samples = side === 'period' ? box.samples : box.baselineSamples;
  const amounts = `${formatPeriod(event, box[side])}, ${formatCounted(samples, 'sample')}`;
  /** @type {[string, Content][]} */
  const facts = [['Frame', `${formatShare(shareOf(box[side], whole[side]))} (${amounts})`]];
  if (box.waiting && !isWait(box.fn)) facts.push(['Not running', formatShare(box.waiting / box.period)]);
  if (!box.parent && comparison.possible && box.period === whole.period) facts.push(['Change', comparison.ofWhole()]);
  if (row && kindOf(box.fn) !== COMMAND) facts.push(...functionFacts(comparison, row));
  if (isCode(box.fn)) facts.push(['Binary', describeCode(box.fn)]);
  return facts;
}

/** @param {Box} box */
function frameTooltip(box) {
  const remark = kindOf(box.fn) === INLINED ? 'Inlined code counts for the Self of the function that holds it.'
    : 'Self and Total are those of the function, wherever it is called.';
  return [make('div', 'code', nameOf(box.fn)), makeFacts(frameFacts(box)),
    isCode(box.fn) ? make('div', 'muted', remark) : ''];
}

/** @param {Box} box */
function frameSummary(box) {
  const facts = frameFacts(box).map(([label, value]) => make('span', '', make('span', 'muted', `${label} `), value));
  return [makeFunctionName(box.fn), ...facts, isCode(box.fn) ? makeFunctionLinks(box.fn) : ''];
}
