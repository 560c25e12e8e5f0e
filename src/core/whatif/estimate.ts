import { PrefixCache } from '../cache/prefix-cache.js';
import { inputUsdOf } from '../cache/rates.js';
import type { BreakEven } from './answers.js';
import { writeBreakEvens } from './break-even.js';
import type { Offer } from './models.js';

/** In tokens. The first request is the preamble and one step. */
export interface Loop {
  preamble: number;
  step: number;
  steps: number;
}

/** Input alone, at list prices. */
interface Estimate {
  promptTokens: number;
  readTokens: number;
  uncachedUsd: number;
  cachedUsd: number;
  /** As many uncached tokens would cost `cachedUsd`. */
  billedLikeTokens: number;
  breakEvens: BreakEven[];
}

/** Prices a loop that only appends, marks the end of each request and never waits long enough to expire. */
export function estimate({ preamble, step, steps }: Loop, { rules, price }: Offer): Estimate {
  const cache = new PrefixCache();
  const totals = { promptTokens: 0, readTokens: 0, uncachedUsd: 0, cachedUsd: 0, billedLikeTokens: 0 };
  for (let turn = 0; turn < steps; turn++) {
    const tokens = preamble + (turn + 1) * step;
    const footprint = {
      rules,
      startedAt: NaN,
      availableAt: NaN,
      tokens,
      output: 0,
      points: [{ position: turn + 1, reach: turn, tokens, ttlMs: rules.ttlMs }],
      links: turn === 0 ? [] : [{ turn: turn - 1, position: turn, shift: 0, tokens: tokens - step }],
    };
    const hit = cache.lookUp(footprint);
    const usage = cache.quote(footprint, hit);
    cache.store(footprint, hit);
    const rates = price(tokens);
    const usd = inputUsdOf(usage, rates);
    totals.promptTokens += tokens;
    totals.readTokens += usage.read;
    totals.uncachedUsd += tokens * rates.input;
    totals.cachedUsd += usd;
    totals.billedLikeTokens += rates.input > 0 ? usd / rates.input : 0;
  }
  const breakEvens = writeBreakEvens(rules, price(preamble));
  return { ...totals, billedLikeTokens: Math.round(totals.billedLikeTokens), breakEvens };
}
