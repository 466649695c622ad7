/* Puts the parts together. */
'use strict';

/**
 * The views that share a choice of samples.
 * @param {() => Tabs} tabs
 */
function sampleViews(tabs) {
  const controls = new Controls(() => tabs().redraw());
  const timeline = new Timeline(controls.selection, range => controls.change({ range }));
  const functions = new FunctionsView(controls.selection);
  const flame = new FlameView(controls.selection, fn => {
    tabs().open('functions');
    functions.choose(fn);
    (functions.table.markCurrent() || byId('functions-tab')).focus();
  });

  byId('pruned').textContent = profile.pruning.length ? 'Some detail is pruned' : '';
  byId('pruned').hidden = !profile.pruning.length;
  byId('pruned').title = profile.pruning.join('\n');
  byId('pruned').addEventListener('click', () => tabs().open('about'));
  bindKeys(byId('search'), { Enter: () => byId('graph').focus() });
  bindKeys(document.body, {
    '/': () => {
      if (byId('selection').hidden) tabs().open('flame');
      inputById('search').focus();
      inputById('search').select();
    },
    i: () => byId('flame').hidden || byId('invert').click(),
  });

  /** @param {FlameView | FunctionsView} view */
  const drawing = view => () => {
    timeline.show(controls.selection);
    view.show(controls.selection, controls.matches);
  };
  return { flame: drawing(flame), functions: drawing(functions) };
}

/** The views of the hardware's detail, for those that the recording has. Each is filled when it is first opened. */
function detailViews() {
  /** @type {[string, (event: ProfileEvent) => number, (event: ProfileEvent) => Content[]][]} */
  const kinds = [
    ['memory', countAccesses, memoryContent],
    ['branches', event => event.branches.count, branchesContent],
    ['structs', event => sumOf(event.structs.hottest.map(struct => struct.samples)), structsContent],
  ];
  const present = kinds.filter(([, amountOf]) => profile.events.some(amountOf));
  return Object.fromEntries(present.map(([name, amountOf, contentOf]) =>
    [name, () => byId(name).firstChild || showByEvent(byId(name), amountOf, contentOf)]));
}

function main() {
  const firstViews = profile.events.length ? sampleViews(() => tabs) : {};
  /** @type {Tabs} */
  const tabs = new Tabs({ ...firstViews, ...detailViews(), about: showAbout });
  const keys = /** @type {HTMLDialogElement} */ (byId('keys'));
  showHeading();
  followTheme(() => tabs.redraw());
  byId('help').addEventListener('click', () => keys.open || keys.showModal());
  bindKeys(document.body, { '?': () => byId('help').click(), t: () => byId('theme').click() });
  tabs.open(tabs.current);
}

main();
