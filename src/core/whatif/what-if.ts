import type { AnalysedTurn } from '../analysis/analysed-turn.js';
import type { Step } from '../analysis/replay.js';
import type { Session } from '../analysis/session.js';

import type { Cumulative, WhatIf } from './answers.js';
import { breakEvensOf } from './break-even.js';
import { latencyOf } from './latency.js';
import type { Offer } from './models.js';
import { type Outcome, outcomeOf } from './outcome.js';
import { type Subject, tryPolicies } from './policies.js';
import { rank, recommend } from './ranking.js';
import { reproductionOf } from './reproduction.js';
import { TIMELESS, without } from './scenarios.js';
import { sample } from './series.js';

interface WhatIfOptions {
  /** Another model to price the session on. */
  offer?: Offer;
  /** The counters come from the stand-in provider. */
  standIn?: boolean;
}

const CUMULATIVE_POINTS = 200;

function mainTurn(turns: readonly AnalysedTurn[]): AnalysedTurn | undefined {
  const threads = new Map<number, { newest: AnalysedTurn; tokens: number }>();
  for (const turn of turns) {
    if (turn.tokens === 0 || (!turn.usage && turn.outcome !== 'complete')) continue;
    threads.set(turn.thread.index, {
      newest: turn,
      tokens: turn.tokens + (threads.get(turn.thread.index)?.tokens ?? 0),
    });
  }
  return [...threads.values()].sort((a, b) => b.tokens - a.tokens)[0]?.newest;
}

function cumulativeOf({ turns, findings, unexplained }: Subject, asRan: Outcome, uncached: Outcome): Cumulative {
  const priced = asRan.inputUsd !== null;
  const amount = ({ usage, inputUsd }: Step): number =>
    priced ? (inputUsd ?? 0) : usage ? usage.prompt - usage.read : 0;
  const shown = sample([...turns.keys()], CUMULATIVE_POINTS);
  const running = ({ steps }: Outcome): number[] => {
    let total = 0;
    const totals = steps.map((step) => (total += amount(step)));
    return shown.map((index) => totals[index]!);
  };
  return {
    unit: priced ? 'usd' : 'tokens',
    turns: shown,
    uncached: running(uncached),
    actual: running(asRan),
    ideal: running(outcomeOf(turns, { ...without([...findings, ...unexplained]), ...TIMELESS })),
  };
}

/** Replays a session under each policy. Null until it has a turn that was answered. */
export function whatIf(session: Session, { offer, standIn = false }: WhatIfOptions = {}): WhatIf | null {
  const { turns } = session;
  const main = mainTurn(turns);
  if (!main) return null;
  const faults = session.findings().filter(({ deliberate }) => !deliberate);
  const unexplained = faults.filter(({ cause }) => cause === 'unexplained');
  const subject = { turns, main, findings: faults.filter((finding) => !unexplained.includes(finding)), unexplained };
  const { tried, skipped } = tryPolicies(subject);
  const asRan = tried[0]!.outcome;
  return {
    ...rank(subject, tried, offer),
    skipped,
    recommendation: recommend(subject, tried),
    reproduction: reproductionOf(turns, asRan, standIn),
    cumulative: cumulativeOf(subject, asRan, tried.find(({ id }) => id === 'no-caching')!.outcome),
    latency: latencyOf(turns.filter(({ model }) => model === main.model)),
    breakEvens: breakEvensOf(turns, main),
  };
}
