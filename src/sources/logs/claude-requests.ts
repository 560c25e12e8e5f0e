import { createHash } from 'node:crypto';
import { Body, type Piece } from '../../core/bytes/body.js';
import { commonLength } from '../../core/bytes/compare.js';
import { maskBody } from '../../recording/redact.js';
import { count, fields, isFields, list, text, type Fields } from '../fields.js';
import type { Row } from '../files/row.js';

/** Some JSON of the request, which every request that repeats it shares. */
class Part {
  readonly plain: readonly Buffer[];
  #marked: { key: string; buffers: readonly Buffer[] } | undefined;

  constructor(private readonly bytes: Buffer) {
    this.plain = [bytes];
  }

  static of(value: unknown): Part {
    return new Part(Buffer.from(JSON.stringify(value)));
  }

  /** With cache markers put back, each at its path inside this part. Null where a path leads nowhere. */
  marked(markers: Marker[]): readonly Buffer[] | null {
    const key = JSON.stringify(markers);
    if (this.#marked?.key === key) return this.#marked.buffers;
    const value: unknown = JSON.parse(this.bytes.toString());
    for (const { path, marker } of markers) {
      const block = path.reduce<unknown>((parent, step) => (parent as Fields | undefined)?.[step], value);
      if (!isFields(block)) return null;
      Object.assign(block, { cache_control: marker });
    }
    // A marker lies near the end, so nearly all the bytes can be shared.
    const bytes = Buffer.from(JSON.stringify(value));
    const shared = commonLength(this.bytes, 0, bytes, 0);
    this.#marked = { key, buffers: [this.bytes.subarray(0, shared), Buffer.from(bytes.subarray(shared))] };
    return this.#marked.buffers;
  }
}

interface Marker {
  path: string[];
  marker: unknown;
}

/** A request's messages: the first `keep` of an earlier request's, and then `tail`. */
interface History {
  base: History | undefined;
  keep: number;
  tail: Part[];
}

const COMMA = Buffer.from(',');
const OPEN_SYSTEM = [Buffer.from(',"system":')];
const OPEN_TOOLS = [Buffer.from(',"tools":')];
const OPEN_MESSAGES = [Buffer.from(',"messages":[')];
const CLOSE = [Buffer.from(']}')];
const FIRST_MESSAGE = 6;

function sortedJson(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(sortedJson).join(',')}]`;
  if (!isFields(value)) return JSON.stringify(value);
  const keys = Object.keys(value).sort();
  return `{${keys.map((key) => `${JSON.stringify(key)}:${sortedJson(value[key])}`).join(',')}}`;
}

/** The message that a user row, or the rows of one reply, stand for. */
function messageIn(rows: Row[]): Fields {
  const messages = rows.map((row) => fields(row.parse().message));
  const content = messages.flatMap(({ content }): unknown =>
    typeof content === 'string' ? { type: 'text', text: content } : list(content),
  );
  return { role: messages[0]?.role, content };
}

/**
 * Puts requests together again from a transcript's `api-request` rows. A row names each new message by the SHA-256 of
 * its JSON with sorted keys, so a message is used only where it is provably the one that was sent.
 */
export class RequestRebuilder {
  readonly #shapes = new Map<unknown, { system: Part; tools: Part }>();
  readonly #messages = new Map<unknown, Part>();
  readonly #histories = new Map<unknown, History>();
  /** Rows that may be messages. They are parsed only if a request asks for a message that has no blob. */
  readonly #unhashed: Row[][] = [];
  readonly #hashed = new Map<unknown, Row[]>();
  #newest: { history: History; messages: Part[] } | undefined;
  #previous: { body: Body; slots: (readonly Buffer[])[]; ends: number[] } | undefined;
  #params = { json: '', buffers: [] as readonly Buffer[] };

  /** More rows may be added to `rows` afterwards. */
  offer(rows: Row[]): void {
    this.#unhashed.push(rows);
  }

  addShape(row: Fields): void {
    if (this.#shapes.has(row.shapeHash) || !isFields(row.shape)) return;
    this.#shapes.set(row.shapeHash, { system: Part.of(row.shape.system ?? []), tools: Part.of(row.shape.tools ?? []) });
  }

  addBlob(row: Fields): void {
    if (!this.#messages.has(row.hash) && isFields(row.message)) this.#messages.set(row.hash, Part.of(row.message));
  }

  /** Null where a part of it is not in the log. */
  rebuild(request: Fields): Body | null {
    const messages = this.#messagesOf(request);
    const shape = this.#shapes.get(request.shapeHash);
    if (!messages || !shape || !text(fields(request.params).model)) return null;
    const slots = [[], OPEN_SYSTEM, shape.system.plain, OPEN_TOOLS, shape.tools.plain, OPEN_MESSAGES];
    for (const message of messages) slots.push(message.plain);
    slots.push(CLOSE);

    const params = { ...fields(request.params), betas: undefined } as Record<string, unknown>;
    const marked = new Map<number, { part: Part | undefined; markers: Marker[] }>();
    for (const { path, value: marker } of list(request.cacheControl)) {
      const [section, ...steps] = Array.isArray(path) ? path.map((step) => text(step) ?? String(count(step))) : [];
      if (section === undefined) {
        params.cache_control = marker;
        continue;
      }
      const index = section === 'messages' ? Number(steps.shift()) : NaN;
      const [slot, part] =
        section === 'system'
          ? [2, shape.system]
          : section === 'tools'
            ? [4, shape.tools]
            : [FIRST_MESSAGE + index, messages[index]];
      marked.set(slot, { part, markers: [...(marked.get(slot)?.markers ?? []), { path: steps, marker }] });
    }
    for (const [slot, { part, markers }] of marked) {
      const buffers = part?.marked(markers);
      if (!buffers) return null;
      slots[slot] = buffers;
    }
    const json = JSON.stringify(params);
    if (json !== this.#params.json) this.#params = { json, buffers: [maskBody(Buffer.from(json)).subarray(0, -1)] };
    slots[0] = this.#params.buffers;
    return this.#derive(slots);
  }

  #messagesOf(request: Fields): Part[] | null {
    const keep = count(request.keep);
    const base = keep > 0 ? this.#histories.get(request.base) : undefined;
    if (!Array.isArray(request.tail) || keep > (base ? base.keep + base.tail.length : 0)) return null;
    const tail = request.tail.map((hash) => this.#message(hash));
    if (!tail.every((part) => part !== undefined)) return null;
    const history = { base, keep, tail };
    this.#histories.set(request.id, history);
    this.#newest = { history, messages: this.#spelledOut(history) };
    return this.#newest.messages;
  }

  #spelledOut(history: History): Part[] {
    const chain: History[] = [];
    let link: History | undefined = history;
    for (; link && link !== this.#newest?.history; link = link.base) chain.push(link);
    const messages = link ? this.#newest!.messages : [];
    for (const { keep, tail } of chain.reverse()) {
      messages.length = keep;
      for (const part of tail) messages.push(part);
    }
    return messages;
  }

  #message(hash: unknown): Part | undefined {
    const known = this.#messages.get(hash);
    if (known) return known;
    const seen = this.#hashed.get(hash);
    let found = seen && messageIn(seen);
    while (!found && this.#unhashed.length > 0) {
      const rows = this.#unhashed.pop()!;
      const message = messageIn(rows);
      const its = createHash('sha256').update(sortedJson(message)).digest('hex');
      if (its === hash) found = message;
      else this.#hashed.set(its, rows);
    }
    return found && this.#messages.set(hash, Part.of(found)).get(hash);
  }

  /** A slot that holds what it held in the previous request is a copy of that range. */
  #derive(slots: (readonly Buffer[])[]): Body {
    const previous = this.#previous;
    const pieces: Piece[] = [];
    const ends: number[] = [];
    let end = 0;
    for (const [index, buffers] of slots.entries()) {
      if (previous?.slots[index] === buffers) {
        const from = previous.ends[index - 1] ?? 0;
        const length = previous.ends[index]! - from;
        const last = pieces.at(-1);
        if (last && 'from' in last) last.length += length;
        else pieces.push({ from, length });
        end += length;
      } else {
        for (const buffer of index > FIRST_MESSAGE && buffers !== CLOSE ? [COMMA, ...buffers] : buffers) {
          pieces.push(buffer);
          end += buffer.length;
        }
      }
      ends.push(end);
    }
    this.#previous = { body: Body.derive(previous?.body ?? null, pieces), slots, ends };
    return this.#previous.body;
  }
}
