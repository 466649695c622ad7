/* The tabs, the theme, and the controls that choose samples. */
'use strict';

class Tabs {
  /** @param {Record<string, () => void>} views what draws each of the panels that this profile has */
  constructor(views) {
    this.views = views;
    this.names = Object.keys(views);
    this.current = this.names[0];
    for (const tab of byId('tabs').querySelectorAll('button')) {
      const name = String(tab.getAttribute('aria-controls'));
      tab.hidden = !views[name];
      tab.addEventListener('click', () => this.open(name));
    }
    /** @param {number} index */
    const focus = index => {
      this.open(this.names[(index + this.names.length) % this.names.length]);
      byId(`${this.current}-tab`).focus();
    };
    bindKeys(byId('tabs'), {
      ArrowLeft: () => focus(this.names.indexOf(this.current) - 1),
      ArrowRight: () => focus(this.names.indexOf(this.current) + 1),
    });
    bindKeys(document.body, Object.fromEntries(this.names.map((_, index) => [index + 1, () => focus(index)])));
  }

  /** @param {string} chosen */
  open(chosen) {
    this.current = chosen;
    for (const name of this.names) {
      byId(name).hidden = name !== chosen;
      byId(`${name}-tab`).setAttribute('aria-selected', String(name === chosen));
      byId(`${name}-tab`).tabIndex = name === chosen ? 0 : -1;
    }
    byId('selection').hidden = chosen !== 'flame' && chosen !== 'functions';
    hideTooltip();
    this.redraw();
  }

  redraw() {
    this.views[this.current]();
  }
}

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

/** @typedef {{command: string | null, thread: number | null, label: string}} ThreadOption */

/**
 * All threads, then each name that several share, and each thread. The busiest come first.
 * @param {ProfileEvent} event
 */
function threadOptions(event) {
  const periods = profile.threads.map(() => 0);
  /** @type {Map<string, Set<number>>} */
  const byName = new Map();
  eachCount(event.counts, (_node, thread, _slice, _samples, period) => {
    const { name } = profile.threads[thread];
    if (!periods[thread]) byName.set(name, (byName.get(name) || new Set()).add(thread));
    periods[thread] += period;
  });
  /** @param {number} period */
  const share = period => formatShare(shareOf(period, event.period));
  const groups = [...byName].map(([name, members]) =>
    ({ name, threads: [...members], period: sumOf([...members].map(thread => periods[thread])) }));

  /** @type {ThreadOption[]} */
  const options = [{ command: null, thread: null, label: 'All threads' }];
  for (const { name, threads, period } of groups.sort((a, b) => b.period - a.period)) {
    const indent = threads.length > 1 ? '\u2003' : '', all = `${name}, ${threads.length} threads · ${share(period)}`;
    if (indent) options.push({ command: name, thread: null, label: all });
    for (const thread of threads.sort((a, b) => periods[b] - periods[a])) {
      const label = `${indent}${name} (${profile.threads[thread].tid}) · ${share(periods[thread])}`;
      options.push({ command: name, thread, label });
    }
  }
  return options;
}

/**
 * Which functions a search finds: text in any case, or a regular expression between slashes.
 * Throws a SyntaxError for a bad expression.
 * @param {string} query
 */
function searchFunctions(query) {
  const pattern = /^\/.+\/$/u.test(query) ? new RegExp(query.slice(1, -1)) : null, text = query.toLowerCase();
  return profile.functions.name.map(wholeName).map((name, fn) =>
    fn > 0 && (pattern ? pattern.test(name) : name.toLowerCase().includes(text)));
}

class Controls {
  /** @param {() => void} redraw */
  constructor(redraw) {
    const tree = CallTree.ofProfile(), first = Math.max(0, profile.events.findIndex(event => event.preferred));
    this.redraw = redraw;
    /** @type {Choice} */
    this.choice = { event: profile.events[first], tree, command: null, thread: null, range: null };
    /** @type {ThreadOption[]} */
    this.threads = [];
    /** @type {boolean[] | null} */
    this.matches = null;
    this.listThreads();
    this.selection = new SampleSelection(this.choice);

    const events = selectById('event'), threads = selectById('thread'), inlined = inputById('inlined');
    events.append(...profile.events.map(event => new Option(event.name)));
    events.selectedIndex = first;
    events.addEventListener('change', () => {
      this.choice.event = profile.events[events.selectedIndex];
      this.listThreads();
      this.change({});
    });
    threads.addEventListener('change', () => this.change(this.threads[threads.selectedIndex]));
    byId('inlined-choice').hidden = !profile.functions.kind.includes(INLINED);
    inlined.addEventListener('change', () => this.change({ tree: inlined.checked ? tree : tree.withoutInlined() }));
    byId('search').addEventListener('input', () => {
      this.search();
      redraw();
    });
  }

  /** Keeps the chosen thread if the event has it. */
  listThreads() {
    const { choice } = this, list = selectById('thread');
    this.threads = threadOptions(choice.event);
    list.replaceChildren();
    for (const { label } of this.threads) list.add(new Option(label));
    const same = this.threads.findIndex(other => other.command === choice.command && other.thread === choice.thread);
    list.selectedIndex = Math.max(0, same);
    Object.assign(choice, this.threads[list.selectedIndex]);
  }

  /** @param {Partial<Choice>} part */
  change(part) {
    this.selection = new SampleSelection(Object.assign(this.choice, part));
    this.search();
    this.redraw();
  }

  search() {
    const query = inputById('search').value, result = byId('matches');
    this.matches = null;
    result.textContent = '';
    if (!query) return;
    try {
      this.matches = searchFunctions(query);
    } catch (error) {
      if (!(error instanceof SyntaxError)) throw error;
      result.textContent = 'Not a regular expression';
      return;
    }
    const share = this.selection.shareThrough(this.matches);
    result.replaceChildren(...share ? [makeSwatch('match'), `${formatShare(share)} match`] : ['No match']);
  }
}
