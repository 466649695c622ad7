/* The instructions of a function, with the figures of a lens. */
'use strict';

const INSTRUCTIONS_AT_A_TIME = 1500;

/** An instruction, and the entries in it. */
class Instruction extends Tally {
  /**
   * @param {Entry[]} entries
   * @param {number} routine
   * @param {string} offset in hex
   * @param {number} line
   */
  constructor(entries, routine, offset, line) {
    super(entries);
    this.routine = routine;
    this.offset = offset;
    this.line = line;
    this.place = placeIn(routine, offset);
    this.text = '';
    /** The place that it jumps to. */
    this.target = '';
    this.skippedBefore = 0;
    this.startsLine = line >= 0;
  }
}

/**
 * Without a listing, the addresses that have samples. A sample inside an instruction counts for it.
 * @param {number} routine
 * @param {Tally} tally of that routine
 */
function instructionsOf(routine, tally) {
  const { listing } = details.routines[routine], { offset } = details.sites;
  if (!listing.length) {
    return tally.by(({ site }) => offset[site])
      .map(({ entries, first }) => new Instruction(entries, routine, offset[first.site], lineOf(first.site)));
  }
  const starts = listing.map(([start]) => start), known = new Set(starts);
  const held = groupBy(tally.entries, ({ site }) => {
    const at = parseInt(offset[site], 16);
    return known.has(at) ? at : largestOf(starts.filter(start => start < at));
  });
  return listing.map(([start, text, line, target, skippedBefore], i) =>
    Object.assign(new Instruction(held.get(start) || [], routine, start.toString(16), line), {
      text,
      skippedBefore,
      target: known.has(target) ? placeIn(routine, target.toString(16)) : '',
      startsLine: line >= 0 && (!i || skippedBefore > 0 || listing[i - 1][2] !== line),
    }));
}

/** @param {number} count */
function makeSkipped(count) {
  return count ? make('div', 'muted skipped', `${formatCounted(count, 'instruction')} without samples`) : '';
}

/**
 * @param {Instruction} instruction
 * @param {boolean} inOrder it follows the instruction before it
 */
function makeInstruction({ entries, line, text, skippedBefore, startsLine }, inOrder) {
  const members = [...new Set(entries.map(({ site }) => describeTouch(touchOf(site))))].filter(Boolean);
  return make('div', '', makeSkipped(inOrder ? skippedBefore : 0),
    (inOrder ? startsLine : line >= 0) ? make('div', 'source-line', makeSourceLine(line)) : '',
    make('span', 'code instruction', text), ...members.map(member => make('span', 'tag', ` ${member}`)));
}

/**
 * Why it has no instructions; empty if it has.
 * @param {Routine} routine
 */
function describeLack({ fn, listing, obstacle }) {
  if (listing.length) return '';
  if (fn < 0) return 'This code has no symbols, so only its sampled addresses are listed.';
  return obstacle ? `No instructions: ${obstacle}.`
    : 'Only the hottest functions are disassembled. `perfsift annotate` shows any other.';
}

/**
 * @param {Column<Tally>[]} figures
 * @param {Instruction[]} instructions of one routine
 * @param {() => string} chosenPlace
 */
function makeListing(figures, instructions, chosenPlace) {
  const listed = details.routines[instructions[0].routine].listing.length > 0;
  const inOrder = listed && ['', 'Offset'].includes(sortField('listing').get());
  /** @type {Column<Instruction>[]} */
  const columns = [
    ...figures.map(column => figureColumn(column, (/** @type {Instruction} */ row) => row)),
    {
      title: 'Offset',
      value: row => row.offset.padStart(16, '0'),
      cell: row => make('span', 'code muted', row.offset),
      width: 24 + 8 * Math.max(8, largestOf(instructions.map(row => row.offset.length))),
      words: true,
    },
    { title: listed ? 'Instruction' : 'Line', value: row => row.text,
      cell: row => makeInstruction(row, inOrder), words: true },
  ];
  /** @param {Instruction} row */
  const follow = row => placeField.set(row.target || row.place);
  /** @type {SortableTable<Instruction>} */
  const table = new SortableTable('listing', columns, {
    ...listed && { sortedBy: 'Offset', limit: INSTRUCTIONS_AT_A_TIME },
    isCurrent: row => row.place === chosenPlace(),
    choose: row => placeField.set(row.place),
    visit: row => placeField.adjust(row.place),
    keys: { Enter: follow },
  });
  table.element.classList.add('listing');
  table.show(instructions);
  return table;
}
