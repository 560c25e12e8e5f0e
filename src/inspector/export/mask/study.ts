import type { Session } from '../../../core/analysis/session.js';
import type { Exchange } from '../../../core/exchange.js';
import type { Turn } from '../../../core/turn.js';
import type { Mask } from '../formats.js';
import type { Masker } from './masker.js';
import { TextStudy } from './text-study.js';

/** The first reading of a session, which learns how to mask it. */
export interface Study {
  add(exchange: Exchange, turn: Turn | null): void;
  finish(title: string): Masker | Promise<Masker>;
}

const NO_MASK: Masker = {
  exchange: (exchange) => exchange,
  label: (text) => text,
  report: () => 'Prompts and replies are not masked.',
};

export async function studyFor(mask: Mask, session: Session): Promise<Study> {
  if (mask === 'none') return { add() {}, finish: () => NO_MASK };
  if (mask === 'all') return new TextStudy(session);
  const { SecretStudy } = await import('./secret-study.js');
  return new SecretStudy();
}
