import * as v from 'valibot';
import { InputError } from './input-error.js';
import { PROVIDER_IDS, type Settings } from './settings.js';

const rate = v.pipe(v.number(), v.minValue(0));
const pattern = v.pipe(
  v.string(),
  v.check((source) => {
    try {
      return !new RegExp(source).test('');
    } catch {
      return false;
    }
  }, 'Expected a regular expression that does not match empty text'),
);

const schema = v.pipe(
  v.string(),
  v.parseJson(),
  v.strictObject({
    gateways: v.optional(
      v.record(
        v.string(),
        v.strictObject({
          provider: v.picklist(PROVIDER_IDS),
          capacityTokens: v.optional(v.pipe(v.number(), v.minValue(1))),
        }),
      ),
    ),
    prices: v.optional(
      v.record(
        v.string(),
        v.strictObject({
          input: rate,
          output: rate,
          read: v.optional(rate),
          write: v.optional(rate),
          longWrite: v.optional(rate),
        }),
      ),
    ),
    layerPatterns: v.optional(
      v.array(v.strictObject({ layer: v.picklist([1, 2, 3, 4]), pattern, end: v.optional(pattern) })),
    ),
  }),
);

/** `origin` names the file or the editor's settings in a refusal. */
export function parseSettings(json: string, origin: string): Settings {
  const result = v.safeParse(schema, json);
  if (result.success) return result.output;
  const [issue] = result.issues;
  throw new InputError(`${origin}: ${v.getDotPath(issue) ?? 'settings'}: ${issue.message}`);
}
