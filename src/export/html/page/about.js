/* Where the recordings come from, and what the page lacks. */
'use strict';

/**
 * @param {string} title
 * @param {string[]} notes
 */
function notesContent(title, notes) {
  return notes.length ? [make('h2', '', title), make('ul', 'notes', ...notes.map(note => make('li', '', note)))] : [];
}

/**
 * The value of a line such as "# arch : x86_64", or nothing.
 * @param {Recording} recording
 * @param {string} name
 */
function headerValue({ header }, name) {
  const start = `# ${name} : `;
  return (header.find(line => line.startsWith(start)) || '').slice(start.length).trim();
}

/** @param {Recording} recording */
function recordingContent(recording) {
  /** @param {string} name */
  const value = name => headerValue(recording, name);
  const command = value('cmdline'), gibibytes = parseInt(value('total memory'), 10) / 2 ** 20;
  /** @type {[string, Content][]} */
  const facts = [
    ['Command', command && make('span', 'code', command)],
    ['Host', value('hostname')],
    ['Kernel', value('os release')],
    ['Architecture', value('arch')],
    ['Processor', value('cpudesc') || value('cpuid')],
    ['CPUs online', value('nrcpus online')],
    ['Memory', gibibytes ? `${gibibytes.toFixed(1)} GiB` : ''],
    ['Recorder version', value('perf version')],
  ];
  const known = facts.filter(([, content]) => content);
  return [make('h2', '', recording.baseline ? `Baseline: ${recording.path}` : recording.path),
    known.length ? makeFacts(known) : make('p', 'muted', 'The file does not describe its machine.')];
}

function eventsContent() {
  /** @type {Column<ProfileEvent>[]} */
  const columns = [
    { title: 'Event', value: event => event.name, words: true },
    { title: 'Samples', value: event => event.samples, width: 140 },
    { title: 'Period', value: event => event.period, cell: event => formatPeriod(event, event.period), width: 220 },
  ];
  return [make('h2', '', 'Events'),
    new SortableTable('events', columns, { sortedBy: 'Samples' }).show([...profile.events])];
}

function showAbout() {
  const nothing = 'There are no samples to show. The recording has none, or none passed the filters.';
  byId('about').replaceChildren(
    ...profile.events.length ? [] : [make('p', 'empty', nothing)],
    ...profile.recordings.flatMap(recordingContent),
    ...notesContent('Filters', profile.filters ? [profile.filters] : []),
    ...notesContent('Missing symbols and other warnings', profile.notes),
    ...notesContent('Pruned to keep the page small', profile.pruning),
    ...profile.events.length ? eventsContent() : []);
}

function showHeading() {
  /** @param {boolean} baseline */
  const names = baseline => {
    const paths = profile.recordings.filter(recording => recording.baseline === baseline).map(({ path }) => path);
    const name = paths[0] === '-' ? 'standard input' : paths[0].replace(/^.*\/(?=.)/u, '');
    return paths.length > 1 ? `${name} and ${paths.length - 1} more` : name;
  };
  const title = hasBaseline ? `${names(false)} against ${names(true)}` : names(false);
  const noteCount = profile.notes.length + profile.pruning.length;
  document.title = `${title} · perfsift`;
  byId('title').textContent = title;
  const commands = [...new Set(profile.threads.map(thread => thread.name))];
  byId('subtitle').textContent = headerValue(profile.recordings[0], 'cmdline').replace(/^\S*\//u, '') ||
    commands.slice(0, 5).join(', ') + (commands.length > 5 ? ', …' : '');
  if (noteCount) byId('about-tab').append(' ', make('span', 'badge', String(noteCount)));
}

registerView({ name: 'about', title: 'Recording', present: () => true, whole: true, draw: showAbout });
