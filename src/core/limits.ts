/** Past these, a body is forwarded but not analysed. Providers accept requests of up to 32 MB. */
export const MAX_BODY_BYTES = 128 * 2 ** 20;
export const MAX_JSON_DEPTH = 256;
export const MAX_JSON_VALUES = 2_000_000;
/** A million-token session has a few thousand. */
export const MAX_BLOCKS = 50_000;
