import { lastAtOrBefore, type Body } from '../bytes/body.js';
import type { CacheRules } from '../cache/rules.js';
import type { ParamName, RequestFacts } from '../dialects/dialect.js';
import { shorten } from '../format.js';
import { readable, type Spelling } from '../json/content.js';
import { parseTree, type JsonNode } from '../json/tree.js';
import type { Location, PromptView, Section } from '../prompt.js';
import { isInstruction, type Element, type ParsedBlock } from './block.js';
import { layOut, type ListLayout } from './list-layout.js';

/** A list's elements with their offsets in one body. */
export interface PlacedList {
  path: string;
  /** A lone value, not an array. */
  single: boolean;
  elements: Element[];
  /** Null where the server kept these elements from an earlier exchange. */
  starts: number[] | null;
}

export interface Param {
  path: string;
  /** Equal for values that mean the same. */
  value: string;
  shown: string;
  offset: number | null;
}

export type Params = Partial<Record<ParamName, Param>>;

export type PromptFacts = Omit<RequestFacts, 'lists' | 'params' | 'model'> & {
  model: string;
  conversationPath: string;
  /** The source left the markers out, so none can be blamed. */
  markersUnknown: boolean;
};

/** A request as its provider's cache sees it. */
export class Prompt implements PromptView {
  readonly blocks: readonly ParsedBlock[];
  readonly markers: { position: number; ttlMs: number }[] = [];
  /** Index of the first block after the tools, and after the system prompt. */
  readonly toolsEnd: number;
  readonly toolsStart: number;
  readonly messagesStart: number;
  /** For each list, with the blocks and the estimated tokens in front of it. */
  readonly #layouts: { layout: ListLayout; position: number; tokens: number }[] = [];

  constructor(
    readonly body: Body,
    readonly lists: readonly PlacedList[],
    readonly params: Params,
    readonly facts: PromptFacts,
    readonly rules: CacheRules,
    readonly spelling: Spelling,
    base?: Prompt,
  ) {
    let [position, tokens] = [0, 0];
    for (const [index, list] of lists.entries()) {
      const layout = layOut(list.elements, base && base.#layouts[index]?.layout);
      this.#layouts.push({ layout, position, tokens });
      for (const { block, element, position: inList } of layout.notable) {
        if (typeof block.aside === 'string') this.#addAside(block.aside, block, list, element);
        if (block.markerTtlMs !== null) this.markers.push({ position: position + inList, ttlMs: block.markerTtlMs });
      }
      position += layout.blocks.length;
      tokens += layout.tokensThrough.at(-1) ?? 0;
    }
    const blocks = (this.blocks = ([] as ParsedBlock[]).concat(...this.#layouts.map(({ layout }) => layout.blocks)));
    const end = (from: number, inside: (block: ParsedBlock) => boolean): number => {
      while (from < blocks.length && inside(blocks[from]!)) from++;
      return from;
    };
    this.messagesStart = end(0, (block) => block.type === 'tool' || isInstruction(block));
    this.toolsStart = blocks[0]?.type === 'tool' ? 0 : end(0, isInstruction);
    this.toolsEnd = end(this.toolsStart, (block) => block.type === 'tool');
  }

  get tokens(): number {
    return this.estimateAt(this.blocks.length);
  }

  /** Estimated tokens in front of a block, or of the end. */
  estimateAt(index: number): number {
    const placed = this.#layouts.findLast(({ position }) => position < index);
    return placed ? placed.tokens + placed.layout.tokensThrough[index - placed.position - 1]! : 0;
  }

  /** Its provider goes by markers, and its source kept them. */
  get showsMarkers(): boolean {
    return this.rules.writes !== 'prefix' && !this.facts.markersUnknown;
  }

  get tools(): ParsedBlock[] {
    return this.blocks.slice(this.toolsStart, this.toolsEnd);
  }

  sectionOf(index: number): Section {
    if (index >= this.messagesStart) return 'messages';
    return this.blocks[index]!.type === 'tool' ? 'tools' : 'system';
  }

  /** Index of a section's first block, or of where it would be. */
  startOf(section: Section): number {
    if (section === 'messages') return this.messagesStart;
    return section === 'system' && this.toolsStart === 0 ? this.toolsEnd : 0;
  }

  locate(index: number): Location {
    const { list, at } = this.#find(index);
    const block = this.blocks[index]!;
    const start = list.starts?.[at];
    return {
      path: `${list.path}${list.single ? '' : `[${at}]`}${block.path}`,
      range: start === undefined ? null : { start: start + block.start, end: start + block.end },
    };
  }

  /** The message, tool or system entry that a block is part of. */
  elementOf(index: number): Element {
    const { list, at } = this.#find(index);
    return list.elements[at]!;
  }

  /** The block's JSON, with offsets from its own start. */
  nodeOf(index: number): JsonNode {
    const { body, start } = this.elementOf(index);
    const block = this.blocks[index]!;
    return parseTree(body.slice(start + block.start, start + block.end));
  }

  textOf(index: number): string {
    return readable(this.nodeOf(index), this.spelling);
  }

  #find(index: number): { list: PlacedList; at: number } {
    const place = this.#layouts.findLastIndex(({ position }) => position <= index);
    const { layout, position } = this.#layouts[place]!;
    return { list: this.lists[place]!, at: lastAtOrBefore(layout.firstBlocks, index - position) };
  }

  #addAside(name: ParamName, block: ParsedBlock, list: PlacedList, index: number): void {
    const earlier = this.params[name];
    this.params[name] = {
      path: earlier?.path ?? `${list.path}[${index}]`,
      value: `${earlier?.value ?? ''}${block.hash}`,
      shown: shorten([earlier?.shown, block.name ?? 'a per-request line'].filter(Boolean).join(', '), 200),
      offset: earlier?.offset ?? list.starts?.[index] ?? null,
    };
  }
}

/** How many blocks agree from these two places on. */
export function commonBlocks({ blocks: a }: Prompt, aStart: number, { blocks: b }: Prompt, bStart: number): number {
  const most = Math.min(a.length - aStart, b.length - bStart);
  let count = 0;
  while (count < most) {
    const block = a[aStart + count]!;
    const other = b[bStart + count]!;
    if (block !== other && block.hash !== other.hash) break;
    count++;
  }
  return count;
}
