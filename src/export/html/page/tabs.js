/* The tabs, their panels, and the focus as it moves between them. */
'use strict';

function makeTabs() {
  for (const { name, title } of views) {
    const tab = makeButton(title, '', () => state.view.set(name));
    const panel = byId(name) || byId('panels').appendChild(make('section', 'document'));
    setAttributes(tab, { id: `${name}-tab`, role: 'tab', 'aria-controls': name });
    setAttributes(panel, { id: name, role: 'tabpanel', 'aria-labelledby': tab.id });
    panel.tabIndex = panel.matches('.document') ? 0 : -1;
    byId('tabs').append(tab);
  }
  /** @param {number} index */
  const open = index => {
    const { name } = views[(index + views.length) % views.length];
    state.view.set(name);
    byId(`${name}-tab`).focus();
  };
  bindKeys(byId('tabs'), {
    ArrowLeft: () => open(views.indexOf(currentView()) - 1),
    ArrowRight: () => open(views.indexOf(currentView()) + 1),
  });
  bindKeys(document.body, Object.fromEntries(views.map((_, index) => [index + 1, () => open(index)])));
}

/** @param {View} current */
function showTab(current) {
  for (const view of views) {
    byId(view.name).hidden = view !== current;
    setAttributes(byId(`${view.name}-tab`),
      { 'aria-selected': String(view === current), tabindex: view === current ? '0' : '-1' });
  }
}

/**
 * If `draw` replaces what had the focus, it goes to what is now in that place. If that is gone or hidden, it goes to
 * the panel's element of the class "first-focus", or to the panel.
 * @param {HTMLElement} panel
 * @param {() => void} draw
 */
function keepingFocus(panel, draw) {
  const focused = document.activeElement || document.body, path = [];
  for (let at = focused; at.parentElement && at !== document.body; at = at.parentElement) {
    path.unshift([...at.parentElement.children].indexOf(at));
  }
  draw();
  /** @type {(element: Element | null | undefined) => element is HTMLElement} */
  const usable = element => element instanceof HTMLElement && element.getClientRects().length > 0;
  if (focused === document.body || document.activeElement !== document.body && usable(document.activeElement)) return;
  /** @type {Element | undefined} */
  let same = document.body;
  for (const index of path) same = same && same.children[index];
  for (const element of [same, panel.querySelector('.first-focus'), panel]) {
    if (!usable(element)) continue;
    element.focus({ preventScroll: true });
    if (document.activeElement === element) return;
  }
}
