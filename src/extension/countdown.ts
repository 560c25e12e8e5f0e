import type { WatchRow } from '../inspector/worker/api.js';

export type Tier = WatchRow['tiers'][number];

/** A thread stays listed this long after its last entry ran out, or after its last turn where none is promised. */
const LINGER_MS = 5 * 60_000;
const WARNING_LEAD_MS = 60_000;

export const threadKey = ({ session, thread }: Pick<WatchRow, 'session' | 'thread'>): string => `${thread}:${session}`;

export function nextTier(row: WatchRow, now: number): Tier | undefined {
  return row.tiers.find(({ expiresAt }) => expiresAt > now);
}

export function isLive(row: WatchRow, now: number): boolean {
  return now < (row.tiers.at(-1)?.expiresAt ?? row.lastTurnAt) + LINGER_MS;
}

export function isClosing(row: WatchRow, now: number): boolean {
  return (nextTier(row, now)?.expiresAt ?? Infinity) - now <= WARNING_LEAD_MS;
}

/** Those about to expire, then the warm, then the rest. Within each the order stays, so rows do not jump every turn. */
export function byUrgency(rows: WatchRow[], now: number): WatchRow[] {
  const group = (row: WatchRow): number => (isClosing(row, now) ? 0 : nextTier(row, now) ? 1 : 2);
  return rows.toSorted((a, b) => group(a) - group(b));
}

/** The thread that stands to lose the most the soonest; with no clock running, the one that ran last. */
export function mattersMost(rows: WatchRow[], now: number): WatchRow | undefined {
  const rank = (row: WatchRow): number[] => {
    const tier = nextTier(row, now);
    if (!tier) return [0, 0, 0, row.lastTurnAt];
    const left = Math.max(tier.expiresAt - now, WARNING_LEAD_MS);
    return [row.breaking ? 1 : 2, (tier.atStakeUsd ?? 0) / left, tier.tokens / left, row.lastTurnAt];
  };
  const ranked = rows.map((row) => ({ row, rank: rank(row) }));
  ranked.sort((a, b) => b.rank.map((value, index) => value - a.rank[index]!).find(Boolean) ?? 0);
  return ranked[0]?.row;
}

export function deservesWarning(row: WatchRow, now: number, thresholdUsd: number): boolean {
  if (row.breaking || row.simulated || !isClosing(row, now)) return false;
  return (nextTier(row, now)?.atStakeUsd ?? 0) > thresholdUsd;
}
