import type { Body } from './bytes/body.js';

/** 1: tools and system prompt. 2: project context. 3: session context. 4: turn messages. */
export type Layer = 1 | 2 | 3 | 4;

export type Section = 'tools' | 'system' | 'messages';

export interface LayerSpan {
  layer: Layer;
  tokens: number;
}

/** One unit of the prompt as the cache sees it. It knows no position, so the turns that repeat it share it. */
export interface Block {
  /** Equal for blocks that render the same. */
  readonly hash: number;
  /** Empty for a tool. */
  readonly role: string;
  /** `text`, `tool`, `tool_use`, `tool_result`, `thinking`, `media`, or the dialect's own word. */
  readonly type: string;
  /** The tool that it defines or calls. */
  readonly name: string | null;
  /** An estimate from its size. */
  readonly tokens: number;
  readonly layers: readonly LayerSpan[];
  /** Lifetime asked for by a marker on this block; 0 for the provider's default, null without a marker. */
  readonly markerTtlMs: number | null;
}

export interface Location {
  /** As in `messages[3].content[0]`. */
  path: string;
  /** Byte range in the request. Null for a block that the server kept from an earlier exchange. */
  range: { start: number; end: number } | null;
}

export interface PromptView {
  readonly body: Body;
  /** In cache order. */
  readonly blocks: readonly Block[];
  sectionOf(index: number): Section;
  locate(index: number): Location;
  /** A block as a person reads it: its text, or its JSON with indentation. Markers are left out. */
  textOf(index: number): string;
}
