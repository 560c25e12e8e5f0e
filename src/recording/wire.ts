import type { Exchange } from '../core/exchange.js';
import { messageOf } from '../core/input-error.js';
import { decodeContent, TOO_LARGE } from './content-encoding.js';
import { accountOf, keepHeaders, maskEchoes, maskUrl, type RawHeaders } from './redact.js';
import { userSecret } from './secret-file.js';
import type { NewExchange } from './writer.js';

/** An exchange as it crossed the wire: credentials in, content encodings on. A null body was too large to keep. */
export interface WireExchange extends Omit<
  Exchange,
  'file' | 'entry' | 'request' | 'response' | 'requestHeaders' | 'responseHeaders'
> {
  requestHeaders: RawHeaders;
  request: Buffer | null;
  responseHeaders: RawHeaders;
  response: Buffer | null;
}

let salt: { value?: string } | undefined;

/** The same for all of a user's recordings, so that two can be compared, and stored in none of them. */
function userSalt(): string | undefined {
  try {
    salt ??= { value: userSecret('salt') };
  } catch {
    // With a read-only home folder, fingerprints hold for this process alone.
    salt = {};
  }
  return salt.value;
}

/** Decodes the bodies and reduces the credential to a fingerprint. A body that cannot be read becomes a `problem`. */
export function fromWire(wire: WireExchange): NewExchange {
  let { problem } = wire;
  const decode = (side: string, bytes: Buffer | null, encoding?: string): Buffer | null => {
    try {
      if (!bytes) throw new Error(TOO_LARGE);
      return decodeContent(bytes, encoding);
    } catch (error) {
      // Its bytes are not kept, since they could not be searched for credentials.
      problem ??= `The ${side} body cannot be read: ${messageOf(error)}.`;
      return null;
    }
  };
  const requestHeaders = keepHeaders(wire.requestHeaders);
  const responseHeaders = keepHeaders(wire.responseHeaders);
  const request = decode('request', wire.request, requestHeaders['content-encoding']);
  const response = decode('reply', wire.response, responseHeaders['content-encoding']) ?? Buffer.alloc(0);
  return {
    ...wire,
    url: maskUrl(wire.url),
    requestHeaders,
    request,
    responseHeaders,
    response: maskEchoes(response, wire.requestHeaders, wire.url),
    account: accountOf(wire.requestHeaders, wire.url, userSalt()),
    problem,
  };
}
