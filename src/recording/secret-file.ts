import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, linkSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PRIVATE_FILE, PRIVATE_FOLDER, stateDir } from './folder.js';

/** A random value that only this user can read, made on first use. Processes that race for it get the same one. */
export function userSecret(name: string): string {
  const file = join(stateDir(), name);
  if (!existsSync(file)) {
    const secret = randomBytes(32).toString('hex');
    const draft = `${file}.${randomBytes(6).toString('hex')}`;
    mkdirSync(stateDir(), PRIVATE_FOLDER);
    try {
      writeFileSync(draft, secret, { mode: PRIVATE_FILE });
      // Unlike a rename, a link never replaces the winner's file.
      linkSync(draft, file);
    } catch (error) {
      if (!existsSync(file)) throw error;
    } finally {
      rmSync(draft, { force: true });
    }
  }
  return readFileSync(file, 'utf8');
}
