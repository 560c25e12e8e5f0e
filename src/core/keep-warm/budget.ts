import { formatUsd } from '../format.js';
import type { Quote } from './quote.js';

/** What the user agreed to. */
export interface Order extends Quote {
  repeat: boolean;
  capUsd: number;
}

/** Sums of prices differ in their last bits. */
const ROUNDING_USD = 1e-9;

/** Why no further pre-warm is due, as a sentence; null if one is. */
export function reasonToStop(
  { repeat, capUsd, eachUsd, breakEven }: Order,
  sent: number,
  spentUsd: number,
): string | null {
  if (!repeat && sent > 0) return 'The cache is renewed.';
  // Written so that a cap which is not a number stops it too.
  if (!(spentUsd + eachUsd <= capUsd + ROUNDING_USD)) return `Another would pass the cap of ${formatUsd(capUsd)}.`;
  return sent >= breakEven ? 'It reached break-even: another would cost more than the miss that it prevents.' : null;
}
