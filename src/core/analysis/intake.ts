import type { Body } from '../bytes/body.js';
import { hostOf } from '../cache/provider.js';
import type { Reply } from '../dialects/dialect.js';
import { DIALECTS } from '../dialects/index.js';
import type { DialectId, Exchange, Usage } from '../exchange.js';
import { InputError } from '../input-error.js';
import type { LayerPattern } from '../prompts/phrases.js';
import type { Prompt } from '../prompts/prompt.js';
import type { PromptContext } from '../prompts/read-prompt.js';
import type { Turn } from '../turn.js';
import { identityOf, type Identity } from './identity.js';
import type { Lineage } from './lineage.js';
import { outcomeOf, outerParams } from './observe.js';
import type { Billable, Vendors } from './vendors.js';

/** An exchange, read but not yet set beside any other. */
export interface Observation extends Billable, Pick<Turn, 'outcome' | 'problem'> {
  dialect: DialectId;
  identity: Identity;
  body: Body | null;
  prompt: Prompt | null;
  context: PromptContext | null;
  /** The counters for this prompt, where they can be trusted. */
  usage: Usage | null;
}

/** Reads exchanges with one session's settings and earlier prompts. */
export class Intake {
  readonly #layerPatterns: LayerPattern[];

  constructor(
    readonly vendors: Vendors,
    readonly lineage: Lineage,
  ) {
    this.#layerPatterns = (vendors.settings.layerPatterns ?? []).map(({ layer, pattern, end }) => ({
      layer,
      start: new RegExp(pattern, 'gm'),
      end: end === undefined ? undefined : new RegExp(end, 'm'),
    }));
  }

  observe(exchange: Exchange, dialect: DialectId, reply: Reply): Observation {
    const { prompts } = this.lineage;
    const host = hostOf(exchange.url);
    const engine = exchange.responseHeaders['server'] === 'llama.cpp' ? 'llama.cpp' : reply.engine;
    const body = exchange.request?.length ? prompts.compact(exchange.request) : null;
    const context = body && {
      dialect: DIALECTS[dialect],
      url: exchange.url,
      params: outerParams(exchange, host, reply),
      model: reply.model,
      markersUnknown: exchange.logged?.markersUnknown ?? false,
      rulesFor: this.#rulesAt(host, engine),
      layerPatterns: this.#layerPatterns,
    };
    let prompt = null;
    let unreadable = null;
    try {
      if (body) prompt = prompts.read(body, context!, (id) => this.lineage.named(id));
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      unreadable = error.message;
    }

    const model = prompt?.facts.model ?? reply.model ?? 'unknown';
    const vendor = this.vendors.vendorOf(host, model, engine);
    // SGLang leaves the counter out when it is zero. A read larger than its prompt says nothing.
    const readKnown = !reply.readMissing || vendor.provider === 'sglang';
    const billed = reply.usage && readKnown && reply.usage.read <= reply.usage.prompt ? reply.usage : null;
    const { outcome, problem } = outcomeOf(exchange, reply, unreadable);
    const identity = identityOf(exchange, prompt?.facts.ids);
    const usage = billed && (reply.lastRound ?? billed);
    return {
      exchange,
      dialect,
      host,
      model,
      vendor,
      identity,
      body,
      prompt,
      context,
      reply,
      usage,
      billed,
      outcome,
      problem,
    };
  }

  /** Apart from `observe`, so that the closure which each turn keeps does not hold on to its whole exchange. */
  #rulesAt(host: string, engine: Reply['engine']): PromptContext['rulesFor'] {
    return (model) => this.vendors.vendorOf(host, model, engine).rules;
  }
}
