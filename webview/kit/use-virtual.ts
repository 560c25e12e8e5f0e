import { elementScroll, observeElementOffset, observeElementRect, Virtualizer } from '@tanstack/virtual-core';
import type { RefObject } from 'preact';
import { useCallback, useLayoutEffect, useReducer, useRef, useState } from 'preact/hooks';

export type VirtualList = Virtualizer<HTMLDivElement, Element>;

/** Renders only the items in view of the element that gets the ref. */
export function useVirtual<T>(
  items: readonly T[],
  heightOf: (item: T) => number,
): [RefObject<HTMLDivElement | null>, VirtualList] {
  const ref = useRef<HTMLDivElement>(null);
  const [, redraw] = useReducer((count: number) => count + 1, 0);
  const options = {
    count: items.length,
    estimateSize: (index: number) => heightOf(items[index]!),
    // A new function tells the virtualizer that its heights are out of date.
    getItemKey: useCallback((index: number) => index, [items]),
    getScrollElement: () => ref.current,
    onChange: () => redraw(undefined),
    overscan: 6,
    paddingEnd: 3,
    scrollToFn: elementScroll,
    observeElementRect,
    observeElementOffset,
  };
  const [list] = useState((): VirtualList => new Virtualizer<HTMLDivElement, Element>(options));
  list.setOptions(options);
  useLayoutEffect(() => list._didMount(), [list]);
  useLayoutEffect(() => list._willUpdate());
  return [ref, list];
}

/** Where an arrow or paging key leads from `place` in a list, or null for any other key. */
export function placeAfterKey(key: string, place: number, list: VirtualList): number | null {
  const page = Math.max(1, list.range ? list.range.endIndex - list.range.startIndex - 1 : 1);
  const steps: Record<string, number> = {
    ArrowDown: 1,
    ArrowUp: -1,
    PageDown: page,
    PageUp: -page,
    End: Infinity,
    Home: -Infinity,
  };
  const { count } = list.options;
  return key in steps && count > 0 ? Math.max(0, Math.min(count - 1, place + steps[key]!)) : null;
}
