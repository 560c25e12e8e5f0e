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

function markerWarning(count: number, { rules, points, tokens }: Footprint, usage: Usage | null): Warning | null {
  const last = points.at(-1);
  if (!last) {
    const message = `The request has no ${rules.marker} marker, so ${rules.name} caches none of it.`;
    return tokens >= rules.minimumTokens ? { kind: 'no-marker', message } : null;
  }
  if (rules.writes !== 'markers') return null;
  if (last.tokens < rules.minimumTokens && !usage?.read && !usage?.write) {
    const message = `The last marker ends about ${formatCount(last.tokens)} tokens in, under this model's minimum of ${formatCount(rules.minimumTokens)}, so it is ignored.`;
    return { kind: 'marker-below-minimum', message };
  }
  if (count <= rules.maxMarkers) return null;
  const message = `The request has ${formatCount(count)} markers, and ${rules.name} accepts ${rules.maxMarkers}.`;
  return { kind: 'too-many-markers', message };
}

/** Text that an earlier request sent too, but that no marker lets this one read. */
function unmarkedWarning(
  { rules, points, links: [link] }: Footprint,
  usage: Usage | null,
  continues: boolean,
): Warning | null {
  const last = points.at(-1);
  if (!link || !last) return null;
  if (continues) {
    const resent = link.tokens - last.tokens;
    if (resent < rules.minimumTokens) return null;
    const message = `About ${formatCount(resent)} tokens of unchanged history lie behind the last marker, and are paid in full every turn. Mark the newest message too.`;
    return { kind: 'history-uncached', message };
  }
  const marked = points.findLast(({ position }) => position <= link.position)?.tokens ?? 0;
  const unmarked = link.tokens - Math.max(usage?.read ?? 0, marked);
  if (unmarked < Math.max(rules.minimumTokens, NOTABLE_TOKENS)) return null;
  const message = `It shares about ${formatCount(unmarked)} more tokens with turn ${link.turn + 1} than it could read, since no marker stands where the two part.`;
  return { kind: 'shared-prefix-unmarked', message };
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
  const ofMarkers =
    prompt.showsMarkers &&
    (markerWarning(markerCount, footprint, usage) ?? unmarkedWarning(footprint, usage, parent !== null));
  return [...(ofMarkers ? [ofMarkers] : []), ...(parent?.tokens ? [] : layoutWarnings(prompt, footprint, layers))];
}
