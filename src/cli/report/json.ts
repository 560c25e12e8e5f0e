import type { AnalysedTurn } from '../../core/analysis/analysed-turn.js';
import { explainTurn } from '../../core/analysis/explain.js';
import type { Session } from '../../core/analysis/session.js';
import type { Change } from '../../core/turn.js';
import type { Source } from '../../sources/source.js';

function changeJson({ kind, path, offset, layer, summary, before, after }: Change): object {
  return { kind, path, offset, layer, summary, before, after };
}

/** Fields that say nothing are left out, since a report may hold a hundred thousand turns. */
function turnJson(turn: AnalysedTurn, sessionId: string): object {
  const { parent, usage, change, changes, warnings } = turn;
  const explained = turn.verdict === 'miss' ? explainTurn(turn) : undefined;
  return {
    id: `${sessionId}-${turn.index + 1}`,
    parentId: parent && `${sessionId}-${parent.index + 1}`,
    file: turn.file,
    entry: turn.entry,
    parent: parent && parent.entry,
    thread: turn.thread.name,
    model: turn.model,
    provider: turn.provider,
    body: turn.fidelity,
    outcome: turn.outcome,
    problem: turn.problem ?? undefined,
    retry: turn.retry || undefined,
    prewarm: turn.prewarm || undefined,
    startedAt: turn.startedAt,
    firstByteMs: turn.firstByteAt === null ? undefined : turn.firstByteAt - turn.startedAt,
    usage: usage && { prompt: usage.prompt, read: usage.read, write: usage.write, output: usage.output },
    predictedRead: turn.predictedRead,
    verdict: turn.verdict,
    change: change && changeJson(change),
    changes: changes.length > 1 ? changes.map(changeJson) : undefined,
    cause: turn.cause,
    sentence: explained?.sentence,
    fix: explained?.fix,
    diagnosis: turn.diagnosis ?? undefined,
    warnings: warnings.length > 0 ? warnings : undefined,
    layers: turn.shape ? turn.layers : undefined,
    callSite: turn.callSite ?? undefined,
    costUsd: turn.costUsd,
    lostUsd: turn.lostUsd,
  };
}

const TURNS_PER_CHUNK = 500;

/** One session of `report --json`, in pieces. */
export function* sessionJson(session: Session, source: Source, id: string): Generator<string> {
  const { title, path, format, simulated, notices } = source;
  const findings = session
    .findings()
    .map(({ key, cause, path, title, detail, fix, deliberate, turns, lostTokens, savesUsd }) => {
      return {
        key,
        cause,
        path,
        title,
        detail,
        fix,
        deliberate,
        turnIds: turns.map(({ index }) => `${id}-${index + 1}`),
        lostTokens,
        savesUsd,
      };
    });
  const head = JSON.stringify({ id, title, path, format, simulated, notices, totals: session.totals, findings });
  yield `${head.slice(0, -1)},"turns":[`;
  for (let start = 0; start < session.turns.length; start += TURNS_PER_CHUNK) {
    const turns = session.turns.slice(start, start + TURNS_PER_CHUNK).map((turn) => turnJson(turn, id));
    yield (start > 0 ? ',' : '') + JSON.stringify(turns).slice(1, -1);
  }
  yield ']}';
}
