export interface Row {
  work: string;
  value: number;
  unit: string;
  /** Measured in the same run. */
  baseline?: { name: string; value: number };
  /** The target, as a multiple of the baseline or as a value. */
  maxRatio?: number;
  max?: number;
}

export function percentile(values: number[], share: number) {
  return values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(values.length * share))];
}
