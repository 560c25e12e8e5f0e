// The editor's line to the recorder: one WebSocket, on which each side first proves that it can read the user's secret.
import { createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { createBirpc, type BirpcReturn } from 'birpc';
import { WebSocket, WebSocketServer } from 'ws';
import type { Order } from '../../core/keep-warm/budget.js';
import type { Refusal } from '../../core/keep-warm/prewarm.js';
import { userSecret } from '../../recording/secret-file.js';
import type { KeepWarmJob, TurnRef } from './keep-warm.js';
import type { Registration } from './route-files.js';

export interface RecorderStatus {
  pid: number;
  version: string;
  /** Tells builds of one version apart. */
  build: string;
  /** Why writing fails, by workspace. */
  problems: Record<string, string>;
  jobs: KeepWarmJob[];
}

/** A recorder outlives the version that started it, so these may be added to but not changed. */
export interface RecorderCalls {
  status(): RecorderStatus;
  register(registrations: Registration[]): void;
  /** Without `force` it declines, and returns false, if an agent may be at work. */
  quit(force: boolean): boolean;
  /** Capture has stopped, so its credentials are no longer needed. */
  release(lease: string): void;
  keepWarmRefusal(turn: TurnRef): Refusal | null;
  keepWarm(turn: TurnRef, order: Order): Refusal | null;
  stopKeepWarm(turn: TurnRef): void;
}

export interface EditorCalls {
  statusChanged(status: RecorderStatus): void;
}

const CONTROL_PATH = '/warmtrace-control';
const CHALLENGE = 'x-warmtrace-challenge';
const PROOF = 'x-warmtrace-proof';
const PATIENCE_MS = 5000;

export function signed(...parts: unknown[]): string {
  return createHmac('sha256', userSecret('secret')).update(JSON.stringify(parts)).digest('hex');
}

function matches(given: unknown, expected: string): boolean {
  const bytes = Buffer.from(String(given));
  return bytes.length === expected.length && timingSafeEqual(bytes, Buffer.from(expected));
}

const newChallenge = (): string => randomBytes(16).toString('hex');

export function rpcOver<Remote extends object, Local extends object>(
  socket: WebSocket,
  local: Local,
): BirpcReturn<Remote, Local> {
  const rpc = createBirpc<Remote, Local>(local, {
    post: (text: string) => socket.send(text),
    on: (receive) => void socket.on('message', (bytes: Buffer) => receive(bytes.toString())),
    serialize: (message) =>
      JSON.stringify(message, (_, value: unknown) => (value instanceof Error ? value.message : value)),
    deserialize: (text: string): unknown => JSON.parse(text),
  });
  socket.on('close', () => rpc.$close(new Error('The recorder has stopped.')));
  return rpc;
}

/** Returns whether the request was for the control line. `onEditor` is called only for one that has proved itself. */
export function acceptControl(request: IncomingMessage, onEditor: (socket: WebSocket) => void): boolean {
  if (request.url !== CONTROL_PATH) return false;
  // The port is signed too, or a program on another port could pass a challenge on to us.
  const port = request.socket.localPort;
  const challenge = newChallenge();
  const proof = signed('recorder', port, request.headers[CHALLENGE]);
  new WebSocketServer({ noServer: true, clientTracking: false, maxPayload: 2 ** 20 })
    .on('headers', (headers) => headers.push(`${PROOF}: ${proof}`, `${CHALLENGE}: ${challenge}`))
    .handleUpgrade(request, request.socket, Buffer.alloc(0), (socket) => {
      socket.on('error', () => socket.terminate());
      socket.once('message', (answer) =>
        matches(answer, signed('editor', port, challenge)) ? onEditor(socket) : socket.terminate(),
      );
    });
  return true;
}

/** `free`: nothing listens there. `taken`: something does that is not this user's recorder. */
export function dialControl(port: number): Promise<WebSocket | 'free' | 'taken'> {
  const challenge = newChallenge();
  const expected = signed('recorder', port, challenge);
  return new Promise((resolve) => {
    const socket = new WebSocket(`ws://127.0.0.1:${port}${CONTROL_PATH}`, {
      headers: { [CHALLENGE]: challenge },
      handshakeTimeout: PATIENCE_MS,
    });
    socket.on('error', ({ code }: NodeJS.ErrnoException) => resolve(code === 'ECONNREFUSED' ? 'free' : 'taken'));
    socket.on('upgrade', ({ headers }) => {
      if (!matches(headers[PROOF], expected)) return socket.terminate();
      socket.on('open', () => {
        socket.send(signed('editor', port, headers[CHALLENGE]));
        resolve(socket);
      });
    });
  });
}
