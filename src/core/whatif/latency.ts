import { formatDuration, plural } from '../format.js';
import type { Turn } from '../turn.js';
import { sample, sum } from './series.js';

interface LatencyPoint {
  turn: number;
  uncachedTokens: number;
  firstTokenMs: number;
  miss: boolean;
}

/** Time to first token is about `baseMs + msPerToken × uncached tokens`. */
interface LatencyFit {
  baseMs: number;
  msPerToken: number;
  /** Share of the variance that the line explains. */
  rSquared: number;
  /** Simulated: the time that went into computing lost tokens again. */
  missesMs: number;
}

export interface Latency {
  /** A sample, where there are many. */
  points: LatencyPoint[];
  timedTurns: number;
  /** Null where the times do not follow the tokens. */
  fit: LatencyFit | null;
  /** Measured over the streamed turns: before the first byte, and after it. Null where most were not streamed. */
  phases: { prefillMs: number; decodeMs: number; outputTokens: number } | null;
  sentence: string;
}

const MIN_TURNS = 4;
const MIN_R_SQUARED = 0.25;
const MAX_POINTS = 400;
/** No model writes this fast, so such a reply was held back and sent whole. */
const BUFFERED_MS_PER_TOKEN = 0.05;

const prefillMs = (turn: Turn): number => turn.firstByteAt! - turn.startedAt;
const decodeMs = (turn: Turn): number => turn.endedAt! - turn.firstByteAt!;

/** Least squares. */
function fitLine(points: LatencyPoint[], lostTokens: number): LatencyFit | null {
  const meanX = sum(points, (point) => point.uncachedTokens) / points.length;
  const meanY = sum(points, (point) => point.firstTokenMs) / points.length;
  const xx = sum(points, (point) => (point.uncachedTokens - meanX) ** 2);
  const yy = sum(points, (point) => (point.firstTokenMs - meanY) ** 2);
  const xy = sum(points, (point) => (point.uncachedTokens - meanX) * (point.firstTokenMs - meanY));
  const msPerToken = xy / xx;
  const rSquared = xy ** 2 / (xx * yy);
  if (!(points.length >= MIN_TURNS && msPerToken > 0 && rSquared >= MIN_R_SQUARED)) return null;
  return { baseMs: meanY - msPerToken * meanX, msPerToken, rSquared, missesMs: msPerToken * lostTokens };
}

function describe(fit: LatencyFit | null, turns: number): string {
  if (turns < MIN_TURNS) return `A fit needs ${MIN_TURNS} timed turns, and there are ${turns}.`;
  if (!fit) return `Over ${plural(turns, 'turn')}, the time to first token does not follow the uncached tokens.`;
  const slope = `Each 10,000 uncached tokens add ${formatDuration(fit.msPerToken * 10_000)}`;
  const misses =
    fit.missesMs > 0 ? `, so misses cost about ${formatDuration(fit.missesMs)}` : '; no tokens were lost to a miss';
  return `${slope}${misses} (R² ${fit.rSquared.toFixed(2)} over ${plural(turns, 'turn')}).`;
}

/** Of turns on one model, since models differ in speed. Null where no turn has both counters and a first-byte time. */
export function latencyOf(turns: readonly Turn[]): Latency | null {
  const timed = turns.filter(
    (turn) => turn.usage && turn.outcome === 'complete' && turn.firstByteAt !== null && prefillMs(turn) > 0,
  );
  if (timed.length === 0) return null;
  const streamed = timed.filter(
    (turn) => turn.endedAt !== null && decodeMs(turn) > turn.usage!.output * BUFFERED_MS_PER_TOKEN,
  );
  // The first byte of a reply that is not streamed also waits for decoding.
  const streams = 2 * streamed.length >= timed.length;
  const points = (streams ? streamed : timed).map((turn) => ({
    turn: turn.index,
    uncachedTokens: turn.usage!.prompt - turn.usage!.read,
    firstTokenMs: prefillMs(turn),
    miss: turn.verdict === 'miss',
  }));
  const fit = fitLine(
    points,
    sum(turns, (turn) => turn.lostTokens),
  );
  const thinned = (miss: boolean): LatencyPoint[] =>
    sample(
      points.filter((point) => point.miss === miss),
      MAX_POINTS / 2,
    );
  return {
    points: [...thinned(false), ...thinned(true)],
    timedTurns: points.length,
    fit,
    sentence: describe(fit, points.length),
    phases: !streams
      ? null
      : {
          prefillMs: sum(streamed, prefillMs),
          decodeMs: sum(streamed, decodeMs),
          outputTokens: sum(streamed, (turn) => turn.usage!.output),
        },
  };
}
