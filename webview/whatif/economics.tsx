import type { JSX } from 'preact';
import { formatCount, formatDuration, formatShare, formatTokens, formatUsd } from '../../src/core/format.js';
import type { Cumulative, Latency, Projection, WhatIf } from '../../src/inspector/protocol-whatif.js';
import { Legend, Line, lineMark, Plot, pointsOf } from './plot.js';

interface SelectsTurns {
  onSelectTurn: (index: number) => void;
}

export function CumulativePlot({
  unit,
  turns,
  uncached,
  actual,
  ideal,
  onSelectTurn,
}: Cumulative & SelectsTurns): JSX.Element {
  const format = unit === 'usd' ? formatUsd : formatTokens;
  const series = [
    { name: 'no caching', values: uncached, stroke: 'third' },
    { name: 'as it ran', values: actual, stroke: 'first' },
    { name: 'ideal', values: ideal, stroke: 'second' },
  ] as const;
  const describe = (at: number): string[] => series.map(({ name, values }) => `${name} ${format(values.at(at)!)}`);
  const numbers = turns.map((turn) => turn + 1);
  return (
    <>
      <Legend items={describe(-1).map((text, index) => ({ text, mark: lineMark(series[index]!.stroke) }))} />
      <Plot
        summary={`Running totals by turn, ending at ${describe(-1).join(', ')}.`}
        x={{ min: 0, max: numbers.at(-1)!, whole: true, format: formatCount }}
        xTitle="Turn. The ideal has no fault and no expiry."
        y={{ min: 0, max: Math.max(uncached.at(-1)!, actual.at(-1)!), format }}
        stops={turns.map((turn, at) => ({
          x: turn + 1,
          choose: () => onSelectTurn(turn),
          text: `Turn ${turn + 1}: ${describe(at).join(' · ')}`,
        }))}
      >
        {(x, y) => {
          const fromZero = (values: number[]): string[] => pointsOf([0, ...numbers], [0, ...values], x, y);
          return (
            <>
              <polygon class="waste" points={[...fromZero(actual), ...fromZero(ideal).reverse()].join(' ')} />
              {series.map(({ name, values, stroke }) => (
                <Line key={name} stroke={stroke} points={fromZero(values)} />
              ))}
            </>
          );
        }}
      </Plot>
    </>
  );
}

function Dot({ miss, x, y }: { miss: boolean; x: number; y: number }): JSX.Element {
  return miss ? (
    <path class="cross" d={`M${x - 3} ${y - 3}l6 6m0 -6l-6 6`} />
  ) : (
    <circle class="dot" cx={x} cy={y} r={3} />
  );
}

function Phases({ prefillMs, decodeMs }: NonNullable<Latency['phases']>): JSX.Element {
  const share = prefillMs / (prefillMs + decodeMs);
  return (
    <div class="phases">
      <div class="split" aria-hidden="true">
        <span style={{ width: `${100 * share}%` }} />
      </div>
      <span>
        prefill {formatDuration(prefillMs)} ({formatShare(share)})
      </span>
      <span>decode {formatDuration(decodeMs)}</span>
    </div>
  );
}

export function LatencyPlot({ points, fit, phases, sentence, onSelectTurn }: Latency & SelectsTurns): JSX.Element {
  const tokens = points.map((point) => point.uncachedTokens);
  const ends = [Math.min(...tokens), Math.max(...tokens)];
  const fitted = fit ? ends.map((end) => Math.max(0, fit.baseMs + fit.msPerToken * end)) : [];
  const slowest = Math.max(...points.map((point) => point.firstTokenMs), ...fitted);
  return (
    <>
      <Legend
        items={[
          { text: 'hit or cold start', mark: <Dot miss={false} x={12} y={6} /> },
          { text: 'miss', mark: <Dot miss x={12} y={6} /> },
          ...(fit ? [{ text: 'fitted', mark: lineMark('third') }] : []),
        ]}
      />
      <Plot
        summary={`Measured time to first token against uncached tokens. ${sentence}`}
        x={{ min: 0, max: ends[1]! * 1.03, whole: true, format: formatTokens }}
        xTitle="Prompt tokens not read from the cache"
        height={185}
        y={{ min: 0, max: slowest * 1.05, whole: true, format: formatDuration }}
        stops={points
          .toSorted((a, b) => a.uncachedTokens - b.uncachedTokens)
          .map(({ turn, uncachedTokens: x, firstTokenMs: y }) => ({
            x,
            y,
            choose: () => onSelectTurn(turn),
            text: `Turn ${turn + 1}: ${formatDuration(y)} with ${formatCount(x)} uncached tokens`,
          }))}
      >
        {(x, y) => (
          <>
            {fit && <Line stroke="third" points={pointsOf(ends, fitted, x, y)} />}
            {points.map((point) => (
              <Dot key={point.turn} miss={point.miss} x={x(point.uncachedTokens)} y={y(point.firstTokenMs)} />
            ))}
          </>
        )}
      </Plot>
      <p>{sentence}</p>
      {phases ? (
        <Phases {...phases} />
      ) : (
        <p class="muted aside">The replies came in one piece, so these times include decoding.</p>
      )}
    </>
  );
}

export function BreakEvens({ breakEvens }: WhatIf): JSX.Element {
  if (breakEvens.length === 0) return <p class="muted">Break-evens need the model's prices.</p>;
  return (
    <dl class="break-evens">
      {breakEvens.map(({ id, title, figure, detail }) => (
        <div key={id}>
          <dt>{title}</dt>
          <dd class="num">{figure}</dd>
          <dd class="explanation muted">{detail}</dd>
        </div>
      ))}
    </dl>
  );
}

export function ProjectionTable({ promptTokensPerDay, rows }: Projection): JSX.Element {
  return (
    <>
      <table class="grid">
        <thead>
          <tr>
            <th scope="col">Policy</th>
            <th scope="col" class="num">
              A day
            </th>
            <th scope="col" class="num">
              30 days
            </th>
          </tr>
        </thead>
        <tbody>
          {rows.map(({ title, usdPerDay, usdPerMonth }) => (
            <tr key={title}>
              <th scope="row">{title}</th>
              <td class="num">{formatUsd(usdPerDay)}</td>
              <td class="num">{formatUsd(usdPerMonth)}</td>
            </tr>
          ))}
        </tbody>
      </table>
      <p class="muted aside">
        {formatTokens(promptTokensPerDay)} prompt tokens a day, if every session is like this one.
      </p>
    </>
  );
}
