import { useEffect, useState } from 'preact/hooks';

/** The time now, with a redraw every `stepMs` up to `until`. It reads the clock each time, so sleep does no harm. */
export function useTime(stepMs: number, until: number): number {
  const [, setTick] = useState(0);
  const now = Date.now();
  useEffect(() => {
    if (now >= until) return;
    // Steps are counted back from the end, so that a countdown's last one lands on it.
    const wait = (Number.isFinite(until) ? until - now : -now) % stepMs;
    const timer = setTimeout(() => setTick((tick) => tick + 1), wait > 0 ? wait : wait + stepMs);
    return () => clearTimeout(timer);
  });
  return now;
}
