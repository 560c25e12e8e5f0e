import { PrefixCache, type Footprint, type Hit, type Link } from '../cache/prefix-cache.js';
import { inputUsdOf, type Rates } from '../cache/rates.js';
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
    const usage = billed ? this.#quote(turn, footprint, hit) : null;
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

  /** What a turn's counters show beyond the rules holds on any replay with the same provider. */
  #countersOf(turn: AnalysedTurn, { rules }: Footprint): Usage | null {
    return !this.scenario.modelOnly && rules.name === turn.footprint.rules.name ? turn.usage : null;
  }

  #asObserved(turn: AnalysedTurn, footprint: Footprint, hit: Hit): Hit {
    const usage = this.#countersOf(turn, footprint);
    if (!usage) return hit;
    const { cause, change } = turn;
    const predicted = turn.predictedRead ?? 0;
    const reported = { tokens: Math.min(usage.read, footprint.points.at(-1)?.tokens ?? 0), entry: hit.entry };
    if (turn.explicitCache !== null) return reported;
    // A miss that the rules did not foresee, such as a suspected parameter, stays until its cause is fixed.
    const unforeseen = UNMODELLED.has(cause) || (cause !== null && predicted > usage.read + footprint.rules.tolerance);
    const standing = unforeseen && !this.scenario.fixes?.(cause!, change?.kind === cause ? change : null);
    if (standing && hit.tokens > usage.read) return { tokens: usage.read, entry: null };
    // Counters are coarser than the rules, and a cold start need not find what another thread left.
    if (cause === null && usage.read < hit.tokens && hit.tokens <= predicted) return reported;
    // A read just past the prediction is a coarse counter, not outside warmth: it goes where the predicted hit goes.
    const margin = hit.tokens < predicted ? footprint.rules.tolerance + COARSE_TOKENS : 0;
    return usage.read > predicted + margin && reported.tokens > hit.tokens ? reported : hit;
  }

  #quote(turn: AnalysedTurn, footprint: Footprint, hit: Hit): Usage {
    const usage = this.#cache.quote(footprint, hit);
    const { rules, points } = footprint;
    const counters = this.#countersOf(turn, footprint);
    // Some hosts of OpenAI's models count no writes on the default tier, so none is billed.
    const free =
      rules.writes === 'implicit' &&
      counters &&
      !counters.write &&
      (turn.footprint.points.at(-1)?.tokens ?? 0) > counters.read &&
      points.every(({ ttlMs }) => ttlMs === rules.ttlMs);
    return free ? { ...usage, write: 0, writes: [] } : usage;
  }
}
