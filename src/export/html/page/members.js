/* The names of structs and their members. */
'use strict';

/** @typedef {LayoutRow & {struct: number, path: string, opened: boolean}} Member its own members follow if opened */

/** No two are the same. */
const structLabels = once(() => {
  const labels = distinctLabels(details.structs.map(struct => struct.name));
  const alike = groupBy(details.structs, struct => wholeName(struct.name));
  return details.structs.map(struct => {
    const namesakes = alike.get(wholeName(struct.name)) || [], label = String(labels.get(wholeName(struct.name)));
    const twins = namesakes.filter(other => other.binary === struct.binary);
    if (twins.length > 1) return `${label} (${struct.binary}, no. ${twins.indexOf(struct) + 1})`;
    return namesakes.length > 1 ? `${label} (${struct.binary})` : label;
  });
});

/** The rows of each struct. A path is such as "box.max.x"; a member without a name goes by its type. */
const layouts = once(() => details.structs.map(({ rows }, struct) => {
  /** @type {string[]} */
  const names = [];
  return rows.map((row, i) => {
    const next = rows.slice(i + 1, i + 4).find(other => other.kind !== 'line' && other.kind !== 'hidden');
    const opened = row.kind === 'member' && next !== undefined && next.depth > row.depth;
    if (row.kind === 'member') names.splice(row.depth, Infinity, row.name || (opened ? '' : shortName(row.type)));
    return /** @type {Member} */ ({ ...row, struct, opened, path: names.filter(Boolean).join('.') });
  });
}));

/** For each touch, the innermost members that it touches. Those of a union may be several. */
const touchedMembers = once(() => new Map(details.touches.map(touch =>
  [touch, layouts()[touch.struct].filter(member => !member.opened && touch.fields.includes(member.field))])));

/** @param {Touched | undefined} touch */
function membersOf(touch) {
  return touch && touchedMembers().get(touch) || [];
}

/** @param {Member} member */
function describeMember({ struct, path }) {
  return `${structLabels()[struct].replace(/^(struct|union|class) /u, '')}${path && '.'}${path}`;
}

/** @param {Touched | undefined} touch */
function describeTouch(touch) {
  const members = membersOf(touch).map(describeMember).join(', ');
  return members && touch && touch.skid ? `after ${members}` : members;
}
