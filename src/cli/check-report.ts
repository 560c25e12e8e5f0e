import { isAbsolute, relative, sep } from 'node:path';
import type { Session } from '../core/analysis/session.js';
import { formatShare, formatUsd, plural, printable } from '../core/format.js';
import type { Finding } from '../core/turn.js';
import { InputError } from '../core/input-error.js';
import type { Settings } from '../core/settings.js';
import { analyse } from '../inspector/analyse.js';
import { checkSessions, type CheckResult, type Limits, type Standing } from '../inspector/check.js';
import { SecretStudy } from '../inspector/export/mask/secret-study.js';
import { faultTexts } from '../inspector/fault.js';
import { describeFinding, diffLines, sourceLines } from '../inspector/fix-prompt.js';
import { queryFor } from '../inspector/locate/locate.js';
import { search, type Located } from '../inspector/locate/search.js';
import { findSources } from '../sources/open.js';
import { tell } from './capture-options.js';

interface Reported {
  title: string;
  session: Session;
  finding: Finding;
  standing: Standing;
  /** These two only for a finding that counts. */
  located: Located | null;
  diff: string[];
}

/** CI runners act on `##[…]` and `##vso[…]` anywhere in a line of their log, and captured text may hold one. */
function inert(text: string): string {
  return text.replace(/#(?=#\w*\[)/g, '\\u0023');
}

function checkText(result: CheckResult, reported: readonly Reported[], simulated: boolean): string {
  const { turns, unjudged, continued, misses, lostUsd, readShare, failures } = result;
  const findings = reported.flatMap(({ title, finding, standing, located, diff }) => {
    if (!located)
      return [
        `· ${title}: ${finding.title} (${finding.cause}, ${plural(finding.turns.length, 'turn')}): ${standing}`,
        '',
      ];
    // The bar keeps captured text from beginning a line, where a CI runner would take `::` for a command.
    const lines = [...describeFinding(finding), ...sourceLines(located, 3), ...diff.map((line) => `│ ${line}`)];
    return [`✗ ${title}`, ...lines.map((line) => `  ${line}`), ''];
  });
  const lost = misses > 0 && lostUsd !== null ? `, ${formatUsd(lostUsd)} lost at list prices` : '';
  return [
    ...findings,
    `${plural(turns, 'turn')}, ${formatShare(readShare)} read from cache, ${plural(misses, 'avoidable miss', 'avoidable misses')}${lost}.`,
    simulated && 'The counters are simulated: they come from the stand-in provider.',
    unjudged > 0 && `${plural(unjudged, 'turn')} had no counters and could not be judged.`,
    continued === 0 &&
      'No turn continued another, so none could miss. Let the agent take two turns or more; offline, --call-tool keeps a tool loop going.',
    failures.length > 0 ? `Failed: ${failures.join(' ')}` : 'Passed.',
  ]
    .filter((line) => line !== false)
    .map((line) => inert(printable(line)))
    .join('\n');
}

function checkJson(result: CheckResult, reported: readonly Reported[], simulated: boolean): string {
  const findings = reported.map(({ title: session, standing, located, finding }) => {
    const { cause, title, detail, fix, path, change, worst, turns, savesUsd } = finding;
    const place = { file: worst.file, entry: worst.entry, path, offset: change?.offset ?? null };
    return { session, standing, cause, title, detail, fix, ...place, turns: turns.length, savesUsd, source: located };
  });
  return inert(JSON.stringify({ passed: result.failures.length === 0, simulated, ...result, findings }, null, 2));
}

/** Workflow commands, which GitHub shows on the lines of a pull request. Paths start at the repository's root. */
function githubAnnotations({ failures }: CheckResult, reported: readonly Reported[], root: string): string[] {
  const data = (text: string): string => text.replace(/[%\r\n]/g, encodeURIComponent);
  return reported.flatMap(({ finding, located }) => {
    if (!located) return [];
    const best = located.match === 'certain' ? located.candidates[0] : undefined;
    const file = best && relative(root, best.file).replaceAll(sep, '/');
    const place =
      file && !isAbsolute(file) ? { file, line: best.line, col: best.column, endColumn: best.endColumn } : {};
    const properties = Object.entries({ ...place, title: printable(finding.title) })
      .map(([name, value]) => `${name}=${data(String(value)).replace(/[:,]/g, encodeURIComponent)}`)
      .join(',');
    return `::${failures.length > 0 ? 'error' : 'warning'} ${properties}::${data(describeFinding(finding).map(printable).join('\n'))}`;
  });
}

/** A build log is read by many, and the line that changed may well be one with a token in it. */
async function maskedDiff({ session, finding }: Reported): Promise<string[]> {
  const texts = faultTexts(session, finding);
  if (!texts) return [];
  const mask = await new SecretStudy().finish(`${texts.before}\n${texts.after}`);
  return diffLines({ before: mask.label(texts.before), after: mask.label(texts.after) }, 1);
}

interface ReportOptions extends Limits {
  json?: boolean;
  workspace: string;
  settings?: Settings;
}

/** Prints the report, and says whether the sessions in the files passed. */
export async function checkFiles(files: string[], options: ReportOptions, commandFailed: boolean): Promise<boolean> {
  const runs: { title: string; session: Session }[] = [];
  let simulated = false;
  for await (const source of findSources(files)) {
    const session = await analyse(source, options.settings);
    runs.push({ title: source.title, session });
    simulated ||= source.simulated;
    for (const notice of source.notices) tell(`${source.path}: ${notice}`);
  }
  const result = checkSessions(
    runs.map((run) => run.session),
    options,
  );
  if (commandFailed && result.failures.length === 0) {
    throw new InputError('No limit was passed, but the run was not complete, so it proves nothing.');
  }
  const reported = runs.flatMap((run, index) =>
    result.findings[index]!.map((one): Reported => ({ ...run, ...one, located: null, diff: [] })),
  );
  const counted = reported.filter(({ standing }) => standing === 'counted');
  const queries = counted.map(({ session, finding }) => queryFor(session, finding));
  for (const [index, located] of (await search(queries, { roots: [options.workspace] })).entries())
    counted[index]!.located = located;
  for (const one of counted) one.diff = await maskedDiff(one);

  console.log((options.json ? checkJson : checkText)(result, reported, simulated));
  const { GITHUB_ACTIONS, GITHUB_WORKSPACE = '.' } = process.env;
  // GitHub reads them from either stream, and this one leaves JSON whole.
  if (GITHUB_ACTIONS === 'true')
    for (const line of githubAnnotations(result, reported, GITHUB_WORKSPACE)) console.error(line);
  return result.failures.length === 0;
}
