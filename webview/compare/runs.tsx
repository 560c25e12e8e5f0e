import type { JSX } from 'preact';
import { formatShare, formatTokens, plural } from '../../src/core/format.js';
import type { Comparison, Stretch } from '../../src/inspector/protocol-compare.js';
import { Captured } from '../kit/text.js';

const SIDES = ['before', 'after'] as const;
/** So that a run of three turns is not drawn as three walls. */
const FEWEST_COLUMNS = 16;

function Column({ stretch, tallest }: { stretch: Stretch; tallest: number }): JSX.Element {
  const { firstTurn, lastTurn, prompt, read, lost } = stretch;
  const turns =
    firstTurn === lastTurn ? `Turn ${firstTurn + 1}` : `Turns ${firstTurn + 1} to ${lastTurn + 1}, on average`;
  const part = (kind: string, tokens: number): JSX.Element | false =>
    tokens > 0 && <i class={`compare-${kind}`} style={{ height: `${(100 * tokens) / tallest}%` }} />;
  return (
    <div
      title={`${turns}: ${formatTokens(prompt)} tokens, ${formatTokens(read)} read, ${formatTokens(lost)} paid again`}
    >
      {part('read', read)}
      {part('lost', lost)}
      {part('fresh', prompt - read - lost)}
    </div>
  );
}

interface Props {
  comparison: Comparison;
  titles: Record<(typeof SIDES)[number], string>;
}

/** Both runs turn by turn, on one scale. */
export function Runs({ comparison, titles }: Props): JSX.Element {
  const { stretches } = comparison;
  const tallest = Math.max(1, ...SIDES.flatMap((side) => stretches[side].map(({ prompt }) => prompt)));
  const columns = Math.max(FEWEST_COLUMNS, stretches.before.length, stretches.after.length);
  return (
    <section class="stack">
      <div class="line">
        <h3>Prompt tokens by turn</h3>
        <span class="line push stat-label compare-legend">
          <i class="compare-read" /> read <i class="compare-lost" /> paid again <i class="compare-fresh" /> new or not
          counted
        </span>
      </div>
      <div class="compare-pair">
        {SIDES.map((side) => {
          const { turns, misses, readShare } = comparison[side];
          const figures = `${plural(turns, 'turn')}, ${plural(misses, 'miss', 'misses')}, ${formatShare(readShare)} read`;
          return (
            <figure class="card compare-run">
              <figcaption>
                <strong>{side === 'before' ? 'Before' : 'After'}</strong>
                <span class="clip">
                  <Captured text={titles[side]} />
                </span>
                <span class="stat-label push num">{plural(turns, 'turn')}</span>
              </figcaption>
              <div
                class="compare-plot"
                role="img"
                aria-label={figures}
                style={{ gridTemplateColumns: `repeat(${columns}, 1fr)` }}
              >
                <span class="stat-label">{formatTokens(tallest)} tokens</span>
                {stretches[side].map((stretch) => (
                  <Column stretch={stretch} tallest={tallest} />
                ))}
              </div>
            </figure>
          );
        })}
      </div>
    </section>
  );
}
