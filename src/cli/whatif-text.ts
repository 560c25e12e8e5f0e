import type { PrefixTree } from '../core/engines/prefix-tree.js';
import type { EngineStudy } from '../core/engines/study.js';
import {
  formatBytes,
  formatCount,
  formatDuration,
  formatShare,
  formatTokens,
  formatUsd,
  plural,
} from '../core/format.js';
import type { BreakEven, Projection, WhatIf } from '../core/whatif/answers.js';
import { columns } from './columns.js';

const TREE_WIDTH = 48;

const percent = (share: number): string => `${(share * 100).toFixed(1)}%`;

export function breakEvenLines(breakEvens: BreakEven[]): string[] {
  if (breakEvens.length === 0) return [];
  return ['', 'Break-even', ...breakEvens.map(({ title, figure, detail }) => `  ${title} ${figure}. ${detail}`)];
}

export function projectionLines({ sessionsPerDay, promptTokensPerDay, rows }: Projection): string[] {
  const heading = `At ${plural(sessionsPerDay, 'session')} a day: ${formatTokens(promptTokensPerDay)} prompt tokens`;
  const priced = rows.filter((row) => row.usdPerDay !== null);
  const table = priced.map((row) => [row.title, formatUsd(row.usdPerDay), formatUsd(row.usdPerMonth)]);
  return ['', heading, ...(priced.length > 0 ? columns([['', 'a day', '30 days'], ...table]) : [])];
}

export function whatIfLines({
  policies,
  skipped,
  recommendation,
  reproduction,
  cumulative,
  latency,
  breakEvens,
}: WhatIf): string[] {
  const rows = policies.map((policy) => [
    policy.title,
    policy.figure,
    policy.change,
    formatShare(policy.readTokens / policy.promptTokens),
    policy.id === recommendation.policy ? '← recommended' : '',
  ]);
  const phases = latency?.phases;
  return [
    reproduction.sentence,
    '',
    ...columns([['Policy', cumulative.unit === 'usd' ? 'cost' : 'computed', 'change', 'read', ''], ...rows], 3),
    ...skipped.map(({ titles, reason }) => `  Not simulated: ${titles.join('; ')}. ${reason}`),
    '',
    recommendation.title,
    `  ${recommendation.sentence}`,
    ...breakEvenLines(breakEvens),
    ...(latency ? ['', 'Time to first token', `  ${latency.sentence}`] : []),
    ...(phases
      ? [`  Measured: prefill ${formatDuration(phases.prefillMs)}, decode ${formatDuration(phases.decodeMs)}.`]
      : []),
  ];
}

function treeLines({ branches, omitted }: PrefixTree): string[] {
  const longest = Math.max(1, ...branches.map(({ to }) => to));
  const at = (tokens: number): number => Math.round((tokens / longest) * TREE_WIDTH);
  const rows = branches.map(({ parent, from, warmTo, to, label, turn }) => {
    const bar = '█'.repeat(at(warmTo) - at(from)) + '░'.repeat(at(to) - at(warmTo)) || (warmTo > from ? '█' : '░');
    return [`${label} #${turn + 1}`, formatTokens(to), `${(parent === null ? '' : '└').padStart(at(from) + 1)}${bar}`];
  });
  const more = omitted.branches > 0 ? [`  and ${plural(omitted.branches, 'shorter branch', 'shorter branches')}`] : [];
  return ['Prefix tree at the end (█ warm, ░ evicted)', ...columns(rows, 1), ...more];
}

export function engineLines(study: EngineStudy): string[] {
  const { label, capacityTokens, totals, capacities, curves, fits, memoryBytes, warning } = study;
  const { name, caveat } = fits[0]!;
  const capacity =
    capacityTokens === null
      ? 'no limit'
      : `${formatCount(capacityTokens)} tokens (${formatBytes(memoryBytes)} for ${name})`;
  return [
    `${label}, with ${capacity}`,
    `  Reads ${formatCount(totals.readTokens)} of ${formatCount(totals.promptTokens)} prompt tokens: ${percent(totals.hitRate)}` +
      (capacityTokens === null ? '.' : `, against ${percent(study.unlimitedHitRate)} with no limit.`),
    `  ${formatTokens(study.neededTokens)} tokens are enough to hold every request and keep 99% of the possible reads.`,
    ...(warning ? [`  ${warning}`] : []),
    '',
    ...columns([
      ['Capacity', ...curves.map((curve) => curve.label)],
      ...capacities.map((size, at) => [formatTokens(size), ...curves.map((curve) => percent(curve.hitRates[at]!))]),
    ]),
    '',
    ...columns([
      ['KV memory', 'a token', 'needed', `fit in ${formatBytes(memoryBytes)}`],
      ...fits.map((fit) => [
        `${fit.name} (${fit.attention})`,
        formatBytes(fit.bytesPerToken),
        formatBytes(fit.neededBytes),
        formatCount(fit.sessions),
      ]),
    ]),
    ...(caveat ? [`  ${name}: ${caveat}`] : []),
    '',
    ...treeLines(study.tree),
  ];
}
