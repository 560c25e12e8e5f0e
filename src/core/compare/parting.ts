import { changeTexts, findChanges } from '../analysis/changes.js';
import type { Session } from '../analysis/session.js';
import { formatCount } from '../format.js';
import type { Change, Turn } from '../turn.js';

/** Where the opening prompts of two runs part, which bounds what the later run could read from the earlier. */
export interface Parting {
  sentence: string;
  /** Null where the prompts are the same or cannot be compared. */
  difference: { change: Change; before: string; after: string; tokens: number } | null;
}

function openingTurn({ turns }: Session): Turn | undefined {
  const readable = turns.filter((turn) => turn.body && turn.outcome !== 'unreadable' && !turn.prewarm);
  return readable.find((turn) => turn.thread.kind === 'main') ?? readable[0];
}

export function findParting(before: Session, after: Session): Parting {
  const [earlier, later] = [openingTurn(before), openingTurn(after)];
  const base = earlier && before.promptOf(earlier);
  const next = later && after.promptOf(later);
  if (!base || !next) {
    const which = base ? 'The later run holds' : next ? 'The earlier run holds' : 'The runs hold';
    return { sentence: `${which} no request bodies, so the prefixes cannot be compared.`, difference: null };
  }
  const [change] = findChanges(base, next);
  if (!change) {
    return {
      sentence: 'Both runs open with the same prefix, so the later can read it while it is warm.',
      difference: null,
    };
  }
  // A change's place is an estimate from bytes, while the turn's size is the provider's count.
  const shared = formatCount((change.atToken * later.tokens) / Math.max(1, next.tokens));
  const inConversation =
    change.layer === 4 && change.section === 'messages' && change.blockCount + change.baseBlockCount > 0;
  const sentence = inConversation
    ? `The runs share about ${shared} tokens and part only in the conversation itself.`
    : `The runs part after about ${shared} tokens: ${change.summary}. The later run cannot read past that point.`;
  return { sentence, difference: { change, ...changeTexts(base, next, change), tokens: later.tokens } };
}
