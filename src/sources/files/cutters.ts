/** Finds the rows of a file without parsing them. `member` says that the row is an object's member, as `"name": value`. */
export type OnRow = (start: number, end: number, member: boolean) => void;

export interface Cutter {
  /** Returns how many bytes are dealt with. The next chunk must begin with the rest. */
  cut(chunk: Buffer, last: boolean, onRow: OnRow): number;
  /** The document has begun and not ended. */
  readonly open: boolean;
}

const NEWLINE = 0x0a;
const SPACE = 0x20;
const QUOTE = 0x22;
const COLON = 0x3a;
const BACKSLASH = 0x5c;
const OPEN_LIST = 0x5b;
const CLOSE_LIST = 0x5d;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;

/** The end of the string, object or list that begins at `start`, or -1 where the chunk ends first. */
function valueEnd(chunk: Buffer, start: number): number {
  const { length } = chunk;
  let depth = 0;
  for (let at = start; at < length;) {
    const byte = chunk[at++];
    if (byte === QUOTE) {
      for (;;) {
        if (at >= length) return -1;
        const inner = chunk[at++];
        if (inner === QUOTE) break;
        if (inner === BACKSLASH) at++;
      }
    } else if (byte === OPEN_OBJECT || byte === OPEN_LIST) depth++;
    else if (byte === CLOSE_OBJECT || byte === CLOSE_LIST) depth--;
    if (depth <= 0) return at;
  }
  return -1;
}

/** Passes over white space and byte order marks. */
export function skipBlank(chunk: Buffer, start: number, end = chunk.length): number {
  for (;;) {
    if (start >= end) return end;
    if (chunk[start]! <= SPACE) start++;
    else if (chunk[start] === 0xef && chunk[start + 1] === 0xbb && chunk[start + 2] === 0xbf) start += 3;
    else return start;
  }
}

/** JSON Lines. */
export class LineCutter implements Cutter {
  readonly open = false;

  cut(chunk: Buffer, last: boolean, onRow: OnRow): number {
    for (let start = skipBlank(chunk, 0); ; start = skipBlank(chunk, start)) {
      let end = chunk.indexOf(NEWLINE, start);
      // A last line with no line break may still be being written, so it counts only once it is whole.
      if (end < 0 && last && chunk[start] === OPEN_OBJECT) end = valueEnd(chunk, start);
      if (end < 0) return start;
      const next = end;
      while (chunk[end - 1]! <= SPACE) end--;
      onRow(start, end, false);
      start = next;
    }
  }
}

/**
 * JSON however it is laid out. With keys, the rows are the items of the list that they lead to, and the members passed
 * on the way. With none, they are the file's values, or the items of its list.
 */
export class ValueCutter implements Cutter {
  /** The keys have led to a list in the file's first value. */
  reached = false;
  #depth = 0;
  #first = true;

  constructor(private readonly keys: readonly string[] = []) {}

  get open(): boolean {
    return this.#depth > 0;
  }

  cut(chunk: Buffer, _last: boolean, onRow: OnRow): number {
    const { keys } = this;
    for (let at = skipBlank(chunk, 0); at < chunk.length; at = skipBlank(chunk, at)) {
      const byte = chunk[at];
      const inObject = this.#depth > 0 && this.#depth <= keys.length;
      if (this.#depth === 0 && byte === this.#opener()) this.#depth++;
      else if (this.#depth > 0 && (byte === CLOSE_OBJECT || byte === CLOSE_LIST)) {
        if (--this.#depth === 0) this.#first = false;
      } else if (byte === QUOTE || byte === OPEN_OBJECT || byte === OPEN_LIST) {
        const end = inObject ? this.#member(chunk, at, onRow) : valueEnd(chunk, at);
        if (end < 0) return at;
        if (!inObject) onRow(at, end, false);
        at = end - 1;
      }
      at++;
    }
    return chunk.length;
  }

  /** What the next level down begins with. */
  #opener(): number {
    return this.#depth < this.keys.length ? OPEN_OBJECT : OPEN_LIST;
  }

  /** Enters the member that begins at `start` or hands it over. Returns where to go on, or -1 for more bytes. */
  #member(chunk: Buffer, start: number, onRow: OnRow): number {
    const keyEnd = valueEnd(chunk, start);
    if (keyEnd < 0) return -1;
    let value = skipBlank(chunk, keyEnd);
    if (chunk[value] === COLON) value = skipBlank(chunk, value + 1);
    const byte = chunk[value];
    if (byte === undefined) return -1;
    if (byte === this.#opener() && chunk.toString('latin1', start + 1, keyEnd - 1) === this.keys[this.#depth - 1]) {
      if (++this.#depth > this.keys.length) this.reached ||= this.#first;
      return value + 1;
    }
    if (byte !== QUOTE && byte !== OPEN_OBJECT && byte !== OPEN_LIST) return value;
    const end = valueEnd(chunk, value);
    if (end >= 0) onRow(start, end, true);
    return end;
  }
}

/** A first line that opens a list, or stops in the middle of an object, is not JSON Lines. */
export function cutterFor(head: Buffer, keys?: readonly string[]): Cutter {
  const start = skipBlank(head, 0);
  const lineEnd = head.indexOf(NEWLINE, start);
  const line = lineEnd < 0 ? '' : head.toString('latin1', start, lineEnd).trimEnd();
  const opensList = /^\[\s*[{\]]/.test(head.toString('latin1', start, start + 256));
  const spread = line.startsWith('{') && '{[,'.includes(line.at(-1)!) && head[lineEnd + 1] !== OPEN_OBJECT;
  return keys || opensList || spread ? new ValueCutter(keys) : new LineCutter();
}
