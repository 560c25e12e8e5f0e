// The least that a proxy on node:http can do. Usage: node bare-pipe.mjs UPSTREAM
import { createServer, request as forward } from 'node:http';

const server = createServer((request, response) => {
  const options = { method: request.method, headers: request.headers };
  request.pipe(
    forward(process.argv[2] + request.url, options, (reply) =>
      reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
    ),
  );
});
server.listen(0, '127.0.0.1', () => console.log(`http://127.0.0.1:${server.address().port}`));
