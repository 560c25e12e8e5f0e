import type { JSX } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { Note } from '../kit/note.js';
import { useCall } from '../kit/use-call.js';

/** The last answer stays on screen beside a refusal, so that half-typed input does not empty the page. */
export function useAnswer<T>(call: () => Promise<T>, inputs: unknown[]): [T | undefined, JSX.Element | null] {
  const { value, error } = useCall(call, inputs);
  const last = useRef(value);
  if (value !== undefined) last.current = value;
  return [last.current, error ? <Note kind="error">{error}</Note> : null];
}

const kept = new Map<string, unknown>();

/** State that is still there after a look at the timeline. */
export function useKept<T>(key: string, initial: T): [T, (value: T) => void] {
  const [value, setValue] = useState(kept.has(key) ? (kept.get(key) as T) : initial);
  kept.set(key, value);
  return [value, setValue];
}
