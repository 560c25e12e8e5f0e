import { readFileSync } from 'node:fs';
import http, { type ClientRequest, type OutgoingHttpHeaders } from 'node:http';
import https from 'node:https';
import { createSecureContext, rootCertificates, type SecureContext } from 'node:tls';
import { HttpProxyAgent } from 'http-proxy-agent';
import { HttpsProxyAgent } from 'https-proxy-agent';
import { bareHost, type Network } from './network.js';

export const MAX_HEADER_BYTES = 2 ** 18;

/** Idle connections are dropped before the other side would: local engines do so after 5 s, load balancers after 60. */
const IDLE_MS = { 'http:': 4000, 'https:': 50_000 };

function trusting(caFiles: string[]): SecureContext | undefined {
  const extra = caFiles.flatMap((file) => {
    try {
      return readFileSync(file, 'utf8');
    } catch {
      // Node too carries on without a file that a variable names in vain.
      return [];
    }
  });
  return extra.length > 0 ? createSecureContext({ ca: [...rootCertificates, ...extra] }) : undefined;
}

/** One origin and the connections to it. */
export class Upstream {
  readonly origin: string;
  readonly #url: URL;
  readonly #secure: boolean;
  readonly #secureContext: SecureContext | undefined;
  readonly #agent: http.Agent;

  constructor(origin: string, { proxy, caFiles }: Network) {
    this.#url = new URL(origin);
    this.origin = this.#url.origin;
    this.#secure = this.#url.protocol === 'https:';
    this.#secureContext = this.#secure || proxy?.startsWith('https:') ? trusting(caFiles) : undefined;
    const timeout = IDLE_MS[this.#secure ? 'https:' : 'http:'];
    // Node's default gives each address 250 ms, too little on a slow link.
    const patience = { timeout, autoSelectFamilyAttemptTimeout: 1000 };
    const options = { ...patience, keepAlive: true, secureContext: this.#secureContext };
    if (proxy) this.#agent = this.#secure ? new HttpsProxyAgent(proxy, options) : new HttpProxyAgent(proxy, options);
    else this.#agent = this.#secure ? new https.Agent(options) : new http.Agent(options);
  }

  /** `path` is sent as it is, so it cannot name another host. */
  request(method: string, path: string, headers: OutgoingHttpHeaders): ClientRequest {
    const options = {
      host: bareHost(this.#url),
      port: this.#url.port,
      method,
      path,
      headers: { Host: this.#url.host, ...headers },
      agent: this.#agent,
      secureContext: this.#secureContext,
      maxHeaderSize: MAX_HEADER_BYTES,
    };
    const request = (this.#secure ? https : http).request(options);
    return request.on('response', ({ headers: { server, 'content-type': type } }) => {
      // It promises to keep the connection, then closes it just after a stream, under a next request that is quick.
      if (server === 'llama.cpp' && type?.startsWith('text/event-stream')) request.shouldKeepAlive = false;
    });
  }

  close(): void {
    this.#agent.destroy();
  }
}
