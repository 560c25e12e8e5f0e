import type { Network } from './network.js';

/** An upstream that the proxy may forward to. */
export interface Route {
  origin: string;
  network: Network;
  /** The variable stands in for Anthropic's default, which the AI SDK takes to include /v1 and other clients do not. */
  addsVersion: boolean;
}

export function upstreamPath(route: Route, path: string): string {
  return route.addsVersion && /^\/(messages|models|files|skills)\b/.test(path) ? `/v1${path}` : path;
}
