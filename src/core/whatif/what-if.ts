import type { AnalysedTurn } from '../analysis/analysed-turn.js';
import type { Step } from '../analysis/replay.js';
import type { Session } from '../analysis/session.js';
import { formatShare, formatTokens, formatUsd, plural } from '../format.js';
import type { Cumulative, PolicyResult, WhatIf } from './answers.js';
import { breakEvensOf } from './break-even.js';
import { latencyOf } from './latency.js';
import type { Offer } from './models.js';
import { burden, cheapest, type Outcome, outcomeOf } from './outcome.js';
import { type Subject, type Tried, tryPolicies } from './policies.js';
import { reproductionOf } from './reproduction.js';
import { movedTo, TIMELESS, without } from './scenarios.js';
import { ROUNDING, sample, sum } from './series.js';

export interface WhatIfOptions {
  /** Another model to price the session on. */
  offer?: Offer;
  /** The counters come from the stand-in provider. */
  standIn?: boolean;
}

/** A smaller share of the input is not worth a change. */
const LEAST_SAVING = 0.02;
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

function recommend(tried: Tried[]): WhatIf['recommendation'] {
  const asRan = tried[0]!.outcome;
  const { id, title, detail, outcome } = cheapest(tried);
  const saving = burden(asRan) - burden(outcome);
  const [amount, whole] =
    asRan.inputUsd === null
      ? [`${formatTokens(saving)} tokens`, 'those computed']
      : [formatUsd(saving), 'the input cost'];
  if (saving <= LEAST_SAVING * burden(asRan)) {
    const sentence = `No policy saves more than ${formatShare(LEAST_SAVING)} of ${whole}.`;
    return { policy: 'as-ran', title: 'Keep it as it ran', sentence };
  }
  return {
    policy: id,
    title: `Recommended: ${title[0]!.toLowerCase()}${title.slice(1)}`,
    sentence: `Saves ${amount}, or ${formatShare(saving / burden(asRan))} of ${whole}. ${detail}`,
  };
}

function resultOf({ id, title, detail, outcome }: Tried, outputUsd: number, baseUsd: number | null): PolicyResult {
  const { promptTokens, readTokens, inputUsd } = outcome;
  const costUsd = inputUsd === null ? null : inputUsd + outputUsd;
  const saving = costUsd === null || baseUsd === null ? null : baseUsd - costUsd;
  const savesUsd = saving && (Math.abs(saving) < ROUNDING ? 0 : saving);
  return { id, title, detail, promptTokens, readTokens, inputUsd, costUsd, savesUsd };
}

function onOtherModel(turns: readonly AnalysedTurn[], offer: Offer, baseUsd: number | null): PolicyResult {
  const outcome = outcomeOf(turns, movedTo(offer));
  const outputUsd = sum(outcome.steps, ({ usage }) => (usage ? usage.output * offer.price(usage.prompt).output : 0));
  const detail = `The prices and cache rules of ${offer.rules.name}, with the same token counts. Tokenizers and answers differ.`;
  return resultOf({ id: 'other-model', title: `On ${offer.model}`, detail, outcome }, outputUsd, baseUsd);
}

function cumulativeOf({ turns, findings }: Subject, asRan: Outcome, uncached: Outcome): Cumulative {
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
    ideal: running(outcomeOf(turns, { ...without(findings), ...TIMELESS })),
  };
}

/** Replays a session under each policy. Null until it has a turn that was answered. */
export function whatIf(session: Session, { offer, standIn = false }: WhatIfOptions = {}): WhatIf | null {
  const { turns } = session;
  const main = mainTurn(turns);
  if (!main) return null;
  const subject = { turns, main, findings: session.findings().filter(({ deliberate }) => !deliberate) };
  const { tried, skipped } = tryPolicies(subject);
  const asRan = tried[0]!.outcome;
  const unpriced = asRan.steps.filter(({ usage, inputUsd }) => usage && inputUsd === null).length;

  const outputUsd = sum(turns, ({ costUsd, inputUsd }) => (costUsd ?? 0) - (inputUsd ?? 0));
  const baseUsd = asRan.inputUsd === null ? null : asRan.inputUsd + outputUsd;
  const policies = tried.map((one) => resultOf(one, outputUsd, baseUsd));
  if (offer) policies.push(onOtherModel(turns, offer, unpriced > 0 ? null : baseUsd));
  const rank = (policy: PolicyResult): number =>
    baseUsd === null ? burden({ ...policy, inputUsd: null }) : Math.round(policy.costUsd! / ROUNDING);

  const priceNote =
    baseUsd === null
      ? `No price is known for ${main.model || 'this model'}, so policies rank by the tokens they compute. The "prices" setting adds one.`
      : `Dollars are list prices${unpriced > 0 ? `, and leave out ${plural(unpriced, 'turn')} with no known price` : ''}.`;
  return {
    policies: policies.sort((a, b) => rank(a) - rank(b)),
    skipped,
    recommendation: recommend(tried),
    reproduction: reproductionOf(turns, asRan, standIn),
    cumulative: cumulativeOf(subject, asRan, tried.find(({ id }) => id === 'no-caching')!.outcome),
    latency: latencyOf(turns.filter(({ model }) => model === main.model)),
    breakEvens: breakEvensOf(turns, main),
    priceNote,
  };
}
