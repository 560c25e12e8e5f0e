import { changeTexts, findChanges } from '../../core/analysis/changes.js';
import { explainTurn } from '../../core/analysis/explain.js';
import type { Session } from '../../core/analysis/session.js';
import type { Body } from '../../core/bytes/body.js';
import { commonLength } from '../../core/bytes/compare.js';
import type { Change, Turn } from '../../core/turn.js';
import type { BlockRow, ChangeDetail, TurnDetails } from '../protocol.js';
import { foldedDiff } from './folded-diff.js';
import { changesOf } from './rows.js';

const MOST_CHANGES = 20;

export function changesBetween(session: Session, base: Turn, turn: Turn): readonly Change[] {
  if (base === turn.parent) return changesOf(turn);
  const [before, after] = [session.promptOf(base), session.promptOf(turn)];
  return before && after ? findChanges(before, after) : [];
}

/** How far `next` is known to repeat `base` from the way it is stored, with no byte read. */
function inheritedLength(base: Body, next: Body): number {
  if (next.base !== base) return 0;
  const own = next.pieces.findIndex((piece, index) => !('from' in piece) || piece.from !== next.starts[index]);
  return next.starts[own] ?? next.length;
}

/** Compares in growing steps, so that an early difference does not pay for the whole of both bodies. */
function firstDifference(a: Body, b: Body): number | null {
  const shared = Math.min(a.length, b.length);
  for (let start = inheritedLength(a, b), step = 64; start < shared; start += step, step *= 8) {
    const end = start + step;
    const same = start + commonLength(a.slice(start, end), 0, b.slice(start, end), 0);
    if (same < Math.min(end, shared)) return same;
  }
  return a.length === b.length ? null : shared;
}

function factsOf({ model, provider, dialect, url, replyId, callSite, file, entry }: Turn): [string, string][] {
  const facts = {
    Model: model,
    'Cache rules': provider,
    Dialect: dialect,
    URL: url,
    'Reply id': replyId,
    'Called from': callSite && `${callSite.file}:${callSite.line}`,
    // The name alone: details end up in exports, and a full path names its user.
    File: `${file.split(/[\\/]/).at(-1)}, entry ${entry}`,
  };
  return Object.entries(facts).filter((fact): fact is [string, string] => Boolean(fact[1]));
}

export function detailsOf(session: Session, turn: Turn, against: Turn | null, context: number): TurnDetails {
  const base = against ?? turn.parent;
  const changes = base ? changesBetween(session, base, turn) : [];
  const prompt = session.promptOf(turn);
  const basePrompt = base && changes.length > 0 ? session.promptOf(base) : null;
  const withDiff = (change: Change): ChangeDetail => {
    const { before, after } = basePrompt && prompt ? changeTexts(basePrompt, prompt, change) : change;
    return { ...change, diff: foldedDiff(before, after, context) };
  };
  return {
    index: turn.index,
    base: base?.index ?? null,
    explanation: explainTurn(turn),
    changes: changes.slice(0, MOST_CHANGES).map(withDiff),
    changeCount: changes.length,
    warnings: turn.warnings.map(({ message }) => message),
    diagnosis: turn.diagnosis,
    predictedRead: turn.predictedRead,
    reusable: turn.reusable,
    usage: turn.usage,
    rawUsage: turn.rawUsage ?? null,
    inputUsd: turn.inputUsd,
    toolCalls: turn.toolCalls,
    facts: factsOf(turn),
    bodyLength: turn.body?.length ?? null,
    baseLength: base?.body?.length ?? null,
    firstDifference: base?.body && turn.body ? firstDifference(base.body, turn.body) : null,
    blockCount: prompt?.blocks.length ?? 0,
  };
}

export function blocksOf(session: Session, turn: Turn): BlockRow[] {
  const prompt = session.promptOf(turn);
  if (!prompt) return [];
  return prompt.blocks.map(({ role, type, name, layers, tokens, markerTtlMs }, index) => ({
    role,
    type,
    name,
    layers: [...new Set(layers.map(({ layer }) => layer))],
    tokens: Math.round(tokens),
    markerTtlMs,
    ...prompt.locate(index),
  }));
}
