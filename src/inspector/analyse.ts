import { Session } from '../core/analysis/session.js';
import type { Settings } from '../core/settings.js';
import type { Source } from '../sources/source.js';

/** Reads a source once, to its present end. */
export async function analyse(source: Source, settings?: Settings): Promise<Session> {
  const session = new Session(settings);
  await source.read((exchange) => void session.add(exchange));
  return session;
}
