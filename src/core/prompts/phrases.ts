import type { Layer } from '../prompt.js';

/** The wording that the analysis goes by. Masking leaves these readable, so that verdicts survive it. */

/** Text from `start` up to `end`, or to the end of its block, belongs to `layer`. A later match overrules. */
export interface LayerPattern {
  layer: Layer;
  start: RegExp;
  end?: RegExp;
}

/** Each `start` must begin a line. */
export const LAYER_PATTERNS: LayerPattern[] = [
  // Claude Code
  {
    layer: 2,
    start: /^(?:<system-reminder>\n)?Codebase and user instructions are shown|^Contents of \S*CLAUDE(?:\.local)?\.md/m,
  },
  { layer: 3, start: /^<system-reminder>\n(?!Codebase and user)|^# gitStatus$|^# Environment\nYou have been invoked/m },
  { layer: 3, start: /^The following (?:deferred tools|skills) are (?:now )?available/m },
  // Codex
  { layer: 2, start: /^# AGENTS\.md instructions for|^<user_instructions>/m },
  { layer: 3, start: /^<environment_context>/m, end: /<\/environment_context>/ },
  { layer: 3, start: /^<(?:skills_instructions|permissions instructions)>/m },
  // Gemini CLI and pi
  { layer: 3, start: /^<session_context>/m, end: /<\/session_context>/ },
  { layer: 2, start: /^<project_context>/m, end: /<\/project_context>/ },
  { layer: 3, start: /^<(?:cwd|model)>/m, end: /<\/(?:cwd|model)>/ },
  // opencode
  { layer: 3, start: /^<env>/m, end: /<\/env>/ },
  { layer: 2, start: /^Instructions from: /m },
  // Any agent
  { layer: 3, start: /^(?:Today's date|Current (?:date and time|time|date)|Working directory)(?::| is)/im, end: /$/m },
];

/** Found near the start of a block that stands for a compacted history. */
export const SUMMARY_PHRASE =
  /This session is being continued|<state_snapshot>|What did we do so far\?|Another language model started|(?:conversation|context|history) (?:summary|was (?:compacted|summari[sz]ed))|summary of (?:the |our |your )?(?:earlier|previous|prior|conversation|work)|^\W*summary\b/i;

/** Found in the last block of a request that asks for a compaction's summary. */
export const SUMMARY_REQUEST = /(?:summary of|summari[sz]e) (?:the|this|our) (?:conversation|session)/i;

const MONTH = '(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}';

/** Text that differs from one request to the next, by what it is called. Earlier ones are tried first. */
export const VOLATILE_PATTERNS = {
  timestamp:
    /(?:\d{4}-\d\d-\d\d[T ])?(?<!\d)\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AP]M|Z)?|\b1[5-9]\d{8}(?:\d{3}|\.\d+)?\b/,
  date: new RegExp(
    `\\d{4}[-/]\\d\\d[-/]\\d\\d|\\b\\d\\d?/\\d\\d?/\\d{4}|\\b${MONTH} \\d\\d?\\b|\\b\\d\\d? ${MONTH}\\b|\\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)(?:[a-z]{0,3}day)?\\b`,
  ),
  id: /\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b|\b(?=\w{0,63}\d)(?=\w{0,63}[A-Za-z])\w{5,64}\b/,
  counter: /\d+(?:[.,]\d+)*/,
};

/** Surely a moment or a one-off id, even in a request seen alone. */
export const SURELY_VOLATILE = /\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d)?|\b\d\d?:\d\d:\d\d\b/;
