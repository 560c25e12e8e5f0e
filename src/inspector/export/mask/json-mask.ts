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

/** A string is matched lazily, since a loop over its escapes would overflow the stack on a long one. */
const TOKEN = /".*?(?:(?<!\\)(?:\\\\)*"|$)|^event: ?[\w.]+|^data:|\[DONE\]|[[\]{}]|[^\s"[\]{},:]+/gm;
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

function rewriteLiteral(latin1: string, rewrite: (text: string) => string): string {
  try {
    const literal = Buffer.from(latin1, 'latin1').toString();
    const masked = Buffer.from(`"${respell(literal, rewrite(JSON.parse(literal) as string))}"`).toString('latin1');
    if (masked.length === latin1.length) return masked;
  } catch {
    // It is cut off, or has a bad escape.
  }
  return latin1.replace(/\\.?|[^"]/g, (char) => 'x'.repeat(char.length));
}

/** For JSON that is text already, as in a header. */
export function maskJsonText(json: string, cipher: TextCipher): string {
  return Buffer.from(maskJson(Buffer.from(json).toString('latin1'), cipher), 'latin1').toString();
}

/**
 * Masks all text in JSON, in a stream of it, or in what should have been JSON, given as Latin-1. It is a scan and not
 * a parse, so a body that is cut off is masked too. Whatever is not known to be protocol is text.
 */
export function maskJson(text: string, cipher: TextCipher): string {
  const maskString = (literal: string): string => rewriteLiteral(literal, (plain) => cipher.text(plain));
  const maskValue = (literal: string, key: string): string => {
    if ((PROTOCOL_VALUE.test(key) && PROTOCOL_WORD.test(literal)) || CACHE_NAME.test(literal)) return literal;
    if (!HOLDS_JSON.test(key) || literal[1] !== '{') return maskString(literal);
    return rewriteLiteral(literal, (json) => maskJsonText(json, cipher));
  };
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
      if (frame.isUserData) return maskString(token);
      if (!COLON.test(text)) return maskValue(token, frame.key);
      frame.key = token.slice(1, -1);
      if (!PROTOCOL_KEY.test(token)) return maskString(token);
    } else if (NUMBER.test(token)) {
      if (frame.isUserData) return cipher.number(token);
    } else if (!/^(true$|false$|null$|event:|data:|\[DONE|\xef\xbb\xbf$)/.test(token)) return 'x'.repeat(token.length);
    return token;
  });
}
