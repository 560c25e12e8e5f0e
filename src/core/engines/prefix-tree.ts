import type { Engine } from './engine.js';
import type { Workload } from './workload.js';

/** A path of the prefix tree, from where it leaves another to the end of one prompt. Positions are in tokens. */
interface Branch {
  /** Index of the branch that it leaves. */
  parent: number | null;
  from: number;
  to: number;
  /** Still cached up to here when the last request has ended. */
  warmTo: number;
  /** The thread and turn of the prompt that it ends with. */
  label: string;
  turn: number;
  /** Requests whose new tokens begin on it. */
  requests: number;
}

export interface PrefixTree {
  /** In drawing order: each after its parent, later forks first, so that no lines cross. */
  branches: Branch[];
  /** Too small to draw. */
  omitted: { branches: number; tokens: number };
}

interface Path extends Omit<Branch, 'parent' | 'warmTo'> {
  /** The request that it ends with. */
  tip: number;
  parent: Path | null;
}

const MAX_BRANCHES = 12;
/** Of the longest path. Providers close each prompt with a few tokens that the next one lacks. */
const LEAST_SHARE = 0.005;

const lengthOf = (path: Path): number => path.to - path.from;

/** Cuts the tree into paths, the longest prompt first, so that a conversation reads as one line. */
function tracePaths(workload: Workload): Path[] {
  const paths: Path[] = [];
  // The paths through each request's own tokens, in order, and where each leaves them.
  const crossings = workload.map((): { path: Path; end: number }[] => []);
  const longestFirst = [...workload.keys()].sort(
    (a, b) => workload[b]!.promptTokens - workload[a]!.promptTokens || b - a,
  );
  for (const tip of longestFirst) {
    const { promptTokens: to, label, turn } = workload[tip]!;
    const path: Path = { parent: null, from: to, to, tip, label, turn, requests: 0 };
    for (let index: number | null = tip; index !== null && !path.parent; index = workload[index]!.base) {
      const { base, sharedTokens } = workload[index]!;
      const start = base === null ? 0 : sharedTokens;
      if (path.from <= start) continue;
      const earlier = crossings[index]!;
      const last = earlier.at(-1);
      if (last && last.end >= path.from) {
        path.parent = earlier.find(({ end }) => end >= path.from)!.path;
        continue;
      }
      earlier.push({ path, end: path.from });
      path.from = last?.end ?? start;
      path.parent = last?.path ?? null;
      if (!last) path.requests++;
    }

    if (path.from < to) paths.push(path);
  }
  return paths;
}

/** The longest path of every thread, then the longest of the rest, each with the paths that lead to it. */
function worthDrawing(paths: Path[]): Set<Path> {
  const longestFirst = paths
    .filter((path) => !path.parent || lengthOf(path) >= LEAST_SHARE * paths[0]!.to)
    .sort((a, b) => lengthOf(b) - lengthOf(a));
  const longestOfThread = new Map(longestFirst.toReversed().map((path) => [path.label, path]));
  const shown = new Set<Path>();
  for (const candidate of [
    ...longestFirst.filter((path) => longestOfThread.get(path.label) === path),
    ...longestFirst,
  ]) {
    if (shown.size >= MAX_BRANCHES) break;
    for (let path: Path | null = candidate; path; path = path.parent) shown.add(path);
  }
  return shown;
}

/** Both engines have served the whole workload. What even `unlimited` lacks, a partial block, was not evicted. */
export function prefixTree(workload: Workload, engine: Engine, unlimited: Engine): PrefixTree {
  const paths = tracePaths(workload);
  const shown = worthDrawing(paths);
  const laterForksFirst = [...shown].sort((a, b) => b.from - a.from || b.to - a.to);
  const branches: Branch[] = [];
  const addChildren = (parent: Path | null, parentIndex: number | null): void => {
    for (const path of laterForksFirst.filter((one) => one.parent === parent)) {
      const { tip, ...branch } = path;
      const warm = engine.warmTokens(tip);
      const warmTo = warm === unlimited.warmTokens(tip) ? path.to : Math.max(path.from, warm);
      addChildren(path, branches.push({ ...branch, parent: parentIndex, warmTo }) - 1);
    }
  };
  addChildren(null, null);
  const omitted = paths.filter((path) => !shown.has(path));
  const tokens = omitted.reduce((sum, path) => sum + lengthOf(path), 0);
  const negligible = tokens < LEAST_SHARE * (paths[0]?.to ?? 0);
  return { branches, omitted: negligible ? { branches: 0, tokens: 0 } : { branches: omitted.length, tokens } };
}
