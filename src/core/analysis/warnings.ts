import type { Footprint } from '../cache/prefix-cache.js';
import type { Usage } from '../exchange.js';
import { formatCount } from '../format.js';
import type { LayerSpan } from '../prompt.js';
import { SURELY_VOLATILE } from '../prompts/phrases.js';
import type { Prompt } from '../prompts/prompt.js';
import type { Warning } from '../turn.js';
import type { AnalysedTurn } from './analysed-turn.js';

/** Less than this is not worth moving. */
const NOTABLE_TOKENS = 500;
const LAYER_NAMES = { 1: 'instructions (L1)', 2: 'project context (L2)' };

function markerWarnings(
  markerCount: number,
  { rules, points, tokens, links }: Footprint,
  usage: Usage | null,
  continues: boolean,
): Warning[] {
  if (rules.writes === 'prefix') return [];
  const last = points.at(-1);
  const minimum = formatCount(rules.minimumTokens);
  if (!last) {
    const message = `The request has no ${rules.marker} marker, so ${rules.name} caches none of it.`;
    return tokens >= rules.minimumTokens ? [{ kind: 'no-marker', message }] : [];
  }
  if (rules.writes === 'markers' && last.tokens < rules.minimumTokens && !usage?.read && !usage?.write) {
    const message = `The last marker ends about ${formatCount(last.tokens)} tokens in, under this model's minimum of ${minimum}, so it is ignored.`;
    return [{ kind: 'marker-below-minimum', message }];
  }
  if (markerCount > rules.maxMarkers && rules.writes === 'markers') {
    return [
      {
        kind: 'too-many-markers',
        message: `The request has ${formatCount(markerCount)} markers, and ${rules.name} accepts ${rules.maxMarkers}.`,
      },
    ];
  }
  if (continues) {
    const resent = (links[0]?.tokens ?? 0) - last.tokens;
    const message = `About ${formatCount(resent)} tokens of unchanged history lie behind the last marker, and are paid in full every turn. Mark the newest message too.`;
    return resent >= rules.minimumTokens ? [{ kind: 'history-uncached', message }] : [];
  }
  const shared = links[0]?.tokens ?? 0;
  const unmarked =
    shared -
    Math.max(usage?.read ?? 0, points.findLast((point) => point.position <= (links[0]?.position ?? 0))?.tokens ?? 0);
  const message = `It shares about ${formatCount(unmarked)} more tokens with turn ${(links[0]?.turn ?? 0) + 1} than it could read, since no marker stands where the two part.`;
  return unmarked >= Math.max(rules.minimumTokens, NOTABLE_TOKENS) ? [{ kind: 'shared-prefix-unmarked', message }] : [];
}

function layoutWarnings(prompt: Prompt, { points }: Footprint, layers: readonly LayerSpan[]): Warning[] {
  const warnings: Warning[] = [];
  const cached = prompt.blocks.slice(0, Math.min(prompt.messagesStart, points.at(-1)?.position ?? 0));
  for (const [index, { type }] of cached.entries()) {
    const moment = type === 'text' && SURELY_VOLATILE.exec(prompt.textOf(index));
    if (!moment) continue;
    const message = `${prompt.locate(index).path} holds a time, ${moment[0]}, in front of what is cached. Whenever it changes, all that follows is paid for again.`;
    // Cloned, since a match would keep the whole text alive.
    warnings.push({ kind: 'volatile-before-breakpoint', message: structuredClone(message) });
    break;
  }
  const session = layers.findIndex(({ layer }) => layer === 3);
  const behind =
    session < 0 ? undefined : layers.slice(session).find(({ layer, tokens }) => layer < 3 && tokens >= NOTABLE_TOKENS);
  if (behind) {
    const message = `Session context (L3) stands in front of about ${formatCount(behind.tokens)} tokens of ${LAYER_NAMES[behind.layer as 1 | 2]}, which a new session could otherwise reuse.`;
    warnings.push({ kind: 'layer-order', message });
  }
  return warnings;
}

/** A thread's layout is remarked on once, on its first turn. */
export function warningsOf(
  prompt: Prompt,
  footprint: Footprint,
  layers: readonly LayerSpan[],
  parent: AnalysedTurn | null,
  usage: Usage | null,
): Warning[] {
  const markerCount = Math.max(prompt.markers.length, footprint.points.length);
  return [
    ...(prompt.facts.markersUnknown ? [] : markerWarnings(markerCount, footprint, usage, parent !== null)),
    ...(parent?.tokens ? [] : layoutWarnings(prompt, footprint, layers)),
  ];
}
