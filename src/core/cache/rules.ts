import type { ParamName } from '../dialects/dialect.js';
import { HOUR, MINUTE } from '../dialects/shared.js';
import type { Section } from '../prompt.js';
import type { ProviderId } from '../settings.js';

/** How one provider's cache treats one family of models. docs/providers.md gives the sources in full. */
export interface CacheRules {
  /** For a sentence: `Anthropic`. */
  name: string;
  source: string;
  /** When the source was last read. */
  asOf: string;
  /**
   * `markers`: entries end only where the request marks. `implicit`: also after its last message.
   * `prefix`: any prefix of an earlier prompt can be read.
   */
  writes: 'markers' | 'implicit' | 'prefix';
  /** What a request calls its marker. */
  marker?: string;
  maxMarkers: number;
  /** Positions searched from each marker, itself included. */
  lookback: number;
  /** A run of tool calls, or of their results, is one position. */
  joinsToolRuns?: boolean;
  minimumTokens: number;
  /** Reads come in multiples of this. */
  step: number;
  /** Real counters are coarser than the docs: a read this much short of what was left is still a hit. */
  tolerance: number;
  promise: 'exact' | 'floor' | 'none';
  /** The default lifetime. With no promise, when an entry is surely gone. */
  ttlMs: number;
  /** The dearer tier, where there is one. */
  longTtlMs?: number;
  /** A self-hosted engine: it always recomputes the last token, and drops entries for room. */
  engine?: boolean;
  /**
   * The first section that a change of each parameter loses; null where it is known to lose none. The rest are
   * suspected only when nothing else explains a miss.
   */
  voids: Partial<Record<ParamName, Section | null>>;
}

const asOf = '2027-01-02';
const SCOPE = { model: 'tools', host: 'tools' } as const;

const ANTHROPIC: CacheRules = {
  name: 'Anthropic',
  source: 'https://platform.claude.com/docs/en/build-with-claude/prompt-caching',
  asOf,
  writes: 'markers',
  marker: 'cache_control',
  maxMarkers: 4,
  lookback: 20,
  joinsToolRuns: true,
  minimumTokens: 1024,
  step: 1,
  tolerance: 0,
  promise: 'exact',
  ttlMs: 5 * MINUTE,
  longTtlMs: HOUR,
  voids: {
    ...SCOPE,
    webTools: 'system',
    speed: 'system',
    toolChoice: 'messages',
    parallelTools: 'messages',
    thinking: 'messages',
    effort: 'messages',
  },
};

const CLAUDE_MINIMUMS: [RegExp, number][] = [
  [/opus-4[-.][56]|haiku-4[-.]5/, 4096],
  [/opus-4[-.]7|mythos-preview|3[-.]5-haiku|haiku-3|3-haiku/, 2048],
  [/fable|mythos|opus-5|(sonnet|haiku)-5[-.][5-9]/, 512],
];

const BEDROCK = {
  name: 'Bedrock',
  source: 'https://docs.aws.amazon.com/bedrock/latest/userguide/prompt-caching.html',
  marker: 'cachePoint or cache_control',
  joinsToolRuns: false,
};

/** Nova renders the tool choice in front of everything. */
const NOVA: CacheRules = { ...ANTHROPIC, ...BEDROCK, longTtlMs: undefined, voids: { ...SCOPE, toolChoice: 'tools' } };

const AUTOMATIC: CacheRules = {
  name: 'the provider',
  source: 'reported counters',
  asOf,
  writes: 'prefix',
  maxMarkers: 0,
  lookback: Infinity,
  minimumTokens: 1024,
  step: 1,
  tolerance: 256,
  promise: 'none',
  ttlMs: Infinity,
  voids: SCOPE,
};

const OPENAI_EARLIER: CacheRules = {
  ...AUTOMATIC,
  name: 'OpenAI',
  source: 'https://developers.openai.com/api/docs/guides/prompt-caching',
  step: 128,
  tolerance: 512,
  promise: 'floor',
  ttlMs: 30 * MINUTE,
  voids: {
    ...SCOPE,
    cacheKey: 'tools',
    serviceTier: 'tools',
    parallelTools: 'tools',
    effort: 'tools',
    verbosity: 'tools',
    format: 'system',
    toolChoice: null,
  },
};

const OPENAI: CacheRules = {
  ...OPENAI_EARLIER,
  writes: 'implicit',
  marker: 'prompt_cache_breakpoint',
  maxMarkers: 4,
  step: 1,
  tolerance: 144,
  longTtlMs: 12 * HOUR,
};

const AZURE = { name: 'Azure', source: 'https://learn.microsoft.com/azure/foundry/openai/how-to/prompt-caching' };

const GEMINI: CacheRules = {
  ...AUTOMATIC,
  name: 'Gemini',
  source: 'https://ai.google.dev/gemini-api/docs/caching',
  minimumTokens: 4096,
  tolerance: 1024,
  ttlMs: 24 * HOUR,
  voids: { ...SCOPE, cachedContent: 'tools' },
};

const DEEPSEEK: CacheRules = {
  ...AUTOMATIC,
  name: 'DeepSeek',
  source: 'https://api-docs.deepseek.com/guides/kv_cache',
  minimumTokens: 128,
  step: 128,
  tolerance: 144,
  voids: { ...SCOPE, cacheKey: 'tools' },
};

/** A chat template may end a prompt with a few tokens that the next turn spells otherwise. */
const ENGINE: CacheRules = {
  ...AUTOMATIC,
  engine: true,
  minimumTokens: 1,
  tolerance: 16,
  voids: { ...SCOPE, cacheSalt: 'tools' },
};

const ENGINES: Partial<Record<ProviderId, CacheRules>> = {
  vllm: {
    ...ENGINE,
    name: 'vLLM',
    source: 'https://docs.vllm.ai/en/latest/design/prefix_caching/',
    step: 16,
    minimumTokens: 16,
    tolerance: 32,
  },
  sglang: { ...ENGINE, name: 'SGLang', source: 'https://github.com/sgl-project/sglang' },
  'llama.cpp': {
    ...ENGINE,
    name: 'llama.cpp',
    source: 'https://github.com/ggml-org/llama.cpp/tree/master/tools/server',
    voids: { host: 'tools', attribution: null, cacheKey: null, cacheSalt: null, account: null },
  },
  // Ollama unloads an idle model, and its cache with it.
  ollama: {
    ...ENGINE,
    name: 'Ollama',
    source: 'https://github.com/ollama/ollama',
    promise: 'floor',
    ttlMs: 5 * MINUTE,
  },
};

function openaiRules(provider: ProviderId, model: string): CacheRules {
  const version = Number(/gpt-(\d(?:\.\d)?)(?!\d)/.exec(model)?.[1] ?? 0);
  const rules = version >= 5.6 ? OPENAI : OPENAI_EARLIER;
  // Only these keep entries beyond memory by default.
  const extended = version >= (provider === 'azure' ? 5.5 : 5) || (provider !== 'azure' && version === 4.1);
  return { ...rules, ...(provider === 'azure' && AZURE), ttlMs: extended ? rules.ttlMs : 5 * MINUTE };
}

function geminiRules(provider: ProviderId, model: string): CacheRules {
  const larger = provider === 'vertex' && /gemini-3(-flash-preview|\.1-pro-preview|\.[78]-flash)/.test(model);
  return { ...GEMINI, minimumTokens: /gemini-2/.test(model) ? 2048 : larger ? 6144 : 4096 };
}

export const CLAUDE_MODEL = /claude|(^|[/.])(opus|sonnet|haiku|fable|mythos)-\d/;
export const OPENAI_MODEL = /(^|\/)(gpt-(?!oss)|chatgpt|o\d\b|codex)/;

/** The host says whose cache it is, and the model which of that host's rules hold. */
export function rulesOf(provider: ProviderId, modelName: string): CacheRules {
  const model = modelName.toLowerCase();
  const engine = ENGINES[provider];
  if (engine) return engine;
  if (provider === 'deepseek') return DEEPSEEK;
  if (provider === 'anthropic' || CLAUDE_MODEL.test(model)) {
    const minimumTokens = CLAUDE_MINIMUMS.find(([pattern]) => pattern.test(model))?.[1] ?? ANTHROPIC.minimumTokens;
    return { ...ANTHROPIC, ...(provider === 'bedrock' && BEDROCK), minimumTokens };
  }
  if (provider === 'gemini' || /gemini/.test(model)) return geminiRules(provider, model);
  if (provider === 'openai' || OPENAI_MODEL.test(model)) return openaiRules(provider, model);
  if (provider === 'bedrock' && /nova|inference-profile/.test(model)) return NOVA;
  return provider === 'openrouter' && /^deepseek/.test(model) ? DEEPSEEK : AUTOMATIC;
}
