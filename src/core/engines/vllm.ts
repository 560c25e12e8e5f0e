import type { Memory } from './memory.js';
import { branch, longestMatch, RunCache } from './run-cache.js';

const BLOCK_TOKENS = 16;

/**
 * vLLM's automatic prefix caching. A block's key covers its parent's key, so two requests share exactly the full
 * blocks inside their common prefix. Released blocks join the free queue last block first, which trims the least
 * recently used sequence from its end.
 */
export function vllmMemory(capacityTokens: number, blockTokens = BLOCK_TOKENS): Memory {
  const cache = new RunCache();
  const fullBlocks = (tokens: number): number => Math.floor(tokens / blockTokens);
  return {
    branch: (base, sharedTokens) => branch(base, fullBlocks(sharedTokens)),
    match: (run, tokens) => longestMatch(run, fullBlocks(tokens)).length * blockTokens,
    store(run, _promptTokens, tokens) {
      cache.use(run, fullBlocks(tokens));
      // A partial block needs room while the request runs. It has no key, so it is the first to be reused.
      const partial = tokens % blockTokens > 0 ? 1 : 0;
      cache.evict(fullBlocks(capacityTokens) - partial, ({ warmTo }, excess) => warmTo - excess);
    },
    heldTokens: () => cache.size * blockTokens,
  };
}
