import { InputError } from '../../core/input-error.js';
import { openSource } from '../../sources/open.js';
import { compareSessions } from '../comparison.js';
import { LiveSession } from '../live-session.js';
import type { NamedComparison } from '../protocol.js';

/** Compares a session with one other at a time, which stays open so that asking again reads nothing twice. */
export class Comparer {
  #other: { path: string; live: Promise<LiveSession> } | undefined;

  constructor(private readonly live: LiveSession) {}

  /** The session that began first is `before`, unless `swapped`. */
  async compare(path: string, swapped: boolean): Promise<NamedComparison> {
    if (this.#other?.path !== path) {
      this.close();
      this.#other = { path, live: openSource(path).then((source) => new LiveSession(source, this.live.settings)) };
    }
    const other = await this.#other.live;
    await Promise.all([this.live.loaded, other.loaded]);
    if (other.status.state === 'failed') throw new InputError(other.status.message);
    const startOf = ({ session }: LiveSession): number => session.turns[0]?.startedAt ?? NaN;
    const [before, after] = startOf(this.live) < startOf(other) !== swapped ? [this.live, other] : [other, this.live];
    return {
      comparison: compareSessions(before.session, after.session),
      beforeTitle: before.source.title,
      afterTitle: after.source.title,
    };
  }

  close(): void {
    // A failure to open has already been told to whoever asked.
    this.#other?.live.then((live) => live.close()).catch(() => {});
    this.#other = undefined;
  }
}
