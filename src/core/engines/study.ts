import { formatCount, plural } from '../format.js';
import { InputError } from '../input-error.js';
import { parseCapacity } from './capacity.js';
import { storedTokens } from './engine.js';
import { bytesPerToken, KV_PRESETS, type KvShape } from './kv-size.js';
import { type PrefixTree, prefixTree } from './prefix-tree.js';
import { type EngineSetup, serveAll, type Workload } from './workload.js';

export interface EngineOptions extends EngineSetup {
  /** As the user typed it. */
  capacity: string;
  kv: KvShape;
  kvBits: number;
}

interface CapacityCurve extends EngineSetup {
  label: string;
  /** Share of prompt tokens read, at each of the study's `capacities`. */
  hitRates: number[];
}

interface MemoryFit extends KvShape {
  bytesPerToken: number;
  neededBytes: number;
  /** Copies of the workload that fit in `memoryBytes`, sharing nothing. */
  sessions: number;
}

/** A workload on a self-hosted engine. All of it is simulated. */
export interface EngineStudy extends EngineSetup {
  label: string;
  /** Null for unlimited. */
  capacityTokens: number | null;
  totals: { requests: number; promptTokens: number; readTokens: number; hitRate: number };
  unlimitedHitRate: number;
  /** Requests larger than the whole cache, which a real engine refuses. */
  oversized: number;
  warning: string | null;
  largestRequestTokens: number;
  /** The least capacity that holds every request and reads 99% of what an unlimited cache reads. */
  neededTokens: number;
  /** The capacity in bytes or, where it is unlimited, the memory of one large GPU. */
  memoryBytes: number;
  /** The chosen model first, then the presets. */
  fits: MemoryFit[];
  capacities: number[];
  curves: CapacityCurve[];
  tree: PrefixTree;
}

export const SETUPS: readonly (EngineSetup & { label: string })[] = [
  { engine: 'vllm', schedule: 'fcfs', label: 'vLLM' },
  { engine: 'sglang', schedule: 'fcfs', label: 'SGLang, first come' },
  { engine: 'sglang', schedule: 'lpm', label: 'SGLang, longest prefix first' },
];

const GPU_BYTES = 80e9;
const CURVE_POINTS = 12;

/** Round figures, evenly spaced on a log scale, with `chosen` among them if it is in range. */
function spread(from: number, to: number, chosen: number): number[] {
  const step = (to / from) ** (1 / (CURVE_POINTS - 1));
  const points = Array.from({ length: CURVE_POINTS }, (_, index) =>
    Math.ceil(Number((from * step ** index).toPrecision(2))),
  );
  const apart = (point: number): boolean => Math.abs(point / chosen - 1) > 0.05;
  return [...new Set([...points.filter(apart), ...(chosen <= to ? [chosen] : [])])].sort((a, b) => a - b);
}

/** Bisects to within 2%. `high` is known to be enough. */
function leastEnough(low: number, high: number, isEnough: (capacity: number) => boolean): number {
  if (isEnough(low)) return low;
  while (high > low * 1.02 + 1) {
    const middle = Math.round(Math.sqrt(low * high));
    if (isEnough(middle)) high = middle;
    else low = middle;
  }
  return high;
}

export function studyEngine(workload: Workload, options: EngineOptions): EngineStudy {
  const { engine, schedule, blockTokens, kv, kvBits } = options;
  const label = SETUPS.find((setup) => setup.engine === engine && setup.schedule === schedule)?.label;
  if (!label)
    throw new InputError(`${engine} has no "${schedule}" schedule. It accepts fcfs; sglang also accepts lpm.`);
  const capacity = parseCapacity(options.capacity, bytesPerToken(kv, kvBits));

  const sizes = workload.map(storedTokens);
  const largest = sizes.reduce((most, size) => Math.max(most, size), 1);
  const promptTokens = workload.reduce((sum, request) => sum + request.promptTokens, 0);
  const hitRate = (read: number): number => read / (promptTokens || 1);
  const unlimited = serveAll(workload, options, Infinity);
  const chosen = capacity === Infinity ? unlimited : serveAll(workload, options, capacity);

  const everything = unlimited.engine.heldTokens + largest;
  const neededTokens = leastEnough(
    largest,
    everything,
    (size) => serveAll(workload, options, size).read >= 0.99 * unlimited.read,
  );
  const usedBytes = capacity === Infinity ? GPU_BYTES : capacity * bytesPerToken(kv, kvBits);
  // Whole tokens leave a little of the memory over.
  const memoryBytes = Math.max(usedBytes, Number(usedBytes.toPrecision(4)));
  const oversized = sizes.filter((size) => size > capacity).length;
  const capacities = spread(Math.min(largest / 4, capacity), neededTokens * 3, capacity);

  return {
    engine,
    schedule,
    label,
    capacityTokens: capacity === Infinity ? null : capacity,
    totals: { requests: workload.length, promptTokens, readTokens: chosen.read, hitRate: hitRate(chosen.read) },
    unlimitedHitRate: hitRate(unlimited.read),
    oversized,
    warning:
      oversized === 0
        ? null
        : `The cache is too small for ${plural(oversized, 'request')}, the largest of ${formatCount(largest)} tokens. ` +
          'A real engine would refuse them; here they keep what fits.',
    largestRequestTokens: largest,
    neededTokens,
    memoryBytes,
    fits: [kv, ...KV_PRESETS.filter((preset) => preset !== kv)].map((shape) => {
      const perToken = bytesPerToken(shape, kvBits);
      const neededBytes = neededTokens * perToken;
      return { ...shape, bytesPerToken: perToken, neededBytes, sessions: Math.floor(memoryBytes / neededBytes) };
    }),
    capacities,
    curves: SETUPS.map((setup) => ({
      ...setup,
      hitRates: capacities.map((size) => hitRate(serveAll(workload, { ...setup, blockTokens }, size).read)),
    })),
    tree: prefixTree(workload, chosen.engine, unlimited.engine),
  };
}
