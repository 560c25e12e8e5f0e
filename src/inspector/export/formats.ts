export const EXPORT_FORMATS = {
  html: { label: 'Offline inspector (HTML)', extension: 'html' },
  warmtrace: { label: 'Warmtrace recording', extension: 'warmtrace' },
  har: { label: 'HAR', extension: 'har' },
  otlp: { label: 'OTLP spans, without prompt text', extension: 'json' },
} as const;
export type ExportFormat = keyof typeof EXPORT_FORMATS;

export const MASKS = {
  secrets: 'Mask secrets found in prompts and replies',
  all: 'Mask all text',
  none: 'Mask nothing',
} as const;
export type Mask = keyof typeof MASKS;
