import { randomBytes } from 'node:crypto';

export interface PageAssets {
  /** URLs of dist/webview.js and dist/webview.css. */
  script: string;
  style: string;
  /** The one origin that the page may open a socket to. A webview needs none. */
  connect?: string;
}

function escapeHtml(text: string): string {
  return text.replace(/[&<>"]/g, (char) => `&#${char.charCodeAt(0)};`);
}

/** A page that denies everything but the tags that `content` marks with the nonce. */
export function htmlShell(title: string, content: (nonce: string) => string, connect?: string): string {
  const nonce = randomBytes(16).toString('base64');
  const policy = [
    "default-src 'none'",
    `script-src 'nonce-${nonce}'`,
    `style-src 'nonce-${nonce}'`,
    "base-uri 'none'",
    "form-action 'none'",
    ...(connect ? [`connect-src ${connect}`] : []),
  ];
  // The toolkit reads the nonce for its own styles from the second meta tag.
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy.join('; ')}">
<meta property="csp-nonce" content="${nonce}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="no-referrer">
<title>${escapeHtml(title)}</title>
</head>
<body>
${content(nonce)}
</body>
</html>
`;
}

export function pageHtml({ script, style, connect }: PageAssets): string {
  const tags = (nonce: string): string =>
    `<link rel="stylesheet" nonce="${nonce}" href="${escapeHtml(style)}">\n` +
    `<script nonce="${nonce}" src="${escapeHtml(script)}"></script>`;
  return htmlShell('Warmtrace', tags, connect);
}
