import type { AnalysedTurn } from '../analysis/analysed-turn.js';
import { type Rates, writeRate } from '../cache/rates.js';
import type { CacheRules } from '../cache/rules.js';
import { formatDuration, formatTokens, formatUsd, plural } from '../format.js';
import { prewarmIntervalMs } from '../keep-warm/quote.js';
import type { BreakEven } from './answers.js';
import { ROUNDING, sum } from './series.js';

/** Where the session never compacts, a summary is taken to be this share of the history, up to this size. */
const SUMMARY = { share: 0.1, mostTokens: 8000 };

const times = (rate: number, rates: Rates): string => `${Number((rate / rates.input).toPrecision(3))}×`;

/** The least whole number above `value`, whatever rounding did to it. */
const firstAbove = (value: number): number => Math.floor(value + ROUNDING) + 1;

function ofWrite(rates: Rates, ttlMs: number, tiered: boolean): BreakEven {
  const rate = writeRate(rates, tiered ? ttlMs : null);
  const value = rates.read < rates.input ? firstAbove((rate - rates.input) / (rates.input - rates.read)) : null;
  return {
    id: tiered ? `write-${formatDuration(ttlMs).replace(' ', '')}` : 'write',
    title: `A ${tiered ? `${formatDuration(ttlMs)} ` : ''}write pays after`,
    value,
    unit: 'reads',
    figure: value === null ? 'never' : plural(value, 'read'),
    detail: `Writing costs ${times(rate, rates)} the input rate, and each read ${times(rates.read, rates)}.`,
  };
}

export function writeBreakEvens(rules: CacheRules, rates: Rates): BreakEven[] {
  if (rates.input === 0) return [];
  if (rules.longTtlMs === undefined) return [ofWrite(rates, rules.ttlMs, false)];
  return [rules.ttlMs, rules.longTtlMs].map((ttlMs) => ofWrite(rates, ttlMs, true));
}

/** How many pre-warms together cost less than the miss that they prevent. */
export function affordablePrewarms(rates: Rates, ttlMs: number): number {
  return Math.max(0, Math.ceil((writeRate(rates, ttlMs) - rates.read) / rates.read - ROUNDING) - 1);
}

function ofKeepingWarm(rates: Rates, ttlMs: number): BreakEven {
  const prewarms = affordablePrewarms(rates, ttlMs);
  const interval = prewarmIntervalMs(ttlMs);
  const value = prewarms * interval + ttlMs;
  return {
    id: 'keep-warm',
    title: 'Keeping warm pays for gaps up to',
    value,
    unit: 'ms',
    figure: formatDuration(value),
    detail: `Up to ${plural(prewarms, 'pre-warm')}, one every ${formatDuration(interval)}, cost less than writing the prefix again.`,
  };
}

/** The start of a prompt that a compaction leaves alone. Without a body, the thread's first prompt stands for it. */
function keptTokens(turns: readonly AnalysedTurn[], { shape, layers, thread }: AnalysedTurn): number {
  if (!shape) return turns.find((turn) => turn.thread === thread && turn.tokens > 0)!.tokens;
  return sum(layers, ({ layer, tokens }) => (layer < 3 ? tokens : 0));
}

/** A summary is paid for once. After that each turn reads it in place of the history. */
function ofCompacting(turns: readonly AnalysedTurn[], main: AnalysedTurn, rates: Rates, ttlMs: number): BreakEven[] {
  const history = main.tokens - keptTokens(turns, main);
  if (history <= 0) return [];
  const compacted = turns.findLast(
    ({ thread, changes }) => thread === main.thread && changes.some(({ kind }) => kind === 'compaction'),
  );
  const seen = compacted ? compacted.tokens - keptTokens(turns, compacted) : 0;
  const summary = seen > 0 ? seen : Math.round(Math.min(history * SUMMARY.share, SUMMARY.mostTokens));
  const once = main.tokens * rates.read + summary * (rates.output + writeRate(rates, ttlMs) - rates.read);
  const perTurn = (history - summary) * rates.read;
  const value = perTurn > 0 ? firstAbove(once / perTurn) : null;
  const saving = value === null ? 'saves nothing' : `saves ${formatUsd(perTurn)} a turn against appending`;
  const size = `${formatTokens(summary)} (${seen > 0 ? 'as its last one' : 'assumed'})`;
  return [
    {
      id: 'compaction',
      title: 'Compacting now pays after',
      value,
      unit: 'turns',
      figure: value === null ? 'never' : plural(value, 'turn'),
      detail: `Turning ${formatTokens(history)} tokens of history into a summary of ${size} costs ${formatUsd(once)} and ${saving}.`,
    },
  ];
}

/** At the prices and size of the turn `main`. */
export function breakEvensOf(turns: readonly AnalysedTurn[], main: AnalysedTurn): BreakEven[] {
  const { rates } = main;
  if (!rates) return [];
  const { rules, points } = main.footprint;
  const ttlMs = points.at(-1)?.ttlMs ?? rules.ttlMs;
  return [
    ...writeBreakEvens(rules, rates),
    ...(rules.longTtlMs && rates.read > 0 ? [ofKeepingWarm(rates, ttlMs)] : []),
    ...ofCompacting(turns, main, rates, rules.longTtlMs ? ttlMs : 0),
  ];
}
