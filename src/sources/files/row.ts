import { fields, isFields, parsed, type Fields } from '../fields.js';

/** Where a row's bytes come from, and who hears that it is not JSON. */
export interface RowOwner {
  bytesAt(offset: number, length: number): Buffer;
  latin1At(offset: number, length: number): string;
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

  /** A row that is not a JSON object is counted as damaged, and has no fields. */
  parse(): Fields {
    const value = parseRow(this.bytes(), this.member);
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
