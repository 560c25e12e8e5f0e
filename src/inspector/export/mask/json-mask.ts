import { LRUCache } from 'lru-cache';
import type { TextCipher } from './text-cipher.js';

/** Beneath these, keys and numbers are the user's too. */
const USER_DATA = /schema$|^(parameters|args|arguments|json|input_examples|variables|labels|function_?response)$/i;
/** Fields whose values are the protocol's own words, or ids that a program made up. */
const PROTOCOL_VALUE = new RegExp(
  '^(type|role|model|modelVersion|provider|object|status|code|reason|(stop|finish)_?[rR]eason|request_kind|' +
    'ttl|(expire|update)Time|mode|(reasoning_)?effort|verbosity|thinkingLevel|context|truncation|tool_choice|detail|format|' +
    'service_tier|speed|inference_geo|prompt_cache_retention|anthropic_(version|beta)|media_type|(responseM|m)ime_?[tT]ype|' +
    'conversation|id|(call|tool_use|tool_call|item|\\w*response|\\w*message|session|\\w*thread)_id|(toolUse|response|model)Id)$',
);
const PROTOCOL_WORD = /^"[\w.:/@+-]{0,200}"$/;
const PROTOCOL_KEY = /^"[\w$-]{0,48}"$/;
const CACHE_NAME = /^"[\w/-]*cachedContents\/[\w-]+"$/;
/** Clients put their session's ids into these strings, as JSON. */
const HOLDS_JSON = /^(user_id|x-codex-turn-metadata)$/;

const TOKEN = /"[^"\\\n]*(?:\\.[^"\\\n]*)*"?|^event: ?[\w.]+|^data:|\[DONE\]|[[\]{}]|[^\s"[\]{},:]+/gm;
const COLON = /\s*:/y;
const NUMBER = /^-?\d[\d.eE+-]*$/;

interface Frame {
  /** The key that the next value stands under. A list's items stand under the list's key. */
  key: string;
  isUserData: boolean;
}

/** Spells `masked` as `literal` spells its text: an escape for an escape, and so at the same length. */
function respell(literal: string, masked: string): string {
  let at = 0;
  return literal.slice(1, -1).replace(/\\u....|\\.|[^\\]+/g, (piece) => {
    if (piece[0] !== '\\') return masked.slice(at, (at += piece.length));
    const code = masked.charCodeAt(at++);
    return piece[1] === 'u' ? `\\u${code.toString(16).padStart(4, '0')}` : piece;
  });
}

/**
 * Masks all text in JSON, in a stream of it, or in what should have been JSON, given as Latin-1. It is a scan and not
 * a parse, so a body that is cut off is masked too. Whatever is not known to be protocol is text.
 */
export class JsonMask {
  /** A loop resends its strings, which are then looked up instead of masked again. */
  readonly #strings = new LRUCache<string, string>({ maxSize: 2 ** 26, sizeCalculation: (text) => text.length + 64 });

  constructor(private readonly cipher: TextCipher) {}

  mask(text: string): string {
    const frames: Frame[] = [{ key: '', isUserData: true }];
    return text.replace(TOKEN, (token, offset: number) => {
      const frame = frames.at(-1)!;
      if (token === '{' || token === '[') {
        // As a list, `input` is the Responses API's conversation, and its items are no tool's input.
        const begins = USER_DATA.test(frame.key) || (frame.key === 'input' && token === '{');
        frames.push({
          key: token === '[' && frame.key !== 'input' ? frame.key : '',
          isUserData: frames.length > 1 && (frame.isUserData || begins),
        });
      } else if (token === '}' || token === ']') {
        if (frames.length > 1) frames.pop();
      } else if (token[0] === '"') {
        COLON.lastIndex = offset + token.length;
        if (frame.isUserData) return this.#string(token);
        if (!COLON.test(text)) return this.#value(token, frame.key);
        frame.key = token.slice(1, -1);
        if (!PROTOCOL_KEY.test(token)) return this.#string(token);
      } else if (NUMBER.test(token)) {
        if (frame.isUserData) return this.cipher.number(token);
      } else if (!/^(true$|false$|null$|event:|data:|\[DONE|\xef\xbb\xbf$)/.test(token))
        return 'x'.repeat(token.length);
      return token;
    });
  }

  #value(literal: string, key: string): string {
    if ((PROTOCOL_VALUE.test(key) && PROTOCOL_WORD.test(literal)) || CACHE_NAME.test(literal)) return literal;
    if (!HOLDS_JSON.test(key) || literal[1] !== '{') return this.#string(literal);
    return this.#rewrite(literal, (json) => this.mask(json.replace(/[^\0-\x7f]/g, 'x')));
  }

  #string(literal: string): string {
    let masked = this.#strings.get(literal);
    if (masked === undefined) {
      masked = this.#rewrite(literal, (text) => this.cipher.text(text));
      // A copy, since a slice would keep its whole body alive.
      this.#strings.set(Buffer.from(literal, 'latin1').toString('latin1'), masked);
    }
    return masked;
  }

  #rewrite(latin1: string, rewrite: (text: string) => string): string {
    try {
      const literal = Buffer.from(latin1, 'latin1').toString();
      const masked = Buffer.from(`"${respell(literal, rewrite(JSON.parse(literal) as string))}"`).toString('latin1');
      if (masked.length === latin1.length) return masked;
    } catch {
      // It is cut off, or has a bad escape.
    }
    return latin1.replace(/\\.?|[^"]/g, (char) => 'x'.repeat(char.length));
  }
}
