import { BlockList, isIPv4 } from 'node:net';
import { InputError } from '../../core/input-error.js';

export type Environment = Readonly<Record<string, string | undefined>>;

/** How the agent itself would have reached an upstream. */
export interface Network {
  proxy: string | null;
  /** PEM files to trust beside the built-in authorities. */
  caFiles: string[];
}

export const LOOPBACK_NAMES = ['127.0.0.1', 'localhost', '::1'];
const CA_VARIABLES = ['NODE_EXTRA_CA_CERTS', 'SSL_CERT_FILE', 'REQUESTS_CA_BUNDLE', 'CURL_CA_BUNDLE'];

export const bareHost = (url: URL): string => url.hostname.replace(/^\[|\]$/g, '');

/** As curl and the SDKs read NO_PROXY: a name covers its subdomains, and an entry may have a port or be a subnet. */
function excludes(entry: string, upstream: URL): boolean {
  const host = bareHost(upstream);
  const [, network, bits] = /^([\d.]+)\/([12]?\d|3[0-2])$/.exec(entry) ?? [];
  if (network && isIPv4(network)) {
    const subnet = new BlockList();
    subnet.addSubnet(network, Number(bits));
    return isIPv4(host) && subnet.check(host);
  }
  const name = entry.toLowerCase().replace(/^\*?\./, '');
  const port = upstream.port || (upstream.protocol === 'https:' ? '443' : '80');
  return name === '*' || [host, `${upstream.hostname}:${port}`].some((one) => one === name || one.endsWith(`.${name}`));
}

function proxyFor(upstream: URL, env: Environment): string | null {
  const variable = (name: string): string => env[name] || env[name.toUpperCase()] || '';
  const proxy = variable(`${upstream.protocol.slice(0, -1)}_proxy`) || variable('all_proxy');
  // A proxy would see the key of a plain request, and its own loopback is not ours.
  const local = upstream.protocol === 'http:' && LOOPBACK_NAMES.includes(bareHost(upstream));
  const exceptions = variable('no_proxy').match(/[^\s,]+/g) ?? [];
  if (!proxy || local || exceptions.some((entry) => excludes(entry, upstream))) return null;
  const url = proxy.includes('://') ? proxy : `http://${proxy}`;
  if (/^https?:/i.test(url) && URL.canParse(url)) return url;
  throw new InputError(`The proxy that the environment names for ${upstream.host} is not an HTTP or HTTPS proxy.`);
}

export function networkFor(upstream: URL, env: Environment): Network {
  return { proxy: proxyFor(upstream, env), caFiles: CA_VARIABLES.flatMap((name) => env[name] || []) };
}

export function parseUpstream(text: string): URL {
  if (/^https?:\/\//i.test(text) && URL.canParse(text)) return new URL(text);
  throw new InputError('The upstream is not an http:// or https:// URL.');
}
