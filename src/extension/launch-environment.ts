import { parseEnv } from 'node:util';
import type { Environment, Variables } from '../inspector/worker/api.js';

type LaunchEnvironment = Record<string, string | null>;

const VENDOR = /^(?:AZURE_)?([A-Z]+)_.*(?:URL|BASE|ENDPOINT)$/;

/** A launch configuration's `env` under capture. Where it or its `envFile` names a vendor's address, that stands. */
export function launchEnvironment(
  { set, nodeOptions }: Variables,
  own: LaunchEnvironment,
  envFile: string,
  inherited: Environment,
): LaunchEnvironment {
  const given: LaunchEnvironment = { ...(parseEnv(envFile.trimStart()) as LaunchEnvironment), ...own };
  const vendorOf = (name: string): string | undefined => VENDOR.exec(name)?.[1];
  const vendors = new Set(Object.keys(given).map(vendorOf).filter(Boolean));
  const env = { ...own };
  for (const [name, value] of Object.entries(set)) {
    if (/^no_proxy$/i.test(name)) env[name] = given[name] ? `${given[name]},${value}` : value;
    else if (!(name in given) && !vendors.has(vendorOf(name))) env[name] = value;
  }
  const options = ('NODE_OPTIONS' in given ? given.NODE_OPTIONS : inherited.NODE_OPTIONS) ?? '';
  if (!options.includes(nodeOptions.trim())) env.NODE_OPTIONS = (options + nodeOptions).trim();
  return env;
}
