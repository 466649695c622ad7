/* The control for threads: a list that can be searched, since there may be tens of thousands. */
'use strict';

const MOST_THREADS_LISTED = 200, MOST_NAMESAKES_LISTED = 20;

/** @typedef {{key: string, label: string, share: number, running: number, members: ThreadEntry[]}} ThreadEntry */

/**
 * Each name that several threads share, with those, and each other thread. Those that ran most come first.
 * @param {ProfileEvent} event
 * @returns {ThreadEntry[]}
 */
function threadEntries(event) {
  const { all, running } = periodsByThread(event), { threads } = profile;
  /** @type {(key: string, label: string, group: number[], members: ThreadEntry[]) => ThreadEntry} */
  const entry = (key, label, group, members) =>
    ({ key, label, share: sumAt(all, group) / event.period, running: sumAt(running, group), members });
  /** @param {ThreadEntry[]} entries */
  const ranked = entries => entries.sort((a, b) => b.running - a.running || b.share - a.share);
  const byName = groupBy([...threads.keys()].filter(thread => all[thread]), thread => threads[thread].name);
  return ranked([...byName].map(([name, named]) => {
    const members = ranked([...groupBy(named, thread => threads[thread].tid)].map(([tid, same]) =>
      entry(threadKey(threads[same[0]]), `${name} (${tid})`, same, [])));
    return members.length === 1 ? members[0]
      : entry(commandKey(name), `${name}, ${formatCount(members.length)} threads`, named, members);
  }));
}

class ThreadPicker {
  constructor() {
    this.panel = byId('thread-panel');
    this.filter = inputById('thread-filter');
    this.entries = remembered(() => [currentEvent()], () => threadEntries(currentEvent()));
    byId('thread').addEventListener('click', () => this.toggle(this.panel.hidden));
    this.filter.addEventListener('input', () => this.list());
    bindKeys(this.panel,
      { Escape: () => this.toggle(false), ArrowDown: () => this.move(1), ArrowUp: () => this.move(-1) });
    bindKeys(this.filter, { Enter: () => this.choices().slice(1, 2).forEach(first => first.click()) });
    for (const type of ['pointerdown', 'focusin']) {
      addEventListener(type, ({ target }) => {
        if (target instanceof Node && !byId('thread-choice').contains(target)) this.panel.hidden = true;
      });
    }
  }

  /** @param {boolean} open */
  toggle(open) {
    this.panel.hidden = !open;
    this.filter.value = '';
    if (open) this.list();
    (open ? this.filter : byId('thread')).focus();
  }

  choices() {
    return [this.filter, ...this.panel.querySelectorAll('button')];
  }

  /** @param {number} step */
  move(step) {
    const choices = this.choices(), next = choices[choices.findIndex(one => one === document.activeElement) + step];
    if (next) next.focus();
  }

  /**
   * @param {{key: string, label: string, share: number}} entry
   * @param {string} className
   */
  makeChoice({ key, label, share }, className = '') {
    const chosen = state.threads.get(), button = make('button', className, make('span', '', label), formatShare(share));
    setAttributes(button, { tabindex: '-1', 'aria-pressed': String(key ? chosen.includes(key) : !chosen.length) });
    button.addEventListener('click', event => {
      const adding = key && (event.ctrlKey || event.metaKey || event.shiftKey);
      const others = chosen.filter(one => one !== key);
      state.threads.set(!adding ? [key].filter(Boolean) : chosen.includes(key) ? others : [...chosen, key]);
      if (!adding) this.toggle(false);
    });
    return button;
  }

  list() {
    const text = this.filter.value.trim().toLowerCase();
    /** @param {ThreadEntry} entry */
    const fits = entry => entry.label.toLowerCase().includes(text);
    const choices = text ? [] : [this.makeChoice({ key: '', label: 'All threads', share: 1 })];
    let left = 0;
    for (const entry of this.entries()) {
      const members = entry.members.filter(fits), room = MOST_THREADS_LISTED - choices.length;
      const listed = members.slice(0, Math.max(0, text ? room : Math.min(room, MOST_NAMESAKES_LISTED)));
      if (fits(entry) && room > 0) choices.push(this.makeChoice(entry));
      else if (fits(entry) && !entry.members.length) left++;
      choices.push(...listed.map(member => this.makeChoice(member, 'namesake')));
      left += members.length - listed.length;
    }
    byId('thread-list').replaceChildren(...choices);
    byId('thread-remark').textContent = !choices.length ? 'No thread matches.'
      : `${left ? `Type to find ${formatCount(left)} more. ` : ''}Shift adds to the choice.`;
  }

  /** @param {Narrowing} narrowing */
  show({ idle }) {
    const chosen = state.threads.get().map(key => key.replace(/:\*$/u, ', all threads').replace(/:(-?\d+)$/u, ' ($1)'));
    const more = chosen.length > 1 ? ` and ${formatCount(chosen.length - 1)} more` : '';
    const all = idle.length ? 'All but idle threads' : 'All threads';
    byId('thread').textContent = chosen.length ? chosen[0] + more : all;
    if (!this.panel.hidden) this.list();
  }
}
