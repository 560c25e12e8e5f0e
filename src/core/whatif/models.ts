import { type Price, pricedModels, priceOf } from '../cache/prices.js';
import { providerOf } from '../cache/provider.js';
import { type CacheRules, rulesOf } from '../cache/rules.js';
import { InputError } from '../input-error.js';
import { PROVIDER_IDS, type ProviderId, type Settings } from '../settings.js';

/** A model as one provider serves it. */
export interface Offer {
  model: string;
  provider: ProviderId;
  rules: CacheRules;
  price: Price;
}

const VENDORS: readonly ProviderId[] = ['anthropic', 'openai', 'gemini', 'deepseek'];
const NOT_FOR_AGENTS = /audio|image|tts|transcribe|realtime|live|embedding|search/;

function offerOf(name: string, settings: Settings): Offer | null {
  const named = PROVIDER_IDS.find((id) => name.startsWith(`${id}:`));
  const model = named ? name.slice(named.length + 1) : name;
  const provider = named ?? providerOf('', model, settings);
  const price = priceOf(model, provider, NaN, settings);
  return price && { model, provider, rules: rulesOf(provider, model), price };
}

/** The user's own, then the vendors' text models whose cache reads have a price. */
export function modelNames(settings: Settings = {}): string[] {
  const listed = VENDORS.flatMap((vendor) =>
    pricedModels(vendor)
      .filter((name) => {
        const offer = NOT_FOR_AGENTS.test(name) ? null : offerOf(name, {});
        return offer?.provider === vendor && offer.price(0).read < offer.price(0).input;
      })
      .sort(),
  );
  return [...new Set([...Object.keys(settings.prices ?? {}), ...listed])];
}

/** `name` is a model, or a provider and a model as in `vertex:claude-sonnet-4-6`. */
export function findOffer(name: string, settings: Settings = {}): Offer {
  const offer = offerOf(name.trim(), settings);
  if (offer) return offer;
  throw new InputError(
    `No price is known for the model "${name}". Accepted are: ${modelNames(settings).join(', ')}.\n` +
      `A provider may go in front, as in vertex:claude-sonnet-4-6 (${PROVIDER_IDS.join(', ')}). ` +
      'Any other model needs its price in the "prices" setting.',
  );
}
