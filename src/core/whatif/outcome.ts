import type { AnalysedTurn } from '../analysis/analysed-turn.js';
import { Replay, type Scenario, type Step } from '../analysis/replay.js';
import { ROUNDING, sum } from './series.js';

/** A whole session under one scenario. */
export interface Outcome {
  /** One for each turn. */
  steps: Step[];
  promptTokens: number;
  readTokens: number;
  /** Over the turns that have a price; null where none has. */
  inputUsd: number | null;
}

export function outcomeOf(turns: readonly AnalysedTurn[], scenario: Scenario): Outcome {
  const replay = new Replay(scenario);
  const steps = turns.map((turn) => replay.play(turn));
  return {
    steps,
    promptTokens: sum(steps, ({ usage }) => usage?.prompt ?? 0),
    readTokens: sum(steps, ({ usage }) => usage?.read ?? 0),
    inputUsd: steps.some(({ inputUsd }) => inputUsd !== null) ? replay.inputUsd : null,
  };
}

/** What a policy tries to lower: the input cost or, without prices, the tokens computed. */
export function burden({ inputUsd, promptTokens, readTokens }: Omit<Outcome, 'steps'>): number {
  return inputUsd ?? promptTokens - readTokens;
}

/** The earliest of those that cost least. */
export function cheapest<T extends { outcome: Outcome }>(tried: readonly T[]): T {
  return tried.reduce((best, one) => (burden(one.outcome) < burden(best.outcome) - ROUNDING ? one : best));
}
