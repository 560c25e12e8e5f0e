import type { DialectId } from '../exchange.js';
import { parseTree, type JsonNode } from '../json/tree.js';

/** Why nothing is sent, as a sentence. */
export interface Refusal {
  refusal: string;
}

export const NO_PREWARM =
  "Only Anthropic's Messages API and OpenAI's Responses API from GPT-5.6 on have a pre-warm request.";

/** Text to put in place of a byte range. */
type Edit = [start: number, end: number, text: string];

function replaced(node: JsonNode | undefined, text: string): Edit[] {
  return node ? [[node.start, node.end, text]] : [];
}

function withMember(object: JsonNode, key: string, text: string): Edit[] {
  const member = object.children[object.keys.lastIndexOf(key)];
  if (member) return replaced(member, text);
  // At the end, where it shifts no byte of the prompt.
  return [[object.end - 1, object.end - 1, `${object.keys.length > 0 ? ',' : ''}"${key}":${text}`]];
}

/** Each of these is part of what the cache matches on, so a pre-warm without it would renew another prefix. */
function anthropicEdits(root: JsonNode): Edit[] | string {
  const rejected = (what: string): string =>
    `Anthropic rejects a pre-warm with ${what}, and one without would not renew this prefix.`;
  if (root.get('thinking', 'type')?.text === 'enabled') return rejected('a thinking budget');
  if (root.get('output_config', 'format') ?? root.get('output_format')) return rejected('an output format');
  if (/^(any|tool)$/.test(root.get('tool_choice', 'type')?.text ?? '')) return rejected('a forced tool choice');
  if (root.get('thread')) return 'A pre-warm would add its messages to the thread that Anthropic stores.';
  return withMember(root, 'max_tokens', '0');
}

function responsesEdits(root: JsonNode): Edit[] | string {
  if (root.get('conversation')) return 'A pre-warm would add its input to the conversation that OpenAI stores.';
  const options = root.get('prompt_cache_options');
  return [
    ...(options?.kind === 'object'
      ? withMember(options, 'prewarm', 'true')
      : withMember(root, 'prompt_cache_options', '{"prewarm":true}')),
    ...replaced(root.get('stream_options'), 'null'),
    ...replaced(root.get('background'), 'false'),
  ];
}

/** The provider's pre-warm for a request: the same bytes, but for the fields that ask for no output. */
export function prewarmBody(request: Buffer, dialect: DialectId | null): Buffer | Refusal {
  if (dialect !== 'anthropic' && dialect !== 'openai-responses') return { refusal: NO_PREWARM };
  const root = parseTree(request);
  const own = dialect === 'anthropic' ? anthropicEdits(root) : responsesEdits(root);
  if (typeof own === 'string') return { refusal: own };
  const parts: Buffer[] = [];
  let done = 0;
  for (const [start, end, text] of [...own, ...replaced(root.get('stream'), 'false')].sort((a, b) => a[0] - b[0])) {
    parts.push(request.subarray(done, start), Buffer.from(text));
    done = end;
  }
  return Buffer.concat([...parts, request.subarray(done)]);
}
