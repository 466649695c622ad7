/*
 * The views, and the ways from one to another. A script calls registerView() as it loads, and the tabs are in the order
 * of the scripts in page.html. A view is drawn after every change of the state while it is open. It may replace all
 * that is in its panel: the focus comes back to the same place.
 */
'use strict';

/**
 * @typedef {object} View
 * @property {string} name in the address, and the id of its panel, which is made unless page.html has it
 * @property {string} title
 * @property {(panel: HTMLElement, narrowing: Narrowing) => void} draw
 * @property {() => boolean} [present] whether this profile has it; if absent, any that has samples does
 * @property {() => ProfileEvent | undefined} [defaultEvent] for when the state names none
 * @property {(fn: number) => void} [reveal] shows a function that a search found; if absent, the graph does
 * @property {boolean} [whole] it is about the whole recording, so it has no controls and must not use the narrowing
 */

/** @type {View[]} */
const views = [];

/** @param {View} view */
function registerView(view) {
  if (view.present ? view.present() : profile.events.length) views.push(view);
}

/** @param {string} name */
function viewNamed(name) {
  return views.find(view => view.name === name);
}

function currentView() {
  return viewNamed(state.view.get()) || views[0];
}

/** The function that the state names, or -1. */
function chosenFunction() {
  return functionWithKey(state.fn.get());
}

/**
 * Goes to a view with a function chosen, and with the same samples.
 * @param {string} name
 * @param {number} fn
 */
function openFunctionIn(name, fn) {
  if (currentView().defaultEvent) state.event.set(currentEvent().name);
  state.fn.set(functionKey(fn));
  state.view.set(name);
}

/**
 * To its lines and instructions, with all their samples.
 * @param {number} fn
 */
function openCode(fn) {
  openFunctionIn('code', fn);
  lensField.set('');
  placeField.set('');
}

/** @param {number} fn */
function openCalls(fn) {
  openFunctionIn('functions', fn);
}

/**
 * To its widest frame.
 * @param {number} fn
 */
function openInGraph(fn) {
  openFunctionIn('flame', fn);
  revealInGraph(fn);
}

/**
 * Buttons to the other views of a function.
 * @param {number} fn
 */
function makeFunctionLinks(fn) {
  /** @type {[string, string, (fn: number) => void][]} */
  const ways = [['flame', 'Graph', openInGraph], ['functions', 'Callers', openCalls], ['code', 'Code', openCode]];
  const others = ways.filter(([name]) => viewNamed(name) && name !== currentView().name);
  return make('span', 'links', ...others.map(([name, text, go]) => makeButton(text, `link to-${name}`, () => go(fn))));
}
