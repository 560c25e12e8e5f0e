import type { Memory } from './memory.js';
import type { Run } from './run-cache.js';
import { sglangMemory } from './sglang.js';
import { vllmMemory } from './vllm.js';

export const ENGINE_KINDS = ['vllm', 'sglang'] as const;
export type EngineKind = (typeof ENGINE_KINDS)[number];

/** A request as a run of tokens: a prefix of an earlier request, then tokens never seen before. */
export interface EngineRequest {
  /** Index of that earlier request, counting all that this engine was given. */
  base: number | null;
  /** May reach into the base's reply. */
  sharedTokens: number;
  promptTokens: number;
  outputTokens: number;
  /** Requests share nothing across salts. It stands for `cache_salt`, `extra_key` and the LoRA adapter alike. */
  salt?: string;
}

/** The last token of a reply is never fed back, so it takes no memory. */
export function storedTokens({ promptTokens, outputTokens }: EngineRequest): number {
  return promptTokens + Math.max(0, outputTokens - 1);
}

/** A prefix cache that serves one request at a time. */
export class Engine {
  readonly #memory: Memory;
  readonly #requests: { request: EngineRequest; run: Run }[] = [];

  constructor(memory: Memory) {
    this.#memory = memory;
  }

  /** Serves the next request and returns the tokens that it read. */
  serve(request: EngineRequest): number {
    return this.start(this.enqueue(request));
  }

  /** Makes a request known without serving it, and returns its index. */
  enqueue(request: EngineRequest): number {
    let shared = Math.min(request.sharedTokens, request.promptTokens);
    let base = this.#requests[request.base ?? -1];
    while (base && base.request.salt !== request.salt) {
      shared = Math.min(shared, base.request.sharedTokens);
      base = this.#requests[base.request.base ?? -1];
    }
    shared = base ? Math.min(shared, storedTokens(base.request)) : 0;
    return this.#requests.push({ request, run: this.#memory.branch(base?.run ?? null, shared) }) - 1;
  }

  /** Serves an enqueued request, once, and returns the tokens that it read. */
  start(index: number): number {
    const { request, run } = this.#requests[index]!;
    // The last token of a prompt is always computed, since the first token of the reply comes from it.
    const read = this.#memory.match(run, request.promptTokens - 1);
    this.#memory.store(run, request.promptTokens, storedTokens(request));
    return read;
  }

  /** How much of a request's prompt is in the cache now. */
  warmTokens(index: number): number {
    const { request, run } = this.#requests[index]!;
    return this.#memory.match(run, request.promptTokens);
  }

  get heldTokens(): number {
    return this.#memory.heldTokens();
  }
}

/** `capacityTokens` may be Infinity. `blockTokens` is vLLM's block size. */
export function createEngine(kind: EngineKind, capacityTokens: number, blockTokens?: number): Engine {
  return new Engine(kind === 'vllm' ? vllmMemory(capacityTokens, blockTokens) : sglangMemory(capacityTokens));
}
