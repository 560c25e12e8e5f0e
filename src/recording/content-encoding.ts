import { brotliDecompressSync, constants, inflateRawSync, unzipSync } from 'node:zlib';
import { Decompress } from 'fzstd';
import { formatBytes, shorten } from '../core/format.js';
import { InputError, messageOf } from '../core/input-error.js';
import { MAX_BODY_BYTES } from '../core/limits.js';

export const TOO_LARGE = `it is larger than ${formatBytes(MAX_BODY_BYTES)}`;

// A stream that was cut off still gives what arrived.
const ZLIB = { maxOutputLength: MAX_BODY_BYTES, finishFlush: constants.Z_SYNC_FLUSH };
const BROTLI = { maxOutputLength: MAX_BODY_BYTES, finishFlush: constants.BROTLI_OPERATION_FLUSH };

function unzstd(bytes: Buffer): Buffer {
  const blocks: Uint8Array[] = [];
  let size = 0;
  let shifted = 0;
  const decoder = new Decompress((block) => {
    // The library shifts its whole window after each block, and the sender chooses the window's size.
    const window = (decoder as unknown as { s?: { e: number } }).s?.e ?? 0;
    size += block.length;
    shifted += window;
    if (size > MAX_BODY_BYTES) throw new RangeError();
    if (window > MAX_BODY_BYTES || shifted > 80 * MAX_BODY_BYTES) throw new Error('its window is too large');
    blocks.push(block);
  });
  decoder.push(bytes, true);
  return Buffer.concat(blocks);
}

const DECODERS = new Map<string, (bytes: Buffer) => Buffer>([
  ['identity', (bytes) => bytes],
  ['gzip', (bytes) => unzipSync(bytes, ZLIB)],
  ['x-gzip', (bytes) => unzipSync(bytes, ZLIB)],
  // Servers disagree on whether deflate has zlib's wrapper.
  ['deflate', (bytes) => ((bytes[0]! & 0x0f) === 8 ? unzipSync : inflateRawSync)(bytes, ZLIB)],
  ['br', (bytes) => brotliDecompressSync(bytes, BROTLI)],
  ['zstd', unzstd],
]);

/** Undoes a Content-Encoding. Throws an InputError whose message is a clause: `it is not valid gzip (…)`. */
export function decodeContent(bytes: Buffer, contentEncoding = ''): Buffer {
  if (bytes.length > MAX_BODY_BYTES) throw new InputError(TOO_LARGE);
  const codings = bytes.length === 0 ? [] : (contentEncoding.toLowerCase().match(/[^,\s]+/g) ?? []);
  return codings.reduceRight((encoded, coding) => {
    const decode = DECODERS.get(coding);
    if (!decode) throw new InputError(`its encoding, ${shorten(coding, 40)}, is not known`);
    try {
      return decode(encoded);
    } catch (error) {
      throw new InputError(
        error instanceof RangeError
          ? `${TOO_LARGE} when decompressed`
          : `it is not valid ${coding} (${messageOf(error)})`,
      );
    }
  }, bytes);
}
