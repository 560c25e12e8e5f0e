export interface Axis {
  min: number;
  max: number;
  log?: boolean;
  /** Ticks fall on whole numbers. */
  whole?: boolean;
  format: (value: number) => string;
}

export type Scale = (value: number) => number;

/** Maps an axis onto the pixels from `start` to `end`. */
export function scaleOf({ min, max, log }: Axis, start: number, end: number): Scale {
  const warp = log ? Math.log : Number;
  const span = warp(max) - warp(min) || 1;
  return (value) => start + ((warp(value) - warp(min)) / span) * (end - start);
}

/** Round values, at most about `room` of them. */
export function ticksOf({ min, max, log, whole }: Axis, room: number): number[] {
  const count = Math.max(2, room);
  if (log) {
    const first = Math.floor(Math.log10(min));
    const decades = Array.from({ length: Math.ceil(Math.log10(max)) - first + 1 }, (_, index) => 10 ** (first + index));
    const within = (steps: number[]): number[] =>
      decades.flatMap((decade) => steps.map((step) => step * decade)).filter((tick) => tick >= min && tick <= max);
    return [within([1, 2, 5]), within([1, 3])].find((ticks) => ticks.length <= count) ?? within([1]);
  }
  const rough = Math.max((max - min) / count || 1, whole ? 1 : 0);
  const decade = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].find((factor) => factor * decade >= rough)! * decade;
  const first = Math.ceil(min / step);
  return Array.from({ length: Math.floor(max / step + 1e-9) - first + 1 }, (_, index) => (first + index) * step);
}
