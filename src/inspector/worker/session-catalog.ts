import { EventEmitter } from 'node:events';
import { stat } from 'node:fs/promises';
import { basename } from 'node:path';
import { LRUCache } from 'lru-cache';
import { listSessions, watchSessions, type SessionListing } from '../../sources/catalog.js';
import type { LiveSession } from '../live-session.js';
import type { ListOptions, SessionId, SessionList, SessionRow } from './api.js';
import { coalesce } from './coalesce.js';
import type { Lease, OpenSessions } from './open-sessions.js';
import { pathsOf } from './session-id.js';

/** A session is followed while it may have a clock running: the hour-long tier, and a little more. */
const FOLLOW_FOR_MS = 65 * 60_000;
const MOST_FOLLOWED = 8;
const MOST_FOLLOWED_BYTES = 256e6;
/** A larger session gets its figures when it is opened. */
const MOST_SUMMARISED_BYTES = 64e6;
/** Sessions also age without any file changing. */
const RELIST_EVERY_MS = 5 * 60_000;

type Entry = SessionListing & Pick<SessionRow, 'origin'>;
type Summary = Pick<SessionRow, 'title' | 'format' | 'totals' | 'simulated' | 'problem'>;

export interface Scope {
  workspaces: string[];
  dir: string;
}

const timeOfDay = new Intl.DateTimeFormat(undefined, { timeStyle: 'short' });
const day = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium' });

function when(time: number): string {
  // A bare time of day would read like a countdown.
  return new Date(time).toDateString() === new Date().toDateString()
    ? `today ${timeOfDay.format(time)}`
    : day.format(time);
}

function summaryOf({ source, session, status }: LiveSession): Summary {
  const { title, format, simulated } = source;
  const totals = status.state === 'following' ? { ...session.totals } : null;
  return { title, format, simulated, totals, problem: status.state === 'failed' ? status.message : null };
}

async function listed(scope: Partial<Scope>): Promise<Entry[]> {
  return (await listSessions(scope)).map((one) => ({
    ...one,
    origin: one.recordings.length > 0 ? 'recording' : 'log',
  }));
}

async function openedEntry(id: SessionId): Promise<Entry[]> {
  const [path] = pathsOf(id);
  const found = await stat(path).catch(() => undefined);
  if (!found) return [];
  const bytes = found.isFile() ? found.size : Infinity;
  const known = { path: id, title: basename(path), modifiedAt: found.mtimeMs, bytes };
  return [{ ...known, format: 'File', recordings: [], simulated: false, origin: 'opened' }];
}

/** The Sessions view's rows. Recent sessions of the workspace are followed; the rest are read one at a time. */
export class SessionCatalog extends EventEmitter<{ change: [SessionList]; recording: [SessionId] }> {
  /** Newest first. */
  entries: Entry[] = [];
  readonly refresh = coalesce(() => this.#refresh(), 100);
  readonly #summarise = coalesce(() => this.#summariseNext(), 10);
  readonly #publish = coalesce(() => void this.emit('change', this.rows()), 200);
  readonly #followed = new Map<SessionId, Lease>();
  readonly #summaries = new LRUCache<SessionId, Summary & { version: string }>({ max: 5000 });
  #options: ListOptions = { all: false, opened: [], limit: 0, visible: false };
  /** The recordings seen so far. */
  #known: Set<string> | undefined;
  #scope: Scope | undefined;
  #watching: { key: string; stop(): void } | undefined;

  constructor(private readonly sessions: OpenSessions) {
    super();
    sessions.on('change', this.#publish);
    setInterval(this.refresh, RELIST_EVERY_MS);
  }

  setScope(scope: Scope): void {
    this.#scope = scope;
    this.#known = undefined;
    this.refresh();
  }

  setOptions(options: ListOptions): void {
    this.#options = options;
    this.refresh();
  }

  /** After the settings have changed. */
  forgetAnalysis(): void {
    this.#follow([]);
    this.#summaries.clear();
    this.refresh();
  }

  rows(): SessionList {
    const rows = this.#shown().map((entry): SessionRow => {
      const { path: id, origin, title, format, simulated } = entry;
      const live = this.sessions.loaded.get(id);
      const summary = live ? this.#remember(entry, live) : this.#summaries.get(id);
      const blank = { title, format, totals: null, simulated, problem: null };
      return { ...(summary ?? blank), id, origin, when: when(entry.modifiedAt) };
    });
    return { rows, more: this.entries.length - rows.length };
  }

  entryOf(id: SessionId): Entry | undefined {
    return this.entries.find(({ path }) => path === id);
  }

  #shown(): Entry[] {
    return this.entries.filter(({ origin }, index) => index < this.#options.limit || origin === 'opened');
  }

  #remember(entry: Entry, live: LiveSession): Summary {
    const summary = summaryOf(live);
    this.#summaries.set(entry.path, { ...summary, version: versionOf(entry) });
    return summary;
  }

  async #refresh(): Promise<void> {
    if (!this.#scope) return;
    const { workspaces, dir } = this.#scope;
    const { all, opened } = this.#options;
    // A window without a folder has no sessions of its own, so it takes them all.
    const ownScope = workspaces.length > 0 ? this.#scope : { dir };
    this.#watch(all ? { dir } : ownScope);
    const own = await listed(ownScope);
    const found = all ? await listed({ dir }) : own;
    const paths = new Set(found.map(({ path }) => path));
    const others = await Promise.all(opened.filter((id) => !paths.has(id)).map(openedEntry));
    this.entries = [...found, ...others.flat()].sort((a, b) => b.modifiedAt - a.modifiedAt);

    const known = this.#known;
    this.#known = new Set([...(known ?? []), ...own.flatMap(({ recordings }) => recordings)]);
    const fresh = known && own.find(({ recordings }) => recordings.some((file) => !known.has(file)));
    this.#follow(recent(own));
    if (fresh) this.emit('recording', fresh.path);
    this.#publish();
    this.#summarise();
  }

  #watch(scope: Partial<Scope>): void {
    const key = JSON.stringify(scope);
    if (this.#watching?.key === key) return;
    this.#watching?.stop();
    this.#watching = { key, stop: watchSessions(scope, this.refresh) };
  }

  #follow(ids: SessionId[]): void {
    for (const [id, lease] of this.#followed) {
      if (ids.includes(id)) continue;
      lease.release();
      this.#followed.delete(id);
    }
    for (const id of ids) if (!this.#followed.has(id)) this.#followed.set(id, this.sessions.hold(id));
  }

  async #summariseNext(): Promise<void> {
    if (!this.#options.visible) return;
    const entry = this.#shown().find(
      (one) => one.bytes <= MOST_SUMMARISED_BYTES && this.#summaries.get(one.path)?.version !== versionOf(one),
    );
    if (!entry) return;
    await this.sessions.use(entry.path, (live) => this.#remember(entry, live));
    this.#publish();
    this.#summarise();
  }
}

const versionOf = ({ modifiedAt, bytes }: Entry): string => `${modifiedAt}:${bytes}`;

function recent(entries: Entry[]): SessionId[] {
  let bytes = 0;
  return entries
    .slice(0, MOST_FOLLOWED)
    .filter(({ modifiedAt }) => Date.now() - modifiedAt < FOLLOW_FOR_MS)
    .filter((entry, index) => (bytes += entry.bytes) <= MOST_FOLLOWED_BYTES || index === 0)
    .map(({ path }) => path);
}
