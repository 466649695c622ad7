/* Making and finding elements. Text always goes in as text nodes; the page's policy forbids parsing any as HTML. */
'use strict';

/** @typedef {Node | string} Content */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {Content[]} children
 */
function make(tag, className = '', ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} id */
function inputById(id) {
  return /** @type {HTMLInputElement} */ (byId(id));
}

/** @param {string} id */
function selectById(id) {
  return /** @type {HTMLSelectElement} */ (byId(id));
}

/**
 * @param {string} text
 * @param {string} className
 * @param {() => void} action
 */
function makeButton(text, className, action) {
  const button = make('button', className, text);
  button.addEventListener('click', action);
  return button;
}

/** @param {[string, Content][]} facts */
function makeFacts(facts) {
  return make('dl', '', ...facts.flatMap(([label, value]) => [make('dt', '', label), make('dd', '', value)]));
}

/** @param {string} colour its name in the theme */
function makeSwatch(colour) {
  const swatch = make('span', 'swatch');
  swatch.style.background = `var(--${colour})`;
  return swatch;
}

/**
 * A name that may be too long for its place.
 * @param {Name} name
 * @param {string} label from distinctLabels(), if it stands among others
 */
function makeName(name, label = shortName(name)) {
  const element = make('span', 'code', label);
  element.title = wholeName(name);
  return element;
}

/** @param {number} fn */
function makeFunctionName(fn) {
  return makeName(profile.functions.name[fn], labelOf(fn));
}

/**
 * A percentage and a bar.
 * @param {number} share
 */
function makeShare(share) {
  const element = make('span', 'share', formatShare(share));
  element.style.setProperty('--share', formatShare(share));
  return element;
}

/**
 * @param {string} text with its sign
 * @param {boolean} noise
 */
function makeChange(text, noise) {
  const direction = text.startsWith('+') ? 'more' : text.startsWith('−') ? 'less' : '';
  if (!direction || !noise) return make('span', direction || 'muted', text);
  const element = make('span', 'muted', `≈ ${text}`);
  element.title = 'Within sampling noise';
  return element;
}

/**
 * @param {Element} element
 * @param {Record<string, string>} attributes
 */
function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
}

/** @param {string} name */
function themeValue(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/**
 * Clears a canvas and gives it a pixel for each of the screen's. Drawing is in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 */
function startDrawing(canvas) {
  canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
  canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
  context.scale(devicePixelRatio, devicePixelRatio);
  context.textBaseline = 'middle';
  return context;
}

/**
 * Runs the action for each key, and leaves the browser's own shortcuts alone.
 * @param {HTMLElement} element
 * @param {Record<string, (event: KeyboardEvent) => void>} actions
 */
function bindKeys(element, actions) {
  element.addEventListener('keydown', event => {
    const { target, key } = event;
    const typing = target instanceof Element && target.matches('select, [type="search"]');
    if (event.ctrlKey || event.metaKey || event.altKey || !actions[key] || typing && key.length === 1) return;
    event.preventDefault();
    actions[key](event);
  });
}

/**
 * @param {MouseEvent} pointer
 * @param {Content[]} content
 */
function showTooltip(pointer, ...content) {
  const tooltip = byId('tooltip'), gap = 14;
  tooltip.replaceChildren(...content);
  tooltip.hidden = false;
  const { offsetWidth: width, offsetHeight: height } = tooltip;
  const fitsBelow = pointer.clientY + gap + height <= innerHeight;
  tooltip.style.left = `${Math.max(0, Math.min(pointer.clientX + gap, innerWidth - width - gap))}px`;
  tooltip.style.top = `${fitsBelow ? pointer.clientY + gap : Math.max(0, pointer.clientY - gap - height)}px`;
}

function hideTooltip() {
  byId('tooltip').hidden = true;
}
