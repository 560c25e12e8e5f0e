import type { Exchange } from '../core/exchange.js';
import type { Fields } from './fields.js';
import type { Tree } from './files/disk.js';
import type { Row } from './files/row.js';

/** What a file says of itself. */
export interface Summary {
  title?: string;
  /** The user chose the title. */
  named?: boolean;
  /** The folder that the agent ran in, or the client's mark for it. */
  workspace?: string;
  /** The client's id for the run, which its sub-agents share. */
  sessionId?: string;
  /** Set in a sub-agent's file. */
  threadId?: string;
  threadName?: string;
  simulated?: boolean;
}

/** An exchange before it is given its place. */
export type Found = Omit<Exchange, 'file' | 'entry'> & Partial<Pick<Exchange, 'file' | 'entry'>>;

/** Words a problem that was met `count` times. Problems are told apart by their sentence's identity. */
export type Sentence = (count: number) => string;

/** The file that a reader works for. */
export interface Output {
  readonly path: string;
  readonly summary: Summary;
  /** The problem is reported unless the exchange is left out as a repeat. */
  emit(exchange: Found, problem?: Sentence): void;
  /** Runs `work` once all before it has been handed over, so that big bodies are in memory one at a time. */
  later(work: () => void): void;
  /** Counts a problem. */
  report(sentence: Sentence): void;
}

export interface RowReader {
  add(row: Row): void;
  /** All that is written so far has been added. More may come. */
  settle?(): void;
  /** Its last exchange is still being written, so `settle` would hand it over with counters that are not final. */
  readonly unfinished?: boolean;
}

export interface Format {
  /** As a person would name it. */
  readonly name: string;
  /** For a format that is one JSON document: the keys that lead to its list of rows. */
  readonly rowsAt?: readonly string[];
  /** Whether one of a file's first rows proves that it is of this format. Without it, `rowsAt` is proof enough. */
  readonly recognises?: (row: Fields) => boolean;
  /** Notes what a row says of its file. */
  readonly summarise?: (summary: Summary, row: Fields, path: string) => void;
  readonly reader: (output: Output) => RowReader;
  /** Where a session's sub-agents write: files that may be theirs, and the folders in which more may appear. */
  readonly threads?: (path: string, sessionId: string) => Tree;
}

/** An agent whose own logs are listed without being asked for. */
export interface Client {
  /** Its folder of logs, and how many folders down they lie. */
  readonly folder: (env: NodeJS.ProcessEnv, home: string) => string;
  readonly depth: number;
  /** Whether a folder may hold logs, where its name tells. No workspaces means all. */
  readonly enters?: (name: string, level: number, workspaces?: readonly string[]) => boolean;
  /** How a client that sends no session id names itself. */
  readonly userAgent?: RegExp;
  /** What a client that does not log a workspace's path logs in its place. */
  readonly markOf?: (workspace: string) => string;
}
