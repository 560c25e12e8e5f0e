import type { Run } from './run-cache.js';

/** How one engine keeps prefixes. All counts are tokens. */
export interface Memory {
  branch(base: Run | null, sharedTokens: number): Run;
  /** How many of a sequence's first `tokens` can be read now. */
  match(run: Run, tokens: number): number;
  /** Keeps a finished request, `tokens` long with its reply, and evicts to make room for it. */
  store(run: Run, promptTokens: number, tokens: number): void;
  heldTokens(): number;
}
