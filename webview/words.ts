/** Wording that several parts of the page share. */
import { formatDuration, printable, shorten } from '../src/core/format.js';
import type { Layer, Row, ToolCall } from '../src/inspector/protocol.js';
import { state } from './store.js';

export const LAYERS: Layer[] = [1, 2, 3, 4];

export const LAYER_NAMES: Record<Layer, string> = { 1: 'tools, system', 2: 'project', 3: 'session', 4: 'messages' };

/** The largest unit alone: `6 min`. */
export function roughDuration(ms: number): string {
  return formatDuration(Math.max(0, ms)).split(' ', 2).join(' ');
}

export function threadName(index: number): string {
  return printable(state.threads[index]?.name ?? '');
}

/** `Bash: npm run build`, or `the user` where no tool was called. */
export function waitName(calls: readonly ToolCall[]): string {
  const [first] = calls;
  if (!first) return 'the user';
  const call = printable(shorten(first.detail ? `${first.name}: ${first.detail}` : first.name, 60));
  return calls.length > 1 ? `${call} and ${calls.length - 1} more` : call;
}

/** How a prompt's tokens were paid for, in the order they stand in it. Null without counters. */
export function splitOf({ tokens, read, lostTokens }: Row): { read: number; again: number; fresh: number } | null {
  return read === null ? null : { read, again: lostTokens, fresh: Math.max(0, tokens - read - lostTokens) };
}

/** A layer's tokens, or those of them between two places in the prompt. */
export function tokensOfLayer({ layers }: Row, layer: Layer, from = 0, to = Infinity): number {
  let [start, sum] = [0, 0];
  for (const span of layers) {
    if (span.layer === layer) sum += Math.max(0, Math.min(to, start + span.tokens) - Math.max(from, start));
    start += span.tokens;
  }
  return sum;
}

export function shareRead({ read, tokens }: Row): number | null {
  return read === null || tokens === 0 ? null : read / tokens;
}
