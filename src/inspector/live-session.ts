import { Session } from '../core/analysis/session.js';
import { messageOf } from '../core/input-error.js';
import type { Settings } from '../core/settings.js';
import type { Finding } from '../core/turn.js';
import type { Source } from '../sources/source.js';
import type { Status } from './protocol.js';

/** While a long read goes on, listeners hear of the first turn at once, and of the rest this often. */
const REPORT_EVERY_MS = 150;

/** Reads a source into a session, and goes on following it. */
export class LiveSession {
  /** Replaced by a new one when the file is cut or replaced. */
  session: Session;
  status: Status = { state: 'reading', bytesRead: 0, totalBytes: 0 };
  /** Settles when the first pass has ended, well or not; `status` says which. */
  readonly loaded: Promise<void>;
  readonly #listeners = new Set<() => void>();
  readonly #abort = new AbortController();
  readonly #unwatch: () => void;
  #reading = false;
  #stale = false;
  #report: NodeJS.Timeout | undefined;
  #ranked: { session: Session; turns: number; findings: Finding[] } | undefined;

  constructor(
    readonly source: Source,
    readonly settings?: Settings,
  ) {
    this.session = new Session(settings);
    this.#unwatch = source.watch(() => void this.#catchUp());
    this.loaded = this.#catchUp();
  }

  /** Calls back after new turns, progress or a change of status. Returns the way to stop. */
  onChange(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** The session's findings, ranked once per turn however many ask. */
  findings(): Finding[] {
    const { session } = this;
    if (this.#ranked?.session !== session || this.#ranked.turns !== session.turns.length) {
      this.#ranked = { session, turns: session.turns.length, findings: session.findings() };
    }
    return this.#ranked.findings;
  }

  /** Stops reading and keeps the turns so far. */
  cancel(): void {
    if (this.#abort.signal.aborted) return;
    this.#abort.abort();
    this.#unwatch();
    this.status = { state: 'cancelled' };
    this.#notify();
  }

  close(): void {
    this.#listeners.clear();
    this.cancel();
  }

  async #catchUp(): Promise<void> {
    this.#stale = true;
    if (this.#reading) return;
    this.#reading = true;
    while (this.#stale && !this.#abort.signal.aborted) {
      this.#stale = false;
      const status = await this.#read();
      if (this.#abort.signal.aborted) break;
      this.status = status;
      this.#notify();
    }
    this.#reading = false;
  }

  async #read(): Promise<Status> {
    const { signal } = this.#abort;
    try {
      await this.source.read(
        (exchange) => {
          const turn = signal.aborted ? null : this.session.add(exchange);
          if (turn?.index === 0) this.#notify();
          else if (turn) this.#notifySoon();
        },
        {
          signal,
          onProgress: (bytesRead, totalBytes) => {
            if (this.status.state !== 'reading') return;
            this.status = { state: 'reading', bytesRead, totalBytes };
            this.#notifySoon();
          },
          onRestart: () => (this.session = new Session(this.settings)),
        },
      );
      return { state: 'following' };
    } catch (error) {
      return { state: 'failed', message: messageOf(error) };
    }
  }

  #notifySoon(): void {
    this.#report ??= setTimeout(() => this.#notify(), REPORT_EVERY_MS);
  }

  #notify(): void {
    clearTimeout(this.#report);
    this.#report = undefined;
    for (const listener of this.#listeners) listener();
  }
}
