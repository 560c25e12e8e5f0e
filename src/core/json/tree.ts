import { formatCount } from '../format.js';
import { InputError } from '../input-error.js';
import { MAX_JSON_DEPTH, MAX_JSON_VALUES } from '../limits.js';

/** Stands in for bytes that were parsed in an earlier body. JSON allows this byte nowhere. */
export const HOLE = 0x01;

const [QUOTE, BACKSLASH, COMMA, COLON, OPEN_OBJECT, CLOSE_OBJECT, OPEN_ARRAY, CLOSE_ARRAY] = Buffer.from('"\\,:{}[]');
const LITERAL = /^(?:true|false|null|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?)/;
const BYTE_ORDER_MARK = 0xef;
const NONE: readonly never[] = [];

/** A JSON value that keeps what `JSON.parse` loses: its byte range and the order of its keys. */
export class JsonNode {
  #text: string | undefined;

  constructor(
    readonly kind: 'object' | 'array' | 'string' | 'literal' | 'hole',
    readonly source: Buffer,
    readonly start: number,
    readonly end: number,
    /** An array's items or an object's values. */
    readonly children: readonly JsonNode[] = NONE,
    readonly keys: readonly string[] = NONE,
    /** Offset of each key's opening quote. */
    readonly keyStarts: readonly number[] = NONE,
  ) {}

  /** The member at a path of keys. `null` counts as absent. */
  get(key: string, ...deeper: string[]): JsonNode | undefined {
    const child = this.children[this.keys.lastIndexOf(key)];
    if (!child || child.isNull) return undefined;
    return deeper.length === 0 ? child : child.get(...(deeper as [string]));
  }

  get isNull(): boolean {
    return this.kind === 'literal' && this.source[this.start] === 0x6e;
  }

  get isEmptyString(): boolean {
    return this.kind === 'string' && this.end - this.start === 2;
  }

  get items(): readonly JsonNode[] {
    return this.kind === 'array' ? this.children : NONE;
  }

  /** A string's text. */
  get text(): string | undefined {
    return this.kind === 'string' ? (this.#text ??= JSON.parse(this.raw) as string) : undefined;
  }

  get raw(): string {
    return this.source.toString('utf8', this.start, this.end);
  }
}

class Parser {
  at = 0;
  values = 0;

  constructor(
    readonly bytes: Buffer,
    readonly holes: boolean,
  ) {}

  /** The next byte that is not white space. */
  peek(): number | undefined {
    let byte = this.bytes[this.at];
    while (byte === 0x20 || byte === 0x0a || byte === 0x0d || byte === 0x09) byte = this.bytes[++this.at];
    return byte;
  }

  take(byte: number | undefined): boolean {
    if (this.peek() !== byte) return false;
    this.at++;
    return true;
  }

  fail(): never {
    const cutOff = this.at >= this.bytes.length;
    throw new InputError(cutOff ? 'The JSON is cut off.' : `It is not JSON: byte ${this.at} is out of place.`);
  }

  value(depth: number): JsonNode {
    if (++this.values > MAX_JSON_VALUES)
      throw new InputError(`The JSON has over ${formatCount(MAX_JSON_VALUES)} values.`);
    const byte = this.peek();
    const start = this.at;
    if (byte === QUOTE) return this.string();
    if (byte === OPEN_OBJECT || byte === OPEN_ARRAY) {
      if (depth >= MAX_JSON_DEPTH) throw new InputError(`The JSON is nested over ${MAX_JSON_DEPTH} levels deep.`);
      return byte === OPEN_OBJECT ? this.object(depth + 1) : this.array(depth + 1);
    }
    if (byte === HOLE && this.holes) return new JsonNode('hole', this.bytes, start, ++this.at);
    const literal = LITERAL.exec(this.bytes.toString('latin1', start, start + 400))?.[0] ?? this.fail();
    return new JsonNode('literal', this.bytes, start, (this.at += literal.length));
  }

  string(): JsonNode {
    const { bytes, at: start } = this;
    for (let quote = bytes.indexOf(QUOTE!, start + 1); quote >= 0; quote = bytes.indexOf(QUOTE!, quote + 1)) {
      let slashes = 0;
      while (bytes[quote - 1 - slashes] === BACKSLASH) slashes++;
      if (slashes % 2 === 0) return new JsonNode('string', bytes, start, (this.at = quote + 1));
    }
    this.at = bytes.length;
    return this.fail();
  }

  array(depth: number): JsonNode {
    const start = this.at++;
    const items: JsonNode[] = [];
    if (this.peek() !== CLOSE_ARRAY) {
      do items.push(this.value(depth));
      while (this.take(COMMA));
    }
    if (!this.take(CLOSE_ARRAY)) this.fail();
    return new JsonNode('array', this.bytes, start, this.at, items);
  }

  object(depth: number): JsonNode {
    const start = this.at++;
    const keys: string[] = [];
    const keyStarts: number[] = [];
    const values: JsonNode[] = [];
    if (this.peek() !== CLOSE_OBJECT) {
      do {
        if (this.peek() !== QUOTE) this.fail();
        keyStarts.push(this.at);
        keys.push(this.string().text!);
        if (!this.take(COLON)) this.fail();
        values.push(this.value(depth));
      } while (this.take(COMMA));
    }
    if (!this.take(CLOSE_OBJECT)) this.fail();
    return new JsonNode('object', this.bytes, start, this.at, values, keys, keyStarts);
  }
}

/** Strings are only delimited here. A bad escape throws when its text is first asked for. */
export function parseTree(bytes: Buffer, { holes = false } = {}): JsonNode {
  const parser = new Parser(bytes, holes);
  if (bytes[0] === BYTE_ORDER_MARK) parser.at = 3;
  const root = parser.value(0);
  if (parser.peek() !== undefined) parser.fail();
  return root;
}
