/* The members of all structs, ranked, and the layout of the chosen one's struct. */
'use strict';

const structField = textField('struct'), memberField = textField('member');

/** @param {Member} member */
function memberKey({ path, offset, depth, opened }) {
  return `${path}+${offset}${opened ? `,${depth}` : ''}`;
}

/** What a narrowing keeps of the accesses to members. As in `layout`, their cost is the latency if there is one. */
class MemberCosts {
  /** @param {Narrowing} narrowing */
  constructor(narrowing) {
    const { accesses, code } = details;
    this.ofLatency = countsOf(accesses, narrowing.event).item.some(item => accesses.timed[item]);
    this.section = this.ofLatency ? accesses : code;
    const all = tallyOf(narrowing, this.section);
    this.total = this.ofLatency ? all.amount : currentSelection().whole.period;
    /** By struct. */
    this.entries = groupBy(all.only(({ site }) => touchOf(site)).entries, ({ site }) => touchAt(site).struct);
    /** @type {Map<Member, Tally>} */
    this.tallies = new Map(layouts().flat().map(member => [member, this.ofField(member.struct, member.field)]));
    this.ranked = [...this.tallies.keys()].filter(member => !member.opened && this.of(member).entries.length);
  }

  /**
   * @param {number} struct
   * @param {number} field 0 for the whole
   */
  ofField(struct, field) {
    return new Tally((this.entries.get(struct) || []).filter(({ site }) => touchAt(site).fields.includes(field)));
  }

  /** @param {Member} member */
  of(member) {
    return /** @type {Tally} */ (this.tallies.get(member));
  }

  /** The member that the state names, if it has samples; else the costliest. */
  chosen() {
    const struct = structLabels().indexOf(structField.get());
    return (layouts()[struct] || []).find(member => this.of(member).first && memberKey(member) === memberField.get()) ||
      highestOf(this.ranked, member => this.of(member).amount);
  }

  /**
   * @param {number} total the cost of which shares are given
   * @param {string} hint
   * @returns {Column<Member>[]}
   */
  columns(total, hint) {
    const share = shareColumn('Cost', (/** @type {Tally} */ tally) => shareOf(tally.amount, total), hint);
    return [share, ...this.useColumns()].map(column => figureColumn(column, member => this.of(member)));
  }

  useColumns() {
    /** @type {(title: string, use: 'reads' | 'writes') => Column<Tally>} */
    const useColumn = (title, use) =>
      countColumn(title, tally => tally.count(item => touchAt(this.section.site[item])[use]));
    return [useColumn('Reads', 'reads'), useColumn('Writes', 'writes')];
  }
}

/** @param {number} site that has a touch */
function touchAt(site) {
  return details.touches[details.sites.touch[site]];
}

const memberCosts = remembered(() => [currentNarrowing()], () => new MemberCosts(currentNarrowing()));

/** @returns {Lens} */
function memberLens() {
  const costs = memberCosts(), member = costs.chosen();
  return {
    view: 'structs',
    words: `accesses to ${member ? describeMember(member) : 'members'}`,
    section: costs.section,
    entries: member ? costs.of(member).entries : [],
    rank: tally => tally.amount,
    columns: whole => [shareColumn('Cost', tally => shareOf(tally.amount, whole.amount)), ...costs.useColumns()],
  };
}

/**
 * @param {Member} member
 * @param {'set' | 'adjust'} how
 */
function selectMember(member, how = 'set') {
  if (!memberCosts().of(member).first) return;
  structField[how](structLabels()[member.struct]);
  memberField[how](memberKey(member));
}

/**
 * In the words of `layout`.
 * @param {Member} row
 * @param {Map<string, string>} types their labels
 */
function makeLayoutRow({ kind, struct, depth, offset, size, type, name, bits }, types) {
  if (kind === 'line') return make('strong', '', `cache line ${offset / details.structs[struct].lineSize}`);
  if (kind === 'hidden') return make('span', 'muted', `(${formatCounted(size, 'member')} without samples)`);
  const element = kind !== 'member' ? make('div', 'muted', `(${kind})`) : make('div', 'code',
    make('span', 'muted', makeName(type, types.get(wholeName(type)))), ` ${name}${bits ? `:${bits}` : ''}`);
  element.style.paddingLeft = `${2 * depth}ch`;
  return element;
}

/**
 * @param {MemberCosts} costs
 * @param {Member} chosen
 */
function layoutContent(costs, chosen) {
  const struct = details.structs[chosen.struct], rows = layouts()[chosen.struct];
  const whole = costs.ofField(chosen.struct, 0);
  const types = distinctLabels(rows.map(row => row.type)), order = new Map(rows.map((row, i) => [row, i]));
  /** @type {(title: string, part: 'offset' | 'size') => Column<Member>} */
  const bytesColumn = (title, part) => ({
    title,
    value: row => row[part],
    cell: row => ['line', 'hidden'].includes(row.kind) ? '' : String(row[part]),
    width: 72,
  });
  /** @type {Column<Member>[]} */
  const columns = [...costs.columns(whole.amount, 'Of this struct'), bytesColumn('Offset', 'offset'),
    bytesColumn('Size', 'size'),
    { title: 'Member', value: row => Number(order.get(row)), cell: row => makeLayoutRow(row, types), words: true }];
  const table = new SortableTable('layout', columns,
    { sortedBy: 'Member', isCurrent: row => row === chosen, choose: selectMember });
  table.element.id = 'layout';
  return [make('h2', '', makeName(struct.name, structLabels()[chosen.struct])),
    makeRemark(`In ${struct.binary}. ${formatCounted(struct.size, 'byte')},`,
      `${formatCounted(Math.ceil(struct.size / struct.lineSize), 'cache line')};`,
      `${formatCounted(whole.samples, 'sample')}, ${formatShare(shareOf(whole.amount, costs.total))} of all the cost.`,
      'For advice, run `perfsift layout`.'),
    makeHeatMap(rows, member => shareOf(costs.of(member).amount, whole.amount), selectMember), table.show([...rows])];
}

/**
 * @param {Narrowing} narrowing
 * @param {Lens} lens
 */
function structPanes(narrowing, lens) {
  const costs = memberCosts(), chosen = /** @type {Member} */ (costs.chosen());
  /** @type {Column<Member>[]} */
  const columns = [...costs.columns(costs.total, 'Of all samples'), nameColumn('Member', member => member.path), {
    ...nameColumn('Struct', (/** @type {Member} */ member) => structLabels()[member.struct]),
    cell: ({ struct }) => makeName(details.structs[struct].name, structLabels()[struct]),
  }];
  return [[make('h2', '', 'Hot members'),
    makeRemark(`The cost is ${costs.ofLatency ? 'latency' : narrowing.event.name}.`,
      'A sample counts for what its instruction touches, so events that are not precise may miss.',
      details.moreStructs ? `Only the hottest ${details.structs.length} structs are kept.` : ''),
    makeChoiceTable('members', columns, [...costs.ranked], { isCurrent: row => row === chosen, select: selectMember })],
  [make('h2', 'code', describeMember(chosen)), ...codeBehind(lens), ...layoutContent(costs, chosen)]];
}

registerDetailView({
  name: 'structs',
  title: 'Structs',
  amountOf: samplesIn(details.code, item => touchOf(details.code.site[item])),
  traceEvent: 'memory',
  lens: memberLens,
  panes: structPanes,
});
