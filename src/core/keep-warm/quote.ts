import type { AnalysedTurn } from '../analysis/analysed-turn.js';
import type { Rates } from '../cache/rates.js';
import { formatDuration, formatTokens, formatUsd, plural } from '../format.js';
import type { Clock } from '../turn.js';
import { NO_PREWARM, type Refusal } from './prewarm.js';

/** What keeping one thread warm costs and saves, at list prices. */
export interface Quote {
  eachUsd: number;
  /** What the expiry would cost. */
  missUsd: number;
  /** How many pre-warms cost no more than that. */
  breakEven: number;
  intervalMs: number;
  ttlMs: number;
  expiresAt: number;
  /** A pre-warm that reads fewer tokens has not renewed the prefix. */
  leastRead: number;
  rates: Rates;
  sentence: string;
}

/** Leaves time for a large request to reach the provider before the entry runs out. */
export function prewarmIntervalMs(ttlMs: number): number {
  return ttlMs - Math.min(30_000, ttlMs / 2);
}

function hasPrewarm({ provider, dialect, url, footprint }: AnalysedTurn): boolean {
  if (dialect === 'anthropic') return provider === 'anthropic';
  const current = (provider === 'openai' || provider === 'azure') && footprint.rules.writes === 'implicit';
  return current && dialect === 'openai-responses' && !/\/compact\b/.test(url);
}

export function quoteKeepWarm(clock: Clock, now: number): Quote | Refusal {
  const turn = clock.turn as AnalysedTurn;
  const { rates } = turn;
  const [soonest] = clock.tiers;
  if (!hasPrewarm(turn) || !soonest) return { refusal: NO_PREWARM };
  if (clock.breaking)
    return { refusal: 'The prefix changes every turn, so the next turn would miss anyway. Fix that first.' };
  const { ttlMs, expiresAt, atStakeUsd: missUsd } = soonest;
  if (now >= expiresAt) return { refusal: 'The lifetime has run out, so a pre-warm could cost as much as the miss.' };
  if (!rates || missUsd === null)
    return { refusal: 'The price of this model is not known, so no cap could be kept. Name it in the settings.' };
  const eachUsd = clock.tokens * rates.read + Math.max(0, turn.tokens - clock.tokens) * rates.input;
  const breakEven = missUsd > 0 ? Math.min(1000, Math.floor(missUsd / eachUsd)) : 0;
  if (breakEven < 1) {
    return { refusal: `A pre-warm would cost ${formatUsd(eachUsd)}, and the expiry only ${formatUsd(missUsd)}.` };
  }
  const sentence =
    `A pre-warm reads ${formatTokens(clock.tokens)} tokens for ${formatUsd(eachUsd)} and renews them for ${formatDuration(ttlMs)}. ` +
    `An expiry costs ${formatUsd(missUsd)}, as much as ${plural(breakEven, 'pre-warm')}.`;
  const leastRead = clock.tokens - turn.footprint.rules.tolerance;
  return {
    eachUsd,
    missUsd,
    breakEven,
    intervalMs: prewarmIntervalMs(ttlMs),
    ttlMs,
    expiresAt,
    leastRead,
    rates,
    sentence,
  };
}
