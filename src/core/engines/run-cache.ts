/**
 * The stretch of one request's sequence that no later request has used. Positions count from the start of the
 * sequence, in whatever unit the engine stores: tokens or blocks.
 */
export interface Run {
  from: number;
  /** Cached from `from` up to here. */
  warmTo: number;
  /** A run whose sequence has the same first `from` units. */
  up: Run | null;
}

/** A sequence that has its first `shared` units in common with `base`. Nothing of its own is cached yet. */
export function branch(base: Run | null, shared: number): Run {
  return { from: shared, warmTo: shared, up: base };
}

/** The run that holds the unit just in front of this one. */
function above(run: Run): Run | null {
  while (run.up && run.up.from >= run.from) run.up = run.up.up;
  return run.up;
}

/** How many of a sequence's first `length` units are cached, and the run that holds the last of them. */
export function longestMatch(run: Run, length: number): { length: number; holder: Run | null } {
  for (let holder: Run | null = run; holder; holder = above(holder)) {
    const end = Math.min(length, holder.warmTo);
    if (end > holder.from) return { length: end, holder };
    length = Math.min(length, holder.from);
  }
  return { length: 0, holder: null };
}

/**
 * A prefix tree in order of last use. A request takes its whole path over from the runs that held it, so its cost
 * follows the number of forks it passes, not its tokens or the turns before it.
 */
export class RunCache {
  /** Units cached. */
  size = 0;
  readonly #byAge: Run[] = [];
  #firstWarm = 0;

  /** Caches a whole sequence as the most recently used. Each run is used once. */
  use(run: Run, length: number): void {
    let cut = run.from;
    this.size += length;
    for (let holder = above(run); holder;) {
      const next = above(holder);
      const { from, warmTo } = holder;
      this.size -= Math.min(warmTo, cut) - from;
      holder.from = cut;
      holder.warmTo = Math.max(warmTo, cut);
      holder.up = run;
      cut = from;
      holder = next;
    }
    run.from = 0;
    run.warmTo = length;
    run.up = null;
    this.#byAge.push(run);
  }

  /** Shortens the least recently used runs, each to the end that `keep` gives, until `limit` units are left. */
  evict(limit: number, keep: (run: Run, excess: number) => number): void {
    while (this.size > Math.max(0, limit)) {
      const run = this.#byAge[this.#firstWarm]!;
      if (run.warmTo === run.from) {
        this.#firstWarm++;
        continue;
      }
      const end = Math.max(run.from, keep(run, this.size - limit));
      this.size -= run.warmTo - end;
      run.warmTo = end;
    }
  }
}
