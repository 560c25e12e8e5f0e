import './bar.css';
import './timeline.css';
import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';

import { focusOn } from '../keys.js';
import { Button } from '../kit/controls.js';
import { Empty } from '../kit/empty.js';
import { placeAfterKey, useVirtual } from '../kit/use-virtual.js';
import { isLive, select, state } from '../store.js';
import { Legend } from './bar.js';
import { Filter, filteredRows, setFilter } from './filter.js';
import { Minimap } from './minimap.js';
import { ColumnHeads, heightOf, TurnRow } from './turn-row.js';
import { useScroll } from './use-scroll.js';

export function Timeline(): JSX.Element {
  const { filter, threads, selected, split } = state;
  const rows = useMemo(filteredRows, [state.rows, threads, filter]);
  const scale = useMemo(() => rows.reduce((most, { tokens }) => Math.max(most, tokens), 1), [rows]);
  const place = useMemo(() => rows.findIndex(({ index }) => index === selected), [rows, selected]);
  const [ref, list] = useVirtual(rows, heightOf);
  const [items, height] = [list.getVirtualItems(), list.getTotalSize()];

  const onScroll = useScroll(ref, list, rows);

  function onKeyDown(event: KeyboardEvent): void {
    const next = placeAfterKey(event.key, place, list);
    if (next !== null) select(rows[next]!.index);
    else if (event.key === 'Enter') focusOn('detail');
    else return;
    event.preventDefault();
  }

  return (
    // A finished session of a few turns leaves the room it does not need to the details.
    <section
      class={`timeline ${isLive() || filter ? '' : 'fitted'}`}
      style={{ height: `${split * 100}%` }}
      aria-label="Timeline"
    >
      <div class="toolbar">
        <Filter shown={rows.length} />
        <Minimap rows={rows} scale={scale} inView={list.range} selected={place} />
        <Legend layers={state.rows.some(({ fidelity }) => fidelity !== 'none')} />
      </div>
      <div
        id="turns"
        class="turns"
        role="grid"
        aria-label="Turns"
        aria-rowcount={rows.length + 1}
        aria-activedescendant={items.some(({ index }) => index === place) ? `turn-${selected}` : undefined}
        tabIndex={0}
        onKeyDown={onKeyDown}
      >
        <div class="gutter" role="rowgroup">
          <ColumnHeads scale={scale} />
        </div>
        <div
          class="scroller"
          role="rowgroup"
          tabIndex={-1}
          ref={ref}
          onScroll={onScroll}
          onFocus={() => focusOn('turns')}
        >
          <div style={{ height: `${height}px` }} role="presentation">
            {items.map(({ index, start }) => (
              // A row that scrolls in takes the elements of one that left.
              <TurnRow key={index % items.length} row={rows[index]!} place={index} top={start} scale={scale} />
            ))}
          </div>
          {rows.length === 0 && (
            <Empty title="No turn matches the filter">
              <Button onClick={() => setFilter('')}>Clear filter</Button>
            </Empty>
          )}
        </div>
      </div>
    </section>
  );
}
