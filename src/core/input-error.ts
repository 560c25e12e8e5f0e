/** A fault in what the user gave us. Its message is shown as it is, without a stack. */
export class InputError extends Error {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
