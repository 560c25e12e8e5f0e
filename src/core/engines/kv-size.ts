import * as v from 'valibot';
import { InputError } from '../input-error.js';

/** What a model keeps in the KV cache for each token. */
export interface KvShape {
  name: string;
  attention: 'MHA' | 'GQA' | 'MLA';
  elementsPerToken: number;
  /** What the figure leaves out. */
  caveat: string | null;
}

function keysAndValues(name: string, layers: number, heads: number, kvHeads: number, headSize: number): KvShape {
  const attention = kvHeads < heads ? 'GQA' : 'MHA';
  return { name, attention, elementsPerToken: 2 * kvHeads * headSize * layers, caveat: null };
}

function latent(name: string, layers: number, latentSize: number, ropeSize: number): KvShape {
  return { name, attention: 'MLA', elementsPerToken: (latentSize + ropeSize) * layers, caveat: null };
}

/** From each model's published config.json. */
export const KV_PRESETS: readonly KvShape[] = [
  keysAndValues('llama-2-7b', 32, 32, 32, 128),
  keysAndValues('llama-3.1-8b', 32, 32, 8, 128),
  keysAndValues('llama-3.3-70b', 80, 64, 8, 128),
  keysAndValues('qwen3-32b', 64, 64, 8, 128),
  keysAndValues('qwen3-235b', 94, 64, 4, 128),
  keysAndValues('deepseek-67b', 95, 64, 8, 128),
  latent('deepseek-v2', 60, 512, 64),
  latent('deepseek-v3', 61, 512, 64),
];

export const DEFAULT_KV_PRESET = 'llama-3.3-70b';

/** A config.json has a few kilobytes. */
export const MAX_CONFIG_BYTES = 2 ** 20;

export function kvPreset(name: string): KvShape {
  const preset = KV_PRESETS.find((one) => one.name === name.toLowerCase());
  if (preset) return preset;
  const names = KV_PRESETS.map((one) => one.name).join(', ');
  throw new InputError(`No KV preset is named "${name}". Give a model's config.json or one of: ${names}.`);
}

export function bytesPerToken(shape: KvShape, bits: number): number {
  return (shape.elementsPerToken * bits) / 8;
}

const count = v.pipe(v.number(), v.integer(), v.minValue(1));

const configSchema = v.pipe(
  v.string(),
  v.parseJson(),
  v.looseObject({}),
  // A multimodal model nests the figures of its language model.
  v.transform((config) => config.text_config ?? config),
  v.object({
    num_hidden_layers: count,
    num_attention_heads: count,
    hidden_size: count,
    num_key_value_heads: v.nullish(count),
    head_dim: v.nullish(v.number()),
    kv_lora_rank: v.nullish(count),
    qk_rope_head_dim: v.nullish(v.number(), 0),
    layer_types: v.nullish(v.array(v.string())),
    full_attention_interval: v.nullish(count),
    sliding_window_pattern: v.fallback(v.nullish(count), null),
    hybrid_override_pattern: v.nullish(v.string()),
    compress_ratios: v.nullish(v.never('Compressed attention is not modelled; give the capacity in tokens')),
  }),
);

/** Sliding-window, linear-attention and Mamba layers keep a state of fixed size, not one per token. */
function fullAttentionLayers(config: v.InferOutput<typeof configSchema>): number {
  const interval = config.full_attention_interval ?? config.sliding_window_pattern ?? 1;
  const listed =
    config.layer_types?.filter((type) => /^(full_)?attention$/.test(type)) ??
    config.hybrid_override_pattern?.match(/\*/g);
  return listed?.length || Math.floor(config.num_hidden_layers / interval);
}

/** Reads a Hugging Face config.json. `name` labels the result and any refusal. */
export function parseKvConfig(json: string, name: string): KvShape {
  const result = v.safeParse(configSchema, json);
  if (!result.success) {
    const [issue] = result.issues;
    throw new InputError(
      `${name}: ${v.getDotPath(issue) ?? 'config'}: ${issue.message}. ` +
        'Accepted is a Hugging Face config.json with num_hidden_layers, num_attention_heads and hidden_size.',
    );
  }
  const config = result.output;
  const layers = fullAttentionLayers(config);
  const heads = config.num_attention_heads;
  const headSize = config.head_dim || config.hidden_size / heads;
  const shape = config.kv_lora_rank
    ? latent(name, layers, config.kv_lora_rank, config.qk_rope_head_dim)
    : keysAndValues(name, layers, heads, config.num_key_value_heads ?? heads, headSize);
  if (layers === config.num_hidden_layers) return shape;
  return { ...shape, caveat: `Counts the ${layers} of ${config.num_hidden_layers} layers that attend to every token.` };
}
