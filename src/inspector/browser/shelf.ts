import { stat } from 'node:fs/promises';
import { InputError } from '../../core/input-error.js';
import type { Settings } from '../../core/settings.js';
import { listSessions, watchSessions } from '../../sources/catalog.js';
import { findSources, openSource } from '../../sources/open.js';
import type { Source } from '../../sources/source.js';
import { LiveSession } from '../live-session.js';
import type { SessionChoice } from '../protocol.js';

/** How long a session outlives its last page, so that a reload does not read it again. */
const LINGER_MS = 10_000;

const NO_SESSION: Source = {
  path: '',
  format: '',
  title: 'Warmtrace',
  simulated: false,
  notices: [],
  read: () => Promise.resolve(),
  watch: () => () => {},
};

export interface ShelfOptions {
  /** Files, or folders to search. With none: all recordings and agents' logs, as they come and go. */
  paths: string[];
  dir?: string;
  settings?: Settings;
}

interface Loan {
  live: Promise<LiveSession>;
  readers: number;
  closing?: NodeJS.Timeout;
}

async function listPaths(paths: string[]): Promise<SessionChoice[]> {
  const choices: SessionChoice[] = [];
  for await (const { path, title, format } of findSources(paths)) {
    choices.push({ path, title, format, modifiedAt: (await stat(path)).mtimeMs });
  }
  if (choices.length === 0) throw new InputError(`There is no session in ${paths.join(', ')}.`);
  return choices.sort((a, b) => b.modifiedAt - a.modifiedAt);
}

/** The sessions that the browser may see. Pages that show the same one share its analysis. */
export class Shelf {
  #listing: Promise<SessionChoice[]> | undefined;
  readonly #loans = new Map<string, Loan>();
  readonly #unwatch: (() => void) | undefined;

  constructor(
    private readonly options: ShelfOptions,
    onChange: () => void,
  ) {
    if (options.paths.length > 0) return;
    this.#unwatch = watchSessions({ dir: options.dir }, () => {
      this.#listing = undefined;
      onChange();
    });
  }

  /** Newest first. */
  list(): Promise<SessionChoice[]> {
    const { paths, dir } = this.options;
    return (this.#listing ??= paths.length > 0 ? listPaths(paths) : listSessions({ dir }));
  }

  /** A path that is not on the list gives a session that says so. The empty path gives one without turns. */
  borrow(path: string): { live: Promise<LiveSession>; giveBack: () => void } {
    const loan = this.#loans.get(path) ?? { live: this.#open(path), readers: 0 };
    this.#loans.set(path, loan);
    clearTimeout(loan.closing);
    loan.readers++;
    const giveBack = async (): Promise<void> => {
      const { status } = await loan.live;
      if (--loan.readers > 0) return;
      // Reloading the page is how a user tries again.
      if (status.state === 'cancelled' || status.state === 'failed') this.#close(path);
      else loan.closing = setTimeout(() => this.#close(path), LINGER_MS).unref();
    };
    return { live: loan.live, giveBack: () => void giveBack() };
  }

  close(): void {
    this.#unwatch?.();
    for (const path of this.#loans.keys()) this.#close(path);
  }

  async #open(path: string): Promise<LiveSession> {
    const source = await this.#source(path).catch((error: Error) => ({
      ...NO_SESSION,
      path,
      read: () => Promise.reject(error),
    }));
    return new LiveSession(source, this.options.settings);
  }

  async #source(path: string): Promise<Source> {
    if (path === '') return NO_SESSION;
    if ((await this.list()).some((choice) => choice.path === path)) return openSource(path, { dir: this.options.dir });
    throw new InputError(`${path} is not among the sessions that this viewer was started on.`);
  }

  #close(path: string): void {
    void this.#loans.get(path)?.live.then((live) => live.close());
    this.#loans.delete(path);
  }
}
