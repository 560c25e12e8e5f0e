import type { Element, ParsedBlock } from './block.js';

/** The blocks of one list of a request, in a row. */
export interface ListLayout {
  readonly elements: readonly Element[];
  /** Those that are part of the prefix. */
  readonly blocks: readonly ParsedBlock[];
  /** Estimated tokens of the list up to the end of each block. */
  readonly tokensThrough: readonly number[];
  /** Index of each element's first block. */
  readonly firstBlocks: readonly number[];
  /** The blocks that carry a marker or stand aside, each with its element and the number of blocks up to its end. */
  readonly notable: readonly { block: ParsedBlock; element: number; position: number }[];
}

const EMPTY: ListLayout = { elements: [], blocks: [], tokensThrough: [], firstBlocks: [], notable: [] };

/** The elements that `base` begins with too are copied natively, so a turn's work follows its new elements. */
export function layOut(elements: readonly Element[], base = EMPTY): ListLayout {
  const known = base.elements;
  let same = 0;
  while (same < known.length && known[same] === elements[same]) same++;
  if (same === known.length && same === elements.length) return base;

  const kept = base.firstBlocks[same] ?? base.blocks.length;
  const notable = base.notable.filter(({ element }) => element < same);
  const blocks: ParsedBlock[] = [];
  const tokensThrough: number[] = [];
  const firstBlocks: number[] = [];
  let tokens = base.tokensThrough[kept - 1] ?? 0;
  for (let element = same; element < elements.length; element++) {
    firstBlocks.push(kept + blocks.length);
    for (const block of elements[element]!.blocks) {
      if (block.aside === null) {
        blocks.push(block);
        tokensThrough.push((tokens += block.tokens));
      }
      if (block.aside !== null || block.markerTtlMs !== null)
        notable.push({ block, element, position: kept + blocks.length });
    }
  }
  return {
    elements,
    blocks: base.blocks.slice(0, kept).concat(blocks),
    tokensThrough: base.tokensThrough.slice(0, kept).concat(tokensThrough),
    firstBlocks: base.firstBlocks.slice(0, same).concat(firstBlocks),
    notable,
  };
}
