/** Two sessions side by side. All of it survives JSON, and any string may hold captured text. */
import type { Figures } from '../core/compare/figures.js';
import type { FindingFate } from '../core/compare/findings.js';
import type { Cause } from '../core/turn.js';
import type { ChangeDetail } from './protocol.js';

/** One figure of both runs, ready to print. */
export interface Measure {
  label: string;
  before: string;
  after: string;
  /** As in `+52 points` or `−83%`; empty where either side is unknown. */
  difference: string;
  /** Null where the difference is too small to tell, or neither good nor bad. */
  trend: 'better' | 'worse' | null;
}

/** Consecutive turns, one alone in a short run, in prompt tokens per turn. */
export interface Stretch {
  firstTurn: number;
  lastTurn: number;
  prompt: number;
  read: number;
  lost: number;
}

export interface FindingCost {
  turns: number;
  savesUsd: number | null;
}

export interface ComparedFinding {
  state: FindingFate['state'];
  cause: Cause;
  title: string;
  path: string | null;
  before: FindingCost | null;
  after: FindingCost | null;
}

export interface Comparison {
  before: Figures;
  after: Figures;
  measures: Measure[];
  stretches: { before: Stretch[]; after: Stretch[] };
  findings: ComparedFinding[];
  /** Where the two opening prompts part. `tokens` is the size of the later one. */
  parting: { sentence: string; change: (ChangeDetail & { tokens: number }) | null };
}
