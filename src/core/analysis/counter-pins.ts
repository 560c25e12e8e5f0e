import type { Hit, Point } from '../cache/prefix-cache.js';
import type { Usage } from '../exchange.js';
import type { Prompt } from '../prompts/prompt.js';
import type { Scale } from './scale.js';

/** Counters say exactly how many tokens lie in front of the last marker, the last long-lived one, and the hit. */
export function pinCounters(
  scale: Scale,
  { read, write, writes }: Usage,
  points: readonly Point[],
  prompt: Prompt,
  hit: Hit,
): void {
  const last = points.at(-1);
  if (last && write !== null && (write > 0 || Math.abs(scale.at(prompt.estimateAt(last.position)) - read) < read / 2)) {
    scale.pin(prompt.estimateAt(last.position), read + write);
  }
  const longest = (writes?.length ?? 0) > 1 ? writes!.reduce((a, b) => (a.ttlMs! > b.ttlMs! ? a : b)) : undefined;
  const lastLong = points.findLast(({ ttlMs }) => ttlMs === longest?.ttlMs);
  if (lastLong) scale.pin(prompt.estimateAt(lastLong.position), read + longest!.tokens);

  const places = [hit.entry ?? [], points]
    .flat()
    .map(({ position }) => position)
    .filter((position) => position <= prompt.blocks.length);
  const error = (position: number): number =>
    position === hit.entry?.position && hit.tokens === read
      ? 0
      : Math.abs(scale.at(prompt.estimateAt(position)) - read);
  const [nearest] = places.sort((a, b) => error(a) - error(b));
  if (nearest === undefined || error(nearest) >= read / 3) return;
  scale.pin(prompt.estimateAt(nearest), read);
  // Until now the entry's size was an estimate.
  if (nearest === hit.entry?.position) hit.entry.tokens = read;
}
