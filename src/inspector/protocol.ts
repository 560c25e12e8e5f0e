/** What the page and its host say to each other. All of it survives JSON, and any string may hold captured text. */
import type { ToolCall, Usage } from '../core/exchange.js';
import type { Layer, LayerSpan } from '../core/prompt.js';
import type { Cause, Change, Clock, Explanation, Finding, Thread, Totals, Turn, Verdict } from '../core/turn.js';
import type { Comparison } from './protocol-compare.js';

import type { WhatIfCalls } from './protocol-whatif.js';

export type { Change, Layer, LayerSpan, ToolCall, Totals, Verdict };

/** A turn, small enough to push ten thousand of. */
export interface Row {
  index: number;
  thread: number;
  parent: number | null;
  model: string;
  startedAt: number | null;
  gapMs: number | null;
  firstByteMs: number | null;
  tokens: number;
  /** Null without counters. */
  read: number | null;
  lostTokens: number;
  layers: LayerSpan[];
  /** In tokens from the start of the prompt, like `changes`. */
  breakpoints: number[];
  changes: number[];
  changeCount: number;
  verdict: Verdict;
  cause: Cause | null;
  /** The miss is a flush that the agent meant. */
  deliberate: boolean;
  label: string;
  outcome: Turn['outcome'];
  fidelity: Turn['fidelity'];
  retry: boolean;
  prewarm: boolean;
  costUsd: number | null;
  lostUsd: number | null;
  /** A long wait in front of this turn. */
  idle: { waitedFor: readonly ToolCall[]; expiredForMs: number | null } | null;
}

export type ThreadRow = Pick<Thread, 'index' | 'name' | 'kind'>;

export type FindingRow = Omit<Finding, 'turns' | 'worst' | 'change'> & { turns: number[]; worst: number };

export type ClockRow = Omit<Clock, 'thread' | 'turn'> & { thread: number; turn: number };

/** `reading` is the first pass over the file; `following` is after it. */
export type Status =
  | { state: 'reading'; bytesRead: number; totalBytes: number }
  | { state: 'following' | 'cancelled' }
  | { state: 'failed'; message: string };

export interface Summary {
  /** Empty in an export, and where there is no session yet. */
  path: string;
  title: string;
  format: string;
  simulated: boolean;
  notices: readonly string[];
  status: Status;
  totals: Totals;
  /** The threads that may still be warm, and the newest one if it is recent. */
  clocks: ClockRow[];
  /** The host's time, which differs from the page's in a remote workspace. Null in an export. */
  now: number | null;
}

export interface Update {
  /** The page drops its rows from this index on, then appends. */
  from: number;
  rows: Row[];
  /** More rows are on their way. */
  more: boolean;
  /** Those that are new or renamed. */
  threads: ThreadRow[];
  summary: Summary;
}

/** A stretch of a line; `true` where it differs from the other side. */
export type DiffPart = [text: string, changed: boolean];

export type DiffLine =
  | { kind: 'same' | 'removed' | 'added'; parts: DiffPart[] }
  /** `fold` stands for identical text, `cut` for differing text left out for length. */
  | { kind: 'fold' | 'cut'; lines: number };

export interface ChangeDetail extends Change {
  diff: DiffLine[];
}

export interface TurnDetails {
  index: number;
  /** The turn that `changes` are against. */
  base: number | null;
  explanation: Explanation;
  changes: ChangeDetail[];
  /** How many there are; `changes` may hold fewer, here and in a row. */
  changeCount: number;
  warnings: string[];
  diagnosis: string | null;
  predictedRead: number | null;
  reusable: number;
  usage: Usage | null;
  rawUsage: unknown;
  inputUsd: number | null;
  toolCalls: readonly ToolCall[];
  /** Label and value: the URL, the provider, the file and so on. */
  facts: [string, string][];
  /** Null where the source kept no request. */
  bodyLength: number | null;
  baseLength: number | null;
  /** Where the two bodies part as bytes, which may be harmless. Null where they are equal or one is missing. */
  firstDifference: number | null;
  blockCount: number;
}

export interface BlockRow {
  path: string;

  role: string;
  type: string;
  name: string | null;
  layers: Layer[];
  /** Estimated. */
  tokens: number;
  markerTtlMs: number | null;
  range: { start: number; end: number } | null;
}

export interface SessionChoice {
  path: string;
  title: string;
  format: string;
  modifiedAt: number;
}

export interface NamedComparison {
  comparison: Comparison;
  beforeTitle: string;
  afterTitle: string;
}

export type DetailTab = 'why' | 'bytes' | 'blocks' | 'counters' | 'request';
export type View = 'timeline' | 'whatif' | 'compare';

/** What a host asks the page to bring into view. */
export interface Target {
  turn?: number;
  tab?: DetailTab;
  view?: View;
  /** Path of the session to compare with. */
  compareWith?: string;
}

/** What only some hosts can do. The page offers the ones that `ready` names. */
export interface HostActions {
  openDiff(turn: number, base: number, change: number): void;
  /** A short place such as `agent.ts:42`, or null where no line is known. */
  locate(findingKey: string): string | null;
  goToSource(findingKey: string): void;
  fixPrompt(findingKey: string): string;
  keepWarm(thread: number): void;
  exportSession(): void;
  listSessions(): SessionChoice[];
  doctor(): void;
}

/** `analyse`: the host can compare any two turns and widen a diff, which an export cannot. */
export type Ability = keyof HostActions | 'analyse';

export interface HostCalls extends HostActions, WhatIfCalls {
  /** The page has loaded, or loaded again: the host sends everything anew. */
  ready(): Ability[];
  cancel(): void;
  /** Against the parent where `base` is null. `context` is the number of lines kept around each difference. */
  details(turn: number, base: number | null, context: number): TurnDetails;
  blocks(turn: number): BlockRow[];
  /** As base64. */
  bytes(turn: number, start: number, end: number): string;
  /** Only with a session that the host has listed or named. */
  compare(path: string, swapped: boolean): NamedComparison;
}

export interface PageCalls {
  update(update: Update): void;
  /** Ranked. They follow the rows at a distance, since pricing them replays the session. */
  findings(findings: FindingRow[]): void;
  show(target: Target): void;
  /** `listSessions` would now answer otherwise. */
  sessionsChanged(): void;
}

/** The calls as their caller sees them. */
export type Remote<Calls> = {
  [Name in keyof Calls]: Calls[Name] extends (...args: infer Args) => infer Result
    ? (...args: Args) => Promise<Awaited<Result>>
    : never;
};

/** Carries strings between one page and its host. */
export interface Channel {
  post(message: string): void;
  on(listener: (message: string) => void): void;
}

/** Bytes spelled as ranges of an earlier file, or of the pool that follows the snapshot. */
export interface StoredFile {
  base: number | null;
  length: number;
  pieces: [inBase: 0 | 1, from: number, length: number][];
}

/** Every answer that an exported page can give. In the file it is one line of JSON, then the pool, all in gzip. */
export interface Snapshot {
  update: Update;
  findings: FindingRow[];
  fixPrompts: [findingKey: string, prompt: string][];
  /**
   * `body` and `blocks` are places in `files`. The second holds `BlockRow[]` as JSON, each range as its distance from
   * the one before and its length, so that an edit changes one row and not all that follow.
   */
  turns: { details: TurnDetails; body: number | null; blocks: number }[];
  files: StoredFile[];
}
