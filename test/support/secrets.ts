import { createHash } from 'node:crypto';

/** Letters and digits that look like a key and open nothing. */
export function fakeToken(length: number, seed: number | string) {
  const bytes = createHash('shake256', { outputLength: 2 * length + 16 })
    .update(String(seed))
    .digest('base64');
  return bytes.replace(/\W/g, '').slice(0, length);
}

export const GITHUB_TOKEN = `ghp_${fakeToken(36, 0)}`;
