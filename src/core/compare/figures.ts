import type { Session } from '../analysis/session.js';
import type { Turn } from '../turn.js';

/** What one run is judged by. Figures are per turn, since two runs are seldom equally long. Null where unknown. */
export interface Figures {
  turns: number;
  misses: number;
  readShare: number | null;
  promptPerTurn: number | null;
  costPerTurnUsd: number | null;
  avoidablePerTurnUsd: number | null;
  /** The median. */
  firstByteMs: number | null;
}

export function figuresOf({ totals, turns }: Session): Figures {
  const counted = turns.filter((turn) => turn.usage).length;
  const priced = counted - totals.unpriced;
  const per = (total: number | null, count: number): number | null =>
    total === null || count === 0 ? null : total / count;
  return {
    turns: totals.turns,
    misses: totals.misses,
    readShare: totals.readShare,
    promptPerTurn: per(totals.prompt, counted),
    costPerTurnUsd: per(totals.costUsd, priced),
    avoidablePerTurnUsd: per(totals.avoidableUsd, priced),
    firstByteMs: median(turns.map(firstByteMs).filter(Number.isFinite)),
  };
}

/** NaN for a turn that says nothing of prefill: an error comes back fast, and a pre-warm generates no token. */
function firstByteMs(turn: Turn): number {
  return turn.outcome === 'complete' && !turn.prewarm ? (turn.firstByteAt ?? NaN) - turn.startedAt : NaN;
}

function median(values: number[]): number | null {
  const sorted = Float64Array.from(values).sort();
  return sorted.length === 0 ? null : (sorted[(sorted.length - 1) >> 1]! + sorted[sorted.length >> 1]!) / 2;
}
