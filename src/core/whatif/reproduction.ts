import type { AnalysedTurn } from '../analysis/analysed-turn.js';
import { formatCount, formatUsd, plural } from '../format.js';
import type { Reproduction } from './answers.js';
import { type Outcome, outcomeOf } from './outcome.js';
import { sum } from './series.js';

/** Past this share of the input cost, or of the prompt tokens, the replay is not to be trusted. */
const MOST_ERROR = 0.1;

/**
 * Turns are matched by the cache model alone, which never sees a turn's own read. The totals are those of `asRan`,
 * which takes from the counters what no model can know.
 */
export function reproductionOf(turns: readonly AnalysedTurn[], asRan: Outcome, standIn: boolean): Reproduction {
  const counted = turns.filter(({ usage }) => usage);
  const { steps } = outcomeOf(turns, { modelOnly: true });
  const errorOf = ({ index, usage }: AnalysedTurn): number => Math.abs(steps[index]!.usage!.read - usage!.read);
  const off = counted.filter((turn) => errorOf(turn) > turn.footprint.rules.tolerance);
  const priced = counted.filter(({ index, inputUsd }) => inputUsd !== null && asRan.steps[index]!.inputUsd !== null);
  const figures = {
    turns: counted.length,
    matched: counted.length - off.length,
    reportedRead: sum(counted, ({ usage }) => usage!.read),
    simulatedRead: sum(counted, ({ index }) => asRan.steps[index]!.usage!.read),
    reportedUsd: priced.length > 0 ? sum(priced, ({ inputUsd }) => inputUsd!) : null,
    simulatedUsd: priced.length > 0 ? sum(priced, ({ index }) => asRan.steps[index]!.inputUsd!) : null,
    worstTurn: off.toSorted((a, b) => errorOf(b) - errorOf(a))[0]?.index ?? null,
  };
  if (counted.length === 0) {
    const sentence = 'No reply has counters, so token counts are estimates and the replay cannot be checked.';
    return { ...figures, doubtful: true, sentence };
  }

  const { matched, reportedRead, simulatedRead, reportedUsd, simulatedUsd } = figures;
  const promptTokens = sum(counted, ({ usage }) => usage!.prompt);
  const error = reportedUsd
    ? Math.abs(simulatedUsd! / reportedUsd - 1)
    : Math.abs(simulatedRead - reportedRead) / promptTokens;
  const doubtful = error > MOST_ERROR || sum(off, errorOf) > 3 * MOST_ERROR * promptTokens;
  const totals = reportedUsd
    ? `costs ${formatUsd(simulatedUsd)} in input, against ${formatUsd(reportedUsd)} by the counters`
    : `reads ${formatCount(simulatedRead)} tokens, against ${formatCount(reportedRead)} reported`;
  const sentences = [
    `The cache model reproduces the reported read on ${formatCount(matched)} of ${plural(counted.length, 'turn')}.`,
    `Replayed as it ran, the session ${totals}.`,
    doubtful && 'Take the other figures as rough.',
    standIn && 'The stand-in provider counts with the same model, so agreement proves nothing.',
  ];
  return { ...figures, doubtful, sentence: sentences.filter(Boolean).join(' ') };
}
