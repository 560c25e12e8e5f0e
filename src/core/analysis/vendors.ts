import { priceOf, type Price } from '../cache/prices.js';
import { providerOf } from '../cache/provider.js';
import { inputUsdOf, scaled, type Rates } from '../cache/rates.js';
import { rulesOf, type CacheRules } from '../cache/rules.js';
import type { Reply } from '../dialects/dialect.js';
import { HOUR } from '../dialects/shared.js';
import type { Exchange, Usage } from '../exchange.js';
import type { ProviderId, Settings } from '../settings.js';

export interface Vendor {
  provider: ProviderId;
  rules: CacheRules;
  /** By the hour, since prices have dates and some have peak times. */
  prices: Map<number, Price | null>;
}

export interface Billable {
  exchange: Exchange;
  host: string;
  model: string;
  vendor: Vendor;
  reply: Reply;
  /** All that the reply counts, which for server-side tools is more than the prompt. */
  billed: Usage | null;
}

export interface Bill {
  rates: Rates | null;
  inputUsd: number | null;
  costUsd: number | null;
}

/** Whose rules and prices hold for a request, looked up once for each host and model. */
export class Vendors {
  readonly #known = new Map<string, Vendor>();

  constructor(readonly settings: Settings) {}

  vendorOf(host: string, model: string, engine: ProviderId | undefined): Vendor {
    const key = host === '' && !engine ? model : `${host} ${engine} ${model}`;
    let vendor = this.#known.get(key);
    if (!vendor) {
      const provider = providerOf(host, model, this.settings, engine);
      this.#known.set(key, (vendor = { provider, rules: rulesOf(provider, model), prices: new Map() }));
    }
    return vendor;
  }

  bill({ vendor, host, model, exchange, reply, billed: usage }: Billable, tokens: number): Bill {
    const at = exchange.startedAt;
    const hour = Math.floor(at / HOUR);
    if (!vendor.prices.has(hour)) {
      // An Azure deployment or a router's alias need not name the model, but the reply does.
      const price = (name: string): Price | null => priceOf(name, vendor.provider, at, this.settings, host);
      vendor.prices.set(hour, price(model) ?? (reply.model ? price(reply.model) : null));
    }
    const listed = vendor.prices.get(hour)?.(tokens);
    const { priceFactor = 1, extraRounds = [] } = reply;
    const rates = listed ? (priceFactor === 1 ? listed : scaled(listed, priceFactor)) : null;
    if (!rates || !usage) return { rates, inputUsd: null, costUsd: reply.costUsd ?? null };

    let inputUsd = inputUsdOf(usage, rates);
    let outputUsd = usage.output * rates.output;
    for (const round of extraRounds) {
      const own =
        round.model && round.model !== model
          ? priceOf(round.model, vendor.provider, at, this.settings, host)?.(round.usage.prompt)
          : rates;
      if (!own) return { rates, inputUsd: null, costUsd: null };
      inputUsd += inputUsdOf(round.usage, own);
      outputUsd += round.usage.output * own.output;
    }
    return { rates, inputUsd, costUsd: reply.costUsd ?? inputUsd + outputUsd };
  }
}
