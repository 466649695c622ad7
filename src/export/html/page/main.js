/* Puts the parts together. */
'use strict';

/**
 * Follows the system's theme, and the button.
 * @param {() => void} redraw
 */
function followTheme(redraw) {
  const { dataset } = document.documentElement, system = matchMedia('(prefers-color-scheme: dark)');
  /** @param {boolean} dark */
  const set = dark => {
    dataset.theme = dark ? 'dark' : 'light';
    redraw();
  };
  system.addEventListener('change', () => set(system.matches));
  byId('theme').addEventListener('click', () => set(dataset.theme !== 'dark'));
  dataset.theme = system.matches ? 'dark' : 'light';
}

function main() {
  const controls = profile.events.length ? new Controls() : null;
  const keys = /** @type {HTMLDialogElement} */ (byId('keys'));
  store.listener = () => {
    const view = currentView(), panel = byId(view.name);
    keepingFocus(panel, () => {
      hideTooltip();
      showTab(view);
      byId('selection').hidden = Boolean(view.whole);
      if (controls && !view.whole) controls.show(currentNarrowing());
      view.draw(panel, /** @type {Narrowing} */ (controls && currentNarrowing()));
    });
  };
  makeTabs();
  showHeading();
  followTheme(store.listener);
  byId('help').addEventListener('click', () => keys.open || keys.showModal());
  bindKeys(document.body, { '?': () => byId('help').click(), t: () => byId('theme').click() });
  store.listener();
}

main();
