import { MAX_JSON_DEPTH } from '../core/limits.js';

export const MASK = '*';

const SECRET_KEYS =
  'authorization(?:_?token)?|(?:x-)?api[_-]?key(?:_?string)?|(?:access|id|bearer)_?token|client_secret|' +
  'aws_(?:secret_access_key|session_token)|vertex_credentials';
/** Every string beneath one of these is a secret. */
const SECRET_GROUPS = '(?:extra_|http_?)?headers|authentication';
const SECRET_KEY = new RegExp(`^(?:${SECRET_KEYS}|${SECRET_GROUPS})$`, 'i');
const SUSPECT = new RegExp(`"(?:(?:${SECRET_KEYS})"\\s*:\\s*"|(?:${SECRET_GROUPS})"\\s*:\\s*[{[])`, 'i');
/** Beneath these lie a tool's schema, arguments or result, which are prompt text whatever their keys. */
const PROMPT_DATA = /^(?:input|args|arguments|functionResponse|function_response|json|properties|input_examples)$/;
/** How far around some bytes a credential's key and colon can reach. */
export const SUSPECT_REACH = 256;
const LONGEST_KEY = 32;
const SCAN_BYTES = 2 ** 16;

const [QUOTE, BACKSLASH, COLON, SPACE] = [0x22, 0x5c, 0x3a, 0x20];
const [OPEN_OBJECT, CLOSE_OBJECT, OPEN_ARRAY, CLOSE_ARRAY] = [0x7b, 0x7d, 0x5b, 0x5d];

/** A quick test with no false negatives. */
export function mayHoldCredential(bytes: Buffer): boolean {
  for (let start = 0; start < bytes.length; start += SCAN_BYTES) {
    if (SUSPECT.test(bytes.toString('latin1', start, start + SCAN_BYTES + SUSPECT_REACH))) return true;
  }
  return false;
}

function closingQuote(bytes: Buffer, start: number): number {
  for (let at = bytes.indexOf(QUOTE, start); at >= 0; at = bytes.indexOf(QUOTE, at + 1)) {
    let backslashes = 0;
    while (bytes[at - 1 - backslashes] === BACKSLASH) backslashes++;
    if (backslashes % 2 === 0) return at;
  }
  return bytes.length;
}

type Zone = 'plain' | 'secret' | 'prompt';

function zoneOf(key: string, outer: Zone, depth: number): Zone {
  if (outer !== 'plain') return outer;
  if (SECRET_KEY.test(key)) return 'secret';
  // At the top, `input` is the Responses API's list of items, which can declare MCP tools.
  return PROMPT_DATA.test(key) && depth > 1 ? 'prompt' : 'plain';
}

/**
 * Masks the credential fields of a request, or of a reply that repeats them, at the same length. It is a scan and not
 * a parse, so a body that is cut off is masked too. Returns `bytes` itself where nothing needs a mask.
 */
export function maskBody(bytes: Buffer): Buffer {
  if (!mayHoldCredential(bytes)) return bytes;
  let masked = bytes;
  const enclosing: Zone[] = ['plain'];
  let depth = 0;
  let zone: Zone = 'plain';
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at]!;
    if (byte === OPEN_OBJECT || byte === OPEN_ARRAY) {
      if (++depth <= MAX_JSON_DEPTH) enclosing[depth] = zone;
    } else if (byte === CLOSE_OBJECT || byte === CLOSE_ARRAY) {
      depth = Math.max(0, depth - 1);
      zone = enclosing[depth] ?? 'plain';
    } else if (byte === QUOTE) {
      const start = at + 1;
      at = closingQuote(bytes, start);
      let next = at + 1;
      while (bytes[next]! <= SPACE) next++;
      if (bytes[next] === COLON) {
        const key = at - start <= LONGEST_KEY ? bytes.toString('latin1', start, at) : '';
        zone = zoneOf(key, enclosing[depth] ?? 'plain', depth);
      } else if (zone === 'secret') {
        if (masked === bytes) masked = Buffer.from(bytes);
        masked.fill(MASK, start, at);
      }
    }
  }
  return masked;
}
