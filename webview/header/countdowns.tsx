import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { formatCountdown, formatDuration, formatTokens, formatUsd, plural } from '../../src/core/format.js';
import type { ClockRow } from '../../src/inspector/protocol.js';
import { Button } from '../kit/controls.js';
import { Icon } from '../kit/icon.js';
import { useTime } from '../kit/use-time.js';
import { attempt, can, host, select, state } from '../store.js';
import { roughDuration, threadName, waitName } from '../words.js';

type Tier = ClockRow['tiers'][number];

const SOON_MS = 60_000;

const nextTier = ({ tiers }: ClockRow, now: number): Tier | undefined => tiers.find(({ expiresAt }) => expiresAt > now);

const stakeOf = ({ tokens, atStakeUsd }: Tier): string =>
  `${formatTokens(tokens)} tokens${atStakeUsd === null ? '' : `, ${formatUsd(atStakeUsd)}`}`;

function timeLeft({ promise }: ClockRow, tier: Tier | undefined, now: number): string {
  if (promise === 'none') return 'no lifetime promised';
  if (!tier || tier.expiresAt <= now) return promise === 'floor' ? 'may have expired' : 'expired';
  return `${promise === 'floor' ? '≥ ' : ''}${formatCountdown(Math.min(tier.ttlMs, tier.expiresAt - now))}`;
}

const breakingText = ({ reusableTokens, tokens }: ClockRow): string =>
  `breaking anyway: ${formatTokens(reusableTokens)} of ${formatTokens(tokens)} reusable`;

/** The warm thread that holds most. Not the one with most at stake, or a green clock could hide a breaking one. */
function foremost(clocks: ClockRow[], now: number): ClockRow | undefined {
  const weight = (clock: ClockRow): number => (nextTier(clock, now) ? clock.tokens : 0);
  return clocks.toSorted((a, b) => weight(b) - weight(a))[0];
}

function captionOf(clock: ClockRow, tier: Tier | undefined, now: number): [string, string] {
  const last = clock.tiers.at(-1);
  if (!last) return ['The provider may drop this cache at any time', `${formatTokens(clock.tokens)} tokens`];
  if (!tier) {
    const ago = roughDuration(Math.max(1000, now - last.expiresAt));
    return [
      `${formatDuration(last.ttlMs)} ${clock.promise === 'floor' ? 'minimum' : 'cache'} ended ${ago} ago`,
      `held ${formatTokens(clock.tokens)} tokens`,
    ];
  }
  const stake = `${stakeOf(tier)} at stake${clock.promise === 'floor' ? ', may last longer' : ''}`;
  return [clock.breaking ? breakingText(clock) : stake, `waits for ${waitName(clock.waitsFor)}`];
}

function Ring({ share }: { share: number }): JSX.Element {
  return (
    <svg class="ring" viewBox="0 0 36 36" aria-hidden="true">
      <circle cx="18" cy="18" r="15" />
      <circle cx="18" cy="18" r="15" pathLength="100" stroke-dasharray={`${Math.round(share * 100)} 100`} />
    </svg>
  );
}

function Watch({ clocks, now }: { clocks: ClockRow[]; now: number }): JSX.Element {
  return (
    <div class="card watch" id="watch">
      <table class="grid" aria-label="Cache lifetime by thread">
        <thead>
          <tr>
            <th>Thread</th>
            <th>Time left</th>
            <th>At stake</th>
            <th>Waits for</th>
            <th />
          </tr>
        </thead>
        <tbody>
          {clocks.map((clock) => (
            <tr key={clock.thread}>
              <td>
                <button class="link" onClick={() => select(clock.turn, 'center')}>
                  {threadName(clock.thread)}
                </button>
              </td>
              <td>
                {clock.tiers.length === 0 && timeLeft(clock, undefined, now)}
                {clock.tiers.map((tier) => (
                  <div key={tier.ttlMs}>
                    {timeLeft(clock, tier, now)} <span class="muted">of {formatDuration(tier.ttlMs)}</span>
                  </div>
                ))}
              </td>
              <td>
                {clock.tiers.map((tier) => (
                  <div key={tier.ttlMs}>{stakeOf(tier)}</div>
                ))}
                {clock.breaking && <div class="warn">{breakingText(clock)}</div>}
              </td>
              <td>{waitName(clock.waitsFor)}</td>
              <td class="num">
                {can('keepWarm') && nextTier(clock, now) && (
                  <Button
                    icon="flame"
                    title="Shows the price before anything is sent"
                    onClick={() => attempt(() => host.keepWarm(clock.thread))}
                  >
                    Keep Warm…
                  </Button>
                )}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

export function Countdowns({ clocks }: { clocks: ClockRow[] }): JSX.Element | null {
  const [open, setOpen] = useState(false);
  const { skew, disconnected } = state;
  const lastExpiry = Math.max(0, ...clocks.flatMap(({ tiers }) => tiers.map(({ expiresAt }) => expiresAt)));
  const running = lastExpiry > Date.now() + skew;
  const now = useTime(running ? 1000 : 30_000, running ? lastExpiry - skew : Infinity) + skew;
  const clock = foremost(clocks, now);
  // Without the host, a turn that renewed the cache would go unseen.
  if (!clock || disconnected) return null;

  const tier = nextTier(clock, now);
  const left = tier ? tier.expiresAt - now : 0;
  const tone = !tier ? 'muted' : clock.breaking || left < SOON_MS ? 'warn' : 'hit';
  const [first, second] = captionOf(clock, tier, now);
  const warm = clocks.filter((one) => nextTier(one, now));
  return (
    <>
      <button
        class="countdown"
        aria-expanded={open}
        aria-controls="watch"
        title="Cache lifetime by thread"
        onClick={() => setOpen(!open)}
      >
        <span class={tone}>
          <Ring share={tier ? Math.min(1, left / tier.ttlMs) : 0} />
        </span>
        <span role="timer" class={tier ? 'stat-value' : 'ended'}>
          {timeLeft(clock, tier, now)}
        </span>
        <span class="caption">
          <span class={tier && clock.breaking ? 'warn' : ''}>{first}</span>
          <span class="clip muted">
            {warm.length > 1 && `${threadName(clock.thread)} `}
            {second}
          </span>
        </span>
        {warm.length > 1 && (
          <span class="badge" title={plural(warm.length - 1, 'more warm thread')}>
            +{warm.length - 1}
          </span>
        )}
        <Icon name={open ? 'up' : 'down'} />
      </button>
      {open && <Watch clocks={warm.length > 0 ? warm : [clock]} now={now} />}
    </>
  );
}
