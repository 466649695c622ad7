/* Which functions a search finds. */
'use strict';

/**
 * Without what a name may bring along when it is copied from the page or from `report`, and without spaces.
 * @param {string} text
 */
function searchedForm(text) {
  return text.toLowerCase().replace(/\s+/gu, '').replace(/^\[[.k]\](?=.)|\(inlined\)$/gu, '')
    .replace(/\+(0x[\da-f]+|\d+)(\/0x[\da-f]+)?$/u, '');
}

/**
 * @param {string} text
 * @param {string[]} pieces
 */
function hasInOrder(text, pieces) {
  let from = 0;
  return pieces.every(piece => {
    const at = text.indexOf(piece, from);
    from = at + piece.length;
    return at >= 0;
  });
}

const searchedForms = once(() =>
  profile.functions.name.map((_, fn) => [...new Set([nameOf(fn), ...labelsOf(fn)])].map(searchedForm)));

/** @enum {number} */
const Match = { NONE: 0, PART: 1, WHOLE: 2 };

/**
 * For each function, its Match with text in any case, or with a regular expression between slashes.
 * As in a label, "…" stands for anything. Null without a search, and for a bad expression.
 */
const currentMatches = remembered(() => [state.search.get()], () => {
  const query = state.search.get().trim(), text = searchedForm(query), pieces = text.split('…');
  if (!text) return null;
  if (!/^\/.+\/$/u.test(query)) {
    return searchedForms().map((forms, fn) => fn && forms.includes(text) ? Match.WHOLE
      : fn && forms.some(form => hasInOrder(form, pieces)) ? Match.PART : Match.NONE);
  }
  try {
    const pattern = new RegExp(query.slice(1, -1));
    return profile.functions.name.map((_, fn) => fn && pattern.test(nameOf(fn)) ? Match.PART : Match.NONE);
  } catch (error) {
    if (error instanceof SyntaxError) return null;
    throw error;
  }
});

/** The functions that match and have samples: whole names first, and then by their Total. */
function rankedMatches() {
  const matches = currentMatches(), { functions } = currentSelection();
  if (!matches) return [];
  const rows = [...functions.values()].filter(row => matches[row.fn]);
  return rows.sort((a, b) => matches[b.fn] - matches[a.fn] || b.total.period - a.total.period).map(row => row.fn);
}

/** @param {number} step 1 for the next match, -1 for the one before */
function goToMatch(step) {
  const found = rankedMatches(), at = found.indexOf(chosenFunction());
  if (!found.length) return;
  const fn = found[at < 0 ? 0 : (at + step + found.length) % found.length];
  (currentView().reveal || openInGraph)(fn);
}

/** @returns {Content[]} */
function describeMatches() {
  const matches = currentMatches(), count = rankedMatches().length;
  if (!matches) return searchedForm(state.search.get()) ? ['Not a regular expression'] : [];
  const share = formatShare(currentSelection().shareThrough(matches));
  return count ? [makeSwatch('match'), `${share} in ${formatCounted(count, 'match', 'matches')}`] : ['No match'];
}
