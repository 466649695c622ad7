/* Heat maps of the members of structs, laid out over cache lines. */
'use strict';

/**
 * The first byte of a member, and the one after its last. A flexible array has the rest of its first line.
 * @param {Struct} struct
 * @param {Member} member
 */
function extentOf({ lineSize }, { offset, size }) {
  return [offset, size ? offset + size : offset - offset % lineSize + lineSize];
}

/**
 * The members of one line. Sampled ones that share bytes, as in a union, go to lanes of their own;
 * the others lie beneath.
 * @param {Struct} struct
 * @param {number} start of the line
 */
function lanesOf(struct, start) {
  /** @type {(member: Member, extent: number[]) => boolean} */
  const overlaps = (member, [from, to]) => member.offset < to && extentOf(struct, member)[1] > from;
  /** @type {Member[][]} */
  const lanes = [[]];
  const members = struct.members.filter(member => overlaps(member, [start, start + struct.lineSize]));
  for (const member of members.sort((a, b) => b.samples - a.samples)) {
    const free = lanes.find(lane => !lane.some(other => overlaps(other, extentOf(struct, member))));
    if (free && (member.samples || free === lanes[0])) free.push(member);
    else if (member.samples) lanes.push([member]);
    else lanes[0].unshift(member);
  }
  return lanes;
}

/**
 * The part of a member that lies in one line.
 * @param {Struct} struct
 * @param {Member} member
 * @param {number} start of the line
 */
function makeMember(struct, member, start) {
  const { lineSize } = struct, hottest = largestOf(struct.members.map(other => other.samples));
  const from = Math.max(member.offset, start), to = Math.min(extentOf(struct, member)[1], start + lineSize);
  const share = formatShare(member.samples / struct.samples), continued = member.offset < start;
  const element = make('div', 'member', make('div', '', continued ? `… ${member.name}` : member.name),
    make('div', '', member.samples && !continued ? share : ''));
  element.style.setProperty('--share', formatShare(Math.sqrt(shareOf(member.samples, hottest))));
  element.style.left = formatShare((from - start) / lineSize);
  element.style.width = `calc(${formatShare((to - from) / lineSize)} - 1px)`;
  element.addEventListener('mousemove', event => showTooltip(event, make('div', 'code', member.name), makeFacts([
    ['Type', wholeName(member.type)], ['Offset', String(member.offset)], ['Size', formatCounted(member.size, 'byte')],
    ['Samples', `${formatCount(member.samples)} (${share})`]])));
  element.addEventListener('mouseleave', hideTooltip);
  return element;
}

/** @param {Struct} struct */
function makeHeatMap(struct) {
  const { lineSize } = struct, map = make('div', 'lines');
  let next = 0;
  /** @param {number} line */
  const skipTo = line => {
    const text = `${formatCounted(line - next, 'line')} in which no sampled member starts`;
    if (line > next) map.append(make('div', 'cold-lines muted', text));
    next = line + 1;
  };
  for (const line of struct.lines.sort((a, b) => a - b)) {
    const start = line * lineSize, lanes = lanesOf(struct, start);
    const cells = lanes.map(lane => make('div', 'lane', ...lane.map(member => makeMember(struct, member, start))));
    const samples = sumOf(lanes.flat().map(member => member.offset < start ? 0 : member.samples));
    cells[0].style.setProperty('--used', formatShare(Math.min(1, (struct.size - start) / lineSize)));
    skipTo(line);
    map.append(make('span', 'code muted number', `+${start}`), make('div', '', ...cells),
      make('span', 'number muted', formatShare(Math.min(1, samples / struct.samples))));
  }
  skipTo(Math.ceil(struct.size / lineSize));
  return map;
}

/** @param {Struct} struct */
function makeMemberTable(struct) {
  /** @type {Column<Member>[]} */
  const columns = [
    shareColumn('Share', member => member.samples / struct.samples),
    { title: 'Samples', value: member => member.samples, width: 96 },
    { title: 'Offset', value: member => member.offset, width: 80 },
    { title: 'Size', value: member => member.size, width: 80 },
    nameColumn('Member', member => member.name),
    nameColumn('Type', member => member.type),
  ];
  return new SortableTable('members', columns).show([...struct.members]);
}

/** @param {ProfileEvent} event */
function structsContent(event) {
  const { hottest, count } = event.structs, { lineSize } = hottest[0];
  const cut = hottest.length < count ? `Only the hottest ${hottest.length} of ${count} structs are shown.` : '';
  const cards = hottest.map(struct => make('article', 'struct',
    make('div', 'bar', make('h2', '', makeName(struct.name)), make('span', 'muted',
      `${formatCounted(struct.size, 'byte')} · ${formatCounted(struct.samples, 'sample')} · ` +
      `${formatShare(struct.samples / event.samples)} of all samples`)),
    makeHeatMap(struct), make('details', '', make('summary', '', 'Members'), makeMemberTable(struct))));
  return [make('h2', '', 'Hot members over cache lines'),
    make('p', 'muted', `Each row is ${lineSize} bytes from the start of the struct. Hatching is padding. ${cut}`),
    make('p', 'muted', 'A sample counts for what its instruction touches, so events that are not precise may miss.'),
    ...cards];
}

registerDetailView('Structs', event => sumOf(event.structs.hottest.map(struct => struct.samples)), structsContent);
