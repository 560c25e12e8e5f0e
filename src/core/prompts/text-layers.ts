import type { Layer, LayerSpan } from '../prompt.js';
import { LAYER_PATTERNS, type LayerPattern } from './phrases.js';

const MOST_MATCHES_PER_PATTERN = 8;
/** Each of our own patterns starts a line, so one pass finds where any of them may match. */
const ANY_START = new RegExp(`^(?=${LAYER_PATTERNS.map(({ start }) => start.source).join('|')})`, 'gim');
const OURS = LAYER_PATTERNS.map((pattern) => ({
  ...pattern,
  start: new RegExp(pattern.start, `${pattern.start.flags}y`),
}));

interface Region {
  layer: Layer;
  from: number;
  to: number;
}

/** `places` are where the search for a start begins. A sticky pattern must match right there. */
function addRegions(regions: Region[], text: string, { layer, start, end }: LayerPattern, places: number[]): void {
  let [rest, found] = [0, 0];
  for (const place of places) {
    while (found < MOST_MATCHES_PER_PATTERN && rest < text.length && (place >= rest || !start.sticky)) {
      start.lastIndex = Math.max(place, rest);
      const opening = start.exec(text);
      if (!opening) break;
      const inside = opening.index + opening[0].length;
      const closing = end?.exec(text.slice(inside));
      rest = closing ? inside + closing.index + closing[0].length : text.length;
      regions.push({ layer, from: opening.index, to: rest });
      found++;
    }
  }
}

/** Splits a text by the patterns' matches, where a match that starts later lies on top. `own` must be global. */
export function layersIn(text: string, tokens: number, ground: Layer, own: readonly LayerPattern[]): LayerSpan[] {
  const regions: Region[] = [];
  const places: number[] = [];
  for (ANY_START.lastIndex = 0; ANY_START.test(text);) places.push(ANY_START.lastIndex++);
  if (places.length > 0) for (const pattern of OURS) addRegions(regions, text, pattern, places);
  for (const pattern of own) addRegions(regions, text, pattern, [0]);
  if (regions.length === 0) return [{ layer: ground, tokens }];

  regions.sort((a, b) => a.from - b.from);
  const cuts = [...new Set([0, text.length, ...regions.flatMap(({ from, to }) => [from, to])])].sort((a, b) => a - b);
  return cuts.slice(1).map((to, index) => ({
    layer: regions.findLast((region) => region.from <= cuts[index]! && to <= region.to)?.layer ?? ground,
    tokens: (tokens * (to - cuts[index]!)) / text.length,
  }));
}
