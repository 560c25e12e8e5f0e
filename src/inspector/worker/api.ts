/** What the editor and its worker thread say to each other. All of it is plain data. */
import type { LeftAlone } from '../../capture/environment/plan.js';
import type { Environment } from '../../capture/proxy/network.js';
import type { Clock, Totals } from '../../core/turn.js';
import type { Located } from '../locate/locate.js';
import type { Target } from '../protocol.js';
import type { WorkerCalls } from './calls.js';
import type { SessionId } from './session-id.js';

export type { Environment, SessionId, Target, WorkerCalls };

export interface Configuration {
  workspaces: string[];
  /** Empty for the default. */
  recordingsFolder: string;
  /** The JSON of `Settings`, not yet checked. */
  analysis: string;
}

export interface ListOptions {
  /** Sessions of every workspace. */
  all: boolean;
  /** Files that the user opened. */
  opened: SessionId[];
  limit: number;
  /** Figures are worked out only while someone can see them. */
  visible: boolean;
}

export interface SessionRow {
  id: SessionId;
  /** Holds captured text. */
  title: string;
  format: string;
  /** `recording`: we hold files of it, though it may have a log as well. */
  origin: 'recording' | 'log' | 'opened';
  /** A time of today, or a date. */
  when: string;
  /** Null until it has been read. */
  totals: Totals | null;
  simulated: boolean;
  /** Why it cannot be read. */
  problem: string | null;
}

export interface SessionList {
  rows: SessionRow[];
  /** How many more lie past the limit. */
  more: number;
}

export interface ThreadRef {
  session: SessionId;
  thread: number;
}

/** A live thread. Its title, name and tool calls hold captured text. */
export interface WatchRow extends ThreadRef, Omit<Clock, 'thread' | 'turn'> {
  title: string;
  /** Null for the main thread. */
  name: string | null;
  readShare: number | null;
  lastTurnAt: number;
  simulated: boolean;
  /** It went through our own capture, so Keep Warm may be possible. */
  recorded: boolean;
  keptWarm: KeptWarm | null;
}

export interface KeptWarm {
  sent: number;
  spentUsd: number;
}

export interface CaptureRequest {
  /** What a new terminal would have without us. */
  env: Environment;
  /** Variables that something else sets for its own terminals, each with the name of that thing. */
  claimed: Record<string, string>;
  port: number | null;
  nodeHook: boolean;
  /** The folder of the built recorder and hook. */
  dist: string;
}

/** What terminals get during capture. */
export interface Variables {
  set: Record<string, string>;
  /** To be appended to NODE_OPTIONS. */
  nodeOptions: string;
  leftAlone: LeftAlone[];
}

export interface FindingRef {
  session: SessionId;
  key: string;
}

export interface FindingRow extends FindingRef {
  cause: string;
  title: string;
  fix: string;
  turns: number;
  /** Index of its costliest turn. */
  worst: number;
  lostTokens: number;
  savesUsd: number | null;
}

export interface Problem extends FindingRow {
  located: Located;
}

/** What the worker asks of the editor. */
export interface EditorCalls {
  sessionsChanged(list: SessionList): void;
  watchChanged(rows: WatchRow[]): void;
  problemsChanged(problems: Problem[]): void;
  /** A recording of this workspace has begun. */
  captured(session: SessionId): void;
  variablesChanged(variables: Variables): void;
  /** Its session has been analysed anew. */
  reloadPage(page: number): void;
  toPage(page: number, message: string): void;
  /** Something the user must know, as a sentence. */
  warn(message: string): void;
  inform(message: string): void;
  log(message: string): void;

  openDiff(session: SessionId, turn: number, base: number): Promise<void>;
  goToSource(finding: FindingRef): Promise<void>;
  keepWarm(thread: ThreadRef): Promise<void>;
  exportSession(session: SessionId): Promise<void>;
  doctor(): Promise<void>;
}
