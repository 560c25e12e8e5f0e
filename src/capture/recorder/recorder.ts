import { existsSync } from 'node:fs';
import type { WebSocket } from 'ws';
import { version } from '../../../package.json';
import { upstreamPath } from '../proxy/route.js';
import { serveProxy } from '../proxy/server.js';
import { SessionFiles } from '../proxy/session-files.js';
import type { Target } from '../proxy/target.js';
import { Upstream } from '../proxy/upstream.js';
import { acceptControl, rpcOver, type EditorCalls, type RecorderCalls, type RecorderStatus } from './control.js';
import { KeepWarm } from './keep-warm.js';
import { leaseOf, loadRegistration, splitRoutedPath, type Registration } from './route-files.js';

interface LiveRoute {
  registration: Registration;
  upstream: Upstream;
  files: SessionFiles;
  lease: string;
}

/** Longer than the usual cache lifetimes, so that replacing the recorder splits no session that still matters. */
const IDLE_MS = 65 * 60_000;

/** Serves until it is told to quit. It never decides that itself: any terminal may still hold its address. */
export async function serveRecorder(port: number, build: string, onListening: () => void): Promise<void> {
  const routes = new Map<string, LiveRoute>();
  const filesByPlace = new Map<string, SessionFiles>();
  const editors = new Set<EditorCalls>();
  const problems: Record<string, string> = {};
  const keepWarm = new KeepWarm(announce);
  let lastRequestAt = -Infinity;
  const status = (): RecorderStatus => ({ pid: process.pid, version, build, problems, jobs: keepWarm.jobs });

  function announce(): void {
    for (const editor of editors) editor.statusChanged(status());
  }

  function filesOf({ dir, workspace }: Registration): SessionFiles {
    const place = JSON.stringify([dir, workspace]);
    const onProblem = (problem: string | null): void => {
      if (problem) problems[workspace] = problem;
      else delete problems[workspace];
      announce();
    };
    const files = filesByPlace.get(place) ?? new SessionFiles({ dir, workspace, onProblem });
    filesByPlace.set(place, files);
    return files;
  }

  function open(registration: Registration): LiveRoute {
    const { id, origin, network, workspace } = registration;
    const known = routes.get(id);
    if (known && JSON.stringify(known.registration) === JSON.stringify(registration)) return known;
    if (known && known.files !== filesOf(registration)) delete problems[workspace];
    // Requests in flight keep the old connections, which close when they fall idle.
    const route = {
      registration,
      upstream: new Upstream(origin, network),
      files: filesOf(registration),
      lease: leaseOf(workspace),
    };
    routes.set(id, route);
    return route;
  }

  function routeOf(id: string): LiveRoute | undefined {
    const saved = routes.has(id) ? undefined : loadRegistration(id);
    return saved ? open(saved) : routes.get(id);
  }

  function targetOf(url: string): Target | null {
    const routed = splitRoutedPath(url);
    const route = routed && routeOf(routed.id);
    if (!route) return null;
    lastRequestAt = Date.now();
    const { registration, upstream, files, lease } = route;
    const path = upstreamPath(registration, routed.path);
    const record: Target['record'] = (wire, caller) => {
      const recorded = files.record(wire, caller);
      if (!recorded?.exchange.request) return;
      const { writer, entry, exchange } = recorded;
      const request = { method: wire.method, headers: wire.requestHeaders, body: exchange.request! };
      keepWarm.hold({ entries: [entry], writer, files, lease, upstream, path, ...request }, recorded);
    };
    return { upstream, path, record: existsSync(lease) ? record : null };
  }

  let stop!: () => void;
  const stopped = new Promise<void>((resolve) => (stop = resolve));
  const calls: RecorderCalls = {
    status,
    register: (registrations) => registrations.forEach(open),
    quit(force) {
      if (!force && (keepWarm.busy || Date.now() - lastRequestAt < IDLE_MS)) return false;
      setImmediate(stop);
      return true;
    },
    release: (lease) => keepWarm.drop((turn) => turn.lease === lease, 'Capture was stopped.'),
    keepWarmRefusal: (turn) => keepWarm.refusal(turn),
    keepWarm: (turn, order) => keepWarm.start(turn, order),
    stopKeepWarm: (turn) => keepWarm.stop(turn),
  };

  function welcome(socket: WebSocket): void {
    const rpc = rpcOver<EditorCalls, RecorderCalls>(socket, calls);
    const editor: EditorCalls = { statusChanged: (next) => void rpc.statusChanged.asEvent(next) };
    editors.add(editor);
    socket.on('close', () => editors.delete(editor));
  }

  const server = await serveProxy(port, { targetOf, intercept: (request) => acceptControl(request, welcome) });
  onListening();
  process.once('SIGTERM', stop);
  await stopped;
  process.off('SIGTERM', stop);
  keepWarm.drop(() => true, 'The recorder has stopped.');
  await server.close();
  for (const files of filesByPlace.values()) files.close();
}
