import { formatShare, formatTokens, formatUsd, plural } from '../format.js';
import type { PolicyResult, WhatIf } from './answers.js';
import type { Offer } from './models.js';
import { burden, cheapest, outcomeOf } from './outcome.js';
import type { Subject, Tried } from './policies.js';
import { movedTo } from './scenarios.js';
import { ROUNDING, sum } from './series.js';

/** A smaller share of the input is not worth a change. */
const LEAST_SAVING = 0.02;
/** A smaller difference would read as nothing. */
const LEAST_SHOWN_USD = 0.0005;

/** The first of `tried` is the session as it ran. Another model is never advised, since its answers would differ. */
export function recommend({ unexplained: [mystery] }: Subject, tried: Tried[]): WhatIf['recommendation'] {
  const asRan = tried[0]!.outcome;
  const { id, title, detail, outcome } = cheapest(tried.filter(({ hindsight }) => !hindsight));
  const saving = burden(asRan) - burden(outcome);
  const [amount, whole] =
    asRan.inputUsd === null
      ? [`${formatTokens(saving)} tokens`, 'those computed']
      : [formatUsd(saving), 'the input cost'];
  const loss =
    mystery && (mystery.savesUsd === null ? `${formatTokens(mystery.lostTokens)} tokens` : formatUsd(mystery.savesUsd));
  const rest = mystery ? ` Misses of no known cause cost ${loss}, which no policy wins back.` : '';
  if (saving <= LEAST_SAVING * burden(asRan)) {
    const sentence = `No policy that can be followed saves more than ${formatShare(LEAST_SAVING)} of ${whole}.${rest}`;
    return { policy: 'as-ran', title: 'Keep it as it ran', sentence };
  }
  return {
    policy: id,
    title: `Recommended: ${title[0]!.toLowerCase()}${title.slice(1)}`,
    sentence: `Saves ${amount}, or ${formatShare(saving / burden(asRan))} of ${whole}. ${detail}${rest}`,
  };
}

function onOtherModel({ turns, main }: Subject, offer: Offer): Tried & { outputUsd: number } {
  const outcome = outcomeOf(turns, movedTo(offer));
  const outputUsd = sum(outcome.steps, ({ usage }) => (usage ? usage.output * offer.price(usage.prompt).output : 0));
  const sentences = [
    !main.rates && `Would cost ${formatUsd(outcome.inputUsd! + outputUsd)}.`,
    'Keeps the token counts, though tokenizers and answers differ.',
    offer.rules.name !== main.footprint.rules.name &&
      `Follows the rules of ${offer.rules.name}, from a cold start and with no unexplained miss.`,
  ];
  return {
    id: 'other-model',
    title: `On ${offer.model}`,
    detail: sentences.filter(Boolean).join(' '),
    outcome,
    outputUsd,
  };
}

export function rank(subject: Subject, tried: Tried[], offer?: Offer): Pick<WhatIf, 'policies' | 'priceNote'> {
  const asRan = tried[0]!.outcome;
  const priced = asRan.inputUsd !== null;
  const unpriced = asRan.steps.filter(({ usage, inputUsd }) => usage && inputUsd === null).length;
  const ownOutputUsd = sum(subject.turns, ({ costUsd, inputUsd }) => (costUsd ?? 0) - (inputUsd ?? 0));
  const base = burden(asRan) + (priced ? ownOutputUsd : 0);
  const format = priced ? formatUsd : formatTokens;

  function resultOf({
    id,
    title,
    detail,
    outcome,
    outputUsd = ownOutputUsd,
  }: Tried & { outputUsd?: number }): PolicyResult {
    const { promptTokens, readTokens, inputUsd } = outcome;
    const costUsd = inputUsd === null ? null : inputUsd + outputUsd;
    const amount = priced ? costUsd! : promptTokens - readTokens;
    const saving = Math.abs(base - amount) < ROUNDING ? 0 : base - amount;
    // Another model prices every turn, so it cannot be set against a total that leaves some out.
    const comparable = !priced || unpriced === 0 || id !== 'other-model';
    const change = Math.abs(saving) < LEAST_SHOWN_USD ? 'same' : `${saving > 0 ? '−' : '+'}${format(Math.abs(saving))}`;
    return {
      id,
      title,
      detail,
      promptTokens,
      readTokens,
      inputUsd,
      costUsd,
      savesUsd: priced && comparable ? saving : null,
      amount,
      figure: format(amount),
      change: comparable && id !== 'as-ran' ? change : '',
    };
  }

  const rounded = ({ amount }: PolicyResult): number => Math.round(amount / ROUNDING);
  return {
    policies: [...tried, ...(offer ? [onOtherModel(subject, offer)] : [])]
      .map(resultOf)
      .sort((a, b) => rounded(a) - rounded(b)),
    priceNote: priced
      ? `Dollars are list prices for input and output${unpriced > 0 ? `, and leave out ${plural(unpriced, 'turn')} with no known price` : ''}.`
      : `No price is known for ${subject.main.model || 'this model'}, so policies rank by the prompt tokens they compute. The "prices" setting adds one.`,
  };
}
