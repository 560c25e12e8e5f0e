import { findSources, openSource } from '../../src/sources/open.js';
import type { Source } from '../../src/sources/source.js';
import { scratchFolder } from './recordings.js';

/** What a source has that is new. */
export async function drain(source: Source, options = {}) {
  const exchanges = [];
  await source.read((exchange) => exchanges.push(exchange), options);
  return exchanges;
}

/** Opens a path with an empty recordings folder, and reads it to its end. */
export async function readSource(path: string, dir = scratchFolder()) {
  const source = await openSource(path, { dir });
  const exchanges = await drain(source);
  const logged = exchanges.map((exchange) => exchange.logged);
  return { source, exchanges, logged, notices: source.notices };
}

export async function readSources(paths: string[]) {
  const found = [];
  for await (const source of findSources(paths)) found.push({ source, exchanges: await drain(source) });
  return found;
}

export const bodyOf = (exchange) => exchange.request && JSON.parse(exchange.request.slice().toString());
