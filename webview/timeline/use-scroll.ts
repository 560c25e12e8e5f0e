import type { RefObject } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { Row } from '../../src/inspector/protocol.js';
import type { VirtualList } from '../kit/use-virtual.js';
import { change, remember, state } from '../store.js';

/** A list this close to its end counts as at its end. */
const END_SLACK = 6;

/** Restores the scroll position, follows the end and reveals turns. Returns the handler for scroll events. */
export function useScroll(ref: RefObject<HTMLDivElement | null>, list: VirtualList, rows: Row[]): () => void {
  const { loaded, reveal } = state;
  const lastTop = useRef(0);

  function onScroll(): void {
    const { scrollTop, scrollHeight, clientHeight } = ref.current!;
    const following = state.scrollTop === null;
    // A pane that shrinks also leaves the end, but only the user moves up.
    const atEnd = scrollHeight - scrollTop - clientHeight <= END_SLACK || (following && scrollTop >= lastTop.current);
    lastTop.current = scrollTop;
    if (state.loaded || !atEnd) (atEnd === following ? remember : change)({ scrollTop: atEnd ? null : scrollTop });
  }

  function scrollTo(top: number): void {
    ref.current!.scrollTop = top;
    lastTop.current = ref.current!.scrollTop;
  }

  useLayoutEffect(() => {
    if (loaded && state.scrollTop !== null) scrollTo(state.scrollTop);
  }, [loaded]);

  useLayoutEffect(() => {
    if (loaded && state.scrollTop === null) scrollTo(list.getTotalSize());
  }, [loaded, list.getTotalSize(), list.scrollRect?.height, state.scrollTop === null]);

  useLayoutEffect(() => {
    if (!reveal) return;
    const target = list.measurementsCache[rows.findIndex(({ index }) => index === reveal.turn)];
    if (!target) return void (loaded && remember({ reveal: null }));
    const { scrollTop, clientHeight } = ref.current!;
    const nearest = Math.min(target.start, Math.max(scrollTop, target.end - clientHeight));
    const top =
      reveal.align === 'center' && nearest !== scrollTop ? (target.start + target.end - clientHeight) / 2 : nearest;
    ref.current!.scrollTop = top;
    remember(loaded ? { reveal: null } : { reveal: null, scrollTop: top });
    onScroll();
  });

  return onScroll;
}
