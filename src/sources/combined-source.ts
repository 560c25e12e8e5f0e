import { basename } from 'node:path';
import { dialectOfPath } from '../core/dialects/endpoints.js';
import { readReply } from '../core/dialects/index.js';
import type { Exchange, Usage } from '../core/exchange.js';
import { watchPaths } from './files/watch.js';
import type { ReadOptions, Source } from './source.js';

/** A log's row can reach the disk just before the recording of the same request, which is the better of the two. */
const RECORDING_LAG_MS = 150;

export interface Parts {
  /** Fills the gaps between the others. Where both hold a reply, theirs comes first, and the session drops the log's. */
  log?: Source;
  /** Read one after another. Asked again at each read, and may have grown. */
  others(): Source[];
  /** Where more of the others may appear. */
  folder?: string;
}

class Rewritten extends Error {}

const countersOf = (usage?: Usage | null): string => `${usage?.prompt} ${usage?.read} ${usage?.output}`;

/** Several sources as one session: an agent's log with the recordings of the same run, or loose request files. */
export class CombinedSource implements Source {
  #parts: Parts;
  #others: Source[];
  #watchAgain: (() => void) | undefined;
  /** Read from the log and not yet handed over. */
  #logged: Exchange[] = [];
  /** Gemini CLI logs no id of the provider's, so a reply that was recorded is known by its counters. */
  #recorded = new Set<string>();

  /** `open` gives fresh parts, since all are read again when one is rewritten. */
  constructor(
    private readonly open: () => Parts,
    private readonly about?: Pick<Source, 'path' | 'title'>,
  ) {
    this.#parts = open();
    this.#others = this.#parts.others();
  }

  get path(): string {
    return (this.about ?? this.#all[0]!).path;
  }

  get title(): string {
    return (this.about ?? this.#all[0]!).title;
  }

  get format(): string {
    return [...new Set(this.#all.map((part) => part.format))].join(' and ');
  }

  get simulated(): boolean {
    return this.#all.some((part) => part.simulated);
  }

  get notices(): string[] {
    const all = this.#all;
    return all.flatMap(({ path, notices }) =>
      notices.map((one) => (all.length > 1 ? `${basename(path)}: ${one}` : one)),
    );
  }

  get #all(): Source[] {
    return this.#parts.log ? [this.#parts.log, ...this.#others] : this.#others;
  }

  async read(onExchange: (exchange: Exchange) => void, options: ReadOptions = {}): Promise<void> {
    const onRestart = (): never => {
      throw new Rewritten();
    };
    try {
      await this.#readParts(onExchange, { ...options, onRestart });
    } catch (error) {
      if (!(error instanceof Rewritten)) throw error;
      [this.#parts, this.#logged, this.#recorded] = [this.open(), [], new Set()];
      this.#watchAgain?.();
      options.onRestart?.();
      await this.read(onExchange, options);
    }
  }

  watch(onChange: () => void): () => void {
    let stop = this.#watchParts(onChange);
    this.#watchAgain = () => {
      stop();
      stop = this.#watchParts(onChange);
    };
    return () => {
      this.#watchAgain = undefined;
      stop();
    };
  }

  #watchParts(onChange: () => void): () => void {
    const { log, folder } = this.#parts;
    let timer: NodeJS.Timeout | undefined;
    const onLog = (): void => {
      if (this.#others.length === 0) return onChange();
      timer ??= setTimeout(() => {
        timer = undefined;
        onChange();
      }, RECORDING_LAG_MS);
    };
    const places = (): { files: string[]; folders: string[] } => ({
      files: this.#parts.others().map((other) => other.path),
      folders: folder ? [folder] : [],
    });
    const stops = [log?.watch(onLog), watchPaths(places, onChange), () => clearTimeout(timer)];
    return () => stops.forEach((stop) => stop?.());
  }

  async #readParts(onExchange: (exchange: Exchange) => void, options: ReadOptions): Promise<void> {
    const { log } = this.#parts;
    const logged = this.#logged;
    this.#others = this.#parts.others();
    await log?.read(this.#others.length === 0 ? onExchange : (exchange) => logged.push(exchange), options);
    const release = (before: number): void => {
      while (logged[0] && !((logged[0].endedAt ?? 0) >= before)) {
        const exchange = logged.shift()!;
        if (!this.#recorded.has(countersOf(exchange.logged?.usage))) onExchange(exchange);
      }
    };
    for (const other of this.#others) {
      await other.read((exchange) => {
        if (log && dialectOfPath(exchange.url) === 'gemini')
          this.#recorded.add(countersOf(readReply('gemini', exchange).usage));
        release(exchange.startedAt);
        onExchange(exchange);
      }, options);
    }
    release(Infinity);
  }
}
