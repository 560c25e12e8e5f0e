import { basename } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import type { Exchange } from '../core/exchange.js';
import { newest, unlessUnreadable, type Tree } from './files/disk.js';
import { probeAgain, probeFile, type Probe } from './files/probe.js';
import { noticesOf, PATIENCE_MS, RowFile } from './files/row-file.js';
import { watchPaths } from './files/watch.js';
import type { ReadOptions, Source } from './source.js';

const BATCH_MS = 12;
/** Sub-agents' files beyond the newest few are covered by their folder's watcher. */
const WATCHED_THREADS = 16;

export interface Context {
  /** Its sub-agents' files, where a search has found them already. */
  threads?: Probe[];
  /** Which file each logged reply is counted in. A resumed or forked session repeats those of the one before. */
  countedIn?: Map<string, string>;
  /** Its requests are to be compared with the one before, whatever they hold. */
  followsPrevious?: boolean;
}

/** A file of rows and its sub-agents' files, merged in time order. */
export class FileSource implements Source {
  #files: RowFile[];
  /** Files already looked at for being a sub-agent's. */
  #judged: Set<string>;
  #threadsKnown: boolean;
  #onChange: (() => void) | undefined;
  #reminder: NodeJS.Timeout | undefined;

  constructor(
    private probe: Probe,
    private readonly context: Context = {},
  ) {
    this.#files = [probe, ...(context.threads ?? [])].map((one) => this.#open(one));
    this.#judged = new Set(this.#files.map((file) => file.path));
    this.#threadsKnown = context.threads !== undefined;
  }

  get path(): string {
    return this.probe.path;
  }

  get format(): string {
    return this.probe.format.name;
  }

  get title(): string {
    return this.#files[0]!.summary.title ?? basename(this.path);
  }

  get simulated(): boolean {
    return this.#files[0]!.summary.simulated ?? false;
  }

  get notices(): string[] {
    return noticesOf(this.#files);
  }

  async read(onExchange: (exchange: Exchange) => void, options: ReadOptions = {}): Promise<void> {
    const { signal, onProgress, onRestart } = options;
    signal?.throwIfAborted();
    if (!this.#threadsKnown) this.#findThreads();
    this.#threadsKnown = false;
    if (!this.#files.every((file) => file.refresh(this.#onChange !== undefined))) {
      this.probe = probeAgain(this.probe);
      this.#files = [this.#open(this.probe)];
      this.#judged = new Set([this.path]);
      onRestart?.();
      return this.read(onExchange, options);
    }
    const total = (key: 'position' | 'size'): number => this.#files.reduce((sum, file) => sum + file[key], 0);
    let pauseAt = performance.now() + BATCH_MS;
    while (this.#step(onExchange)) {
      if (performance.now() < pauseAt) continue;
      onProgress?.(total('position'), total('size'));
      await setImmediate();
      signal?.throwIfAborted();
      pauseAt = performance.now() + BATCH_MS;
    }
    clearTimeout(this.#reminder);
    if (this.#onChange && this.#files.some((file) => file.holding))
      this.#reminder = setTimeout(this.#onChange, PATIENCE_MS);
    onProgress?.(total('size'), total('size'));
  }

  watch(onChange: () => void): () => void {
    this.#onChange = onChange;
    const stop = watchPaths(() => {
      const { files = [], folders = [] } = this.#places() ?? {};
      return { files: [this.path, ...newest(files, WATCHED_THREADS)], folders };
    }, onChange);
    return () => {
      this.#onChange = undefined;
      clearTimeout(this.#reminder);
      stop();
    };
  }

  /** Works on a file that has nothing ready, or else hands over the earliest exchange. False at the end. */
  #step(onExchange: (exchange: Exchange) => void): boolean {
    let earliest: RowFile | undefined;
    for (const file of this.#files) {
      if (!file.next && file.step()) return true;
      if (file.next && (!earliest || file.next.startedAt < earliest.next!.startedAt)) earliest = file;
    }
    const { followsPrevious } = this.context;
    if (earliest) onExchange(followsPrevious ? Object.assign(earliest.take(), { followsPrevious }) : earliest.take());
    return earliest !== undefined;
  }

  #open(probe: Probe): RowFile {
    const { countedIn } = this.context;
    return new RowFile(probe, (replyId) => {
      const owner = countedIn?.get(replyId);
      if (owner === undefined) countedIn?.set(replyId, this.path);
      return (owner ?? this.path) === this.path;
    });
  }

  #places(): Tree | undefined {
    const { sessionId, threadId } = this.#files[0]!.summary;
    return sessionId && !threadId ? this.probe.format.threads?.(this.path, sessionId) : undefined;
  }

  #findThreads(): void {
    for (const path of this.#places()?.files ?? []) {
      const probe = this.#judged.has(path) ? null : unlessUnreadable(() => probeFile(path));
      if (!probe) continue;
      this.#judged.add(path);
      const { sessionId, threadId } = probe.summary;
      const ours = this.#files.some(({ summary }) => sessionId === (summary.threadId ?? summary.sessionId));
      if (threadId && ours) this.#files.push(this.#open(probe));
    }
  }
}
