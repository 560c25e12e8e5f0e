import { existsSync, readdirSync, readFileSync, statSync, type Dirent } from 'node:fs';
import { dirname, join, relative, resolve, sep } from 'node:path';
import ignore, { type Ignore } from 'ignore';

const MAX_FILE_BYTES = 2 ** 20;

const DEPENDENCIES = /^(node_modules|bower_components|site-packages|vendor|__pycache__|\.(git|hg|svn|yarn|next|tox))$/;
/** Binaries, generated code and records of past runs, which repeat a prompt without having written it. */
const NOT_SOURCE =
  /\.(har|warmtrace|jsonl|ndjson|log|snap|map|lock|min\.js|csv|svg|png|jpe?g|gif|webp|ico|pdf|woff2?|ttf|zip|gz|jar|wasm|so|dll|exe|pyc|class|mp[34])$|-lock\.(json|yaml)$/i;

interface Rules {
  folder: string;
  patterns: Ignore;
}

/** Null for a file that is binary, too large to be written by hand, or gone. */
export function readSource(file: string): string | null {
  try {
    const stats = statSync(file);
    if (!stats.isFile() || stats.size > MAX_FILE_BYTES) return null;
    const bytes = readFileSync(file);
    return bytes.includes(0) ? null : bytes.toString().replace(/^\uFEFF/, '');
  } catch {
    return null;
  }
}

/** The files that may hold a prompt, shallowest first. Links are not followed. */
export function* workspaceFiles(roots: readonly string[]): Generator<string> {
  const queue = roots.map((root) => ({ folder: resolve(root), inherited: rulesAbove(resolve(root)) }));
  for (const { folder, inherited } of queue) {
    const entries = list(folder);
    const has = (name: string): boolean => entries.some((entry) => entry.name === name);
    if (has('pyvenv.cfg')) continue;
    const rules = has('.gitignore') ? withRulesOf(folder, inherited) : inherited;
    for (const entry of entries) {
      const path = join(folder, entry.name);
      if (entry.isDirectory()) {
        if (!DEPENDENCIES.test(entry.name) && !isIgnored(path, '/', rules))
          queue.push({ folder: path, inherited: rules });
      } else if (entry.isFile() && !NOT_SOURCE.test(entry.name) && !isIgnored(path, '', rules)) {
        yield path;
      }
    }
  }
}

function list(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

/** Nearest first, since the nearest .gitignore has the last word. */
function withRulesOf(folder: string, inherited: Rules[]): Rules[] {
  const patterns = ignore({ allowRelativePaths: true }).add(readSource(join(folder, '.gitignore')) ?? '');
  return [{ folder, patterns }, ...inherited];
}

/** What the enclosing repository says of a workspace that is one of its folders. */
function rulesAbove(root: string): Rules[] {
  const parents: string[] = [];
  for (let folder = root; !existsSync(join(folder, '.git')); parents.push((folder = dirname(folder)))) {
    if (dirname(folder) === folder) return [];
  }
  const rules = parents.reduceRight<Rules[]>((inherited, folder) => withRulesOf(folder, inherited), []);
  return isIgnored(root, '/', rules) ? [] : rules;
}

function isIgnored(path: string, suffix: '/' | '', rules: Rules[]): boolean {
  for (const { folder, patterns } of rules) {
    const { ignored, unignored } = patterns.test(relative(folder, path).replaceAll(sep, '/') + suffix);
    if (ignored || unignored) return ignored;
  }
  return false;
}
