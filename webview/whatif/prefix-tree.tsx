import type { JSX } from 'preact';
import { formatTokens, plural, printable, shorten } from '../../src/core/format.js';
import type { PrefixTree } from '../../src/inspector/protocol-whatif.js';
import { useWidth } from '../kit/use-width.js';
import { Legend } from './plot.js';
import { scaleOf, ticksOf } from './scale.js';

const ROW = 26;
const BAR = 14;
const AXIS = 20;
const CHARACTER = 7;

export function PrefixTreePlot({
  branches,
  omitted,
  onSelectTurn,
}: PrefixTree & { onSelectTurn: (index: number) => void }): JSX.Element {
  const [ref, width] = useWidth();
  const longestLabel = Math.max(...branches.map(({ label, turn }) => `${printable(label)} #${turn + 1}`.length));
  const labelWidth = Math.min((longestLabel + 2) * CHARACTER, 220, width * 0.4);
  const axis = { min: 0, max: Math.max(1, ...branches.map((branch) => branch.to)), whole: true, format: formatTokens };
  const x = scaleOf(axis, labelWidth, Math.max(labelWidth, width - 16));
  const middle = (row: number): number => row * ROW + ROW / 2;
  const bottom = branches.length * ROW;
  const bar = (kind: string, from: number, to: number, row: number): JSX.Element | false =>
    to > from && (
      <rect class={kind} x={x(from)} y={middle(row) - BAR / 2} width={Math.max(2, x(to) - x(from))} height={BAR} />
    );

  return (
    <>
      <Legend
        items={[
          { text: 'warm at the end', mark: <rect class="warm" y={1} width={20} height={10} /> },
          { text: 'evicted', mark: <rect class="evicted" x={0.5} y={1} width={19} height={10} /> },
        ]}
      />
      <div class="plot tree" ref={ref}>
        <svg height={bottom + AXIS} role="group" aria-label="Branches of the prefix tree">
          <pattern id="evicted" width={5} height={5} patternUnits="userSpaceOnUse" patternTransform="rotate(45)">
            <line x1={1} x2={1} y2={5} />
          </pattern>
          {ticksOf(axis, (width - labelWidth) / 70).map((tick) => (
            <g key={tick} transform={`translate(${Math.round(x(tick)) + 0.5} 0)`} aria-hidden="true">
              <line class="rule" y2={bottom} />
              <text y={bottom + AXIS - 5} text-anchor="middle">
                {formatTokens(tick)}
              </text>
            </g>
          ))}
          {branches.map(({ parent, from, to, warmTo, label, turn }, row) => {
            const number = ` #${turn + 1}`;
            const description =
              `${printable(label)}, to turn ${turn + 1}: shares ${formatTokens(from)} tokens and adds ` +
              `${formatTokens(to - from)}, of which ${formatTokens(to - warmTo)} were evicted`;
            return (
              <g
                key={turn}
                class="branch"
                role="button"
                tabindex={0}
                onClick={() => onSelectTurn(turn)}
                onKeyDown={(event) => (event.key === 'Enter' || event.key === ' ') && onSelectTurn(turn)}
              >
                <title>{description}</title>
                <rect class="row" y={row * ROW} width={width} height={ROW} />
                <text x={4} y={middle(row)} dy="0.33em">
                  <tspan class="name">
                    {shorten(printable(label), Math.max(4, Math.floor(labelWidth / CHARACTER) - 1 - number.length))}
                  </tspan>
                  {number}
                </text>
                {parent !== null && (
                  <path class="fork" d={`M${x(from)} ${middle(parent) + BAR / 2}V${middle(row) + BAR / 2}`} />
                )}
                {bar('warm', from, warmTo, row)}
                {bar('evicted', warmTo, to, row)}
              </g>
            );
          })}
        </svg>
        <p class="readout muted">
          Tokens from the start of the prompt
          {omitted.branches > 0 &&
            ` · not drawn: ${plural(omitted.branches, 'shorter branch', 'shorter branches')} with ${formatTokens(omitted.tokens)} tokens`}
        </p>
      </div>
    </>
  );
}
