import type { Cause, Totals, Turn } from '../turn.js';

export const NO_TOTALS: Totals = {
  turns: 0,
  misses: 0,
  prompt: 0,
  read: 0,
  write: 0,
  output: 0,
  readShare: null,
  costUsd: null,
  inputUsd: null,
  avoidableUsd: null,
  unpriced: 0,
};

/** A flush that the agent meant is no waste. */
export function isDeliberate(cause: Cause | null): boolean {
  return cause === 'compaction';
}

const plus = (sum: number | null, usd: number | null): number | null => (usd === null ? sum : (sum ?? 0) + usd);

export function addToTotals(totals: Totals, { usage, verdict, cause, costUsd, inputUsd, lostUsd }: Turn): Totals {
  const prompt = totals.prompt + (usage?.prompt ?? 0);
  const read = totals.read + (usage?.read ?? 0);
  return {
    turns: totals.turns + 1,
    misses: totals.misses + Number(verdict === 'miss'),
    prompt,
    read,
    write: totals.write + (usage?.write ?? 0),
    output: totals.output + (usage?.output ?? 0),
    readShare: prompt > 0 ? read / prompt : null,
    costUsd: plus(totals.costUsd, costUsd),
    inputUsd: plus(totals.inputUsd, inputUsd),
    avoidableUsd: plus(totals.avoidableUsd, lostUsd !== null && isDeliberate(cause) ? 0 : lostUsd),
    unpriced: totals.unpriced + Number(usage !== null && costUsd === null),
  };
}
