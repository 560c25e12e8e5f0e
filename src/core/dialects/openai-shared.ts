import type { JsonNode } from '../json/tree.js';
import type { Reply, RequestFacts } from './dialect.js';
import { count, MINUTE, modelInUrl, ttlOf, writesByKey } from './shared.js';

interface Details {
  cached_tokens?: number;
  cache_write_tokens?: number;
  cache_creation_tokens?: number;
  cache_write_tokens_details?: Record<string, number>;
  cache_creation_token_details?: Record<string, number>;
}

export interface Counters {
  prompt_tokens?: number;
  input_tokens?: number;
  completion_tokens?: number;
  output_tokens?: number;
  prompt_tokens_details?: Details;
  input_tokens_details?: Details;
  /** DeepSeek. */
  prompt_cache_hit_tokens?: number;
  /** Gateways in front of Claude. */
  cache_read_input_tokens?: number;
  cache_creation_input_tokens?: number;
  /** OpenRouter. */
  cost?: number;
}

/** In both of OpenAI's dialects the prompt's count includes what was read or written. */
export function readCounters(counters: Counters | undefined): Partial<Reply> {
  const prompt = count(counters?.prompt_tokens ?? counters?.input_tokens);
  if (!counters || prompt === undefined) return {};
  const details = counters.prompt_tokens_details ?? counters.input_tokens_details;
  const read = count(counters.prompt_cache_hit_tokens ?? details?.cached_tokens ?? counters.cache_read_input_tokens);
  const write = count(
    details?.cache_write_tokens ?? details?.cache_creation_tokens ?? counters.cache_creation_input_tokens,
  );
  return {
    rawUsage: counters,
    readMissing: read === undefined,
    costUsd: count(counters.cost),
    usage: {
      prompt,
      read: read ?? 0,
      // OpenRouter reports the tokens of a new Gemini cache as both written and read.
      write: write === undefined ? null : write + (read ?? 0) > prompt ? 0 : write,
      output: count(counters.completion_tokens ?? counters.output_tokens) ?? 0,
      writes: writesByKey(details?.cache_write_tokens_details ?? details?.cache_creation_token_details),
    },
  };
}

const SERVICE_TIER_FACTORS: Record<string, number> = { flex: 0.5, batch: 0.5 };

export function priceFactorOf(serviceTier: string | undefined): number {
  return SERVICE_TIER_FACTORS[serviceTier ?? ''] ?? 1;
}

export function commonFacts(root: JsonNode, url: string): Omit<RequestFacts, 'lists'> {
  const options = root.get('prompt_cache_options');
  const inMemory = /^in.memory$/.test(root.get('prompt_cache_retention')?.text ?? '');
  return {
    model: root.get('model')?.text ?? modelInUrl(url),
    params: {
      model: 'model',
      cacheKey: root.get('user_id') ? 'user_id' : 'prompt_cache_key',
      cacheSalt: 'cache_salt',
      cachePrompt: 'cache_prompt',
      toolChoice: 'tool_choice',
      parallelTools: 'parallel_tool_calls',
      serviceTier: 'service_tier',
      template: 'chat_template_kwargs',
    },
    ttlMs: ttlOf(options?.get('ttl')?.text) || (inMemory ? 5 * MINUTE : undefined),
    automaticTtlMs: root.get('cache_control') && ttlOf(root.get('cache_control', 'ttl')?.text),
    explicitOnly: options?.get('mode')?.text === 'explicit',
    prewarm: options?.get('prewarm')?.raw === 'true' || root.get('generate')?.raw === 'false',
    follows: options?.get('comparison_response_id')?.text,
  };
}
