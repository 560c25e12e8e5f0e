import type { Layer } from './prompt.js';

export const PROVIDER_IDS = [
  'anthropic',
  'bedrock',
  'vertex',
  'openai',
  'azure',
  'gemini',
  'deepseek',
  'openrouter',
  'vllm',
  'sglang',
  'llama.cpp',
  'ollama',
  'other',
] as const;
export type ProviderId = (typeof PROVIDER_IDS)[number];

/** US dollars per million tokens. */
export interface PriceSetting {
  input: number;
  output: number;
  read?: number;
  write?: number;
  /** The rate for Anthropic's 1-hour and OpenAI's 12-hour tier. */
  longWrite?: number;
}

/** What stands behind a gateway. */
export interface GatewaySetting {
  provider: ProviderId;
  /** Size of a self-hosted engine's cache, which lets a miss be told as `evicted`. */
  capacityTokens?: number;
}

export interface Settings {
  /** By host, with its port if it has one. */
  gateways?: Record<string, GatewaySetting>;
  /** By model name. */
  prices?: Record<string, PriceSetting>;
  /** Text from a match of `pattern` on belongs to `layer`, up to a match of `end` or the end of its block. */
  layerPatterns?: { layer: Layer; pattern: string; end?: string }[];
}
