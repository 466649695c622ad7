/* The timeline's tracks: what is on each, their order, and which of them the state keeps. */
'use strict';

const trackState = {
  /** 'threads' or 'cpus'; both if it is empty. */
  only: textField('tracks'),
  /** The part of the time that is in sight. */
  window: spanField('window'),
  /** The cursor: a track's key, and a time on it. */
  track: textField('track'),
  /** @type {Field<number | null>} */
  at: new Field('at', ([text = '']) => /^\d+$/u.test(text) ? Number(text) : null,
    time => time === null ? [] : [String(Math.max(0, Math.floor(time)))]),
};

/* The levels of calls under a thread that is not chosen, if there are several. */
const FEW_CALL_LEVELS = 8;

/** The states of threads are drawn whichever event is chosen. */
const statesEvent = profile.events.find(event => event.wallClock);
const wakeUpsEvent = profile.events.find(event => event.wakeUps);

/** A thread under all its names, a CPU, or one level of a thread's calls. */
class Track {
  /**
   * @param {string} key in the address
   * @param {string} name
   * @param {number[]} threads none for a CPU
   */
  constructor(key, name, threads) {
    this.key = key;
    this.name = name;
    this.threads = threads;
    this.cpu = -1;
    /** Of calls; 1 is the outermost. */
    this.level = 0;
    /** @type {Piece[]} stretches or calls */
    this.bars = [];
    /** @type {Piece[]} samples */
    this.ticks = [];
    /** @type {Track[]} */
    this.levels = [];
  }

  thread() {
    return profile.threads[this.threads[0]];
  }

  title() {
    return this.threads.length ? `${this.name} (${this.thread().tid})` : this.name;
  }
}

/** @param {Piece} piece */
function isRunning(piece) {
  return piece.kind < FIRST_WAIT;
}

/**
 * A wake-up is counted over the wait that it ended, but it happened at the end of that.
 * @param {ProfileEvent} event
 * @param {boolean} withCpus
 */
function ticksOf(event, withCpus) {
  const pieces = event.wallClock ? [] : piecesOf(event, withCpus);
  if (!event.wakeUps) return pieces;
  return pieces.filter(piece => piece.samples).map(piece => event.marks ? { ...piece, start: piece.end } : piece);
}

/**
 * Deals the pieces out to the tracks.
 * @param {boolean} withCpus
 * @param {(piece: Piece) => Track | undefined} trackOf
 */
function dealPieces(withCpus, trackOf) {
  /** @type {(pieces: Piece[], list: 'bars' | 'ticks') => void} */
  const deal = (pieces, list) => {
    for (const piece of pieces) {
      const track = trackOf(piece);
      if (track) track[list].push(piece);
    }
  };
  if (statesEvent) deal(piecesOf(statesEvent, withCpus), 'bars');
  deal(ticksOf(currentEvent(), withCpus), 'ticks');
}

/** Those that ran longest come first. */
const threadTracks = remembered(() => [currentEvent(), currentNarrowing().cpus.size > 0], () => {
  const { threads } = profile, { all, running } = periodsByThread(statesEvent || currentEvent());
  const own = [...threads.keys()].filter(thread => !inBaseline(threads[thread])).sort((a, b) => all[b] - all[a]);
  const lives = [...groupBy(own, thread => `${threads[thread].recording}:${threads[thread].tid}`).values()];
  const ranked = lives.map(life => ({ life, busy: sumAt(running, life) })).sort((a, b) => b.busy - a.busy);
  const trackOf = /** @type {Track[]} */ (new Array(threads.length));
  const tracks = ranked.map(({ life }) => {
    const thread = threads[life[0]];
    const track = new Track(threadKey(thread) + (thread.recording ? `,${thread.recording}` : ''), thread.name, life);
    for (const index of life) trackOf[index] = track;
    return track;
  });
  dealPieces(currentNarrowing().cpus.size > 0, piece => piece.flags & MARK_TOTAL ? undefined : trackOf[piece.thread]);
  addCallLevels(tracks);
  return tracks.filter(track => track.bars.length + track.ticks.length + track.levels.length);
});

/** Several recordings have no CPUs in common. */
const cpuTracks = remembered(() => [currentEvent()], () => {
  /** @type {Map<number, Track>} */
  const tracks = new Map();
  if (profile.recordings.filter(recording => !recording.baseline).length > 1) return [];
  dealPieces(true, ({ cpu }) => {
    if (cpu >= 0 && !tracks.has(cpu)) tracks.set(cpu, Object.assign(new Track(`cpu${cpu}`, `CPU ${cpu}`, []), { cpu }));
    return tracks.get(cpu);
  });
  return [...tracks.values()].sort((a, b) => a.cpu - b.cpu);
});

/**
 * Whether the choice of threads or CPUs leaves it in.
 * @param {Track} track
 * @param {Narrowing} narrowing
 */
function keepsTrack(track, { threads, cpus } = currentNarrowing()) {
  return track.cpu < 0 ? track.threads.some(thread => threads[thread]) : !cpus.size || cpus.has(track.cpu);
}

/** @param {Track} track */
function isChosenTrack(track) {
  return (track.cpu < 0 ? state.threads.get().length : currentNarrowing().cpus.size) > 0 && keepsTrack(track);
}

/**
 * What the filters leave of its pieces. A track that is left out as a whole stays in sight, to be chosen again.
 * @param {Track} track
 * @param {Piece[]} pieces
 */
function keptPieces(track, pieces) {
  const narrowing = currentNarrowing(), { threads, cpus, ends } = narrowing;
  if (track.level) return pieces.filter(({ call }) => call && narrowing.keepsCode(call.binary, call.kind));
  return pieces.filter(({ node, cpu, thread, flags }) => flags & MARK_TOTAL ||
    ends[node] && (track.cpu < 0 ? !cpus.size || cpus.has(cpu) : threads[thread]));
}

function callLevelsShown() {
  return threadTracks().length === 1 || state.threads.get().length ? Infinity : FEW_CALL_LEVELS;
}

/** From the top down. The threads that are left out come last. */
const shownTracks = remembered(() => [threadTracks(), trackState.only.get(), String(state.threads.get()),
  currentNarrowing().idle.length], () => {
  const only = cpuTracks().length ? trackState.only.get() : '', threads = only === 'cpus' ? [] : threadTracks();
  const levels = callLevelsShown(), narrowing = currentNarrowing();
  const [kept, left] = [true, false].map(wanted => threads.filter(track => keepsTrack(track, narrowing) === wanted));
  return [...kept.flatMap(track => [track, ...track.levels.slice(0, levels)]),
    ...only === 'threads' ? [] : cpuTracks(), ...left];
});

function cursorTrack() {
  const key = trackState.track.get();
  return shownTracks().find(track => track.key === key) || shownTracks()[0];
}

/**
 * The pieces at a moment: the samples first, and of sums the largest.
 * @param {Track} track
 * @param {number | null} time
 */
function piecesAt(track, time) {
  /** @param {Piece[]} pieces */
  const there = pieces => time === null ? []
    : keptPieces(track, pieces.filter(piece => touches(piece, [time, time + 1]))).sort((a, b) => b.period - a.period);
  return [...there(track.ticks), ...there(track.bars)];
}

/**
 * The thread that ended a wait, if it has a track.
 * @param {Piece} piece
 */
function wakerTrack({ waker, thread, flags }, tracks = tracksByLife()) {
  const life = waker && !(flags & MARK_BY_INTERRUPT) && `${profile.threads[thread].recording}:${waker.tid}`;
  return life ? tracks.get(life) : undefined;
}

const tracksByLife = remembered(() => [threadTracks()],
  () => new Map(threadTracks().map(track => [`${track.thread().recording}:${track.thread().tid}`, track])));

/**
 * Moved and cut to lie in the recording.
 * @param {Span} span
 * @returns {Span}
 */
function withinRecording([from, to]) {
  const shortest = 10, [, end] = wholeTime(), length = Math.min(end, Math.max(shortest, to - from));
  const start = Math.max(0, Math.min(end - length, from));
  return [start, start + length];
}

function shownTime() {
  return withinRecording(trackState.window.get() || wholeTime());
}
