import type { Cause, Change, Finding } from '../turn.js';
import type { AnalysedTurn } from './analysed-turn.js';
import { Replay } from './replay.js';
import { isDeliberate } from './totals.js';
import { describeFault } from './wording.js';

/** Where a fault lies, spelled so that it holds from turn to turn and from run to run. */
function placeOf({ kind, path, section }: Change): string {
  if (section === 'system' || kind === 'params-changed' || kind === 'scope-changed') return path.replace(/\.text$/, '');
  const list = /^[^[]+/.exec(path)![0];
  return section === 'messages' && kind === 'volatile-text' && /^[^[]+\[0\]/.test(path) ? `${list}[0]` : list;
}

function faultKey(cause: Cause, change: Change | null): string {
  return change ? `${cause}:${placeOf(change)}` : cause;
}

interface Tally {
  cause: Cause;
  turns: AnalysedTurn[];
  worst: AnalysedTurn;
  change: Change | null;
  lostTokens: number;
  lostUsd: number | null;
  /** The session without this fault, and how many turns it has played. */
  replay: Replay;
  played: number;
}

/** Groups a session's misses by fault, and prices each by a replay. The work for a new turn does not grow. */
export class Findings {
  readonly #tallies = new Map<string, Tally>();
  readonly #asItRan = { replay: new Replay(), played: 0 };
  #tallied = 0;

  constructor(readonly turns: readonly AnalysedTurn[]) {}

  ranked(): Finding[] {
    for (; this.#tallied < this.turns.length; this.#tallied++) this.#tally(this.turns[this.#tallied]!);
    return [...this.#tallies]
      .map(([key, tally]): Finding => {
        const { cause, turns, worst, change, lostTokens, lostUsd } = tally;
        const deliberate = isDeliberate(cause);
        const saving = (): number => Math.max(0, this.#inputUsdOf(this.#asItRan) - this.#inputUsdOf(tally));
        const savesUsd = lostUsd === null ? null : deliberate ? lostUsd : saving();
        const { title, detail, fix } = describeFault(worst, cause, change);
        return {
          key,
          cause,
          path: change?.path ?? null,
          title,
          detail,
          fix,
          deliberate,
          turns: [...turns],
          worst,
          change,
          lostTokens,
          savesUsd,
        };
      })
      .sort(
        (a, b) => +a.deliberate - +b.deliberate || (b.savesUsd ?? 0) - (a.savesUsd ?? 0) || b.lostTokens - a.lostTokens,
      );
  }

  #inputUsdOf(run: { replay: Replay; played: number }): number {
    while (run.played < this.turns.length) run.replay.play(this.turns[run.played++]!);
    return run.replay.inputUsd;
  }

  #tally(turn: AnalysedTurn): void {
    if (turn.verdict !== 'miss') return;
    const culprit = turn.change?.kind === turn.cause ? turn.change : null;
    const faults = new Map([[faultKey(turn.cause!, culprit), { cause: turn.cause!, change: culprit }]]);
    // One fault must not hide the next. A new model or a summary brings other changes along, which are no faults.
    const sweeping = turn.changes.findIndex(({ kind }) => kind === 'model-changed' || kind === 'compaction');
    for (const change of sweeping < 0 ? turn.changes : [turn.changes[sweeping]!]) {
      const key = faultKey(change.kind, change);
      if (!faults.has(key) && (change.atToken >= (culprit?.atToken ?? turn.usage!.read) || sweeping >= 0))
        faults.set(key, { cause: change.kind, change });
    }
    for (const [key, { cause, change }] of faults) {
      let tally = this.#tallies.get(key);
      if (!tally) {
        const replay = new Replay({ fixes: (one, where) => one === cause && faultKey(one, where) === key });
        this.#tallies.set(
          key,
          (tally = { cause, turns: [], worst: turn, change, lostTokens: 0, lostUsd: null, replay, played: 0 }),
        );
      }
      const own = cause === turn.cause;
      const rank = (one: AnalysedTurn): number => (one.cause === cause ? 1e12 : 0) + one.lostTokens;
      if (rank(turn) > rank(tally.worst)) Object.assign(tally, { worst: turn, change });
      tally.turns.push(turn);
      if (own) tally.lostTokens += turn.lostTokens;
      if (turn.lostUsd !== null) tally.lostUsd = (tally.lostUsd ?? 0) + (own ? turn.lostUsd : 0);
    }
  }
}
