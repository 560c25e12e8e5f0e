import type { LiveSession } from '../live-session.js';
import { goesOn } from '../page/rows.js';
import type { SessionId, WatchRow } from './api.js';
import type { Capturing } from './capturing.js';
import { isRecording } from './session-id.js';

const MOST_THREADS = 20;

/** The threads that ran last, in an order that holds still while they take turns. */
export function watchRows(sessions: Map<SessionId, LiveSession>, capturing: Capturing): WatchRow[] {
  const rows = [...sessions].flatMap(([id, { session, source, status }]) =>
    (status.state === 'following' ? session.clocks() : [])
      .filter((clock) => goesOn(clock) && Number.isFinite(clock.turn.startedAt))
      .map((clock) => {
        const { thread, turn, ...rest } = clock;
        const row: WatchRow = {
          ...rest,
          session: id,
          thread: thread.index,
          title: source.title,
          name: thread.kind === 'main' ? null : thread.name,
          readShare: session.totals.readShare,
          lastTurnAt: turn.endedAt ?? turn.startedAt,
          simulated: source.simulated,
          recorded: isRecording(turn.file),
          keptWarm: capturing.jobOn(clock, session.turns) ?? null,
        };
        return { row, since: session.turns[0]!.startedAt };
      }),
  );
  const newest = rows.sort((a, b) => b.row.lastTurnAt - a.row.lastTurnAt).slice(0, MOST_THREADS);
  // A recording does not say that its program has ended, but a rerun after its last answer does.
  const wasRerun = (row: WatchRow): boolean =>
    isRecording(row.session) &&
    row.waitsFor.length === 0 &&
    !row.keptWarm &&
    newest.some((other) => other.row.title === row.title && other.since > row.lastTurnAt);
  return newest
    .filter(({ row }) => !wasRerun(row))
    .sort((a, b) => b.since - a.since || a.row.thread - b.row.thread)
    .map(({ row }) => row);
}
