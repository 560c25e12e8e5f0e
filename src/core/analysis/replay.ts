import { PrefixCache, type Footprint, type Hit, type Link } from '../cache/prefix-cache.js';
import { inputUsdOf, type Rates } from '../cache/prices.js';
import type { Usage } from '../exchange.js';
import type { Cause, Change } from '../turn.js';
import type { AnalysedTurn } from './analysed-turn.js';

/** How a replay differs from what happened. With no hook at all, it is the session as the cache model sees it. */
export interface Scenario {
  /** Whether a fault is taken out. `change` is null for a cause that has none. */
  fixes?: (cause: Cause, change: Change | null) => boolean;
  /** Other markers, lifetimes, rules or timing. */
  adjust?: (footprint: Footprint, turn: AnalysedTurn) => Footprint;
  rates?: (turn: AnalysedTurn) => Rates | null;
  /** Runs before each turn. It may renew entries, and returns what that cost. */
  before?: (turn: AnalysedTurn, cache: PrefixCache) => number;
  /** Leaves out what the model cannot know: warmth from outside the session, and misses of no known cause. */
  modelOnly?: boolean;
}

export interface Step {
  /** Null for a turn that was never billed. */
  usage: Usage | null;
  inputUsd: number | null;
}

/** Causes that the model does not reproduce: only the counters show them. */
const UNMODELLED = new Set<Cause | null>(['unexplained', 'evicted', 'server-edit']);
const COARSE_TOKENS = 16;
const MARKER_FAULTS: Cause[] = ['no-breakpoint', 'breakpoint-misplaced', 'lookback'];

function parentLink(
  { changes, unbrokenLink, footprint }: AnalysedTurn,
  fixes: NonNullable<Scenario['fixes']>,
): readonly Link[] {
  const remaining = changes.find((change) => !fixes(change.kind, change));
  if (!unbrokenLink || remaining === changes[0]) return footprint.links;
  const link = remaining
    ? {
        turn: unbrokenLink.turn,
        position: remaining.baseBlock,
        shift: remaining.block - remaining.baseBlock,
        tokens: remaining.atToken,
      }
    : unbrokenLink;
  return [link, ...footprint.links.filter(({ turn }) => turn !== link.turn)];
}

/** Plays turns through a fresh cache. It can be fed as a session grows. */
export class Replay {
  /** Over the turns that have a price. */
  inputUsd = 0;
  readonly #cache = new PrefixCache();
  readonly #remarks: boolean;

  constructor(readonly scenario: Scenario = {}) {
    this.#remarks = MARKER_FAULTS.some((cause) => scenario.fixes?.(cause, null));
  }

  /** Each turn of a session must be played, in order. */
  play(turn: AnalysedTurn): Step {
    const { adjust, rates: ratesOf, before } = this.scenario;
    const cache = this.#cache;
    const billed = turn.usage !== null || turn.outcome === 'complete';
    const upkeepUsd = billed ? (before?.(turn, cache) ?? 0) + this.#bridgeGap(turn) : 0;
    const repaired = this.#repair(turn);
    const footprint = billed ? (adjust?.(repaired, turn) ?? repaired) : { ...repaired, points: [] };
    const hit = this.#asObserved(turn, footprint, cache.lookUp(footprint));
    const usage = billed ? cache.quote(footprint, hit) : null;
    cache.store(footprint, hit);
    const rates = ratesOf ? ratesOf(turn) : turn.rates;
    const inputUsd = usage && rates && inputUsdOf(usage, rates) + upkeepUsd;
    this.inputUsd += inputUsd ?? 0;
    return { usage, inputUsd };
  }

  #repair(turn: AnalysedTurn): Footprint {
    const { fixes } = this.scenario;
    let { footprint } = turn;
    if (!fixes) return footprint;
    if (turn.changes.length > 0) footprint = { ...footprint, links: parentLink(turn, fixes) };
    if (fixes('fan-out', null)) footprint = { ...footprint, availableAt: -Infinity };
    if (this.#remarks && turn.shape && footprint.rules.writes !== 'prefix') {
      const ttlMs = footprint.points.at(-1)?.ttlMs ?? footprint.rules.ttlMs;
      const added = [turn.shape.systemEnd, turn.shape.end].filter(
        ({ position }) => position > 0 && footprint.points.every((point) => point.position !== position),
      );
      const points = [...footprint.points, ...added.map((landmark) => ({ ...landmark, ttlMs }))];
      footprint = {
        ...footprint,
        points: points.map((point) => ({ ...point, reach: 0 })).sort((a, b) => a.position - b.position),
      };
    }
    return footprint;
  }

  /** An expiry is fixed by pre-warms through the gap, where those cost less than the miss. Returns their cost. */
  #bridgeGap({ cause, parent, startedAt, rates, lostUsd }: AnalysedTurn): number {
    const entries =
      cause === 'expired' && this.scenario.fixes?.(cause, null) ? this.#cache.entriesOf(parent!.index) : [];
    const top = entries.at(-1);
    if (!top || !(startedAt > top.expiresAt)) return 0;
    const usd = Math.ceil((startedAt - top.expiresAt) / top.ttlMs) * top.tokens * (rates?.read ?? 0);
    if (usd > (lostUsd ?? Infinity)) return 0;
    for (const entry of entries) this.#cache.renew(entry, startedAt);
    return usd;
  }

  #asObserved(turn: AnalysedTurn, footprint: Footprint, hit: Hit): Hit {
    const { usage, cause, predictedRead, change } = turn;
    if (!usage || this.scenario.modelOnly || footprint.rules.name !== turn.footprint.rules.name) return hit;
    // The model may also expect more of a changed prompt than the provider gave.
    const culprit = change?.kind === cause && (predictedRead ?? 0) > usage.read ? change : null;
    const standing = (UNMODELLED.has(cause) || culprit) && !this.scenario.fixes?.(cause!, culprit);
    if (standing && hit.tokens > usage.read) return { tokens: usage.read, entry: null };
    // A read just past the prediction is a coarse counter, not outside warmth: it goes where the predicted hit goes.
const predicted = predictedRead ?? 0;
const margin = hit.tokens < predicted ? footprint.rules.tolerance + COARSE_TOKENS : 0;
const fromOutside = usage.read > predicted + margin ? Math.min(usage.read, footprint.points.at(-1)?.tokens ?? 0) : 0;
    return fromOutside > hit.tokens ? { tokens: fromOutside, entry: hit.entry } : hit;
  }
}
