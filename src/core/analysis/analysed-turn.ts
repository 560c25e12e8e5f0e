import type { Footprint, Link } from '../cache/prefix-cache.js';
import type { Rates } from '../cache/rates.js';
import type { PromptContext } from '../prompts/read-prompt.js';
import type { Turn } from '../turn.js';
import type { Identity } from './identity.js';

/** A place in a prompt: the blocks and the tokens in front of it. */
export interface Landmark {
  position: number;
  tokens: number;
}

/** What stays known of a prompt once its blocks have been let go. */
export interface Shape {
  context: PromptContext;
  toolsEnd: Landmark;
  systemEnd: Landmark;
  /** Just in front of the first tool result, or the end. */
  beforeResults: Landmark;
  end: Landmark;
  /** How many blocks another conversation begins with too. */
  commonOpening: number;
  /** Hash of its last block. */
  lastHash: number | undefined;
  /** Reported tokens for each estimated one. */
  ratio: number;
}

/** A turn with what later turns, replays and explanations need of it. */
export interface AnalysedTurn extends Turn {
  readonly parent: AnalysedTurn | null;
  readonly identity: Identity;
  /** Null without a readable body. */
  readonly shape: Shape | null;
  readonly footprint: Footprint;
  /** The link to the parent, had nothing changed. */
  readonly unbrokenLink: Link | null;
  /** Tokens that it left in the cache for its child. */
  readonly left: number;
  /** Its counters add up several server-side rounds. */
  readonly summed: boolean;
  readonly rates: Rates | null;
  /** Ids of the tool calls in its reply. */
  readonly callIds: readonly string[];
  /** Items that the server added to its stored conversation, as a JSON array. */
  readonly output: Buffer | null;
  /** The turn whose stored conversation its body continues. */
  readonly continues: AnalysedTurn | null;
  /** What the server did to the prompt, as a clause. */
  readonly serverEdit: string | null;
  /** The name of the Gemini cache that it reads. */
  readonly explicitCache: string | null;
}
