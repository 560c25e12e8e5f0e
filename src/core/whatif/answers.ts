import type { Latency } from './latency.js';

/** The session replayed under one policy. Dollars are list prices, null where unknown. */
export interface PolicyResult {
  id: string;
  title: string;
  detail: string;
  promptTokens: number;
  readTokens: number;
  inputUsd: number | null;
  /** Input and output. */
  costUsd: number | null;
  /** Against the replay as it ran; negative where it costs more. */
  savesUsd: number | null;
  /** What it is ranked by: `costUsd` or, where the session has no prices, the tokens computed. */
  amount: number;
  /** `amount`, and its difference from the session as it ran, as text. */
  figure: string;
  change: string;
}

/** The replay as it ran, held against the provider's counters. */
export interface Reproduction {
  /** Turns with counters, and how many of them the replay reads within the provider's granularity. */
  turns: number;
  matched: number;
  reportedRead: number;
  simulatedRead: number;
  reportedUsd: number | null;
  simulatedUsd: number | null;
  /** Index of the turn that is furthest off, unless all match. */
  worstTurn: number | null;
  /** Far enough off that the other figures deserve doubt. */
  doubtful: boolean;
  sentence: string;
}

/** Running totals after each of `turns`, which are indices. */
export interface Cumulative {
  /** Input cost or, without prices, the prompt tokens not read from the cache. */
  unit: 'usd' | 'tokens';
  turns: number[];
  uncached: number[];
  actual: number[];
  ideal: number[];
}

export interface BreakEven {
  id: string;
  title: string;
  /** Null where it never pays. */
  value: number | null;
  unit: 'reads' | 'turns' | 'ms';
  /** The value with its unit. */
  figure: string;
  detail: string;
}

export interface Projection {
  sessionsPerDay: number;
  promptTokensPerDay: number;
  rows: { title: string; usdPerDay: number | null; usdPerMonth: number | null }[];
}

/** Everything here is simulated, but for the reported counters and times that it is held against. */
export interface WhatIf {
  /** The cheapest first or, without prices, the one that reads most. */
  policies: PolicyResult[];
  /** Policies that this session cannot answer, grouped by reason. */
  skipped: { titles: string[]; reason: string }[];
  recommendation: { policy: string; title: string; sentence: string };
  reproduction: Reproduction;
  cumulative: Cumulative;
  latency: Latency | null;
  breakEvens: BreakEven[];
  /** Which turns the dollars cover. */
  priceNote: string;
}
