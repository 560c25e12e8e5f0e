import { EventStreamCodec } from '@smithy/eventstream-codec';
import { createParser } from 'eventsource-parser';

export interface ReplyEvent {
  name: string | undefined;
  data: object;
}

const decoder = new TextDecoder();
const frames = new EventStreamCodec(
  (bytes) => decoder.decode(bytes as Uint8Array),
  (text) => Buffer.from(text),
);

/** The object that some text spells, or undefined: a stream also holds `[DONE]`, and may be cut anywhere. */
export function parseObject(text: string): object | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return typeof value === 'object' && value !== null ? value : undefined;
  } catch {
    return undefined;
  }
}

/** A reply as a list of objects, however it was framed. */
export function readEvents(response: Buffer): ReplyEvent[] {
  const events: ReplyEvent[] = [];
  const add = (json: string, name?: string): void => {
    const data = parseObject(json);
    // Bedrock's Invoke wraps each of the model's own events in base64.
    if (data && 'bytes' in data && typeof data.bytes === 'string') add(Buffer.from(data.bytes, 'base64').toString());
    else if (data) events.push({ name, data });
  };

  if (response[0] === 0) {
    for (let at = 0, end; at + 4 <= response.length; at = end) {
      end = at + response.readUInt32BE(at);
      if (end > response.length) break;
      const { headers, body } = frames.decode(response.subarray(at, end));
      add(decoder.decode(body), (headers[':event-type'] ?? headers[':exception-type'])?.value as string | undefined);
    }
    return events;
  }

  const text = decoder.decode(response);
  if (!/^\s*[[{]/.test(text)) {
    createParser({ onEvent: ({ data, event }) => add(data, event) }).feed(`${text}\n\n`);
    return events;
  }
  const whole = parseObject(text);
  if (whole) return ([whole].flat() as (object | null)[]).map((data) => ({ name: undefined, data: data ?? {} }));
  for (const line of text.split('\n')) add(line);
  return events;
}
