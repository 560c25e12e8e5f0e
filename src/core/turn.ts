import type { Body } from './bytes/body.js';
import type { CallSite, DialectId, ToolCall, Usage } from './exchange.js';
import type { Layer, LayerSpan, Section } from './prompt.js';
import type { ProviderId } from './settings.js';

export type Verdict = 'hit' | 'miss' | 'cold' | 'unknown';

/** Where several fit one difference, the earliest here names it. */
export const CHANGE_KINDS = [
  'model-changed',
  'scope-changed',
  'params-changed',
  'tools-reordered',
  'tools-changed',
  'compaction',
  'history-truncated',
  'key-order',
  'whitespace',
  'volatile-text',
  'system-changed',
  'history-edited',
] as const;
export type ChangeKind = (typeof CHANGE_KINDS)[number];

export const CAUSES = [
  ...CHANGE_KINDS,
  'expired',
  'no-breakpoint',
  'breakpoint-misplaced',
  'lookback',
  'fan-out',
  'server-edit',
  'evicted',
  'unexplained',
  'below-minimum',
] as const;
export type Cause = (typeof CAUSES)[number];

/** A difference from an earlier turn that breaks the prefix. */
export interface Change {
  kind: ChangeKind;
  /** As in `system[2].text`. */
  path: string;
  /** First differing byte in this body as sent, and in the earlier one. */
  offset: number | null;
  baseOffset: number | null;
  /** The first block lost. All before it are the same in both prompts, earlier changes apart. */
  block: number;
  baseBlock: number;
  /** How many blocks it spans here and in the earlier prompt. Both are 0 for a parameter. */
  blockCount: number;
  baseBlockCount: number;
  section: Section;
  layer: Layer;
  /** Estimated tokens of this prompt in front of it. */
  atToken: number;
  /** Two or three words for a table: `timestamp`, `tools reordered`. */
  label: string;
  /** Names the thing, as a clause: `Grep and Read swapped places`. Holds captured text. */
  summary: string;
  /** A short excerpt of each side, or a parameter's two values. */
  before: string;
  after: string;
}

export interface Breakpoint {
  /** Number of blocks in front of it. */
  position: number;
  tokens: number;
  ttlMs: number;
}

/** Something wrong with one request taken alone. */
export interface Warning {
  kind:
    | 'marker-below-minimum'
    | 'no-marker'
    | 'too-many-markers'
    | 'volatile-before-breakpoint'
    | 'layer-order'
    | 'history-uncached'
    | 'shared-prefix-unmarked';
  message: string;
}

export interface Thread {
  readonly index: number;
  /** `main`, a sub-agent's name, or `side call`. Holds captured text. */
  name: string;
  kind: 'main' | 'sub-agent' | 'side-call' | 'fork';
  turnCount: number;
  /** Its newest turn that can be a parent. */
  head: Turn | null;
}

export interface Turn {
  /** Place in its session, from 0. People count from 1. */
  readonly index: number;
  readonly file: string;
  readonly entry: number;
  readonly url: string;
  readonly dialect: DialectId;
  readonly provider: ProviderId;
  readonly model: string;
  readonly body: Body | null;
  readonly fidelity: 'exact' | 'rebuilt' | 'none';
  readonly parent: Turn | null;
  readonly thread: Thread;
  readonly outcome: 'complete' | 'aborted' | 'error' | 'unreadable';
  /** What went wrong, unless the outcome is `complete`. */
  readonly problem: string | null;
  /** It repeats a request that failed. */
  readonly retry: boolean;
  readonly prewarm: boolean;
  readonly replyId: string | null;
  readonly callSite: CallSite | null;
  /** NaN where the source has no times. */
  readonly startedAt: number;
  readonly firstByteAt: number | null;
  readonly endedAt: number | null;
  /** From the end of the parent to this start. */
  readonly gapMs: number | null;
  /** How long before this start the parent's entry ran out. */
  readonly expiredForMs: number | null;

  readonly usage: Usage | null;
  /** The counters as the provider spelled them. */
  readonly rawUsage: unknown;
  /** The provider's own word on a miss. */
  readonly diagnosis: string | null;
  /** What the reply asked for. With none, the thread waits for the user. */
  readonly toolCalls: readonly ToolCall[];
  /** The reported prompt size, or an estimate. */
  readonly tokens: number;
  /** In cache order, scaled to `tokens`. One span of layer 4 where there is no body. */
  readonly layers: readonly LayerSpan[];
  readonly breakpoints: readonly Breakpoint[];

  /** From earlier turns and this request alone. */
  readonly predictedRead: number | null;
  /** What the parent left to be read. */
  readonly reusable: number;
  readonly verdict: Verdict;
  readonly cause: Cause | null;
  /** Every difference from the parent, in cache order. */
  readonly changes: readonly Change[];
  /** The one at fault, or else the first. */
  readonly change: Change | null;
  readonly warnings: readonly Warning[];
  /** Tokens from `usage.read` on that were paid for again. */
  readonly lostTokens: number;
  /** List prices; null where unknown. */
  readonly costUsd: number | null;
  readonly inputUsd: number | null;
  readonly lostUsd: number | null;
}

/** A turn in words. All of it may hold captured text. */
export interface Explanation {
  /** For a table: `hit`, `cold start`, `timestamp`, `error 429`. */
  label: string;
  sentence: string;
  fix: string | null;
  evidence: string[];
}

/** The misses of one cause at one place. */
export interface Finding {
  /** Stable between runs of the same agent. */
  key: string;
  cause: Cause;
  /** The JSON path, where a change is at fault. */
  path: string | null;
  title: string;
  detail: string;
  fix: string;
  /** A flush that the agent meant, such as a compaction. It does not count as avoidable. */
  deliberate: boolean;
  turns: Turn[];
  /** Its costliest turn, and the change there. */
  worst: Turn;
  change: Change | null;
  lostTokens: number;
  /** Simulated: what the session would have cost less without this fault alone. */
  savesUsd: number | null;
}

export interface Totals {
  turns: number;
  misses: number;
  prompt: number;
  read: number;
  write: number;
  output: number;
  /** Null with no counters. */
  readShare: number | null;
  /** Null where no turn has a price. */
  costUsd: number | null;
  inputUsd: number | null;
  /** Lost to misses, deliberate flushes apart. */
  avoidableUsd: number | null;
  /** Turns with counters but no price, which the dollar figures leave out. */
  unpriced: number;
}

/** When a thread's cached prefix runs out. Times are absolute, so a countdown is right after sleep. */
export interface Clock {
  thread: Thread;
  turn: Turn;
  /** `exact`: it ends then. `floor`: it lasts at least until then. `none`: no lifetime is promised. */
  promise: 'exact' | 'floor' | 'none';
  /** Soonest first; empty where nothing is promised. Tokens and dollars are what that expiry alone would cost. */
  tiers: { ttlMs: number; expiresAt: number; tokens: number; atStakeUsd: number | null }[];
  /** Tokens held in the cache, and how many of them the next turn can use if it changes as the last ones did. */
  tokens: number;
  reusableTokens: number;
  /** The prefix changes every turn, so staying warm saves little. */
  breaking: boolean;
  /** Empty while it waits for the user. */
  waitsFor: readonly ToolCall[];
}
