import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';
import { useWidth } from '../kit/use-width.js';
import { type Axis, type Scale, scaleOf, ticksOf } from './scale.js';

/** A place on the plot that the pointer or the arrow keys can rest on. */
export interface Stop {
  x: number;
  /** With it, the nearest point is chosen; without, the nearest column. */
  y?: number;
  text: string;
  /** Runs on a click or Enter. */
  choose: () => void;
}

interface PlotProps {
  /** What the plot shows, for a screen reader. */
  summary: string;
  x: Axis;
  xTitle: string;
  y: Axis;
  stops: Stop[];
  height?: number;
  children: (x: Scale, y: Scale) => ComponentChildren;
}

const MARGIN = { top: 10, right: 16, bottom: 22, left: 52 };

export function Plot({ summary, x, xTitle, y, stops, height = 250, children }: PlotProps): JSX.Element {
  const [ref, width] = useWidth();
  const [active, setActive] = useState(-1);
  const right = Math.max(width - MARGIN.right, MARGIN.left);
  const bottom = height - MARGIN.bottom;
  const toX = scaleOf(x, MARGIN.left, right);
  const toY = scaleOf(y, bottom, MARGIN.top);
  const stop = stops[active];

  const point = ({ offsetX, offsetY }: PointerEvent): void => {
    const distances = stops.map((one) =>
      Math.hypot(toX(one.x) - offsetX, one.y === undefined ? 0 : toY(one.y) - offsetY),
    );
    setActive(distances.indexOf(Math.min(...distances)));
  };
  const press = (event: KeyboardEvent): void => {
    const last = stops.length - 1;
    const next = { ArrowLeft: active - 1, ArrowRight: active + 1, Home: 0, End: last }[event.key];
    if (next !== undefined) setActive(Math.min(last, Math.max(0, next)));
    else if (event.key === 'Enter') stop?.choose();
    else return;
    event.preventDefault();
    event.stopPropagation();
  };

  return (
    <div class="plot" ref={ref}>
      <svg
        height={height}
        role="img"
        aria-label={`${summary} The arrow keys step through the values, and Enter chooses one.`}
        tabindex={0}
        onPointerMove={point}
        onPointerLeave={() => setActive(-1)}
        onBlur={() => setActive(-1)}
        onKeyDown={press}
        onClick={stop?.choose}
      >
        {ticksOf(y, height / 35).map((tick) => (
          <g key={tick} transform={`translate(0 ${Math.round(toY(tick)) + 0.5})`}>
            <line class="rule" x1={MARGIN.left} x2={right} />
            <text x={MARGIN.left - 8} dy="0.33em" text-anchor="end">
              {y.format(tick)}
            </text>
          </g>
        ))}
        {ticksOf(x, (right - MARGIN.left) / 55).map((tick) => (
          <text key={tick} x={toX(tick)} y={height - 5} text-anchor="middle">
            {x.format(tick)}
          </text>
        ))}
        {children(toX, toY)}
        {stop &&
          (stop.y === undefined ? (
            <line class="cursor" x1={toX(stop.x)} x2={toX(stop.x)} y1={MARGIN.top} y2={bottom} />
          ) : (
            <circle class="cursor" cx={toX(stop.x)} cy={toY(stop.y)} r={7} />
          ))}
      </svg>
      <p class={stop ? 'readout' : 'readout muted'} aria-live="polite">
        {stop?.text ?? xTitle}
      </p>
    </div>
  );
}

/** Lines differ in their dashes as well as their colour. */
type Stroke = 'first' | 'second' | 'third';

export function pointsOf(xs: number[], ys: number[], x: Scale, y: Scale): string[] {
  return xs.map((value, index) => `${x(value).toFixed(1)},${y(ys[index]!).toFixed(1)}`);
}

export function Line({ stroke, points }: { stroke: Stroke; points: string[] }): JSX.Element {
  return <polyline class={`curve ${stroke}`} points={points.join(' ')} />;
}

export function Legend({ items }: { items: { mark: JSX.Element; text: string }[] }): JSX.Element {
  return (
    <ul class="key">
      {items.map(({ mark, text }) => (
        <li key={text}>
          <svg width={20} height={12} aria-hidden="true">
            {mark}
          </svg>
          {text}
        </li>
      ))}
    </ul>
  );
}

export function lineMark(stroke: Stroke): JSX.Element {
  return <Line stroke={stroke} points={['0,6', '20,6']} />;
}
