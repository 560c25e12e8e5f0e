import type { TurnDetails } from '../../src/inspector/protocol.js';
import { fromBase64 } from '../host/base64.js';
import { host } from '../store.js';

/** What a tab gets for a turn that has a request. */
export interface BodyProps {
  details: TurnDetails;
  length: number;
}

export async function fetchBytes(turn: number, start: number, end: number): Promise<Uint8Array> {
  return fromBase64(await host.bytes(turn, start, end));
}

export const continuesCharacter = (byte: number | undefined): boolean => byte !== undefined && byte >> 6 === 2;

/** A byte order mark is part of the evidence, so it is kept. */
export const decode = (bytes: Uint8Array): string => new TextDecoder('utf-8', { ignoreBOM: true }).decode(bytes);

/** The characters that begin in a range, so that neighbouring ranges share none and split none. */
export async function fetchText(turn: number, start: number, end: number): Promise<string> {
  const bytes = await fetchBytes(turn, start, end + 3);
  let [first, last] = [0, end - start];
  while (start > 0 && first < 3 && continuesCharacter(bytes[first])) first++;
  while (continuesCharacter(bytes[last])) last++;
  return decode(bytes.subarray(first, last));
}
