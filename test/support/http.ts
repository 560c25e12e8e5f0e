// Loopback servers and a plain client, for tests that look at the wire.
import { once } from 'node:events';
import { createServer, request as httpRequest } from 'node:http';
import { buffer } from 'node:stream/consumers';

export async function listen(server, port = 0) {
  const sockets = new Set();
  server.on('connection', (socket) => sockets.add(socket.on('close', () => sockets.delete(socket))));
  await once(server.listen(port, '127.0.0.1'), 'listening');
  const close = () => {
    for (const socket of sockets) socket.destroy();
    return new Promise((done) => server.close(done));
  };
  return { server, port: server.address().port, url: `http://127.0.0.1:${server.address().port}`, close };
}

export const REPLY = '{"type":"message","content":[],"usage":{"input_tokens":9,"output_tokens":1}}';

function answer(_request, response) {
  response.writeHead(200, { 'content-type': 'application/json' }).write(REPLY);
  response.end();
}

/** Reads each request whole, notes it in `seen`, and leaves the reply to `handler`. */
export async function startUpstream(handler = answer, create = createServer, port = 0) {
  const seen = [];
  const server = create(async (request, response) => {
    const body = await buffer(request).catch(() => null);
    if (!body) return;
    seen.push({
      method: request.method,
      url: request.url,
      headers: request.headers,
      rawHeaders: request.rawHeaders,
      body,
    });
    handler(request, response, body);
  });
  return { ...(await listen(server, port)), seen };
}

/** Resolves when the reply begins. On a connection of its own, unless an agent is given. */
export async function begin(url, body = '{}', options = {}) {
  const request = httpRequest(url, { method: 'POST', agent: false, ...options });
  const [response] = await once(request.end(body), 'response');
  request.on('error', () => {});
  return response;
}

export async function send(url, body = '{}', options = {}) {
  const response = await begin(url, body, options);
  const bytes = await buffer(response);
  return { status: response.statusCode, headers: response.headers, bytes, text: bytes.toString() };
}
