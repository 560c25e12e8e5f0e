import { HOUR } from '../dialects/shared.js';
import type { Usage } from '../exchange.js';
import type { PriceSetting } from '../settings.js';

// Apart from prices.ts, so that the recorder can price a reply without carrying the price lists.

/** Dollars per token. A write's rate replaces the input rate. */
export type Rates = Required<PriceSetting>;

export function scaled({ input, read, write, longWrite, output }: Rates, factor: number, outputFactor = factor): Rates {
  return {
    input: input * factor,
    read: read * factor,
    write: write * factor,
    longWrite: longWrite * factor,
    output: output * outputFactor,
  };
}

export function writeRate(rates: Rates, ttlMs: number | null): number {
  return ttlMs !== null && ttlMs >= HOUR ? rates.longWrite : rates.write;
}

export function inputUsdOf({ prompt, read, write, writes }: Usage, rates: Rates): number {
  let usd = read * rates.read + (prompt - read - (write ?? 0)) * rates.input;
  let unsplit = write ?? 0;
  for (const { ttlMs, tokens } of writes ?? []) {
    const counted = Math.min(tokens, unsplit);
    usd += counted * writeRate(rates, ttlMs);
    unsplit -= counted;
  }
  return usd + unsplit * rates.write;
}

/** What these tokens cost over a read, at the average rate of all that the turn did not read. */
export function lostUsdOf(lostTokens: number, usage: Usage, rates: Rates): number | null {
  if (lostTokens === 0) return 0;
  // The list names no price for a read.
  if (rates.read === rates.input) return null;
  const paidRate = (inputUsdOf(usage, rates) - usage.read * rates.read) / (usage.prompt - usage.read);
  return lostTokens * (paidRate - rates.read);
}
