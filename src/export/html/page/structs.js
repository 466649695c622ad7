/* Heat maps of the members of structs, laid out over cache lines. */
'use strict';

/**
 * The lines that a sampled member starts in. A small struct shows all of its lines.
 * @param {Struct} struct
 * @param {number} lineSize
 */
function linesToShow(struct, lineSize) {
  const count = Math.ceil(struct.size / lineSize), fewLines = 4;
  if (count <= fewLines) return Array.from({ length: count }, (_, line) => line);
  const starts = struct.members.filter(member => member.samples).map(member => Math.floor(member.offset / lineSize));
  return [...new Set(starts)].sort((a, b) => a - b);
}

/**
 * The part of a member that lies in one line.
 * @param {Struct} struct
 * @param {Member} member
 * @param {number} start of the line
 * @param {number} lineSize
 */
function makeMember(struct, member, start, lineSize) {
  const from = Math.max(member.offset, start), to = Math.min(member.offset + member.size, start + lineSize);
  const share = formatShare(member.samples / struct.samples), continued = member.offset < start;
  const element = make('div', 'member', make('div', '', continued ? `… ${member.name}` : member.name),
    make('div', '', member.samples && !continued ? share : ''));
  element.style.left = formatShare((from - start) / lineSize);
  element.style.width = `calc(${formatShare((to - from) / lineSize)} - 1px)`;
  element.addEventListener('mousemove', event => showTooltip(event, make('div', 'code', member.name), makeFacts([
    ['Type', member.type], ['Offset', String(member.offset)], ['Size', formatCounted(member.size, 'byte')],
    ['Samples', `${formatCount(member.samples)} (${share})`]])));
  element.addEventListener('mouseleave', hideTooltip);
  return element;
}

/**
 * @param {Struct} struct
 * @param {number} lineSize
 */
function makeHeatMap(struct, lineSize) {
  const map = make('div', 'lines'), hottest = largestOf(struct.members.map(member => member.samples));
  /* Where members overlap, as in a union, the hotter one is drawn last. */
  const byHeat = [...struct.members].sort((a, b) => a.samples - b.samples);
  let next = 0;
  /** @param {number} line */
  const skipTo = line => {
    const text = `${formatCounted(line - next, 'line')} in which no sampled member starts`;
    if (line > next) map.append(make('div', 'cold-lines muted', text));
    next = line + 1;
  };
  for (const line of linesToShow(struct, lineSize)) {
    const start = line * lineSize, cells = make('div', 'cache-line');
    const members = byHeat.filter(({ offset, size }) => offset < start + lineSize && offset + size > start);
    for (const member of members) {
      const cell = cells.appendChild(makeMember(struct, member, start, lineSize));
      cell.style.setProperty('--share', formatShare(Math.sqrt(shareOf(member.samples, hottest))));
    }
    const samples = sumOf(members.map(member => member.offset < start ? 0 : member.samples));
    skipTo(line);
    map.append(make('span', 'code muted number', `+${start}`), cells,
      make('span', 'number muted', formatShare(samples / struct.samples)));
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
  return new SortableTable(columns, 'Share').show([...struct.members]);
}

/** @param {ProfileEvent} event */
function structsContent(event) {
  const { hottest, count, lineSize } = event.structs;
  const cut = hottest.length < count ? `Only the hottest ${hottest.length} of ${count} structs are shown.` : '';
  const cards = hottest.map(struct => make('article', 'struct',
    make('div', 'bar', make('h2', 'code', struct.name), make('span', 'muted',
      `${formatCounted(struct.size, 'byte')} · ${formatCounted(struct.samples, 'sample')} · ` +
      `${formatShare(struct.samples / event.samples)} of the event's`)),
    makeHeatMap(struct, lineSize), make('details', '', make('summary', '', 'Members'), makeMemberTable(struct))));
  return [make('h2', '', 'Hot members over cache lines'),
    make('p', 'muted', `Each row is ${lineSize} bytes from the start of the struct. Hatching is padding. ${cut}`),
    ...cards];
}
