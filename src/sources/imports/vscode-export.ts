import { Body } from '../../core/bytes/body.js';
import { plural } from '../../core/format.js';
import { amount, count, fields, list, parsed, text, type Fields } from '../fields.js';
import type { Row } from '../files/row.js';
import type { Format, Output, RowReader } from '../format.js';
import { loggedExchange, toolCall } from '../logs/logged.js';

const countersOnly = (count: number): string =>
  `${plural(count, 'request shows', 'requests show')} counters only, because the export left out or shortened the prompt.`;

interface Call {
  id: string | undefined;
  /** Without the `gen_ai.` in front. */
  attributes: Fields;
  startedAt: number;
  endedAt: number;
}

const fromNanos = (nanos: unknown): number => Math.round(Number(typeof nanos === 'number' ? nanos : text(nanos)) / 1e6);

function callOf(span: Fields): Call {
  const attributes = list(span.attributes).map(({ key, value }): [string, unknown] => [
    text(key)?.replace(/^gen_ai\./, '') ?? '',
    Object.values(fields(value))[0],
  ]);
  return {
    id: text(span.spanId),
    attributes: Object.fromEntries(attributes),
    startedAt: fromNanos(span.startTimeUnixNano),
    endedAt: fromNanos(span.endTimeUnixNano),
  };
}

const asText = (value: unknown): string => (typeof value === 'string' ? value : (JSON.stringify(value) ?? ''));

/** One message of the GenAI conventions, in OpenAI Chat's spelling. */
function chatMessages(message: Fields): unknown[] {
  if (!message.parts) return [message];
  const parts = list(message.parts);
  const results = parts.filter((part) => part.type === 'tool_call_response');
  const calls = parts.filter((part) => part.type === 'tool_call');
  const others = parts.filter((part) => !results.includes(part) && !calls.includes(part));
  const own = {
    role: message.role,
    content: others.map((part) => ({ type: 'text', text: text(part.content) ?? asText(part) })),
    tool_calls:
      calls.length === 0
        ? undefined
        : calls.map(({ id, name, arguments: input }) => ({
            id,
            type: 'function',
            function: { name, arguments: asText(input) },
          })),
  };
  return [
    ...results.map((part) => ({ role: 'tool', tool_call_id: part.id, content: asText(part.response ?? part.content) })),
    ...(others.length + calls.length > 0 ? [own] : []),
  ];
}

/** Null where a part was cut short, since a diff of what is left would mislead. */
function requestOf(model: string, attributes: Fields): Body | null {
  const { system_instructions: instructions, 'tool.definitions': definitions } = attributes;
  const messages = parsed(attributes['input.messages']);
  const tools = definitions ? parsed(definitions) : [];
  const system = parsed(instructions) ?? (text(instructions)?.startsWith('[') ? null : [{ content: instructions }]);
  if (!Array.isArray(messages) || !Array.isArray(tools) || !Array.isArray(system)) return null;
  const first = instructions && fields(messages[0]).role !== 'system' ? [{ role: 'system', parts: system }] : [];
  const request = {
    model,
    tools: list(tools).map(({ type = 'function', ...tool }) => ({ type, function: tool.function ?? tool })),
    messages: [...first, ...list(messages)].flatMap(chatMessages),
  };
  return Body.of(Buffer.from(JSON.stringify(request)));
}

class SpanReader implements RowReader {
  #calls: Call[] = [];
  #mainAgent: unknown;

  constructor(private readonly output: Output) {}

  add(row: Row): void {
    const scopes = list(row.parse().resourceSpans).flatMap((resource) => list(resource.scopeSpans));
    for (const call of scopes.flatMap((scope) => list(scope.spans).map(callOf))) {
      if (call.attributes['operation.name'] === 'chat') this.#calls.push(call);
    }
  }

  /** Spans are saved as they end, parents after their children. */
  settle(): void {
    const calls = this.#calls.splice(0).sort((a, b) => a.startedAt - b.startedAt);
    this.#mainAgent ??= calls.find(({ attributes }) => attributes['tool.definitions'])?.attributes['agent.name'];
    this.#mainAgent ??= calls[0]?.attributes['agent.name'];
    for (const call of calls) this.output.later(() => this.#convert(call));
  }

  #convert({ id, attributes, startedAt, endedAt }: Call): void {
    const model = text(attributes['request.model']) ?? text(attributes['response.model']) ?? '';
    const request = requestOf(model, attributes);
    if (!request) this.output.report(countersOnly);
    const prompt = count(attributes['usage.input_tokens']);
    const read = count(attributes['usage.cache_read.input_tokens']);
    const write = amount(attributes['usage.cache_creation.input_tokens']) ?? null;
    const agent = attributes['agent.name'] === this.#mainAgent ? undefined : text(attributes['agent.name']);
    const parts = list(parsed(attributes['output.messages'])).flatMap((message) => list(message.parts));
    const firstByteAt = startedAt + (amount(attributes['copilot_chat.time_to_first_token']) ?? NaN);
    this.output.emit(
      loggedExchange(
        { startedAt, firstByteAt, endedAt, request },
        {
          dialect: 'openai-chat',
          model,
          usage: prompt > 0 ? { prompt, read, write, output: count(attributes['usage.output_tokens']) } : null,
          replyId: id && `span ${id} ${startedAt}`,
          threadId: agent,
          threadName: agent,
          markersUnknown: true,
          toolCalls: parts
            .filter((part) => part.type === 'tool_call')
            .map((part) => toolCall(part.name, part.arguments)),
        },
      ),
    );
  }
}

/** OpenTelemetry spans in the GenAI conventions, as VS Code's chat debug view exports them. */
export const vscodeExport: Format = {
  name: 'VS Code chat debug export',
  recognises: (row) => Array.isArray(row.resourceSpans),
  reader: (output) => new SpanReader(output),
};
