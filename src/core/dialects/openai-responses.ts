import { formatCount } from '../format.js';
import { spellingWithout } from '../json/content.js';
import type { JsonNode } from '../json/tree.js';
import type { Dialect, Part, Reply } from './dialect.js';
import type { ReplyEvent } from './events.js';
import { commonFacts, priceFactorOf, readCounters, type Counters } from './openai-shared.js';
import { errorIn, partsAt, roleOf, toolCallOf, toolPart, typedPart } from './shared.js';

interface Item {
  type?: string;
  call_id?: string;
  name?: string;
  arguments?: string;
  input?: string;
}

interface Response {
  id?: string;
  model?: string;
  service_tier?: string;
  output?: Item[];
  usage?: Counters;
  prompt_cache_diagnostics?: { type: string; reason?: string; cache_missed_tokens?: number };
}

interface StreamEvent extends Response {
  type?: string;
  message?: string;
  response?: Response;
  item?: Item;
}

/** A namespace is opened up, so that a change names the tool inside it. */
function toolParts(tool: JsonNode, path = ''): Part[] {
  const inner = tool.get('tools')?.items ?? [];
  if (inner.length === 0 || tool.get('defer_loading')?.raw === 'true') {
    return [toolPart(tool, tool.get('name') ?? tool.get('server_label'), path)];
  }
  return inner.flatMap((one, index) => toolParts(one, `${path}.tools[${index}]`));
}

function itemParts(item: JsonNode): Part[] {
  const type = item.get('type')?.text ?? 'message';
  if (item.kind === 'string') return [typedPart(item, '', 'user')];
  if (type === 'additional_tools') return toolParts(item);
  if (type === 'message') return partsAt(item, 'content', (node, path) => typedPart(node, path, roleOf(item)));
  if (type === 'item_reference') return partsAt(item, 'id', (node, path) => ({ node, path, role: 'assistant', type }));
  return [
    typedPart(item, '', type.endsWith('_output') ? 'tool' : /_call$|^reasoning/.test(type) ? 'assistant' : 'user'),
  ];
}

function diagnosisOf({ prompt_cache_diagnostics: said }: Response): string | undefined {
  if (!said) return undefined;
  const missed = said.cache_missed_tokens ? `, ${formatCount(said.cache_missed_tokens)} tokens missed` : '';
  return `${said.reason ?? said.type}${missed}`;
}

function readReply(replyEvents: ReplyEvent[]): Reply {
  const events = replyEvents.map(({ data }) => data as StreamEvent);
  const last = events.findLast(({ type }) => /^response\.(completed|incomplete|failed|done)$/.test(type ?? ''));
  const streamed = events.some(({ type }) => type?.startsWith('response.'));
  const response = (streamed ? (last ?? events[0])?.response : events[0]) ?? {};
  const streamedItems = events.flatMap(({ type, item }) =>
    type === 'response.output_item.done' && item ? [item] : [],
  );
  const output = response.output?.length ? response.output : streamedItems;
  return {
    id: response.id,
    model: response.model,
    ...readCounters(response.usage),
    summed: output.some(({ type }) => /^(web_search|file_search|code_interpreter|mcp)_call$/.test(type ?? '')),
    priceFactor: priceFactorOf(response.service_tier),
    error: errorIn(response) ?? events.find(({ type }) => type === 'error')?.message,
    unfinished: streamed && !last,
    toolCalls: output
      .filter(({ call_id }) => call_id)
      .map((item) => ({ id: item.call_id, ...toolCallOf(item.name ?? item.type, item.arguments ?? item.input) })),
    diagnosis: diagnosisOf(response),
    output,
  };
}

export const openaiResponses: Dialect = {
  spelling: spellingWithout('id', 'status', 'internal_chat_message_metadata_passthrough'),
  recognises: (root) => root.get('input') !== undefined,
  readRequest(root, url) {
    const facts = commonFacts(root, url);
    const client = root.get('client_metadata');
    const conversation = root.get('conversation');
    return {
      ...facts,
      lists: [
        { path: 'tools', node: root.get('tools'), partsOf: toolParts },
        { path: 'instructions', node: root.get('instructions'), partsOf: (node) => [typedPart(node, '', 'system')] },
        { path: 'input', node: root.get('input'), partsOf: itemParts },
      ],
      params: {
        ...facts.params,
        format: 'text.format',
        verbosity: 'text.verbosity',
        effort: 'reasoning.effort',
        thinking: 'reasoning.context',
        contextManagement: root.get('context_management') ? 'context_management' : 'truncation',
      },
      continues: (root.get('previous_response_id') ?? conversation?.get('id') ?? conversation)?.text,
      ids: {
        session: client?.get('session_id')?.text,
        thread: client?.get('thread_id')?.text,
        metadata: client?.get('x-codex-turn-metadata')?.text,
      },
    };
  },
  readReply,
};
