import { formatCount, formatDuration, formatShare, formatUsd } from '../format.js';
import type { Cause, Explanation, Turn } from '../turn.js';
import type { AnalysedTurn } from './analysed-turn.js';
import { capitalised, describeFault } from './wording.js';

const CAUSE_LABELS: Partial<Record<Cause, string>> = {
  'no-breakpoint': 'no breakpoint',
  'breakpoint-misplaced': 'marker misplaced',
  'server-edit': 'server edit',
  'below-minimum': 'below minimum',
};

/** Two or three words for a table. */
export function labelOf({ outcome, problem, verdict, cause, change, parent, prewarm }: Turn): string {
  if (outcome === 'error') return `error ${/^HTTP (\d+)/.exec(problem!)?.[1] ?? ''}`.trim();
  if (outcome === 'unreadable' || (outcome === 'aborted' && verdict !== 'miss')) return outcome;
  if (cause) return change?.kind === cause ? change.label : (CAUSE_LABELS[cause] ?? cause);
  if (verdict === 'unknown') return 'no counters';
  if (prewarm) return 'pre-warm';
  return verdict === 'cold' ? 'cold start' : parent ? 'hit' : 'warm start';
}

function evidenceOf(turn: AnalysedTurn): string[] {
  const { parent, usage, expiredForMs, gapMs, verdict, reusable, predictedRead, footprint } = turn;
  const missed = verdict === 'miss' && usage;
  const beyondChange =
    missed &&
    turn.change &&
    turn.cause !== 'expired' &&
    (predictedRead ?? 0) - usage.read > footprint.rules.tolerance + reusable / 4;
  return [
    missed &&
      parent &&
      parent.left > 0 &&
      `Turn ${parent.index + 1} left ${formatCount(reusable)} tokens in the cache, and this turn read ${formatCount(usage.read)}.`,
    missed &&
      expiredForMs !== null &&
      `It began ${formatDuration(turn.startedAt - parent!.startedAt)} after turn ${parent!.index + 1} began, and the entry had run out ${formatDuration(expiredForMs)} earlier.`,
    missed &&
      expiredForMs === null &&
      turn.cause === 'unexplained' &&
      gapMs !== null &&
      `Only ${formatDuration(gapMs)} had passed since the last reply.`,
    beyondChange && `By the known rules about ${formatCount(predictedRead!)} tokens should still have been read.`,
    verdict === 'hit' &&
      expiredForMs !== null &&
      `The entry outlived its promised lifetime by ${formatDuration(expiredForMs)}.`,
    turn.retry && 'It repeats a request that failed.',
    turn.summed && 'Its counters add up several server-side tool rounds, so they overstate the prompt.',
  ].filter((line) => typeof line === 'string');
}

function sentenceOf(turn: AnalysedTurn): [sentence: string, fix?: string] {
  const { outcome, problem, verdict, cause, change, usage, parent, lostTokens, lostUsd } = turn;
  if (outcome === 'unreadable') return [`The request was forwarded as it was, but cannot be analysed. ${problem}`];
  if (outcome === 'error') return [`The request failed. ${problem}`];
  if (outcome === 'aborted' && verdict !== 'miss') return [problem!];
  if (cause) {
    const { happened, fix } = describeFault(turn, cause, change?.kind === cause ? change : null);
    if (verdict === 'cold') return [`Nothing was cached: ${happened}.`];
    const tokens = `${formatCount(lostTokens)} ${parent?.left ? 'cached' : 'unchanged'} tokens`;
    return [
      `${capitalised(happened)}, so ${tokens} were paid for again${lostUsd === null ? '' : ` (${formatUsd(lostUsd)})`}.`,
      fix,
    ];
  }
  if (!usage) {
    const changed = change ? ` ${capitalised(change.summary)}, which breaks the prefix.` : '';
    const streamed = turn.dialect === 'openai-chat' && turn.rawUsage === null && turn.firstByteAt !== null;
    const fix = change
      ? describeFault(turn, change.kind, change).fix
      : streamed
        ? 'For a streamed Chat request, set stream_options.include_usage.'
        : undefined;
    return [
      `${turn.rawUsage ? 'The counters do not say' : 'There are no counters to say'} what was read from the cache.${changed}`,
      fix,
    ];
  }
  const read = `${formatCount(usage.read)} tokens, ${formatShare(usage.read / usage.prompt)} of the prompt`;
  if (verdict === 'cold') {
    const written = usage.write ? ` It wrote ${formatCount(usage.write)} tokens for the next turn.` : '';
    return [`Nothing was in the cache for this ${turn.prewarm ? 'pre-warm' : 'request'} yet.${written}`];
  }
  if (turn.prewarm) return [`This pre-warm read ${read}, and so renewed the cache.`];
  if (!parent) return [`It starts a thread, and still read ${read}, which an earlier request had cached.`];
  const harmless = change ? ` ${capitalised(change.summary)}, but the counters show that it cost nothing.` : '';
  return [`It read what turn ${parent.index + 1} left: ${read}.${harmless}`];
}

export function explainTurn(turn: Turn): Explanation {
  const [sentence, fix = null] = sentenceOf(turn as AnalysedTurn);
  return { label: labelOf(turn), sentence, fix, evidence: evidenceOf(turn as AnalysedTurn) };
}
