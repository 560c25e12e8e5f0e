import { homedir } from 'node:os';
import { basename, resolve } from 'node:path';
import { messageOf } from '../../core/input-error.js';
import { parseSettings } from '../../core/parse-settings.js';
import type { Settings } from '../../core/settings.js';
import { recordingsDir } from '../../recording/folder.js';
import { fixPrompt } from '../fix-prompt.js';
import type { LiveSession } from '../live-session.js';
import type { PageHost } from '../page/serve.js';
import type { Remote } from '../protocol.js';
import type { Configuration, EditorCalls, SessionId } from './api.js';
import { Capturing } from './capturing.js';
import { coalesce } from './coalesce.js';
import { Places } from './findings.js';
import { OpenSessions } from './open-sessions.js';
import { Pages } from './pages.js';
import { SessionCatalog, type Scope } from './session-catalog.js';
import { isPair, isRecording } from './session-id.js';
import { watchRows } from './watch-rows.js';

/** Runs `send` only for a value that differs from the last. */
function ifChanged<T>(send: (value: T) => unknown): (value: T) => void {
  let last: string | undefined;
  return (value) => {
    const json = JSON.stringify(value);
    if (json !== last) send(value);
    last = json;
  };
}

/** One window's sessions, pages and capture, and what the editor is told of them. */
export class Workspace {
  scope: Scope = { workspaces: [], dir: '' };
  readonly sessions = new OpenSessions();
  readonly catalog = new SessionCatalog(this.sessions);
  readonly places = new Places(() => this.scope.workspaces);
  readonly pages: Pages;
  readonly capturing: Capturing;
  #configuration: Configuration | undefined;

  constructor(readonly editor: Remote<EditorCalls>) {
    const { sessions, catalog, places } = this;
    const sendWatch = ifChanged(editor.watchChanged);
    const sendProblems = ifChanged(editor.problemsChanged);
    const updateWatch = coalesce(() => sendWatch(watchRows(sessions.loaded, this.capturing)), 200);
    this.pages = new Pages(
      sessions,
      (page, message) => void editor.toPage(page, message),
      (id, live) => this.#pageHost(id, live),
    );
    this.capturing = new Capturing(editor, updateWatch);
    catalog.on('change', ifChanged(editor.sessionsChanged));
    catalog.on('recording', (id) => void editor.captured(id));
    sessions.on('change', updateWatch);
    sessions.on(
      'change',
      coalesce(async () => sendProblems(await places.problems([...sessions.loaded])), 500),
    );
  }

  configure(next: Configuration): void {
    const last = this.#configuration;
    this.#configuration = next;
    const folder = next.recordingsFolder && resolve(homedir(), next.recordingsFolder.replace(/^~[\\/]?/, ''));
    const scope = { workspaces: next.workspaces, dir: recordingsDir(folder) };
    if (next.analysis !== last?.analysis || scope.dir !== this.scope.dir) {
      this.sessions.reset(this.#checked(next.analysis), scope.dir);
      this.catalog.forgetAnalysis();
      for (const page of this.pages.reopen()) void this.editor.reloadPage(page);
    }
    if (JSON.stringify(scope) !== JSON.stringify(this.scope)) this.catalog.setScope((this.scope = scope));
  }

  #checked(json: string): Settings {
    try {
      return parseSettings(json, "Warmtrace's settings");
    } catch (error) {
      void this.editor.warn(`${messageOf(error)}. Gateways, prices and layer patterns stay as they were.`);
      return this.sessions.settings;
    }
  }

  #pageHost(session: SessionId, live: LiveSession): PageHost {
    const { editor, places, catalog } = this;
    const recorded = isRecording(session) || catalog.entryOf(session)?.origin === 'recording';
    return {
      openDiff: (turn, base) => editor.openDiff(session, turn.index, base.index),
      async locate(finding) {
        const best = (await places.of(live, [finding]))[0]?.candidates[0];
        return best ? `${basename(best.file)}:${best.line}` : null;
      },
      goToSource: ({ key }) => editor.goToSource({ session, key }),
      fixPrompt: async (finding) => fixPrompt(live.session, finding, (await places.search(live, [finding]))[0]),
      keepWarm: recorded ? ({ thread }) => editor.keepWarm({ session, thread: thread.index }) : undefined,
      exportSession: () => editor.exportSession(session),
      listSessions: () =>
        catalog.entries
          .filter(({ path }) => !isPair(path))
          .map(({ path, title, format, modifiedAt }) => ({ path, title, format, modifiedAt })),
      doctor: () => editor.doctor(),
    };
  }
}
