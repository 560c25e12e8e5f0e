import type { JSX } from 'preact';
import { formatBytes, formatCount, formatShare, formatTokens } from '../../src/core/format.js';
import type { EngineStudy } from '../../src/inspector/protocol-whatif.js';
import { Legend, Line, lineMark, Plot, pointsOf } from './plot.js';

const STROKES = ['first', 'second', 'third'] as const;

export function CapacityPlot({
  onChoose,
  ...study
}: EngineStudy & { onChoose: (capacity: string) => void }): JSX.Element {
  const { capacities, curves, totals, capacityTokens, largestRequestTokens } = study;
  const min = capacities[0]!;
  const max = capacities.at(-1)!;
  const marked = capacityTokens !== null && capacityTokens <= max;
  const describe = (at: number): string =>
    `${formatTokens(capacities[at]!)} tokens: ${curves.map((curve) => `${curve.label} ${formatShare(curve.hitRates[at]!)}`).join(' · ')}`;
  return (
    <>
      <Legend
        items={[
          ...curves.map((curve, index) => ({ text: curve.label, mark: lineMark(STROKES[index]!) })),
          ...(marked ? [{ text: 'yours', mark: <circle class="chosen" cx={12} cy={6} r={4.5} /> }] : []),
        ]}
      />
      <Plot
        summary={`Share read from the cache against capacity, from ${describe(0)} to ${describe(capacities.length - 1)}.`}
        x={{ min, max, log: true, format: formatTokens }}
        xTitle="Capacity in tokens, on a log scale. Click to try one."
        y={{ min: 0, max: 1, format: formatShare }}
        stops={capacities.map((x, at) => ({ x, text: describe(at), choose: () => onChoose(formatTokens(x)) }))}
      >
        {(x, y) => {
          const tooSmall = x(largestRequestTokens) - x(min);
          return (
            <>
              <rect class="too-small" x={x(min)} y={y(1)} width={tooSmall} height={y(0) - y(1)} />
              {tooSmall > 150 && (
                <text x={x(min) + 6} y={y(1) + 14}>
                  largest request does not fit
                </text>
              )}
              {curves.map((curve, index) => (
                <Line key={curve.label} stroke={STROKES[index]!} points={pointsOf(capacities, curve.hitRates, x, y)} />
              ))}
              {marked && <circle class="chosen" cx={x(capacityTokens)} cy={y(totals.hitRate)} r={4.5} />}
            </>
          );
        }}
      </Plot>
    </>
  );
}

export function MemoryTable({ fits, memoryBytes }: EngineStudy): JSX.Element {
  return (
    <>
      <table class="grid memory">
        <thead>
          <tr>
            <th scope="col">Model</th>
            <th scope="col" class="num">
              A token
            </th>
            <th scope="col" class="num">
              This session
            </th>
            <th scope="col" class="num">
              Fit in {formatBytes(memoryBytes)}
            </th>
          </tr>
        </thead>
        <tbody>
          {fits.map(({ name, attention, bytesPerToken, neededBytes, sessions }) => (
            <tr key={name}>
              <th scope="row">
                {name} <span class="muted">{attention}</span>
              </th>
              <td class="num">{formatBytes(bytesPerToken)}</td>
              <td class="num">{formatBytes(neededBytes)}</td>
              <td class="num">{formatCount(sessions)}</td>
            </tr>
          ))}
        </tbody>
      </table>
      <p class="muted aside">Memory for the KV cache alone, without the weights. {fits[0]!.caveat}</p>
    </>
  );
}
