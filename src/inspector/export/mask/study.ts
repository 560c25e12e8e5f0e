import type { Exchange } from '../../../core/exchange.js';
import type { Settings } from '../../../core/settings.js';
import type { Mask } from '../formats.js';
import type { Masker } from './masker.js';
import { TextStudy } from './text-study.js';

/** The first reading of a session, which learns how to mask it. */
export interface Study {
  add(exchange: Exchange): void;
  finish(title: string): Masker | Promise<Masker>;
}

const NO_MASK: Masker = {
  exchange: (exchange) => exchange,
  label: (text) => text,
  report: () => 'Prompts and replies are not masked.',
};

export async function studyFor(mask: Mask, settings?: Settings): Promise<Study> {
  if (mask === 'none') return { add() {}, finish: () => NO_MASK };
  if (mask === 'all') return new TextStudy(settings);
  const { SecretStudy } = await import('./secret-study.js');
  return new SecretStudy();
}
