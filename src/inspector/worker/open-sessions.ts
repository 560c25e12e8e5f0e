import { EventEmitter } from 'node:events';
import { basename } from 'node:path';
import type { Settings } from '../../core/settings.js';
import { openPair, openSource } from '../../sources/open.js';
import type { Source } from '../../sources/source.js';
import { LiveSession } from '../live-session.js';
import { pathsOf, type SessionId } from './session-id.js';

export interface Lease {
  live: Promise<LiveSession>;
  release(): void;
}

export function sourceOf(id: SessionId, dir: string): Promise<Source> {
  const [path, second] = pathsOf(id);
  return second ? openPair(path, second) : openSource(path, { dir });
}

/** Fails when read, so that a file that does not open is shown like one that breaks midway. */
function unreadable(path: string, error: Error): Source {
  const read = (): Promise<void> => Promise.reject(error);
  return { path, title: basename(path), format: 'File', simulated: false, notices: [], read, watch: () => () => {} };
}

/** The sessions in memory. Each is read once for all who hold it, and dropped when the last lets go. */
export class OpenSessions extends EventEmitter<{ change: [] }> {
  readonly loaded = new Map<SessionId, LiveSession>();
  settings: Settings = {};
  /** The recordings folder. */
  dir = '';
  #entries = new Map<SessionId, { live: Promise<LiveSession>; holders: number }>();

  hold(id: SessionId): Lease {
    const entries = this.#entries;
    const entry = entries.get(id) ?? { live: this.#open(id), holders: 0 };
    entries.set(id, entry);
    entry.holders++;
    const release = (): void => {
      if (--entry.holders > 0) return;
      if (entries.get(id) === entry) entries.delete(id);
      void entry.live.then((live) => {
        live.close();
        if (this.loaded.get(id) === live) this.loaded.delete(id);
        this.emit('change');
      });
    };
    return { live: entry.live, release };
  }

  /** Lends a session that has been read to its end. */
  async use<T>(id: SessionId, work: (live: LiveSession) => T | Promise<T>): Promise<T> {
    const lease = this.hold(id);
    try {
      const live = await lease.live;
      await live.loaded;
      return await work(live);
    } finally {
      lease.release();
    }
  }

  /** Whoever holds a session from now on gets it analysed afresh. */
  reset(settings: Settings, dir: string): void {
    this.settings = settings;
    this.dir = dir;
    this.#entries = new Map();
  }

  async #open(id: SessionId): Promise<LiveSession> {
    const entries = this.#entries;
    const source = await sourceOf(id, this.dir).catch((error: Error) => unreadable(pathsOf(id)[0], error));
    const live = new LiveSession(source, this.settings);
    live.onChange(() => {
      if (live.status.state === 'reading' || entries !== this.#entries) return;
      // Opening it again is how a user tries again.
      if (live.status.state === 'cancelled') entries.delete(id);
      this.loaded.set(id, live);
      this.emit('change');
    });
    return live;
  }
}
