/** The analysis in the protocol's terms. */
import { labelOf } from '../../core/analysis/explain.js';
import type { Session } from '../../core/analysis/session.js';
import { isDeliberate } from '../../core/analysis/totals.js';
import type { LayerSpan } from '../../core/prompt.js';
import type { Change, Clock, Finding, Turn } from '../../core/turn.js';
import type { Source } from '../../sources/source.js';
import type { ClockRow, FindingRow, Row, Status, Summary } from '../protocol.js';

/** A wait worth a line of its own even when the cache outlived it. */
const IDLE_MS = 120_000;
/** A bar is at most about this many pixels wide, so finer detail cannot be seen. */
const BAR_STEPS = 800;
const MOST_MARKS = 8;
const MOST_CLOCKS = 50;
/** After this long, that the cache has expired is no news. */
const STALE_MS = 86_400_000;

function visibleSpans({ layers, tokens }: Turn): LayerSpan[] {
  const spans: LayerSpan[] = [];
  for (const span of layers) {
    const last = spans.at(-1);
    const tooFine = spans.length >= MOST_MARKS && span.tokens < tokens / BAR_STEPS;
    if (last && (last.layer === span.layer || tooFine)) last.tokens += Math.round(span.tokens);
    else spans.push({ layer: span.layer, tokens: Math.round(span.tokens) });
  }
  return spans;
}

/** The one at fault first, then the rest in cache order. */
export function changesOf({ change, changes }: Turn): readonly Change[] {
  return change ? [change, ...changes.filter((other) => other !== change)] : changes;
}

export function rowOf(turn: Turn): Row {
  const { parent, gapMs, expiredForMs, firstByteAt } = turn;
  const startedAt = Number.isNaN(new Date(turn.startedAt).getTime()) ? null : turn.startedAt;
  const waited = gapMs !== null && (gapMs >= IDLE_MS || turn.cause === 'expired');
  return {
    index: turn.index,
    thread: turn.thread.index,
    parent: parent?.index ?? null,
    model: turn.model,
    startedAt,
    gapMs,
    firstByteMs: startedAt === null || firstByteAt === null ? null : firstByteAt - startedAt,
    tokens: turn.tokens,
    read: turn.usage?.read ?? null,
    lostTokens: turn.lostTokens,
    layers: visibleSpans(turn),
    breakpoints: turn.breakpoints.slice(-MOST_MARKS).map(({ tokens }) => Math.round(tokens)),
    changes: changesOf(turn)
      .slice(0, MOST_MARKS)
      .map(({ atToken }) => Math.round(atToken)),
    changeCount: turn.changes.length,
    verdict: turn.verdict,
    cause: turn.cause,
    deliberate: isDeliberate(turn.cause),
    label: labelOf(turn),
    outcome: turn.outcome,
    fidelity: turn.fidelity,
    retry: turn.retry,
    prewarm: turn.prewarm,
    costUsd: turn.costUsd,
    lostUsd: turn.lostUsd,
    idle: waited ? { waitedFor: parent?.toolCalls ?? [], expiredForMs } : null,
  };
}

export function findingRowOf(finding: Finding): FindingRow {
  const { key, cause, path, title, detail, fix, deliberate, lostTokens, savesUsd } = finding;
  const turns = finding.turns.map(({ index }) => index);
  return { key, cause, path, title, detail, fix, deliberate, lostTokens, savesUsd, turns, worst: finding.worst.index };
}

/** A side call is never continued, nor is a sub-agent that has given its answer. */
export function goesOn({ thread, waitsFor }: Clock): boolean {
  return thread.kind !== 'side-call' && (thread.kind !== 'sub-agent' || waitsFor.length > 0);
}

function clockRows(clocks: Clock[], now: number): ClockRow[] {
  return clocks
    .filter(goesOn)
    .sort((a, b) => b.turn.index - a.turn.index)
    .filter(
      ({ turn, tiers }, place) =>
        (place === 0 && now - turn.startedAt < STALE_MS) || tiers.some(({ expiresAt }) => expiresAt > now),
    )
    .slice(0, MOST_CLOCKS)
    .map((clock) => ({ ...clock, thread: clock.thread.index, turn: clock.turn.index }));
}

/** `now` is null for an export, which has no countdowns. */
export function summaryOf(
  { path, title, format, simulated, notices }: Pick<Source, 'path' | 'title' | 'format' | 'simulated' | 'notices'>,
  session: Session,
  status: Status,
  now: number | null,
): Summary {
  const clocks = now === null || status.state !== 'following' ? [] : clockRows(session.clocks(), now);
  return { path, title, format, simulated, notices, status, totals: session.totals, clocks, now };
}
