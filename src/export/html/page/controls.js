/* The controls that narrow the samples, and the words about what they keep. They show the state and nothing else. */
'use strict';

/**
 * Shows a value even if it is not on offer, as when a link is from another page.
 * @param {string} id
 * @param {string} value
 */
function showChoice(id, value) {
  const list = selectById(id);
  if (![...list.options].some(option => option.value === value)) list.add(new Option(value, value));
  list.value = value;
}

/**
 * Makes a list or a checkbox set a field. Gives what shows the field in it.
 * @param {string} id
 * @param {Field<string> | Field<boolean>} field
 * @param {boolean} opposite the box is ticked when the field is not
 */
function bindControl(id, field, opposite = false) {
  const control = byId(id);
  if (control instanceof HTMLSelectElement) {
    const text = /** @type {Field<string>} */ (field);
    control.addEventListener('change', () => text.set(control.value));
    return () => showChoice(id, text.get());
  }
  const box = inputById(id), flag = /** @type {Field<boolean>} */ (field);
  box.addEventListener('change', () => flag.set(box.checked !== opposite));
  return () => {
    box.checked = flag.get() !== opposite;
  };
}

/** The binaries that have samples, the busiest first. Each event weighs the same. */
function sampledBinaries() {
  const { fn, holder } = wholeTree(), weights = profile.binaries.map(() => 0);
  for (const event of profile.events) {
    eachCount(event.counts, (node, samples) => {
      weights[profile.functions.binary[fn[holder[node]]]] += samples / event.samples;
    });
  }
  return [...weights.keys()].filter(i => weights[i]).sort((a, b) => weights[b] - weights[a])
    .map(i => profile.binaries[i]);
}

class Controls {
  constructor() {
    this.timeline = new Timeline();
    this.threads = new ThreadPicker();
    for (const { name } of profile.events) selectById('event').add(new Option(name, name));
    for (const name of sampledBinaries()) selectById('binary').add(new Option(name, name));
    for (const name of RUN_STATES) selectById('run-state').add(new Option(name, name));
    bindControl('event', state.event);
    this.bound = [bindControl('binary', state.binary), bindControl('mode', state.mode),
      bindControl('run-state', state.runState), bindControl('inlined', state.noInlined, true),
      bindControl('shares', state.shares)];
    byId('inlined-choice').hidden = !profile.functions.kind.includes(INLINED);
    byId('comparison').hidden = !hasBaseline;
    byId('pruned').hidden = !profile.pruning.length;
    byId('pruned').title = profile.pruning.join('\n');
    byId('pruned').addEventListener('click', () => state.view.set('about'));
    byId('all-time').addEventListener('click', () => state.time.set(null));
    byId('all-cpus').addEventListener('click', () => state.cpus.set([]));
    byId('idle').addEventListener('click', () => state.withIdle.set(!state.withIdle.get()));
    this.followSearch();
  }

  followSearch() {
    const search = inputById('search');
    search.addEventListener('input', () =>
      state.search.get() && search.value ? state.search.adjust(search.value) : state.search.set(search.value));
    bindKeys(search, { Enter: () => goToMatch(1), Escape: () => state.search.set('') });
    bindKeys(document.body, {
      '/': () => {
        if (currentView().whole) state.view.set(views[0].name);
        byId('selection').hidden = false;
        search.focus();
        search.select();
      },
      n: () => goToMatch(1),
      N: () => goToMatch(-1),
    });
  }

  /** @param {Narrowing} narrowing */
  show(narrowing) {
    const { event, idle } = narrowing, search = inputById('search');
    for (const show of this.bound) show();
    showChoice('event', event.name);
    if (search.value !== state.search.get()) search.value = state.search.get();
    byId('matches').replaceChildren(...describeMatches());
    byId('run-state').hidden = !event.wallClock;
    byId('mode').hidden = !narrowing.mode && !profile.functions.kind.includes(KERNEL);
    byId('all-time').hidden = !narrowing.time;
    byId('all-cpus').hidden = !state.cpus.get().length;
    byId('idle').hidden = !idle.length && !(event.wallClock && state.withIdle.get());
    byId('idle').textContent = idle.length ? `${formatCount(idle.length)} idle threads are left out. Show them`
      : 'Leave out idle threads';
    byId('selected').textContent = this.describe(narrowing);
    if (hasBaseline) byId('headline').replaceChildren(...currentComparison().headline());
    this.threads.show(narrowing);
    this.timeline.show(narrowing);
  }

  /** @param {Narrowing} narrowing */
  describe(narrowing) {
    const { event } = narrowing, { whole } = currentSelection(), time = narrowing.timeIn(narrowing.counts);
    const parts = [`${formatCounted(whole.samples, 'sample')} (${formatPeriod(event, whole.period)})`];
    if (whole.waiting) parts.push(`${formatShare(whole.waiting / whole.period)} of it not running`);
    if (profile.filters) parts.push(`only ${profile.filters}`);
    if (narrowing.cpus.size) parts.push(`on CPU ${[...narrowing.cpus].join(', ')}`);
    else if (state.cpus.get().length) parts.push('on all CPUs, which this view cannot tell apart');
    if (time) parts.push(formatSpan(time));
    else if (profile.slices > 1) parts.push('drag across the strip to choose a time');
    return parts.join(' · ');
  }
}
