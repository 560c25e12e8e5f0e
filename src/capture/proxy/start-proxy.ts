import { InputError } from '../../core/input-error.js';
import { networkFor, parseUpstream, type Environment } from './network.js';
import { serveProxy, type ProxyServer } from './server.js';
import { SessionFiles, type SessionFilesOptions } from './session-files.js';
import { Upstream } from './upstream.js';

export interface ProxyOptions extends SessionFilesOptions {
  /** 0 takes a free one. */
  port: number;
  /** A request's path is added to this URL's own. */
  upstream: string;
  /** Where the proxy and certificate variables are read from. */
  env?: Environment;
}

/** A recording proxy to one upstream, in this process. */
export async function startProxy(options: ProxyOptions): Promise<ProxyServer> {
  const url = parseUpstream(options.upstream);
  if (url.username || url.password || url.search) {
    throw new InputError("The upstream takes no user, password or query. Put them in the agent's own base URL.");
  }
  const upstream = new Upstream(url.origin, networkFor(url, options.env ?? process.env));
  const prefix = url.pathname.replace(/\/+$/, '');
  const files = new SessionFiles(options);
  const record = files.record.bind(files);
  const server = await serveProxy(options.port, { targetOf: (path) => ({ upstream, path: prefix + path, record }) });
  async function close(): Promise<void> {
    await server.close();
    upstream.close();
    files.close();
  }
  if (url.origin !== server.url && url.origin !== `http://localhost:${server.port}`) return { ...server, close };
  await close();
  throw new InputError('The upstream is the proxy itself.');
}
