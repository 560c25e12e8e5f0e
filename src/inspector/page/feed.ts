import type { Session } from '../../core/analysis/session.js';
import type { Finding } from '../../core/turn.js';
import type { LiveSession } from '../live-session.js';
import type { PageCalls, ThreadRow } from '../protocol.js';
import { findingRowOf, rowOf, summaryOf } from './rows.js';

const ROWS_PER_MESSAGE = 500;
/** Ranking findings may take at most one part in this many of the host's time. */
const RANKING_PAUSE = 10;

/** Keeps one page up to date with a live session, sending each row once. */
export class Feed {
  #session: Session | null = null;
  #sent = 0;
  #threads: ThreadRow[] = [];
  #nextBatch: NodeJS.Immediate | undefined;
  #ranking: NodeJS.Timeout | undefined;
  #rankAfter = 0;
  #findings: Finding[] | undefined;
  readonly #stopListening: () => void;

  constructor(
    private readonly live: LiveSession,
    private readonly page: Pick<PageCalls, 'update' | 'findings'>,
  ) {
    this.#stopListening = live.onChange(() => this.#push());
    this.#push();
  }

  close(): void {
    this.#stopListening();
    clearImmediate(this.#nextBatch);
    clearTimeout(this.#ranking);
  }

  #push(): void {
    clearImmediate(this.#nextBatch);
    const { session, source, status } = this.live;
    if (session !== this.#session) [this.#session, this.#sent, this.#threads] = [session, 0, []];
    const from = this.#sent;
    const rows = session.turns.slice(from, from + ROWS_PER_MESSAGE).map(rowOf);
    this.#sent += rows.length;
    const more = this.#sent < session.turns.length;
    const summary = summaryOf(source, session, status, Date.now());
    this.page.update({ from, rows, more, threads: this.#changedThreads(session), summary });
    if (more) this.#nextBatch = setImmediate(() => this.#push());
    else if (status.state !== 'reading') this.#rankSoon();
  }

  #changedThreads(session: Session): ThreadRow[] {
    return session.threads
      .filter(({ index, name, kind }) => this.#threads[index]?.name !== name || this.#threads[index].kind !== kind)
      .map(({ index, name, kind }) => (this.#threads[index] = { index, name, kind }));
  }

  #rankSoon(): void {
    const rank = (): void => {
      this.#ranking = undefined;
      const start = performance.now();
      const findings = this.live.findings();
      if (findings === this.#findings) return;
      this.#findings = findings;
      this.page.findings(findings.map(findingRowOf));
      this.#rankAfter = start + (performance.now() - start) * RANKING_PAUSE;
    };
    // Never at once: the page is about to ask for the new turn's details.
    this.#ranking ??= setTimeout(rank, Math.max(30, this.#rankAfter - performance.now()));
  }
}
