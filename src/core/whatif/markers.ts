import type { AnalysedTurn, Landmark, Shape } from '../analysis/analysed-turn.js';
import type { Scenario } from '../analysis/replay.js';
import type { Footprint, Point } from '../cache/prefix-cache.js';
import type { CacheRules } from '../cache/rules.js';
import { formatDuration } from '../format.js';
import { cheapest, type Outcome, outcomeOf } from './outcome.js';

/** A rule for where a breakpoint goes, which an agent could follow in each request. */
export interface Place {
  name: string;
  of(shape: Shape, turn: AnalysedTurn): Landmark | undefined;
}

const TOOLS: Place = { name: 'after the tools', of: (shape) => shape.toolsEnd };
export const SYSTEM: Place = { name: 'after the system prompt', of: (shape) => shape.systemEnd };
export const BEFORE_RESULTS: Place = { name: 'before the first tool result', of: (shape) => shape.beforeResults };
export const END: Place = { name: 'on the last block', of: (shape) => shape.end };
const PREVIOUS_END: Place = {
  name: 'where the previous request ended',
  of: (_, { parent, changes }) => (changes.length === 0 ? parent?.shape?.end : undefined),
};

/**
 * Breakpoints at these places and no others. The first `longLived` of them ask for the dearer tier and the rest for
 * the cheaper; without it, all keep the request's own lifetime.
 */
export function marked(
  footprint: Footprint,
  turn: AnalysedTurn,
  places: readonly Place[],
  longLived?: number,
): Footprint {
  const { rules, points: own } = footprint;
  const { shape } = turn;
  if (!shape) return footprint;
  const points: Point[] = [];
  places.forEach((place, index) => {
    const landmark = place.of(shape, turn);
    const position = landmark?.position ?? 0;
    if (position === 0 || position > shape.end.position || points.some((point) => point.position === position)) return;
    const asked = longLived === undefined ? own.at(-1)?.ttlMs : index < longLived && rules.longTtlMs;
    // The request's own marker has the reported size, and a reach that counts a run of tool calls as one.
    const same = rules === turn.footprint.rules ? own.find((point) => point.position === position) : undefined;
    const reach = same?.reach ?? Math.max(0, position - rules.lookback + 1);
    const point = { position, tokens: (same ?? landmark!).tokens, ttlMs: asked || rules.ttlMs, reach };
    points.splice(points.findLastIndex((other) => other.position < position) + 1, 0, point);
  });
  return { ...footprint, points };
}

export function markedAt(places: readonly Place[], longLived?: number): Scenario {
  return { adjust: (footprint, turn) => marked(footprint, turn, places, longLived) };
}

/**
 * Where requests keep parting from each other, at one place from the start or from the end: in front of a timestamp,
 * of a sub-agent's task or of a last message that is never sent again. A place seen once could not have been known.
 */
function recurringParting(turns: readonly AnalysedTurn[]): Place | null {
  const partings = turns.flatMap(({ index, shape, footprint }) =>
    footprint.links.flatMap(({ turn: base, position, tokens, blockTokens = tokens }) => {
      const rest = (turns[base]!.shape?.end.position ?? 0) - position;
      return shape && position > 0 && rest > 0 ? [{ base, index, position, rest, tokens: blockTokens }] : [];
    }),
  );
  const seen = new Map<number, number>();
  for (const key of partings.flatMap(({ position, rest }) => [position, -rest]))
    seen.set(key, (seen.get(key) ?? 0) + 1);
  const landmarks = new Map<number, Landmark>();
  for (const { base, index, position, rest, tokens } of partings) {
    if (seen.get(position) === 1 && seen.get(-rest) === 1) continue;
    for (const turn of [base, index]) {
      if (position > (landmarks.get(turn)?.position ?? 0)) landmarks.set(turn, { position, tokens });
    }
  }
  if (landmarks.size === 0) return null;
  return { name: 'before the first block that keeps changing', of: (_, turn) => landmarks.get(turn.index) };
}

/** In the order that they have in a prompt. */
function candidatePlaces(turns: readonly AnalysedTurn[], { lookback }: CacheRules): Place[] {
  const outOfReach = turns.some(
    ({ shape, parent }) => shape && parent?.shape && shape.end.position - parent.shape.end.position >= lookback,
  );
  return [TOOLS, SYSTEM, recurringParting(turns), outOfReach ? PREVIOUS_END : null, END].filter(
    (place) => place !== null,
  );
}

function describe(places: readonly Place[], longLived: number, { ttlMs, longTtlMs = ttlMs }: CacheRules): string {
  const list = new Intl.ListFormat('en-GB');
  const groups = [
    { group: places.slice(0, longLived), lifetime: longTtlMs },
    { group: places.slice(longLived), lifetime: ttlMs },
  ].filter(({ group }) => group.length > 0);
  const clauses = groups.map(
    ({ group, lifetime }) => `${list.format(group.map(({ name }) => name))}, for ${formatDuration(lifetime)}`,
  );
  return `Mark each request ${clauses.join('; and ')}.`;
}

/**
 * Only the last marker decides what is paid for as a write; one in front of it is free and can only add reads. So it
 * is enough to try each place as the last, with as many before it as are allowed.
 */
function fullSets(candidates: Place[], most: number): Place[][] {
  const trimmed = (set: Place[]): Place[][] =>
    set.length <= most ? [set] : set.slice(0, -1).flatMap((_, index) => trimmed(set.toSpliced(index, 1)));
  return candidates.flatMap((_, last) => trimmed(candidates.slice(0, last + 1)));
}

interface Placement {
  places: Place[];
  longLived: number;
  outcome: Outcome;
}

/** Finds the cheapest set of places, then its split between the two lifetimes, then drops the markers that add nothing. */
export function bestPlacement(
  turns: readonly AnalysedTurn[],
  rules: CacheRules,
  asRan: Outcome,
): { detail: string; outcome: Outcome } {
  const attempt = (places: Place[], longLived: number): Placement => ({
    places,
    longLived,
    outcome: outcomeOf(turns, markedAt(places, longLived)),
  });
  const sets = fullSets(candidatePlaces(turns, rules), rules.maxMarkers);
  let best = cheapest(sets.map((places) => attempt(places, 0)));

  const waits = turns.some(({ footprint: { links }, startedAt }) =>
    links.some(({ turn }) => startedAt - turns[turn]!.startedAt > rules.ttlMs),
  );
  // A marker that does not pay on the short tier may pay on the long one, so the widest set is split too.
  const toSplit = rules.longTtlMs && waits ? [...new Set([best.places, sets.at(-1)!])] : [];
  best = cheapest([best, ...toSplit.flatMap((places) => places.map((_, index) => attempt(places, index + 1)))]);

  for (let index = best.places.length - 1; index >= 0 && best.places.length > 1; index--) {
    best = cheapest([attempt(best.places.toSpliced(index, 1), best.longLived - Number(index < best.longLived)), best]);
  }
  return cheapest([
    { detail: "No placement beats the session's own.", outcome: asRan },
    { detail: describe(best.places, best.longLived, rules), outcome: best.outcome },
  ]);
}
