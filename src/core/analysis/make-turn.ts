import { lostUsdOf } from '../cache/rates.js';
import type { Usage } from '../exchange.js';
import type { Thread } from '../turn.js';
import type { AnalysedTurn } from './analysed-turn.js';
import type { Measured } from './forecast.js';
import type { Observation } from './intake.js';
import type { Bill } from './vendors.js';
import type { Judgement } from './verdict.js';
import { warningsOf } from './warnings.js';

/** Shared, since a session may hold a hundred thousand turns. */
const NONE: readonly never[] = [];

/** Where a turn stands among the others. */
export interface Place {
  index: number;
  parent: AnalysedTurn | null;
  continues: AnalysedTurn | null;
  thread: Thread;
  retry: boolean;
}

/** What the cache did with a request, and why. */
export interface Assessment {
  usage: Usage | null;
  measured: Measured;
  judgement: Judgement;
  predictedRead: number | null;
  expiredForMs: number | null;
  serverEdit: string | null;
  explicitCache: string | null;
  left: number;
}

/** Only what was both cached and sent again can be lost: a dropped message is not paid for twice. */
function lostTokensOf({ usage, measured, judgement: { verdict, reusable, culprit } }: Assessment): number {
  if (verdict !== 'miss') return 0;
  const kept = culprit && measured.shape ? measured.unbrokenLink?.tokens : undefined;
  return Math.max(0, Math.min(reusable, measured.footprint.tokens, kept ?? Infinity) - usage!.read);
}

function gapAfter(parent: AnalysedTurn | null, startedAt: number): number | null {
  if (!parent || Number.isNaN(startedAt - parent.startedAt)) return null;
  return Math.max(0, startedAt - (parent.endedAt ?? parent.startedAt));
}

export function makeTurn(seen: Observation, place: Place, assessment: Assessment, bill: Bill): AnalysedTurn {
  const { exchange, prompt, reply, vendor } = seen;
  const { parent } = place;
  const { usage, measured, judgement } = assessment;
  const { footprint } = measured;
  const { culprit } = judgement;
  const changes = culprit && !measured.changes.includes(culprit) ? [culprit, ...measured.changes] : measured.changes;
  const lostTokens = lostTokensOf(assessment);
  const prewarm = Boolean(exchange.keepWarm ?? prompt?.facts.prewarm);
  // A pre-warm answers nothing, so its thread waits for what it waited for before.
  const waiting = prewarm ? parent : null;
  const callIds = reply.toolCalls.length > 0 ? reply.toolCalls.flatMap(({ id }) => id ?? []) : NONE;
  const warnings = prompt ? warningsOf(prompt, footprint, measured.layers, parent, usage) : NONE;
  return {
    index: place.index,
    file: exchange.file,
    entry: exchange.entry,
    url: exchange.url,
    dialect: seen.dialect,
    provider: vendor.provider,
    model: seen.model,
    body: seen.body,
    fidelity: !seen.body ? 'none' : exchange.rebuilt ? 'rebuilt' : 'exact',
    parent,
    thread: place.thread,
    outcome: seen.outcome,
    problem: seen.problem,
    retry: place.retry,
    prewarm,
    replyId: reply.id ?? null,
    callSite: exchange.callSite ?? null,
    startedAt: exchange.startedAt,
    firstByteAt: exchange.firstByteAt,
    endedAt: exchange.endedAt,
    gapMs: gapAfter(parent, exchange.startedAt),
    expiredForMs: assessment.expiredForMs,
    usage,
    rawUsage: reply.rawUsage ?? null,
    diagnosis: reply.diagnosis ?? null,
    toolCalls: waiting?.toolCalls ?? exchange.logged?.toolCalls ?? reply.toolCalls,
    tokens: footprint.tokens,
    layers: measured.layers,
    breakpoints: prompt?.showsMarkers ? footprint.points : NONE,
    predictedRead: assessment.predictedRead,
    reusable: judgement.reusable,
    verdict: judgement.verdict,
    cause: judgement.cause,
    changes: changes.length > 0 ? changes : NONE,
    change: culprit ?? changes[0] ?? null,
    warnings: warnings.length > 0 ? warnings : NONE,
    lostTokens,
    costUsd: bill.costUsd,
    inputUsd: bill.inputUsd,
    lostUsd: bill.rates && usage ? lostUsdOf(lostTokens, usage, bill.rates) : null,
    identity: seen.identity,
    shape: measured.shape,
    footprint,
    unbrokenLink: measured.unbrokenLink,
    left: assessment.left,
    summed: reply.summed === true && !reply.lastRound,
    rates: bill.rates,
    callIds: waiting?.callIds ?? callIds,
    output: reply.output?.length ? Buffer.from(JSON.stringify(reply.output)) : null,
    continues: place.continues,
    serverEdit: assessment.serverEdit,
    explicitCache: assessment.explicitCache,
  };
}
