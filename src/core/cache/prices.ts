import { calcPrice, findProvider, type ModelPrice } from '@pydantic/genai-prices';
import { HOUR } from '../dialects/shared.js';
import type { PriceSetting, ProviderId, Settings } from '../settings.js';
import { PRICE_OVERRIDES } from './price-overrides.js';
import { scaled, type Rates } from './rates.js';
import { rulesOf } from './rules.js';

/** Long prompts cost more per token, for the whole request. */
export type Price = (promptTokens: number) => Rates;

/** The price library's name for each provider that it knows. */
const CATALOGUES: Partial<Record<ProviderId, string>> = {
  anthropic: 'anthropic',
  bedrock: 'aws',
  vertex: 'google',
  gemini: 'google',
  openai: 'openai',
  azure: 'azure',
  deepseek: 'deepseek',
  openrouter: 'openrouter',
};

function perToken({ input, output, read = input, write = input, longWrite }: PriceSetting, longTtlMs?: number): Rates {
  // Where no list names it: Anthropic's hour costs twice the input rate, and OpenAI's 12 hours 2.5 times.
  longWrite ??= longTtlMs === undefined ? write : input * (longTtlMs > HOUR ? 2.5 : 2);
  return { input: input / 1e6, output: output / 1e6, read: read / 1e6, write: write / 1e6, longWrite: longWrite / 1e6 };
}

function fromLibrary(prices: ModelPrice, longTtlMs: number | undefined): Price | null {
  const rate = (key: string, tokens: number): number | undefined => {
    const price = prices[key];
    return typeof price === 'object'
      ? (price.tiers.findLast(({ start }) => tokens > start)?.price ?? price.base)
      : price;
  };
  const { input_mtok: input } = prices;
  if (input === undefined) return null;
  const tiers = [0, ...(typeof input === 'object' ? input.tiers.map(({ start }) => start + 1) : [])].map((from) => {
    const setting = {
      input: rate('input_mtok', from)!,
      output: rate('output_mtok', from) ?? 0,
      read: rate('cache_read_mtok', from),
      write: rate('cache_write_mtok', from),
      longWrite: rate('cache_write_1h_mtok', from),
    };
    return { from, rates: perToken(setting, longTtlMs) };
  });
  return (tokens) => (tiers.findLast(({ from }) => tokens >= from) ?? tiers[0]!).rates;
}

/** DeepSeek's peak hours hold on weekdays only, which the library does not know. */
function pricingTime(provider: ProviderId, at: number): Date | undefined {
  if (!Number.isFinite(at)) return undefined;
  const date = new Date(at);
  if (provider === 'deepseek' && date.getUTCDay() % 6 === 0) date.setUTCHours(12);
  return date;
}

/** List prices at a moment, or null where none is known. A self-hosted engine has only the user's own. */
export function priceOf(
  model: string,
  provider: ProviderId,
  at: number,
  settings: Settings = {},
  host = '',
): Price | null {
  const { longTtlMs, engine } = rulesOf(provider, model);
  const own = settings.prices && Object.hasOwn(settings.prices, model) ? settings.prices[model] : undefined;
  const override = engine ? undefined : PRICE_OVERRIDES.find(({ match }) => match.test(model));
  const fixed = own ?? override;
  if (fixed) {
    const rates = perToken(fixed, longTtlMs);
    const longRates = scaled(rates, 2, 1.5);
    return (tokens) => (tokens > ((!own && override?.longContext) || Infinity) ? longRates : rates);
  }
  const providerId = CATALOGUES[provider] ?? findProvider({ providerApiUrl: `https://${host}/` })?.id;
  if (engine || !providerId) return null;
  const timestamp = pricingTime(provider, at);
  const lookUp = (name: string, id?: string): ModelPrice | undefined =>
    calcPrice({}, name, { providerId: id, timestamp })?.model_price;
  // A gateway may put a vendor's name in front of the model, and a reseller's list may lack it.
  const prices =
    lookUp(model, providerId) ?? (provider === 'other' ? undefined : lookUp(model.replace(/^.*\/|\[1m\]$/g, '')));
  return prices ? fromLibrary(prices, longTtlMs) : null;
}

/** The models that a provider's list prices. */
export function pricedModels(provider: ProviderId): string[] {
  const listed = CATALOGUES[provider] ? (findProvider({ providerId: CATALOGUES[provider] })?.models ?? []) : [];
  const prefix = { anthropic: 'claude', openai: 'gpt' }[provider as string];
  const added = PRICE_OVERRIDES.filter(({ name }) => prefix && name.startsWith(prefix));
  return [...added.map(({ name }) => name), ...listed.filter(({ deprecated }) => !deprecated).map(({ id }) => id)];
}
