import { createHash, hash, randomBytes } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { LAYER_PATTERNS, SUMMARY_PHRASE, SUMMARY_REQUEST, VOLATILE_PATTERNS } from '../../../core/prompts/phrases.js';

/*
 * A text is masked line by line, under a random key that is never stored.
 *
 * Nearly every line becomes noise drawn from the whole line. That keeps its length and keeps equal lines equal, and
 * keeps nothing else: no word, word length or common beginning.
 *
 * The few lines in which the analysis found a change must also part at the same byte, and still differ in just a time
 * or a space. They keep their shape, and each letter or digit is shifted by an amount drawn from those in front of it.
 */

/** Clients' fixed wording, which layers, sessions and sub-agents are told by, and the head of a data URL. */
const PHRASES = [
  ...LAYER_PATTERNS.flatMap(({ start, end }) => [start, end ?? []].flat()).filter((pattern) => !pattern.test('')),
  /^(?:Agent$|Task$|x-anthropic-billing-header:|data:[\w/+.;=-]{0,80},)/,
  SUMMARY_REQUEST,
  /_session_[\da-f-]{36}$/,
];
const SUMMARY_REACH = 400;
/** What a phrase's wildcards may have matched. */
const NOT_WORDING = /\S+(?=[\\/])|[^\0-\x7f]+/g;
/** Quotes and spelled line breaks end a line too, so JSON inside a string keeps its structure. */
const LINE = /\\[nrt]|([^\s"][^\n"]*?)(?=\\[nrt]|[\n"]|$)/g;
const JSON_SYNTAX = /^(?:[\s[\]{},:.\d-]|true|false|null)*[[\]{},:]$/;
const { timestamp, date, id, counter } = VOLATILE_PATTERNS;
const PIECE = new RegExp(`(${timestamp.source}|${date.source})|(${id.source}|${counter.source})|[^]`, 'g');
const BLANK = /[\s\p{Cf}\p{Variation_Selector}]/u;
/** A shift depends on this many earlier characters, so two lines agree again soon after an edit. */
const CONTEXT = 24;
/** Noise shorter than this could be the same for two lines. */
const SHORT = 6;

/** Calls `line` for each stretch that is to be masked, and `phrase` for each that the analysis must still read. */
function mapLines(text: string, line: (text: string) => string, phrase: (text: string) => string): string {
  const lines = (part: string): string =>
    part.replace(LINE, (whole, stretch?: string) => {
      const trimmed = stretch?.trimEnd();
      return trimmed ? line(trimmed) + whole.slice(trimmed.length) : whole;
    });
  const summary = SUMMARY_PHRASE.exec(text.slice(0, SUMMARY_REACH));
  const found = PHRASES.flatMap((one) => (one.test(text) ? [...text.matchAll(new RegExp(one, `${one.flags}g`))] : []));
  const phrases = [...found, ...(summary ? [summary] : [])].sort((a, b) => a.index - b.index);
  let output = '';
  for (const { 0: wording, index } of phrases) {
    if (index >= output.length) output += lines(text.slice(output.length, index)) + phrase(wording);
  }
  return output + lines(text.slice(output.length));
}

export function linesOf(text: string): string[] {
  const lines: string[] = [];
  mapLines(text, (line) => (lines.push(line), line), String);
  return lines;
}

/** The run of characters that one may be shifted within: the same kind, and the same length in UTF-8. */
function alphabetOf(char: string, previous: string, hex: boolean): [first: number, count: number] {
  const code = char.charCodeAt(0);
  // A number must not gain a leading zero.
  if (/\d/.test(char)) return /\d/.test(previous) ? [48, 10] : char === '0' ? [48, 1] : [49, 9];
  if (/[a-z]/.test(char)) return [97, hex ? 6 : 26];
  if (/[A-Z]/.test(char)) return [65, 26];
  if (code >= 0x4000 && code < 0xd000) return [code & ~0xfff, 0x1000];
  if (code >= 0xc0 && code < 0x100) return [0xc0, 64];
  return code > 0xff && /[\p{L}\p{N}\udc00-\udfff]/u.test(char) ? [code & ~63, 64] : [code, 1];
}

function noiseFor(code: number, random: number): number {
  if (code < 0x20 || code === 0x2f || code === 0x5c) return code;
  if (code < 0x80) return 97 + (random % 26);
  if (code < 0x800) return 0x430 + (random % 32);
  if (code >= 0xd800 && code < 0xe000) return code < 0xdc00 ? 0xd83d : 0xde00 + (random % 64);
  return 0x4e00 + random;
}

export class TextCipher {
  readonly #key = randomBytes(32).toString('hex');
  readonly #shortLines = new Map<string, string>();
  /** A prompt with a clock in it is a new text on every turn, made of the same lines. */
  readonly #noises = new LRUCache<string, string>({
    maxSize: 2 ** 22,
    sizeCalculation: (noise) => noise.length + 64,
    memoMethod: (line) => this.#noise(line),
  });

  /** `changed` holds the lines that keep their shape. */
  constructor(private readonly changed: ReadonlySet<string>) {}

  /** Each character keeps its length in UTF-8, and those that JSON escapes stay as they are. */
  text(text: string): string {
    const state = { context: '' };
    const line = (one: string): string => {
      if (JSON_SYNTAX.test(one)) return one.replace(/\d+/g, (digits) => this.number(digits));
      if (this.changed.has(one)) return this.#shift(one, state);
      state.context = '';
      return this.#noises.memo(one);
    };
    return mapLines(text, line, (phrase) => phrase.replace(NOT_WORDING, (part) => this.#shift(part, { context: '' })));
  }

  number(literal: string): string {
    return literal.replace(/(?<![eE][+-]?\d*)\d+/g, (digits) => this.#shiftValue(digits, false));
  }

  #noise(line: string, attempt = 0): string {
    const random = createHash('shake256', { outputLength: line.length })
      .update(`${this.#key}${attempt} ${line}`)
      .digest();
    // Base64 must still look like media; prose reads better in words.
    const spaced = line.length > SHORT && line.includes(' ');
    const codes = new Uint16Array(line.length);
    for (let at = 0; at < line.length; at++) {
      const code = noiseFor(line.charCodeAt(at), random[at]!);
      const gap =
        spaced && random[at]! < 48 && code > 96 && code < 123 && at > 0 && at < line.length - 1 && codes[at - 1] !== 32;
      codes[at] = gap ? 32 : code;
    }
    const noise = Buffer.from(codes.buffer).toString('utf16le');
    if (line.length >= SHORT) return noise;
    if (!this.#shortLines.has(noise)) this.#shortLines.set(noise, line);
    return this.#shortLines.get(noise) === line || attempt === 20 ? noise : this.#noise(line, attempt + 1);
  }

  /** A time or an id leaves no trace in the context, so that the text after it is masked as before. */
  #shift(line: string, state: { context: string }): string {
    return line.replace(PIECE, (piece, ...groups: (string | undefined)[]) => {
      const [moment, value] = groups;
      const { context } = state;
      if (moment ?? value) {
        state.context = '';
        return this.#shiftValue(piece, moment !== undefined, context);
      }
      if (BLANK.test(piece)) return piece;
      state.context = /[.!?]/.test(piece) ? '' : (context + piece).slice(-CONTEXT);
      return this.#shiftChar(piece, context, alphabetOf(piece, '', false));
    });
  }

  /** In a moment, the letters stay (`T`, `PM`, `Jan`), and so do the two digits that mark a Unix time. */
  #shiftValue(value: string, isMoment: boolean, context = ''): string {
    const hex = /^[\da-f]{8}-/.test(value);
    return value.replace(/[^]/g, (char, at: number) => {
      if (isMoment && (/\D/.test(char) || (at < 2 && /^\d{10}/.test(value)))) return char;
      return this.#shiftChar(
        char,
        (context + value.slice(0, at)).slice(-CONTEXT),
        alphabetOf(char, value[at - 1] ?? '', hex),
      );
    });
  }

  #shiftChar(char: string, context: string, [first, count]: [number, number]): string {
    if (count === 1) return char;
    const shift = parseInt(hash('sha256', `${this.#key} ${count} ${context}`).slice(0, 8), 16);
    return String.fromCharCode(first + ((char.charCodeAt(0) - first + shift) % count));
  }
}
