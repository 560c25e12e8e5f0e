import type { Prompt } from '../prompts/prompt.js';
import type { Point } from './prefix-cache.js';

/** OpenAI looks at this many markers from each end of a request, and other providers accept fewer. */
const [FIRST_MARKERS, LAST_MARKERS] = [2, 80];

/** The lowest position that a marker at `position` searches. */
function reachOf({ blocks, rules }: Pick<Prompt, 'blocks' | 'rules'>, position: number): number {
  if (rules.lookback === Infinity) return 0;
  let reach = position;
  for (let steps = 1; reach > 1; reach--) {
    const { type } = blocks[reach - 1]!;
    const joined = rules.joinsToolRuns && type.startsWith('tool_') && blocks[reach - 2]!.type === type;
    if (!joined && ++steps > rules.lookback) break;
  }
  return reach;
}

/** `assumeMarker` is for a request without markers whose reply shows that a gateway added one. */
export function pointsOf(prompt: Prompt, tokensAt: (position: number) => number, assumeMarker = false): Point[] {
  const { rules, facts, blocks } = prompt;
  const marks =
    rules.writes === 'prefix'
      ? []
      : prompt.markers.toSpliced(FIRST_MARKERS, prompt.markers.length - FIRST_MARKERS - LAST_MARKERS);
  const automatic =
    rules.writes === 'prefix' ||
    (rules.writes === 'implicit' && !facts.explicitOnly) ||
    assumeMarker ||
    facts.markersUnknown;
  if (automatic || facts.automaticTtlMs !== undefined) {
    const position =
      rules.writes === 'prefix'
        ? blocks.length
        : blocks.findLastIndex(({ type, role }) =>
            rules.writes === 'implicit' ? role !== 'assistant' : type !== 'thinking',
          ) + 1;
    marks.push({ position, ttlMs: facts.automaticTtlMs ?? 0 });
  }
  return marks
    .filter(({ position }, index) => position > (marks[index - 1]?.position ?? 0))
    .map(({ position, ttlMs }) => ({
      position,
      tokens: tokensAt(position),
      ttlMs: rules.promise === 'none' ? rules.ttlMs : ttlMs || facts.ttlMs || rules.ttlMs,
      reach: facts.markersUnknown ? 0 : reachOf(prompt, position),
    }));
}
