import type { JSX } from 'preact';
import { change, state } from './store.js';

const [LEAST, MOST] = [0.2, 0.85];

/** The handle between the timeline and the details. */
export function Splitter(): JSX.Element {
  const moveTo = (split: number): void => change({ split: Math.max(LEAST, Math.min(MOST, split)) });
  return (
    <div
      class="splitter"
      role="separator"
      aria-label="Height of the timeline"
      aria-orientation="horizontal"
      aria-valuenow={Math.round(state.split * 100)}
      tabIndex={0}
      onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
      onPointerMove={({ currentTarget, pointerId, clientY }) => {
        if (!currentTarget.hasPointerCapture(pointerId)) return;
        const { top, height } = currentTarget.parentElement!.getBoundingClientRect();
        moveTo((clientY - top) / height);
      }}
      onKeyDown={(event) => {
        const step = { ArrowUp: -0.05, ArrowDown: 0.05 }[event.key];
        if (!step) return;
        event.preventDefault();
        moveTo(state.split + step);
      }}
    />
  );
}
