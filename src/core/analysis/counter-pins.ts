import type { Hit, Point } from '../cache/prefix-cache.js';
import type { Usage } from '../exchange.js';
import type { Scale } from './scale.js';

/** Counters say exactly how many tokens lie in front of the last marker, the last long-lived one, and the hit. */
export function pinCounters(
  scale: Scale,
  { read, write, writes }: Usage,
  points: readonly Point[],
  estimates: readonly number[],
  hit: Hit,
): void {
  const last = points.at(-1);
  if (last && write !== null && (write > 0 || Math.abs(scale.at(estimates[last.position]!) - read) < read / 2)) {
    scale.pin(estimates[last.position]!, read + write);
  }
  const longest = (writes?.length ?? 0) > 1 ? writes!.reduce((a, b) => (a.ttlMs! > b.ttlMs! ? a : b)) : undefined;
  const lastLong = points.findLast(({ ttlMs }) => ttlMs === longest?.ttlMs);
  if (lastLong) scale.pin(estimates[lastLong.position]!, read + longest!.tokens);

  const places = [...(hit.entry ? [hit.entry.position] : []), ...points.map(({ position }) => position)];
  const error = (position: number): number =>
    position === hit.entry?.position && hit.tokens === read ? 0 : Math.abs(scale.at(estimates[position] ?? 0) - read);
  const [nearest] = places.sort((a, b) => error(a) - error(b));
  if (nearest === undefined || error(nearest) >= read / 3 || estimates[nearest] === undefined) return;
  scale.pin(estimates[nearest], read);
  // Until now the entry's size was an estimate.
  if (nearest === hit.entry?.position) hit.entry.tokens = read;
}
