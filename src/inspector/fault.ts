import { changeTexts } from '../core/analysis/changes.js';
import type { Session } from '../core/analysis/session.js';
import type { Finding } from '../core/turn.js';

/** A finding, or one turn with one of its changes. */
export type Fault = Pick<Finding, 'worst' | 'change'>;

export type FaultTexts = ReturnType<typeof changeTexts>;

/** Null for a cause without a change, and where the source kept no bodies. */
export function faultTexts(session: Session, { worst, change }: Fault): FaultTexts | null {
  const base = change && worst.parent && session.promptOf(worst.parent);
  const next = base && session.promptOf(worst);
  return change && base && next ? changeTexts(base, next, change) : null;
}
