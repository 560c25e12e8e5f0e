import type { AnalysedTurn } from '../analysis/analysed-turn.js';
import type { Session } from '../analysis/session.js';
import type { Workload, WorkloadRequest } from '../engines/workload.js';

const overlaps = (a: AnalysedTurn, b: AnalysedTurn): boolean =>
  a.startedAt < (b.firstByteAt ?? NaN) && b.startedAt < (a.firstByteAt ?? NaN);

/**
 * A session as an engine would get it. A change of model, salt or media has already cut the shared prefix short.
 * A reply takes memory but is not read again, since few chat templates echo one token for token.
 */
export function workloadOf({ turns }: Session): Workload {
  const workload: WorkloadRequest[] = [];
  const places = new Map<number, number>();
  let previous: AnalysedTurn | undefined;
  for (const turn of turns) {
    const { usage, parent, footprint, tokens } = turn;
    if (tokens === 0 || turn.prewarm || (!usage && turn.outcome !== 'complete')) continue;
    // Without a body, only the counters say how much survived a change.
    const links =
      turn.shape || !parent ? footprint.links : [...footprint.links, { turn: parent.index, tokens: usage?.read ?? 0 }];
    const [link] = links.toSorted((a, b) => b.tokens - a.tokens);
    let base = link && turns[link.turn]!;
    while (base && !places.has(base.index)) base = base.parent ?? undefined;
    places.set(turn.index, workload.length);
    workload.push({
      base: base ? places.get(base.index)! : null,
      sharedTokens: base ? Math.min(link!.tokens, tokens, base.tokens) : 0,
      promptTokens: tokens,
      outputTokens: footprint.output,
      waitsWithPrevious: previous !== undefined && overlaps(previous, turn),
      label: turn.thread.name,
      turn: turn.index,
    });
    previous = turn;
  }
  return workload;
}
