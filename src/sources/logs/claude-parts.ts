import { hash } from 'node:crypto';
import { parseTree } from '../../core/json/tree.js';
import { fields, isFields, list, type Fields } from '../fields.js';
import { undecodedBytes, type Row } from '../files/row.js';

export interface Marker {
  /** From the part to the block that it is on. */
  path: unknown[];
  value: unknown;
}

/** Some JSON of a request, which every request that repeats it shares. */
export class Part {
  readonly plain: readonly Buffer[];
  #marked: { key: string; buffers: readonly Buffer[] } | undefined;

  constructor(private readonly bytes: Buffer) {
    this.plain = [bytes];
  }

  /** With cache markers put back. Null where a path leads to no block. */
  marked(markers: Marker[]): readonly Buffer[] | null {
    const key = JSON.stringify(markers);
    if (this.#marked?.key === key) return this.#marked.buffers;
    const root = parseTree(this.bytes);
    const inserts: { at: number; bytes: Buffer }[] = [];
    for (const { path, value } of markers) {
      const block = path.reduce<typeof root | undefined>(
        (node, step) => (typeof step === 'number' ? node?.items[step] : node?.get(String(step))),
        root,
      );
      if (!block?.keys.length) return null;
      inserts.push({ at: block.end - 1, bytes: Buffer.from(`,"cache_control":${JSON.stringify(value ?? null)}`) });
    }
    inserts.sort((a, b) => a.at - b.at);
    const buffers = inserts.flatMap(({ at, bytes }, index) => [this.bytes.subarray(inserts[index - 1]?.at, at), bytes]);
    this.#marked = { key, buffers: [...buffers, this.bytes.subarray(inserts.at(-1)!.at)] };
    return this.#marked.buffers;
  }
}

/** A value's JSON as it stands and with sorted keys. Writing a long string is the costly part, and is done once. */
function spell(value: unknown): { json: string; sorted: string } {
  if (typeof value !== 'object' || value === null) {
    const json = JSON.stringify(value ?? null);
    return { json, sorted: json };
  }
  const isList = Array.isArray(value);
  const members = Object.keys(value).map((key) => {
    const name = isList ? '' : `${JSON.stringify(key)}:`;
    const { json, sorted } = spell((value as Fields)[key]);
    return { key, json: name + json, sorted: name + sorted };
  });
  const join = (spelling: 'json' | 'sorted'): string => {
    let inside = '';
    for (const member of members) inside += inside ? `,${member[spelling]}` : member[spelling];
    return isList ? `[${inside}]` : `{${inside}}`;
  };
  const json = join('json');
  if (!isList) members.sort((a, b) => (a.key < b.key ? -1 : 1));
  return { json, sorted: join('sorted') };
}

/** The message that a user row, or the rows of one reply, stand for. */
function messageIn(rows: Row[]): { json: string; sorted: string } {
  let role: unknown;
  const blocks: unknown[] = [];
  for (const row of rows) {
    const message = fields(row.parseUndecoded().message);
    role = message.role;
    if (typeof message.content === 'string') blocks.push({ type: 'text', text: message.content });
    else for (const block of list(message.content)) blocks.push(block);
  }
  return spell({ role, content: blocks });
}

const partOf = (value: unknown): Part => new Part(undecodedBytes(JSON.stringify(value ?? [])));

/**
 * The parts that a transcript's requests name by hash. A message's is the SHA-256 of its JSON with sorted keys, so a
 * row is taken for a message only where it is provably what was sent.
 */
export class PartStore {
  readonly #shapes = new Map<unknown, { system: Part; tools: Part }>();
  readonly #messages = new Map<unknown, Part>();
  /** Rows that may be messages. They are parsed only once a request names a message that has no row of its own. */
  readonly #unhashed: Row[][] = [];
  readonly #hashed = new Map<unknown, Row[]>();

  /** More rows may be added to `rows` afterwards. */
  offer(rows: Row[]): void {
    this.#unhashed.push(rows);
  }

  /** An `api-request-shape` or `api-request-blob` row. */
  add(row: Row): void {
    const { shapeHash, shape, hash: name, message } = row.parseUndecoded();
    if (isFields(message) && !this.#messages.has(name)) this.#messages.set(name, partOf(message));
    if (isFields(shape) && !this.#shapes.has(shapeHash)) {
      this.#shapes.set(shapeHash, { system: partOf(shape.system), tools: partOf(shape.tools) });
    }
  }

  shape(name: unknown): { system: Part; tools: Part } | undefined {
    return this.#shapes.get(name);
  }

  /** Ask for the newest first, since that is the order of the search. */
  message(name: unknown): Part | undefined {
    if (this.#messages.has(name)) return this.#messages.get(name);
    const seen = this.#hashed.get(name);
    let json = seen && messageIn(seen).json;
    while (!json && this.#unhashed.length > 0) {
      const rows = this.#unhashed.pop()!;
      const message = messageIn(rows);
      const its = hash('sha256', undecodedBytes(message.sorted));
      if (its === name) json = message.json;
      else this.#hashed.set(its, rows);
    }
    return json ? this.#messages.set(name, new Part(undecodedBytes(json))).get(name) : undefined;
  }
}
