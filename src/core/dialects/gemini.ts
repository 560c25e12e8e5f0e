import { spellingWithout } from '../json/content.js';
import type { JsonNode } from '../json/tree.js';
import type { Dialect, List, Part, Reply } from './dialect.js';
import type { ReplyEvent } from './events.js';
import { commonType, count, modelInUrl, partsAt, roleOf, toolCallOf, toolPart } from './shared.js';

interface Chunk {
  /** Code Assist wraps each chunk. */
  response?: Chunk;
  responseId?: string;
  modelVersion?: string;
  candidates?: {
    finishReason?: string;
    content?: { parts?: { functionCall?: { id?: string; name?: string; args?: unknown } }[] };
  }[];
  usageMetadata?: {
    promptTokenCount?: number;
    cachedContentTokenCount?: number;
    candidatesTokenCount?: number;
    thoughtsTokenCount?: number;
    toolUsePromptTokenCount?: number;
  };
}

/** The API accepts each field in camel case and in snake case. */
function keyIn(node: JsonNode, key: string): string {
  const snake = key.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`);
  return node.keys.includes(snake) ? snake : key;
}

function partOf(node: JsonNode, path: string, role: string): Part {
  const key = node.keys.find((one) => !one.startsWith('thought') && node.get(one)) ?? 'text';
  const type =
    node.get('thought')?.raw === 'true' ? 'thinking' : commonType(key.replace('function_response', 'tool_result'));
  const call = type === 'tool_use' ? node.get(key) : undefined;
  return { node, path, role, type, name: call?.get('name')?.text, callId: call?.get('id')?.text };
}

function toolLists(request: JsonNode, prefix: string): List[] {
  return (request.get('tools')?.items ?? []).map((tool, index) => {
    const key = keyIn(tool, 'functionDeclarations');
    return {
      path: `${prefix}tools[${index}]${tool.get(key) ? `.${key}` : ''}`,
      node: tool.get(key) ?? tool,
      partsOf: (declaration) => [toolPart(declaration, declaration.get('name'))],
    };
  });
}

function readReply(events: ReplyEvent[]): Reply {
  const chunks = events.map(({ data }) => (data as Chunk).response ?? (data as Chunk));
  const counted = chunks.findLast(({ usageMetadata }) => count(usageMetadata?.promptTokenCount) !== undefined);
  const counters = counted?.usageMetadata;
  const candidates = chunks.flatMap((chunk) => chunk.candidates?.slice(0, 1) ?? []);
  const toolPrompt = count(counters?.toolUsePromptTokenCount);
  return {
    id: counted?.responseId,
    model: counted?.modelVersion,
    usage: counters && {
      prompt: counters.promptTokenCount!,
      // Left out when it is zero.
      read: count(counters.cachedContentTokenCount) ?? 0,
      write: null,
      output: (count(counters.candidatesTokenCount) ?? 0) + (count(counters.thoughtsTokenCount) ?? 0),
    },
    extraRounds: toolPrompt
      ? [{ model: undefined, usage: { prompt: toolPrompt, read: 0, write: null, output: 0 } }]
      : [],
    rawUsage: counters,
    unfinished: candidates.length > 0 && !counted && !candidates.some(({ finishReason }) => finishReason),
    toolCalls: candidates
      .flatMap(({ content }) => content?.parts ?? [])
      .flatMap(({ functionCall: call }) => (call ? [{ id: call.id, ...toolCallOf(call.name, call.args) }] : [])),
  };
}

export const gemini: Dialect = {
  spelling: spellingWithout(),
  recognises: (root) => (root.get('request') ?? root).get('contents') !== undefined,
  readRequest(root, url) {
    const request = root.get('request') ?? root;
    const prefix = request === root ? '' : 'request.';
    const pathOf = (key: string): string => prefix + keyIn(request, key);
    const instruction = request.get(keyIn(request, 'systemInstruction'));
    const instructionParts = instruction?.get('parts');
    return {
      model: modelInUrl(url) ?? root.get('model')?.text?.replace(/^.*models\//, ''),
      lists: [
        // The order is unpublished. This one is assumed.
        {
          path: `${pathOf('systemInstruction')}${instructionParts ? '.parts' : ''}`,
          node: instructionParts ?? instruction,
          partsOf: (part) => [partOf(part, '', 'system')],
        },
        ...toolLists(request, prefix),
        {
          path: `${prefix}contents`,
          node: request.get('contents'),
          partsOf: (content) => partsAt(content, 'parts', (node, path) => partOf(node, path, roleOf(content))),
        },
      ],
      params: {
        model: 'model',
        cachedContent: pathOf('cachedContent'),
        toolChoice: pathOf('toolConfig'),
        thinking: `${pathOf('generationConfig')}.thinkingConfig`,
        format: `${pathOf('generationConfig')}.responseMimeType`,
      },
      ids: { session: request.get('session_id')?.text },
    };
  },
  readReply,
};
