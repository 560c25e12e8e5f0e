import { InputError } from '../../core/input-error.js';
import type { Finding } from '../../core/turn.js';
import type { LiveSession } from '../live-session.js';
import { locate, type Located } from '../locate/locate.js';
import type { FindingRow, Problem, SessionId } from './api.js';
import { isRecording } from './session-id.js';

/** A rerun takes an earlier run's place once it has had the chance to miss. */
const TURNS_TO_SUPERSEDE = 2;

export function avoidable(live: LiveSession): Finding[] {
  return live.session.totals.misses > 0 ? live.findings().filter(({ deliberate }) => !deliberate) : [];
}

export function findingByKey(live: LiveSession, key: string): Finding {
  const finding = live.findings().find((one) => one.key === key);
  if (!finding) throw new InputError('That finding is no longer in the session.');
  return finding;
}

export function findingRow(session: SessionId, finding: Finding): FindingRow {
  const { key, cause, title, fix, turns, worst, lostTokens, savesUsd } = finding;
  return { session, key, cause, title, fix, turns: turns.length, worst: worst.index, lostTokens, savesUsd };
}

/** Of the recordings that share a title, which are runs of one agent, only the last. Newest first. */
function latestRuns(sessions: [SessionId, LiveSession][]): [SessionId, LiveSession][] {
  const startOf = (live: LiveSession): number => live.session.turns[0]?.startedAt || 0;
  const agents = new Set<string>();
  return sessions
    .filter(([, { session }]) => session.turns.length >= TURNS_TO_SUPERSEDE)
    .sort(([, a], [, b]) => startOf(b) - startOf(a))
    .filter(([id, { source }]) => {
      const agent = isRecording(id) ? source.title : id;
      return !agents.has(agent) && agents.add(agent);
    });
}

/** Where in the workspace findings come from. The workspace is searched once for each. */
export class Places {
  readonly #known = new WeakMap<LiveSession, Map<string, Promise<Located>>>();
  readonly #problems = new WeakMap<LiveSession, { misses: number; problems: Problem[] }>();

  constructor(private readonly roots: () => string[]) {}

  /** Searches afresh, since the code may have moved. */
  search(live: LiveSession, findings: Finding[]): Promise<Located[]> {
    return locate(live.session, findings, { roots: this.roots() });
  }

  of(live: LiveSession, findings: Finding[]): Promise<Located[]> {
    const known = this.#known.get(live) ?? new Map<string, Promise<Located>>();
    this.#known.set(live, known);
    const missing = findings.filter(({ key }) => !known.has(key));
    if (missing.length > 0) {
      const found = this.search(live, missing);
      for (const [index, { key }] of missing.entries())
        known.set(
          key,
          found.then((all) => all[index]!),
        );
    }
    return Promise.all(findings.map(({ key }) => known.get(key)!));
  }

  /** The findings that have a line, each line and cause once. */
  async problems(sessions: [SessionId, LiveSession][]): Promise<Problem[]> {
    const byPlace = new Map<string, Problem>();
    for (const [id, live] of latestRuns(sessions)) {
      for (const problem of await this.#problemsOf(id, live)) {
        const { file, line } = problem.located.candidates[0]!;
        const place = `${problem.cause}:${line}:${file}`;
        if (!byPlace.has(place)) byPlace.set(place, problem);
      }
    }
    return [...byPlace.values()];
  }

  /** Ranking replays the whole session, so it is not repeated for a turn that hit. */
  async #problemsOf(id: SessionId, live: LiveSession): Promise<Problem[]> {
    const { misses } = live.session.totals;
    const last = this.#problems.get(live);
    if (last?.misses === misses) return last.problems;
    const findings = avoidable(live);
    const places = await this.of(live, findings);
    const problems = findings
      .map((finding, index) => ({ ...findingRow(id, finding), located: places[index]! }))
      .filter(({ located }) => located.candidates.length > 0);
    this.#problems.set(live, { misses, problems });
    return problems;
  }
}
