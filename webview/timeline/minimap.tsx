import type { JSX, TargetedPointerEvent } from 'preact';
import { useMemo } from 'preact/hooks';
import type { Row } from '../../src/inspector/protocol.js';
import { useWidth } from '../kit/use-width.js';
import { select } from '../store.js';

const HEIGHT = 34;
/** Room under the bars for the tick that marks a miss. */
const TICKS = 5;
const [NARROWEST_BAR, WIDEST_BAR] = [3, 36];

/** One outline per kind of token. Where a bar stands for several turns, the one that lost most is drawn. */
function outlines(rows: Row[], width: number, scale: number): Record<string, string> {
  const bars = Math.min(rows.length, Math.floor(width / NARROWEST_BAR));
  const step = width / bars;
  const paths = { read: '', again: '', fresh: '', tick: '' };
  const heightOf = (tokens: number): number => (tokens / scale) * (HEIGHT - TICKS - 2);
  for (let bar = 0; bar < bars; bar++) {
    const group = rows.slice(Math.floor((bar * rows.length) / bars), Math.floor(((bar + 1) * rows.length) / bars));
    const row = group.reduce((a, b) => ((b.lostTokens - a.lostTokens || b.tokens - a.tokens) > 0 ? b : a));
    const box = (bottom: number, height: number): string =>
      `M${(bar * step).toFixed(1)} ${bottom.toFixed(1)}h${(step - (step > 8 ? 2 : 1)).toFixed(1)}v${(-height).toFixed(1)}H${(bar * step).toFixed(1)}z`;
    const [floor, read] = [HEIGHT - TICKS, heightOf(row.read ?? 0)];
    paths.fresh += box(floor, Math.max(1, heightOf(row.tokens)));
    paths.read += box(floor, read);
    paths.again += box(floor - read, heightOf(row.lostTokens));
    if (group.some(({ verdict }) => verdict === 'miss')) paths.tick += box(HEIGHT - 1, 2);
  }
  return { fresh: paths.fresh, read: paths.read, again: paths.again, tick: paths.tick };
}

interface Props {
  rows: Row[];
  scale: number;
  /** Places in `rows`. */
  inView: { startIndex: number; endIndex: number } | null;
  selected: number;
}

/** The whole session at a glance. The keyboard reaches all of it through the timeline. */
export function Minimap({ rows, scale, inView, selected }: Props): JSX.Element {
  const [ref, room] = useWidth();
  const width = Math.min(room, rows.length * WIDEST_BAR);
  const paths = useMemo(() => outlines(rows, width, scale), [rows, width, scale]);
  const step = width / (rows.length || 1);
  function pick({ currentTarget, clientX, pointerId }: TargetedPointerEvent<SVGSVGElement>): void {
    if (!currentTarget.hasPointerCapture(pointerId)) return;
    const place = Math.floor((clientX - currentTarget.getBoundingClientRect().left) / step);
    const row = rows[Math.max(0, Math.min(rows.length - 1, place))];
    if (row) select(row.index, 'center');
  }
  const span = inView ? inView.endIndex - inView.startIndex + 1 : rows.length;
  return (
    <div class="minimap" ref={ref} aria-hidden="true">
      <svg
        height={HEIGHT}
        onPointerDown={(event) => {
          event.currentTarget.setPointerCapture(event.pointerId);
          pick(event);
        }}
        onPointerMove={pick}
      >
        {inView && span < rows.length && (
          <rect
            class="map-window"
            x={inView.startIndex * step - 1}
            y={0.5}
            width={Math.max(3, span * step)}
            height={HEIGHT}
            rx={2}
          />
        )}
        {Object.entries(paths).map(([kind, outline]) => (
          <path key={kind} class={`map-${kind}`} d={outline} />
        ))}
        {selected >= 0 && <path class="map-selected" d={`M${(selected + 0.5) * step - 1} 3l4 -6h-8z`} />}
      </svg>
    </div>
  );
}
