import type { Exchange } from '../core/exchange.js';
import type { ReadOptions } from '../recording/reader.js';

export type { ReadOptions };

/** The files of one session, in any format. */
export interface Source {
  /** The file or folder that opens it. */
  readonly path: string;
  /** As a person would name it: `HAR`, `Claude Code log`. */
  readonly format: string;
  /** Holds captured text, and may improve as the file is read. */
  readonly title: string;
  /** Its counters come from the stand-in provider. */
  readonly simulated: boolean;
  /** What was skipped or damaged so far, as sentences. */
  readonly notices: readonly string[];
  /** Hands over what is new since the last call, oldest first, and lets the event loop run between batches. */
  read(onExchange: (exchange: Exchange) => void, options?: ReadOptions): Promise<void>;
  /** Calls back when there may be more to read. Returns the way to stop. */
  watch(onChange: () => void): () => void;
}
