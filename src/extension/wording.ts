/** What the native views say. Captured text in the results is already inert. */
import {
  formatCount,
  formatCountdown,
  formatDuration,
  formatShare,
  formatTokens,
  formatUsd,
  plural,
} from '../core/format.js';
import type { FindingRow, KeptWarm, SessionRow, WatchRow } from '../inspector/worker/api.js';
import { nextTier, type Tier } from './countdown.js';
import { inert } from './inert.js';

const joined = (parts: unknown[], separator = ' · '): string => parts.filter(Boolean).join(separator);

export function threadLabel({ title, name }: WatchRow): string {
  return inert(joined([name, title]), 60);
}

export function timeLeft(row: WatchRow, now: number, tier = nextTier(row, now)): string {
  if (row.promise === 'none') return 'no lifetime promised';
  if (!tier || tier.expiresAt <= now) return row.promise === 'floor' ? 'may have expired' : 'expired';
  return `${row.promise === 'floor' ? '≥ ' : ''}${formatCountdown(tier.expiresAt - now)}`;
}

export function atStake({ tokens, atStakeUsd }: Tier): string {
  return joined([`${formatTokens(tokens)} tokens`, atStakeUsd !== null && formatUsd(atStakeUsd)]);
}

export function waitsFor({ waitsFor: calls }: WatchRow): string {
  const [first] = calls;
  if (!first) return 'waits for you';
  const others = calls.length > 1 ? ` and ${calls.length - 1} more` : '';
  return `waits for ${inert(joined([first.name, first.detail], ': '), 60)}${others}`;
}

export function reusable(row: WatchRow): string {
  return `${formatTokens(row.reusableTokens)} of ${formatTokens(row.tokens)} tokens reusable`;
}

/** Holds no captured text. */
export function statusText(row: WatchRow, now: number): string {
  const left = timeLeft(row, now);
  return joined([
    nextTier(row, now) || row.promise === 'none' ? left : `Cache ${left}`,
    row.readShare !== null && formatShare(row.readShare),
    row.breaking && 'prefix breaking every turn',
    row.simulated && 'simulated',
  ]);
}

/** In clock times, so that it does not change under the pointer. */
export function threadTooltip(row: WatchRow): string {
  const tiers = row.tiers.map((tier) => {
    const end = `${row.promise === 'floor' ? 'lasts at least until' : 'ends at'} ${new Date(tier.expiresAt).toTimeString().slice(0, 8)}`;
    return `The ${formatDuration(tier.ttlMs)} entry ${end}. At stake: ${atStake(tier)}.`;
  });
  return joined(
    [
      `${threadLabel(row)} ${waitsFor(row)}.`,
      ...tiers,
      row.promise === 'none' && 'This provider promises no lifetime.',
      row.breaking && `Staying warm saves little, as the prefix breaks every turn: ${reusable(row)}.`,
      row.simulated ? 'The provider is simulated.' : 'Dollars are list prices.',
    ],
    '\n',
  );
}

export function expiryWarning(row: WatchRow, tier: Tier, now: number): string {
  const left = formatDuration(Math.max(1, Math.round((tier.expiresAt - now) / 1000)) * 1000);
  return (
    `The cache of “${threadLabel(row)}” ${row.promise === 'floor' ? 'may expire' : 'expires'} in ${left}, which would ` +
    `cost ${formatUsd(tier.atStakeUsd)} at list prices. It ${waitsFor(row)}.`
  );
}

/** `thread` is the session's thread with a running clock, if any. */
export function describeSession({ totals, problem, when }: SessionRow, thread?: WatchRow, now = 0): string {
  if (problem) return 'cannot be read';
  // The countdown comes first, since a long title cuts the rest off.
  return joined([
    thread && `${timeLeft(thread, now)} left`,
    totals && totals.readShare !== null && formatShare(totals.readShare),
    totals?.avoidableUsd && `${formatUsd(totals.avoidableUsd)} lost`,
    !thread && when,
  ]);
}

export function sessionTooltip({ title, format, when, totals, simulated, problem }: SessionRow): string {
  return joined(
    [
      inert(title),
      joined([format, when, simulated && 'simulated provider']),
      problem && inert(problem),
      totals &&
        joined([
          plural(totals.turns, 'turn'),
          plural(totals.misses, 'miss', 'misses'),
          totals.readShare !== null && `${formatShare(totals.readShare)} read from cache`,
        ]),
      totals?.costUsd && `${formatUsd(totals.costUsd)} at list prices, ${formatUsd(totals.avoidableUsd)} avoidable`,
    ],
    '\n',
  );
}

export function findingCost({ savesUsd, lostTokens, turns }: FindingRow): string {
  const lost = `${formatCount(lostTokens)} tokens paid again in ${plural(turns, 'turn')}`;
  return savesUsd === null ? lost : `${formatUsd(savesUsd)} to save, ${lost}`;
}

export function keptWarm({ sent, spentUsd }: KeptWarm): string {
  return `kept warm: ${plural(sent, 'pre-warm')}, ${formatUsd(spentUsd)}`;
}
