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
  const points = places
    .flatMap((place, index): Point[] => {
      const { position = 0, tokens = 0 } = place.of(shape, turn) ?? {};
      if (position === 0 || position > shape.end.position) return [];
      const asked = longLived === undefined ? own.at(-1)?.ttlMs : index < longLived && rules.longTtlMs;
      const ttlMs = asked || rules.ttlMs;
      // The request's own marker has the reported size, and a reach that counts a run of tool calls as one.
      const same = rules === turn.footprint.rules ? own.find((point) => point.position === position) : undefined;
      return [{ position, tokens: same?.tokens ?? tokens, ttlMs, reach: same?.reach ?? position - rules.lookback + 1 }];
    })
    .sort((a, b) => a.position - b.position);
  return { ...footprint, points: points.filter(({ position }, index) => position !== points[index - 1]?.position) };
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

function subsets<T>(items: readonly T[]): T[][] {
  return items.reduce<T[][]>((found, item) => [...found, ...found.map((subset) => [...subset, item])], [[]]);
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

/** Replays every set of places that `rules` allow, then each split between the two lifetimes. */
export function bestPlacement(turns: readonly AnalysedTurn[], rules: CacheRules): { detail: string; outcome: Outcome } {
  const attempt = (places: Place[], longLived: number): { places: Place[]; longLived: number; outcome: Outcome } => ({
    places,
    longLived,
    outcome: outcomeOf(turns, markedAt(places, longLived)),
  });
  const sets = subsets(candidatePlaces(turns, rules))
    .filter(({ length }) => length > 0 && length <= rules.maxMarkers)
    .sort((a, b) => a.length - b.length);
  const short = cheapest(sets.map((places) => attempt(places, 0)));

  const waits = turns.some(({ footprint: { links }, startedAt }) =>
    links.some(({ turn }) => startedAt - turns[turn]!.startedAt > rules.ttlMs),
  );
  // A marker that is idle on the short tier may earn its keep on the long one, so the widest set is split too.
  const toSplit = rules.longTtlMs && waits ? [...new Set([short.places, sets.at(-1)!])] : [];
  const splits = toSplit.flatMap((places) => places.map((_, index) => attempt(places, index + 1)));
  const { places, longLived, outcome } = cheapest([short, ...splits]);
  return cheapest([
    { detail: "No placement beats the session's own.", outcome: outcomeOf(turns, {}) },
    { detail: describe(places, longLived, rules), outcome },
  ]);
}
