import { quitRecorder } from '../../capture/recorder/client.js';
import { SETUP_CLIENTS, setupFor, setupText } from '../../capture/setup.js';
import { InputError } from '../../core/input-error.js';
import type { Clock } from '../../core/turn.js';
import { findSources } from '../../sources/open.js';
import type { ExportFormat, Mask } from '../export/formats.js';
import { findingsText, fixPrompt } from '../fix-prompt.js';
import type { LiveSession } from '../live-session.js';
import type { Located } from '../locate/locate.js';
import { deleteRecording, diskUsed } from '../storage.js';
import type {
  CaptureRequest,
  Configuration,
  Environment,
  FindingRef,
  ListOptions,
  SessionId,
  Target,
  ThreadRef,
  Variables,
} from './api.js';
import { avoidable, findingByKey, findingRow } from './findings.js';
import { sourceOf } from './open-sessions.js';
import { indentJson } from './request-text.js';
import { isRecording } from './session-id.js';
import type { Workspace } from './workspace.js';

export type WorkerCalls = ReturnType<typeof workerCalls>;

/** What the editor asks of the worker. */
// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- its result is the definition of that type
export function workerCalls(workspace: Workspace) {
  const { sessions, catalog, pages, places, capturing } = workspace;
  const exports = new Map<string, AbortController>();
  let demo: Promise<SessionId> | undefined;

  const recordingsOf = (id: SessionId): string[] => (isRecording(id) ? [id] : (catalog.entryOf(id)?.recordings ?? []));

  const read = <T>(id: SessionId, work: (live: LiveSession) => T | Promise<T>): Promise<T> =>
    sessions.use(id, (live) => {
      if (live.status.state === 'failed') throw new InputError(live.status.message);
      return work(live);
    });

  const withClock = <T>(
    { session, thread }: ThreadRef,
    work: (clock: Clock, live: LiveSession) => T | Promise<T>,
  ): Promise<T> =>
    read(session, (live) => {
      const clock = live.session.clocks().find((one) => one.thread.index === thread);
      if (!clock) throw new InputError('That thread is no longer in the session.');
      return work(clock, live);
    });

  const placeOf = async (live: LiveSession, key: string): Promise<Located> =>
    (await places.search(live, [findingByKey(live, key)]))[0]!;

  async function runDemo(onRecording: (file: string) => void): Promise<void> {
    await (await import('../../demo/run-demo.js')).runDemo({ dir: workspace.scope.dir, onRecording });
  }

  return {
    configure: (configuration: Configuration) => workspace.configure(configuration),
    list: (options: ListOptions) => catalog.setOptions(options),
    async find(path: string) {
      const found = [];
      for await (const source of findSources([path]))
        found.push({ id: source.path, title: source.title, format: source.format });
      return found;
    },
    titleOf: async (id: SessionId) =>
      sessions.loaded.get(id)?.source.title ?? catalog.entryOf(id)?.title ?? (await sourceOf(id, sessions.dir)).title,

    openPage: (page: number, session: SessionId) => pages.open(page, session),
    fromPage: (page: number, message: string) => pages.receive(page, message),
    closePage: (page: number) => pages.close(page),
    show: (session: SessionId, target: Target) => pages.show(session, target),
    requestText: (id: SessionId, turn: number) =>
      read(id, ({ session }) => {
        const body = session.turns[turn]?.body;
        if (!body) throw new InputError(`The request of turn ${turn + 1} was not kept.`);
        return indentJson(body.slice().toString());
      }),

    findings: (id: SessionId) => read(id, (live) => avoidable(live).map((finding) => findingRow(id, finding))),
    locate: ({ session, key }: FindingRef) => read(session, (live) => placeOf(live, key)),
    fixPrompt: ({ session, key }: FindingRef) =>
      read(session, async (live) => fixPrompt(live.session, findingByKey(live, key), await placeOf(live, key))),
    findingsText: (id: SessionId) =>
      read(id, async (live) => {
        const findings = live.findings();
        return findingsText(live.source.title, live.session, findings, await places.search(live, findings));
      }),

    startCapture: (request: CaptureRequest) => capturing.start(workspace.scope, request),
    stopCapture: () => capturing.stop(),
    quitRecorder: () => quitRecorder(),
    quoteKeepWarm: (thread: ThreadRef) => withClock(thread, (clock) => capturing.quote(clock)),
    keepWarm: (thread: ThreadRef, quotedTurn: number, plan: { repeat: boolean; capUsd: number }) =>
      withClock(thread, (clock) => {
        if (clock.turn.index !== quotedTurn) throw new InputError('Nothing was sent: the thread has moved on.');
        return capturing.keepWarm(clock, plan);
      }),
    stopKeepWarm: (thread: ThreadRef) =>
      withClock(thread, (clock, live) => capturing.stopKeepWarm(clock, live.session.turns)),
    async doctor(
      options: { env: Environment; port: number | null; staleTerminals: string[] },
      leftAlone: Variables['leftAlone'],
    ) {
      const { diagnose, doctorText } = await import('../doctor.js');
      const checks = await diagnose({ ...workspace.scope, ...options });
      // Only the editor knows of the variables that tasks and terminal profiles set.
      const known = checks.map((check): typeof check => {
        const reason = leftAlone.find(({ name }) => name === check.name)?.reason;
        return reason ? { name: check.name, status: 'note', detail: `Left alone: ${reason}.` } : check;
      });
      return doctorText(known);
    },
    clients: () => SETUP_CLIENTS,
    setup(client: string, baseUrl?: string) {
      const setup = setupFor(client, { baseUrl });
      return { ...setup, text: setupText(setup, null) };
    },
    recordingsDir: () => workspace.scope.dir,
    /** Settles when its recording has begun. Asked again meanwhile, it gives the same one. */
    startDemo: () =>
      (demo ??= new Promise<SessionId>((resolve, reject) => {
        runDemo(resolve)
          .catch(reject)
          .finally(() => (demo = undefined));
      })),

    /** Gives a sentence to show, or null if it was cancelled. */
    async exportSession(id: SessionId, options: { format: ExportFormat; mask: Mask; output: string }) {
      const { signal } = exports.set(options.output, new AbortController()).get(options.output)!;
      try {
        const { exportSession } = await import('../export/export-session.js');
        const { settings, dir } = sessions;
        return (await exportSession(() => sourceOf(id, dir), { ...options, settings, signal })).summary;
      } catch (error) {
        if (signal.aborted) return null;
        throw error;
      } finally {
        exports.delete(options.output);
      }
    },
    cancelExport: (output: string) => exports.get(output)?.abort(),
    recordingsOf,
    /** Gives the bytes freed. */
    async deleteRecordings(id: SessionId) {
      const sizes = await Promise.all(recordingsOf(id).map(deleteRecording));
      catalog.refresh();
      return sizes.reduce((sum, size) => sum + size, 0);
    },
    diskUsed: async () => ({ ...(await diskUsed(workspace.scope.dir)), dir: workspace.scope.dir }),
  };
}
