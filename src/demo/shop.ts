/** The made-up project that the demo agent works on. Its texts are generated, since only their size matters. */

const NOUNS = ['cart', 'coupon', 'invoice', 'refund', 'stock', 'tax', 'shipment', 'customer', 'price', 'order'];
const VERBS = ['Validate', 'Round', 'Log', 'Cache', 'Test', 'Document', 'Migrate'];

const noun = (index: number): string => NOUNS[index % NOUNS.length]!;

function lines(count: number, line: (index: number) => string): string {
  return Array.from({ length: count }, (_, index) => line(index)).join('\n');
}

function rules(count: number): string {
  return lines(
    count,
    (index) => `- ${VERBS[index % VERBS.length]} each ${noun(index)} before you change its ${noun(index * 3 + 1)}.`,
  );
}

export function toolOf(name: string, purpose: string, input: string): object {
  return {
    name,
    description: `${purpose}\n${rules(55)}`,
    input_schema: { type: 'object', properties: { [input]: { type: 'string' } }, required: [input] },
  };
}

export const INSTRUCTIONS = `You are a coding agent for a web shop.\n${rules(130)}`;
export const EXPLORER_INSTRUCTIONS = `You search a codebase and report what you find.\n${rules(60)}`;
export const PROJECT_NOTES = `<project_context>\n# Shop conventions\n${rules(170)}\n</project_context>`;
export const ENVIRONMENT = `<env>\nBranch: fix-checkout\n${lines(70, (index) => `modified: src/${noun(index)}/${noun(index * 7 + 2)}-${index}.ts`)}\n</env>`;

export function toolResult(call: number): string {
  const name = (index: number): string => `${noun(call + index)}Rule${call}x${index}`;
  return lines(
    90 + ((call * 37) % 70),
    (index) => `export const ${name(index)} = (cents: number) => Math.round(cents * 1.${index});`,
  );
}
