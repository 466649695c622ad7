/* The members of a struct, laid out over its cache lines and coloured by their cost. */
'use strict';

/**
 * The first byte of a member, and the one after its last. A flexible array has the rest of its first line.
 * @param {Member} member
 */
function extentOf({ struct, offset, size }) {
  const { lineSize } = details.structs[struct];
  return [offset, size ? offset + size : offset - offset % lineSize + lineSize];
}

/**
 * The members of one line. Sampled ones that share bytes, as in a union, go to lanes of their own;
 * the others lie beneath.
 * @param {Member[]} members
 * @param {Member} line
 * @param {(member: Member) => number} shareIn
 */
function lanesOf(members, line, shareIn) {
  /** @type {(member: Member, extent: number[]) => boolean} */
  const overlaps = (member, [from, to]) => member.offset < to && extentOf(member)[1] > from;
  /** @type {Member[][]} */
  const lanes = [[]];
  const inside = members.filter(member => overlaps(member, extentOf(line)));
  for (const member of inside.sort((a, b) => shareIn(b) - shareIn(a))) {
    const free = lanes.find(lane => !lane.some(other => overlaps(other, extentOf(member))));
    if (free && (shareIn(member) || free === lanes[0])) free.push(member);
    else if (shareIn(member)) lanes.push([member]);
    else lanes[0].unshift(member);
  }
  return lanes;
}

/**
 * The part of a member that lies in one line.
 * @param {Member} member
 * @param {Member} line
 * @param {number} share
 * @param {number} hottest the largest share
 */
function makeMember(member, line, share, hottest) {
  const from = Math.max(member.offset, line.offset), to = Math.min(extentOf(member)[1], extentOf(line)[1]);
  const continued = member.offset < line.offset;
  const element = make('div', 'member', make('div', '', continued ? `… ${member.path}` : member.path),
    make('div', '', share && !continued ? formatShare(share) : ''));
  element.style.setProperty('--share', formatShare(Math.sqrt(shareOf(share, hottest))));
  element.style.left = formatShare((from - line.offset) / line.size);
  element.style.width = `calc(${formatShare((to - from) / line.size)} - 1px)`;
  element.title = `${wholeName(member.type)} ${member.path}: ${formatShare(share)}`;
  return element;
}

/**
 * @param {Member[]} rows of one struct
 * @param {(member: Member) => number} shareIn
 * @param {(member: Member) => void} choose
 */
function makeHeatMap(rows, shareIn, choose) {
  const members = rows.filter(row => row.kind === 'member' && !row.opened), hottest = largestOf(members.map(shareIn));
  return make('div', 'lines', ...rows.filter(row => row.kind === 'line').flatMap(line => {
    const cells = lanesOf(members, line, shareIn).map(lane => make('div', 'lane', ...lane.map(member => {
      const element = makeMember(member, line, shareIn(member), hottest);
      element.addEventListener('click', () => choose(member));
      return element;
    })));
    const used = (details.structs[line.struct].size - line.offset) / line.size;
    const share = sumOf(members.filter(({ offset }) => offset - offset % line.size === line.offset).map(shareIn));
    cells[0].style.setProperty('--used', formatShare(Math.min(1, used)));
    return [make('span', 'code muted number', `+${line.offset}`), make('div', '', ...cells),
      make('span', 'number muted', formatShare(Math.min(1, share)))];
  }));
}
