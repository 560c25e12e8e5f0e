import type { ClientRequest, IncomingMessage, ServerResponse } from 'node:http';
import { Chunks } from '../../recording/chunks.js';
import { dialectOfPath } from '../../core/dialects/endpoints.js';
import type { WireExchange } from '../../recording/wire.js';
import { CALL_SITE_HEADER, parseCallSite, PROCESS_HEADER, RECORDED_HEADER } from '../hook/handover.js';
import { errorBody, passedOn, refuse } from './headers.js';
import type { Target } from './target.js';

type Outcome = Pick<WireExchange, 'status' | 'responseHeaders' | 'firstByteAt' | 'cutOff' | 'problem'>;

/** Hears how a reply goes. `end` comes once, before the client can know that the reply is over. */
interface Witness {
  chunk(bytes: Buffer): void;
  end(outcome: Outcome): void;
}

export function unreachable(origin: string, error: NodeJS.ErrnoException): string {
  return `${origin} did not answer (${error.message || error.code}).`;
}

/** Passes the reply to `outgoing` on as it comes, or a 502 if none does. Either side's early end ends the other. */
export function relayReply(outgoing: ClientRequest, response: ServerResponse, origin: string, witness?: Witness): void {
  const outcome: Outcome = { status: null, responseHeaders: {}, firstByteAt: null };
  let over = false;
  const end = (how: Partial<Outcome>, then: () => void): void => {
    if (over) return;
    over = true;
    witness?.end({ ...outcome, ...how });
    then();
  };
  const fail = (error: Error): void => {
    // Not destroy(): the client must first get all that did arrive.
    if (response.headersSent) return end({ cutOff: 'upstream' }, () => response.socket?.destroySoon());
    const problem = unreachable(origin, error);
    if (!over) witness?.chunk(errorBody(problem));
    end({ status: 502, problem }, () => refuse(response, 502, problem));
  };

  response.on('close', () => end({ cutOff: 'client' }, () => outgoing.destroy()));
  // Once a reply has begun, its own end or error says how it went.
  outgoing.on('error', (error) => outcome.status === null && fail(error));
  outgoing.on('response', (reply) => {
    reply.on('error', fail);
    try {
      response.sendDate = false;
      response.writeHead(reply.statusCode!, reply.statusMessage, passedOn(reply, 'transfer-encoding'));
    } catch (error) {
      return void outgoing.destroy(error as Error);
    }
    [outcome.status, outcome.responseHeaders] = [reply.statusCode!, reply.headers];
    reply.pipe(response, { end: false });
    reply.on('data', (bytes: Buffer) => {
      outcome.firstByteAt ??= Date.now();
      witness?.chunk(bytes);
    });
    reply.on('end', () => end({}, () => response.end()));
    // Node would hold the headers back until the first chunk, which may be minutes away.
    setImmediate(() => outcome.firstByteAt === null && !over && response.flushHeaders());
  });
}

/** Keeps a copy of both bodies, and records them when both are over. */
function witnessOf(request: IncomingMessage, target: Target, record: NonNullable<Target['record']>): Witness {
  const startedAt = Date.now();
  const { headers, socket } = request;
  const [sent, received] = [new Chunks(), new Chunks()];
  request.on('data', (bytes: Buffer) => sent.add(bytes));
  return {
    chunk: (bytes) => received.add(bytes),
    end(outcome) {
      const endedAt = Date.now();
      let recorded = false;
      const finish = (): void => {
        if (recorded) return;
        recorded = true;
        socket.off('close', finish);
        const exchange: WireExchange = {
          ...outcome,
          method: request.method!,
          url: target.upstream.origin + target.path,
          requestHeaders: headers,
          request: sent.join(),
          response: received.join(),
          startedAt,
          endedAt,
          callSite: parseCallSite(headers[CALL_SITE_HEADER]),
        };
        record(exchange, { socket, processId: headers[PROCESS_HEADER] as string | undefined });
      };
      if (request.readableEnded || socket.destroyed) return finish();
      // An error can come back while the request is still on its way.
      request.once('end', finish);
      socket.once('close', finish);
    },
  };
}

export function forward(request: IncomingMessage, response: ServerResponse, target: Target): void {
  const { upstream, path, record } = target;
  const outgoing = upstream.request(request.method!, path, passedOn(request));
  request.pipe(outgoing);
  // An upstream that has answered may never read the rest of the request, and the client must not block on it.
  response.on('finish', () => {
    if (request.readableEnded) return;
    request
      .unpipe(outgoing)
      .on('data', (bytes) => outgoing.write(bytes))
      .on('end', () => outgoing.end())
      .resume();
  });
  const recorded = record && (request.method === 'POST' || request.method === 'PATCH') && dialectOfPath(path);
  if (recorded && (CALL_SITE_HEADER in request.headers || PROCESS_HEADER in request.headers)) {
    response.setHeader(RECORDED_HEADER, '1');
  }
  relayReply(outgoing, response, upstream.origin, recorded ? witnessOf(request, target, record) : undefined);
}
