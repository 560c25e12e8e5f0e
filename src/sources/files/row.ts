import { fields, isFields, parsed, type Fields } from '../fields.js';

/** A run of escapes beyond ASCII, with any escaped backslashes in front of it. */
const WIDE_ESCAPES = /(?<!\\)(?:\\\\)*(?:\\u(?!00[0-7])[\da-fA-F]{4})+/g;
const spellAsBytes = (escapes: string): string =>
  Buffer.from(JSON.stringify(JSON.parse(`"${escapes}"`)).slice(1, -1)).toString('latin1');

/** The UTF-8 of a string, or of a value's JSON, that `parseUndecoded` gave. */
export const undecodedBytes = (characters: string): Buffer => Buffer.from(characters, 'latin1');

/** Where a row's bytes come from, and who hears that it is not JSON. */
export interface RowOwner {
  bytesAt(offset: number, length: number): Buffer;
  latin1At(offset: number, length: number): string;
  byteAt(offset: number): number | undefined;
  damaged(): void;
}

/** One line of a log, or one item of a document. It holds only its place, so a reader may keep it for later. */
export class Row {
  #damaged = false;

  constructor(
    private readonly owner: RowOwner,
    private readonly offset: number,
    readonly length: number,
    /** It is one member of the document around the rows, and parses as an object with that member alone. */
    readonly member: boolean,
  ) {}

  /** Valid until the file is read on. */
  bytes(): Buffer {
    return this.owner.bytesAt(this.offset, this.length);
  }

  /** Some of its bytes, one character each, for a quick look with a pattern. */
  peek(start: number, length: number): string {
    return this.owner.latin1At(this.offset + start, Math.min(length, this.length - start));
  }

  /** It ends as an object does, so it was not cut short. */
  get whole(): boolean {
    return this.owner.byteAt(this.offset + this.length - 1) === 0x7d;
  }

  /** A row that is not a JSON object is counted as damaged, and has no fields. */
  parse(): Fields {
    return this.#checked(parseRow(this.bytes(), this.member));
  }

  /**
   * Like `parse`, but each character of a string is one byte of its UTF-8. For text that is only passed on, this
   * spares decoding and encoding it, which take longer than parsing.
   */
  parseUndecoded(): Fields {
    const json = this.peek(0, this.length);
    return this.#checked(parsed(json.includes('\\u') ? json.replace(WIDE_ESCAPES, spellAsBytes) : json));
  }

  #checked(value: unknown): Fields {
    if (!isFields(value) && !this.#damaged) {
      this.#damaged = true;
      this.owner.damaged();
    }
    return fields(value);
  }
}

export function parseRow(bytes: Buffer, member: boolean): unknown {
  return parsed(member ? `{${bytes.toString()}}` : bytes.toString());
}
