import { EventStreamCodec } from '@smithy/eventstream-codec';

/*
 * Masks work on bytes as Latin-1 text, one character a byte, so that offsets hold and invalid UTF-8 survives.
 */

const codec = new EventStreamCodec(
  (bytes) => Buffer.from(bytes).toString(),
  (text) => Buffer.from(text),
);
/** Bedrock's Invoke wraps each event in base64. */
const WRAPPED = /^(\{\s*"bytes"\s*:\s*")([^"]*)/;
/** The fields in which the dialects stream text a few characters at a time. */
const DELTA =
  /"(text|thinking|partial_json|delta|content|reasoning\w*|arguments|input|refusal)":\s?"(.*?(?<!\\)(?:\\\\)*)"/g;

/** A frame begins with its length, whose first byte is zero. No text does. */
const isFramed = (reply: Buffer): boolean => reply[0] === 0;

function framesOf(reply: Buffer): ReturnType<typeof codec.decode>[] {
  const frames = [];
  try {
    for (let at = 0; at < reply.length; at += reply.readUInt32BE(at)) {
      frames.push(codec.decode(reply.subarray(at, at + reply.readUInt32BE(at))));
    }
  } catch {
    // What follows a cut or damaged frame cannot be masked, so it is left out.
  }
  return frames;
}

function payloadOf(body: Uint8Array): string {
  const text = Buffer.from(body).toString('latin1');
  const wrapped = WRAPPED.exec(text);
  return wrapped ? Buffer.from(wrapped[2]!, 'base64').toString('latin1') : text;
}

/** A reply's text, whatever its framing. */
export function replyText(reply: Buffer): string {
  return isFramed(reply)
    ? framesOf(reply)
        .map(({ body }) => payloadOf(body))
        .join('\n')
    : reply.toString('latin1');
}

/** Rewrites a reply's text at the same length, and mends the checksums of binary frames. */
export function rewriteReply(reply: Buffer, rewrite: (text: string) => string): Buffer {
  const text = Buffer.from(rewrite(replyText(reply)), 'latin1');
  if (!isFramed(reply)) return text;
  let end = -1;
  return Buffer.concat(
    framesOf(reply).map(({ headers, body }) => {
      const payload = text.subarray(end + 1, (end += 1 + payloadOf(body).length));
      const original = Buffer.from(body).toString('latin1');
      const wrapped = original.replace(WRAPPED, (_, head: string) => head + payload.toString('base64'));
      return codec.encode({ headers, body: WRAPPED.test(original) ? Buffer.from(wrapped, 'latin1') : payload });
    }),
  );
}

/** The streamed text of each field, joined, since a secret in a reply arrives in pieces. */
export function joinDeltas(text: string): Map<string, string> {
  const joined = new Map<string, string>();
  for (const [, field, piece] of text.matchAll(DELTA)) joined.set(field!, (joined.get(field!) ?? '') + piece!);
  return joined;
}

/** Rewrites the joined text of each field at the same length, and deals it out to its pieces again. */
export function rewriteDeltas(text: string, rewrite: (joined: string) => string): string {
  const fields = new Map([...joinDeltas(text)].map(([field, joined]) => [field, { text: rewrite(joined), used: 0 }]));
  return text.replace(DELTA, (whole, name: string, piece: string) => {
    const field = fields.get(name)!;
    return `${whole.slice(0, -piece.length - 1)}${field.text.slice(field.used, (field.used += piece.length))}"`;
  });
}
