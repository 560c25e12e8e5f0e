import type { Body } from '../bytes/body.js';
import type { CacheRules } from '../cache/rules.js';
import type { Dialect, List, ParamName } from '../dialects/dialect.js';
import { formatCount, shorten } from '../format.js';
import { InputError } from '../input-error.js';
import { canonical } from '../json/content.js';
import type { JsonNode } from '../json/tree.js';
import { MAX_BLOCKS, MAX_BODY_BYTES } from '../limits.js';
import { makeBlock, type Element } from './block.js';
import { outline, type Outline } from './outline.js';
import type { LayerPattern } from './phrases.js';
import { Prompt, type Params, type PlacedList, type PromptFacts } from './prompt.js';

/** All beside the body that a prompt depends on. */
export interface PromptContext {
  dialect: Dialect;
  url: string;
  /** Those that come from the URL, the headers or the reply. */
  params: Params;
  /** For a body that names no model. */
  model: string | undefined;
  markersUnknown: boolean;
  rulesFor: (model: string) => CacheRules;
  /** The user's own. */
  layerPatterns: readonly LayerPattern[];
}

/** What the server holds of the conversation that a body continues. */
export type History = (continues: string) => { lists: readonly PlacedList[] } | null;

/** Spellings of a parameter that mean the same as leaving it out. */
const DEFAULTS: Partial<Record<ParamName, string[]>> = {
  toolChoice: ['"auto"', '{type:"auto"}', '{auto:{}}'],
  parallelTools: ['true'],
  cachePrompt: ['true'],
  thinking: ['{type:"disabled"}'],
  format: ['{type:"text"}'],
  speed: ['"standard"'],
  serviceTier: ['"auto"', '"default"'],
  verbosity: ['"medium"'],
};

/** `concat` copies natively, where `flat` visits each item, but it takes only so many arguments. */
function joined<Item>(parts: Item[][]): Item[] {
  return parts.length > 1000 ? parts.flat() : ([] as Item[]).concat(...parts);
}

function checkBlockCount(count: number): void {
  if (count > MAX_BLOCKS) throw new InputError(`It has over ${formatCount(MAX_BLOCKS)} blocks.`);
}

function placeList({ path, node, partsOf }: List, json: Outline, body: Body, context: PromptContext): PlacedList {
  const single = node?.kind !== 'array';
  checkBlockCount(node?.items.length ?? 0);
  let parsed = 0;
  const elements: Element[][] = [];
  const starts: number[][] = [];
  for (const item of node && !node.isEmptyString ? (single ? [node] : node.items) : []) {
    const run = item.kind === 'hole' ? json.runs.get(item.start) : undefined;
    if (!run) {
      const start = json.offsetOf(item.start);
      const { dialect, layerPatterns } = context;
      const parts = partsOf(item);
      checkBlockCount((parsed += parts.length));
      const blocks = parts.map((part) => makeBlock(part, item.start, dialect.spelling, layerPatterns));
      elements.push([{ body, start, length: item.end - item.start, blocks }]);
      starts.push([start]);
    } else if (run.list.path === path && run.list.single === single) {
      json.runs.delete(item.start);
      const { list, first, last, shift } = run;
      const offsets = list.starts!.slice(first, last + 1);
      elements.push(list.elements.slice(first, last + 1));
      starts.push(shift === 0 ? offsets : offsets.map((offset) => offset + shift));
    }
  }
  return { path, single, elements: joined(elements), starts: joined(starts) };
}

function readParams(paths: Record<string, string>, { root, offsetOf }: Outline, { dialect }: PromptContext): Params {
  const params: Params = {};
  for (const [name, path] of Object.entries(paths) as [ParamName, string][]) {
    const node: JsonNode | undefined = root.get(...(path.split('.') as [string]));
    const value = node && canonical(node, dialect.spelling);
    if (!node || !value || DEFAULTS[name]?.includes(value)) continue;
    params[name] = { path, value, shown: shorten(node.text ?? node.raw, 200), offset: offsetOf(node.start) };
  }
  return params;
}

/** Null where a run turns out not to be in the list that it came from. */
function read(body: Body, context: PromptContext, base: Prompt | undefined, history: History): Prompt | null {
  const json = outline(body, base);
  if (json.root.kind !== 'object') throw new InputError('It is not a JSON object.');
  const { lists: specs, params: paths, model: named, ...rest } = context.dialect.readRequest(json.root, context.url);
  const lists = specs.map((spec) => placeList(spec, json, body, context));
  if (json.runs.size > 0) return null;

  const model = named ?? context.model ?? 'unknown';
  const params = { ...context.params, ...readParams(paths, json, context) };
  params.model = { path: 'model', value: model, shown: model, offset: params.model?.offset ?? null };
  const facts: PromptFacts = {
    ...rest,
    model,
    conversationPath: specs.at(-1)!.path,
    markersUnknown: context.markersUnknown,
  };
  const held = facts.continues ? history(facts.continues) : null;
  if (held) lists.splice(-1, 0, ...held.lists);
  const prompt = new Prompt(body, lists, params, facts, context.rulesFor(model), context.dialect.spelling, base);
  checkBlockCount(prompt.blocks.length);
  return prompt;
}

/** `base` is the prompt of `body.base`, whose unchanged elements are reused. Throws InputError for a bad body. */
export function readPrompt(body: Body, context: PromptContext, base: Prompt | undefined, history: History): Prompt {
  if (body.length > MAX_BODY_BYTES) throw new InputError(`It is over the limit of ${MAX_BODY_BYTES / 2 ** 20} MiB.`);
  const whole = (): Prompt => read(body, context, undefined, history)!;
  try {
    return (base && read(body, context, base, history)) ?? whole();
  } catch (error) {
    // A run can also land inside a string or across a bracket. Only the whole body can say what is wrong.
    if (base) return readPrompt(body, context, undefined, history);
    throw error instanceof SyntaxError
      ? new InputError('It is not JSON: a string holds a bad escape or a control byte.')
      : error;
  }
}
