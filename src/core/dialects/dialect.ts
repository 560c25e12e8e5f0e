import type { ToolCall, Usage } from '../exchange.js';
import type { Spelling } from '../json/content.js';
import type { JsonNode } from '../json/tree.js';
import type { ProviderId } from '../settings.js';
import type { ReplyEvent } from './events.js';

/** Request parameters that some provider's cache depends on, by one name for all dialects. */
export type ParamName =
  | 'model'
  | 'host'
  | 'account'
  | 'workspace'
  | 'route'
  | 'cacheKey'
  | 'cacheSalt'
  | 'cachedContent'
  | 'cachePrompt'
  | 'toolChoice'
  | 'parallelTools'
  | 'thinking'
  | 'effort'
  | 'format'
  | 'verbosity'
  | 'speed'
  | 'serviceTier'
  | 'contextManagement'
  | 'template'
  | 'betas'
  | 'webTools'
  | 'attribution';

/** A future block: one stretch of an element's JSON. */
export interface Part {
  node: JsonNode;
  /** From its element down, as in `.content[2]`. */
  path: string;
  role: string;
  type: string;
  name?: string | undefined;
  callId?: string | undefined;
  /** 0 for the provider's default. */
  markerTtlMs?: number | undefined;
  /** It is no part of the prefix. With a parameter's name, it acts as that parameter. */
  aside?: true | ParamName | undefined;
}

/** An array of the request whose items are prompt, or a single such value. */
export interface List {
  path: string;
  node: JsonNode | undefined;
  partsOf: (item: JsonNode) => Part[];
}

export interface RequestFacts {
  model: string | undefined;
  /** In cache order. The last is the conversation. */
  lists: List[];
  /** JSON paths by parameter. */
  params: Partial<Record<ParamName, string>>;
  /** A marker that the provider places on the last block. */
  automaticTtlMs?: number | undefined;
  /** The lifetime asked for, for the whole request. */
  ttlMs?: number | undefined;
  /** The provider adds no breakpoint of its own. */
  explicitOnly?: boolean;
  prewarm?: boolean;
  /** The body holds only what is new since this reply or conversation. */
  continues?: string | undefined;
  /** The reply that the client names as this request's predecessor. */
  follows?: string | undefined;
  /** Ids that the body carries in place of headers. */
  ids?: Partial<Record<'session' | 'thread' | 'metadata', string | undefined>>;
}

export interface Reply {
  id?: string | undefined;
  model?: string | undefined;
  usage?: Usage | undefined;
  /** The reply counts the prompt but does not say how much was read. */
  readMissing?: boolean;
  /** The counters add up several server-side rounds, so they overstate the prompt. */
  summed?: boolean;
  /** The last round's counters, where there were several. */
  lastRound?: Usage | undefined;
  /** Billed beside `usage`, such as a server-side compaction. */
  extraRounds?: { model: string | undefined; usage: Usage }[];
  rawUsage?: unknown;
  /** On top of list prices. 0 where the reply is free. */
  priceFactor?: number;
  /** The provider's own figure for the whole exchange. */
  costUsd?: number | undefined;
  error?: string | undefined;
  /** A stream began and never reached its end. */
  unfinished?: boolean;
  toolCalls: (ToolCall & { id: string | undefined })[];
  diagnosis?: string | undefined;
  /** What the server did to the prompt, as a clause. */
  serverEdit?: string | undefined;
  /** Who served it, where a router says. */
  route?: string | undefined;
  engine?: ProviderId | undefined;
  /** Items that the server adds to a stored conversation. */
  output?: unknown[] | undefined;
}

export interface Dialect {
  spelling: Spelling;
  /** Whether a body is in this dialect, for sources that keep no URL. */
  recognises(root: JsonNode): boolean;
  readRequest(root: JsonNode, url: string): RequestFacts;
  readReply(events: ReplyEvent[]): Reply;
}
