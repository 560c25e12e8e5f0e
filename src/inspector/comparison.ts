import type { Session } from '../core/analysis/session.js';
import { figuresOf, type Figures } from '../core/compare/figures.js';
import { findingFates } from '../core/compare/findings.js';
import { findParting } from '../core/compare/parting.js';
import { formatCount, formatDuration, formatShare, formatTokens, formatUsd } from '../core/format.js';
import type { Finding, Turn } from '../core/turn.js';
import { foldedDiff } from './page/folded-diff.js';
import type { Comparison, FindingCost, Measure, Stretch } from './protocol-compare.js';

const MOST_STRETCHES = 120;

interface MeasureRule {
  key: keyof Figures;
  label: string;
  format: (value: number) => string;
  /** 1 where more is better, -1 where less is, 0 where neither. */
  good: number;
  /** Differences up to this, in the figure's own unit, are no trend. */
  noise: number;
}

const MEASURES: MeasureRule[] = [
  { key: 'readShare', label: 'Read from cache', format: formatShare, good: 1, noise: 0.005 },
  { key: 'costPerTurnUsd', label: 'Cost per turn', format: formatUsd, good: -1, noise: 0.0001 },
  { key: 'avoidablePerTurnUsd', label: 'Avoidable per turn', format: formatUsd, good: -1, noise: 0.0001 },
  { key: 'firstByteMs', label: 'Median first token', format: formatDuration, good: -1, noise: 50 },
  { key: 'misses', label: 'Misses', format: formatCount, good: -1, noise: 0 },
  { key: 'promptPerTurn', label: 'Prompt per turn', format: formatTokens, good: 0, noise: 0 },
];

function measure({ key, label, format, good, noise }: MeasureRule, before: Figures, after: Figures): Measure {
  const [from, to] = [before[key], after[key]];
  const shown = { label, before: from === null ? '–' : format(from), after: to === null ? '–' : format(to) };
  if (from === null || to === null) return { ...shown, difference: '', trend: null };
  const step = Math.abs(to - from);
  const size =
    key === 'readShare'
      ? `${Math.round(step * 100)} points`
      : key === 'misses' || from === 0
        ? format(step)
        : `${formatCount((step / from) * 100)}%`;
  if (step === 0 || /^0[ %]/.test(size)) return { ...shown, difference: 'same', trend: null };
  const trend = good === 0 || step <= noise ? null : (to - from) * good > 0 ? 'better' : 'worse';
  return { ...shown, difference: `${to > from ? '+' : '−'}${size}`, trend };
}

function stretchesOf(turns: readonly Turn[], size: number): Stretch[] {
  return Array.from({ length: Math.ceil(turns.length / size) }, (_, index) => {
    const group = turns.slice(index * size, (index + 1) * size);
    const mean = (tokens: (turn: Turn) => number): number =>
      Math.round(group.reduce((sum, turn) => sum + tokens(turn), 0) / group.length);
    return {
      firstTurn: group[0]!.index,
      lastTurn: group.at(-1)!.index,
      prompt: mean((turn) => turn.tokens),
      read: mean((turn) => turn.usage?.read ?? 0),
      lost: mean((turn) => turn.lostTokens),
    };
  });
}

function costOf(finding: Finding | null): FindingCost | null {
  return finding && { turns: finding.turns.length, savesUsd: finding.savesUsd };
}

export function compareSessions(earlier: Session, later: Session): Comparison {
  const [before, after] = [figuresOf(earlier), figuresOf(later)];
  const { sentence, difference } = findParting(earlier, later);
  const size = Math.ceil(Math.max(1, before.turns, after.turns) / MOST_STRETCHES);
  return {
    before,
    after,
    measures: MEASURES.map((rule) => measure(rule, before, after)),
    stretches: { before: stretchesOf(earlier.turns, size), after: stretchesOf(later.turns, size) },
    findings: findingFates(earlier.findings(), later.findings()).map(({ state, finding, ...sides }) => ({
      state,
      cause: finding.cause,
      title: finding.title,
      path: finding.path,
      before: costOf(sides.before),
      after: costOf(sides.after),
    })),
    parting: {
      sentence,
      change: difference && {
        ...difference.change,
        tokens: difference.tokens,
        diff: foldedDiff(difference.before, difference.after, 3),
      },
    },
  };
}
