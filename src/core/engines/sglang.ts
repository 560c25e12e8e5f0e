import type { Memory } from './memory.js';
import { branch, longestMatch, type Run, RunCache } from './run-cache.js';

/** A node of the radix tree, which holds the tokens from its parent's end to its own. */
interface RadixNode {
  end: number;
  parent: RadixNode | null;
}

/** SGLang's RadixAttention with pages of one token. It evicts whole leaves, the least recently used first. */
export function sglangMemory(capacityTokens: number): Memory {
  const cache = new RunCache();
  const leaves = new Map<Run, RadixNode>();

  /** The node that ends where the sequence leaves the tree, split off a longer one if need be. */
  function lastMatchedNode(run: Run, tokens: number): RadixNode {
    const { length, holder } = longestMatch(run, tokens);
    if (!holder) return { end: 0, parent: null };
    let node = leaves.get(holder)!;
    while (node.parent!.end >= length) node = node.parent!;
    if (node.end === length) return node;
    // SGLang stamps a node before splitting it, so the unmatched half counts as used too.
    const unmatched = branch(holder, node.end);
    cache.use(unmatched, node.end);
    leaves.set(unmatched, node);
    return (node.parent = { end: length, parent: node.parent });
  }

  function dropLeaf(run: Run): number {
    const parent = leaves.get(run)!.parent!;
    leaves.set(run, parent);
    return parent.end;
  }

  /** For a request that is larger than the whole cache. */
  function keepWhatFits(run: Run): number {
    const parent = leaves.get(run)!.parent!;
    if (parent.end >= capacityTokens) return dropLeaf(run);
    leaves.set(run, { end: capacityTokens, parent });
    return capacityTokens;
  }

  return {
    branch,
    match: (run, tokens) => longestMatch(run, tokens).length,
    store(run, promptTokens, tokens) {
      // The prompt is inserted after prefill and the reply when it ends.
      let leaf = lastMatchedNode(run, promptTokens);
      if (leaf.end === promptTokens) leaf = lastMatchedNode(run, tokens);
      for (const end of [promptTokens, tokens]) if (end > leaf.end) leaf = { end, parent: leaf };
      cache.use(run, tokens);
      leaves.set(run, leaf);
      cache.evict(capacityTokens, (oldest) => (oldest === run ? keepWhatFits(run) : dropLeaf(oldest)));
    },
    heldTokens: () => cache.size,
  };
}
