import type { Body } from '../bytes/body.js';
import type { CacheRules } from '../cache/rules.js';
import type { Dialect, List, ParamName } from '../dialects/dialect.js';
import { shorten } from '../format.js';
import { InputError } from '../input-error.js';
import { canonical } from '../json/content.js';
import type { JsonNode } from '../json/tree.js';
import { MAX_BODY_BYTES } from '../limits.js';
import { makeBlock } from './block.js';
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
  layerPatterns: readonly LayerPattern[];
}

/** What the server holds of the conversation that a body continues. */
export type History = (continues: string) => { lists: readonly PlacedList[] } | null;

/** Spellings of a parameter that mean the same as leaving it out. */
const DEFAULTS: Partial<Record<ParamName, string[]>> = {
  toolChoice: ['4"auto', '{type:4"auto}', '{auto:{}}'],
  parallelTools: ['true'],
  cachePrompt: ['true'],
  thinking: ['{type:8"disabled}'],
  format: ['{type:4"text}'],
  speed: ['8"standard'],
  serviceTier: ['4"auto', '7"default'],
  verbosity: ['6"medium'],
};

function placeList({ path, node, partsOf }: List, json: Outline, body: Body, context: PromptContext): PlacedList {
  const single = node?.kind !== 'array';
  const list = { path, single, elements: [] as PlacedList['elements'], starts: [] as number[] };
  for (const item of node && node.text !== '' ? (single ? [node] : node.items) : []) {
    const run = item.kind === 'hole' ? json.runs.get(item.start) : undefined;
    if (!run) {
      const start = json.offsetOf(item.start);
      const { dialect, layerPatterns } = context;
      const blocks = partsOf(item).map((part) => makeBlock(part, item.start, dialect.spelling, layerPatterns));
      list.elements.push({ body, start, length: item.end - item.start, blocks });
      list.starts.push(start);
    } else if (run.list.path === path && run.list.single === single) {
      json.runs.delete(item.start);
      for (let at = run.first; at <= run.last; at++) {
        list.elements.push(run.list.elements[at]!);
        list.starts.push(run.list.starts![at]! + run.shift);
      }
    }
  }
  return list;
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
  return new Prompt(body, lists, params, facts, context.rulesFor(model), context.dialect.spelling);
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
