/* What perfsift writes of the code below functions, and of what that did. An index of -1 means none. */
'use strict';

/**
 * One build of a hot function.
 * @typedef {object} Routine
 * @property {number} fn -1 for the code of a binary that has no symbol
 * @property {string} binary
 * @property {string} obstacle why it could not be disassembled
 * @property {[number, string, number, number, number][]} listing offset, text, line, the offset that it jumps to, and
 *   how many instructions before it are left out
 * @property {number} skippedAtEnd
 *
 * Addresses. One without a routine has only a touch.
 * @typedef {object} Sites
 * @property {number[]} routine
 * @property {string[]} offset in hex
 * @property {number[]} line
 * @property {number[]} touch
 * @property {number[][]} inlined functions, innermost first
 *
 * @typedef {object} LayoutRow
 * @property {'member' | 'hole' | 'padding' | 'line' | 'hidden'} kind
 * @property {number} depth
 * @property {number} offset
 * @property {number} size of hidden members, their number
 * @property {number} field how touches name a member
 * @property {string} name
 * @property {Name} type
 * @property {number} bits 0 unless it is a bit-field
 *
 * @typedef {{name: Name, binary: string, size: number, lineSize: number, rows: LayoutRow[]}} Struct
 * @typedef {{struct: number, reads: number, writes: number, fields: number[], skid: boolean}} Touched with skid, by
 *   the instruction before the sampled one
 *
 * Samples by item. The other properties of a section are columns that describe its items.
 * @typedef {object} Section
 * @property {Counts[]} counts by event; their periods are the section's amounts
 * @property {number[]} site
 * @property {boolean} byName a thread may have the samples of its namesakes
 * @property {number} dropped samples of rare items, for which the page had no room
 *
 * @typedef {Section & {operation: string[], level: string[]}} MemorySection its amounts are latencies
 * @typedef {Section & {address: string[], owner: string[]}} LineSection both are empty for lines that are not listed
 *
 * @typedef {object} Details
 * @property {Routine[]} routines
 * @property {Sites} sites
 * @property {string[]} files
 * @property {{file: number[], number: number[], text: string[]}} lines they have texts only with --source
 * @property {Struct[]} structs
 * @property {boolean} moreStructs
 * @property {Touched[]} touches
 * @property {boolean} peerHits whether contention is counted in peer hits or in HITMs
 * @property {Section} code only the samples that have a site
 * @property {MemorySection & {bits: number[]}} levels without sites; the latency has so many bits
 * @property {MemorySection & {timed: number[]}} accesses
 * @property {Section & Record<'taken' | 'missed' | 'predictions' | 'outcomes', number[]>} branches the last two say
 *   whether the hardware records predictions, and branches that fall through
 * @property {Section & Record<'lanes' | 'active' | 'denormal' | 'nan' | 'unexamined', number[]>} lanes
 * @property {LineSection & Record<'offset' | 'loads' | 'stores' | 'hits', number[]>} cacheLines
 */

const { details } = profile;

/** A binary's code without symbols is one function, which is there only if it has samples. */
const routineFunctions = once(() => details.routines.map(({ fn, binary }) => fn >= 0 ? fn
  : profile.functions.name.findIndex((name, other) =>
    isCode(other) && binaryOf(other) === binary && (name === binary || name === `[${binary}]`))));

/** @param {number} site */
function routineOf(site) {
  return site < 0 ? -1 : details.sites.routine[site];
}

/** @param {number} site */
function lineOf(site) {
  return site < 0 ? -1 : details.sites.line[site];
}

/**
 * @param {number} site
 * @returns {Touched | undefined}
 */
function touchOf(site) {
  return site < 0 ? undefined : details.touches[details.sites.touch[site]];
}

/**
 * As it is shown, and as the address names it.
 * @param {number} routine
 * @param {string} offset in hex
 */
function placeIn(routine, offset) {
  const { fn, binary } = details.routines[routine];
  return fn < 0 ? `0x${offset} in ${binary}` : `${labelOf(fn)}+0x${offset}`;
}

/** @param {number} site */
function placeOf(site) {
  return routineOf(site) < 0 ? '' : placeIn(routineOf(site), details.sites.offset[site]);
}

/** The last part of each path, or the whole if another ends the same. */
const fileLabels = once(() => {
  /** @param {string} path */
  const lastPart = path => path.slice(path.lastIndexOf('/') + 1);
  const alike = groupBy(details.files, lastPart);
  return details.files.map(path => (alike.get(lastPart(path)) || []).length > 1 ? path : lastPart(path));
});

/** @param {number} line */
function labelOfLine(line) {
  return line < 0 ? '' : `${fileLabels()[details.lines.file[line]]}:${details.lines.number[line]}`;
}

/**
 * Its place, and its text if the page has that.
 * @param {number} line
 */
function makeSourceLine(line) {
  if (line < 0) return make('span', 'muted', '–');
  const place = make('span', 'code muted', labelOfLine(line)), text = details.lines.text[line];
  place.title = details.files[details.lines.file[line]];
  return text ? make('span', '', place, ' ', make('span', 'code source-text', text)) : place;
}
