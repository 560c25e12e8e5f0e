import type { Entry } from '../cache/prefix-cache.js';
import { writeRate } from '../cache/rates.js';
import type { Clock } from '../turn.js';
import type { AnalysedTurn } from './analysed-turn.js';
import type { ExplicitCache } from './explicit-caches.js';

/** A clock in the prompt, or the same change twice running, will break the next turn too. */
function isBreaking({ verdict, cause, change, changes, parent }: AnalysedTurn): boolean {
  if (verdict !== 'miss' || !change) return false;
  const repeats = changes.some(
    ({ kind, path }) =>
      parent?.verdict === 'miss' && parent.changes.some((one) => one.kind === kind && one.path === path),
  );
  return repeats || (cause !== 'expired' && change.label === 'timestamp');
}

/** The countdown for what a thread's newest turn left. Null where it left nothing. */
export function clockOf(
  turn: AnalysedTurn,
  entries: readonly Entry[],
  explicit: ExplicitCache | undefined,
): Clock | null {
  const { thread, rates, footprint, toolCalls: waitsFor } = turn;
  const tokens = turn.explicitCache === null ? (entries.at(-1)?.tokens ?? 0) : turn.left;
  if (tokens === 0) return null;
  const lasting = turn.prewarm && turn.parent ? turn.parent : turn;
  const breaking = isBreaking(lasting);
  const reusableTokens = breaking ? lasting.usage!.read : tokens;
  const promise = explicit ? 'exact' : footprint.rules.promise;

  // The longest entry of each lifetime, leaving out any that a longer entry outlasts.
  const tops: Pick<Entry, 'ttlMs' | 'expiresAt' | 'tokens'>[] = explicit ? [{ ...explicit, tokens }] : [];
  for (const entry of explicit || promise === 'none' ? [] : entries.toReversed()) {
    const above = tops.at(-1);
    if (!above || (entry.ttlMs > above.ttlMs && entry.expiresAt > above.expiresAt)) tops.push(entry);
  }
  const tiers = tops.map(({ ttlMs, expiresAt, tokens: upTo }, index) => {
    const below = tops[index + 1]?.tokens ?? 0;
    const atStake = Math.max(0, Math.min(upTo, reusableTokens) - below);
    const paidRate = rates && (footprint.rules.writes === 'prefix' ? rates.input : writeRate(rates, ttlMs));
    return { ttlMs, expiresAt, tokens: upTo - below, atStakeUsd: rates && atStake * (paidRate! - rates.read) };
  });
  return { thread, turn, promise, tiers, tokens, reusableTokens, breaking, waitsFor };
}
