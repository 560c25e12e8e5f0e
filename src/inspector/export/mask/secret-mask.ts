import { classifyText } from '../../../core/analysis/text-change.js';
import { Body, type Piece } from '../../../core/bytes/body.js';
import type { Exchange } from '../../../core/exchange.js';
import { plural } from '../../../core/format.js';
import { escapeRegExp } from '../../escape-regexp.js';
import { mapLabels, type Masker } from './masker.js';
import { rewriteDeltas, rewriteReply } from './reply-text.js';

const SHORTEST_LINE = 8;
const MASK = 'x';
const FORKS = `${MASK}abcdefghijklmnopqrstuvwyzABCDEFGHIJKLMNOPQRSTUVWXYZ_123456789`;
/** A title or a hint is cut to length, and no rule knows half a secret. */
const CUT_WORD = /[\w+/=:@.-]{12,}(?=…)/g;

const SPELLED: Record<string, string> = { n: '\n', r: '\r', t: '\t', '"': '"', '/': '/' };

/** Undoes JSON's escapes however deeply they are nested, as in a tool's arguments. A string's own quotes become spaces. */
export function unescaped(json: string): string {
  return json.replace(/\\+(?:u([\da-fA-F]{4})|([nrt"/]))?|"/g, (escape, code?: string, letter?: string) => {
    if (code) return String.fromCharCode(parseInt(code, 16));
    return letter ? SPELLED[letter]! : escape === '"' ? ' ' : '\\';
  });
}

interface Needle {
  text: string;
  /** It could be an ordinary word, so it is masked only where it stands as a URL's password. */
  inUrlOnly: boolean;
}

/** The parts of a secret to mask: a URL's password, the lines of a private key, or all of a token. */
function needlesOf(secret: string): Needle[] {
  const password = /^[\w+:]+:\/\/[^:/]+:([^@]+)@/.exec(secret)?.[1];
  if (password) return [{ text: password, inUrlOnly: password.length < 12 || !/\d/.test(password) }];
  return secret
    .replace(/-----[A-Z ]+-----/g, ' ')
    .split(/[\s\\]+/)
    .filter((text) => text.length >= SHORTEST_LINE)
    .map((text) => ({ text, inUrlOnly: false }));
}

/** Matches a character as Latin-1 bytes, or under any depth of JSON escapes. */
function spellings(char: string): string {
  if (/[A-Za-z\d]/.test(char)) return char;
  const plain =
    char === '"' ? '\\\\+"' : char === '\\' ? '(?:\\\\\\\\)+' : escapeRegExp(Buffer.from(char).toString('latin1'));
  const coded = char.replace(/[^]/g, (unit) => {
    const hex = unit.charCodeAt(0).toString(16).padStart(4, '0');
    return `\\\\+u${hex.replace(/[a-f]/g, (digit) => `[${digit}${digit.toUpperCase()}]`)}`;
  });
  return `(?:${char === '/' ? '\\\\*' : ''}${plain}|${coded})`;
}

/**
 * A row of `x`, but for the places where a secret parts from another. A key that was rotated then still changes the
 * prompt at the same byte, and nothing of either key shows. A last `0` lets such a key still count as an id.
 */
function coversOf(needles: readonly Needle[]): Map<string, string> {
  const texts = [...new Set(needles.map(({ text }) => text))];
  const sorted = texts.toSorted();
  const differAsIds = (text: string, other?: string): boolean =>
    other !== undefined && classifyText(text, other).kind === 'volatile-text';
  const ids = new Set(
    sorted.filter((text, at) => differAsIds(text, sorted[at - 1]) || differAsIds(text, sorted[at + 1])),
  );
  const forks = new Map<string, string>();
  const cover = (text: string): string =>
    text.replace(/[^]/g, (char, at: number) => {
      const taken = forks.get(text.slice(0, at)) ?? '';
      forks.set(text.slice(0, at), taken.includes(char) ? taken : taken + char);
      const fork = (taken + char).indexOf(char);
      return (at === text.length - 1 && ids.has(text) ? `0${FORKS}` : FORKS)[fork % FORKS.length]!;
    });
  return new Map(texts.map((text) => [text, cover(text)]));
}

/** Masks known secrets wherever they stand, at the same length. */
export class SecretMask implements Masker {
  readonly #pattern: RegExp;
  readonly #covers: Map<string, string>;
  /** No spelling of a secret is longer. */
  readonly #reach: number;
  readonly #masked = new WeakMap<Body, Body>();

  constructor(private readonly secrets: readonly string[]) {
    const needles = secrets.flatMap(needlesOf);
    const patterns = needles
      .toSorted((a, b) => b.text.length - a.text.length)
      .map(
        ({ text, inUrlOnly }) =>
          `${inUrlOnly ? '(?<=:)' : ''}${[...text].map(spellings).join('')}${inUrlOnly ? '(?=@)' : ''}`,
      );
    this.#pattern = new RegExp([...new Set(patterns)].join('|') || '(?!)', 'g');
    this.#covers = coversOf(needles);
    this.#reach = needles.reduce(
      (most, { text }) => Math.max(most, text.replace(/[^A-Za-z\d]/g, MASK.repeat(12)).length + 2),
      0,
    );
  }

  report(): string {
    const found =
      this.secrets.length === 0 ? 'No secret was recognised' : `Masked ${plural(this.secrets.length, 'secret')}`;
    return `${found}; all other text is readable.`;
  }

  label(text: string): string {
    const masked = Buffer.from(this.#mask(Buffer.from(text).toString('latin1')), 'latin1').toString();
    return masked.replace(CUT_WORD, (word) => MASK.repeat(word.length));
  }

  exchange(exchange: Exchange): Exchange {
    const labelled = mapLabels(exchange, (text) => this.label(text));
    if (this.#covers.size === 0) return labelled;
    const mask = (text: string): string => this.#mask(text);
    return {
      ...labelled,
      url: this.label(exchange.url),
      request: exchange.request && this.#body(exchange.request),
      response: rewriteReply(exchange.response, (text) => rewriteDeltas(mask(text), mask)),
    };
  }

  #mask(latin1: string): string {
    return latin1.replace(this.#pattern, (spelled) => {
      const cover = this.#covers.get(unescaped(Buffer.from(spelled, 'latin1').toString())) ?? '';
      return cover.padEnd(spelled.length, MASK).slice(0, spelled.length);
    });
  }

  /** A copy of the masked base is masked already, so only the new bytes and the ends of each copy are searched. */
  #body(body: Body): Body {
    const known = this.#masked.get(body);
    if (known) return known;
    const reach = this.#reach;
    const pieces: Piece[] = [];
    let done = 0;
    const searchUpTo = (end: number): void => {
      const from = Math.max(0, done - reach);
      const text = this.#mask(body.slice(from, end + reach).toString('latin1'));
      if (end > done) pieces.push(Buffer.from(text.slice(done - from, end - from), 'latin1'));
    };
    for (const [index, piece] of body.pieces.entries()) {
      if (!('from' in piece) || piece.length <= 2 * reach) continue;
      searchUpTo(body.starts[index]! + reach);
      pieces.push({ from: piece.from + reach, length: piece.length - 2 * reach });
      done = body.starts[index]! + piece.length - reach;
    }
    searchUpTo(body.length);
    const masked = Body.derive(body.base && this.#body(body.base), pieces);
    this.#masked.set(body, masked);
    return masked;
  }
}
