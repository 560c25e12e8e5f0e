/** One line of a log, or one entry of a document. A HAR entry holds an escaped request and its reply. */
export const MAX_ROW_BYTES = 256 * 2 ** 20;
