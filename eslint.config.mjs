import js from '@eslint/js';
import globals from 'globals';
import typescript from 'typescript-eslint';

/** The folders of src that each may import. Every arrow points towards core. */
const mayImport = {
  core: [],
  recording: ['core'],
  sources: ['core', 'recording'],
  capture: ['core', 'recording'],
  demo: ['core', 'recording', 'capture'],
  inspector: ['core', 'recording', 'sources', 'capture', 'demo'],
  cli: ['core', 'recording', 'sources', 'capture', 'demo', 'inspector'],
  extension: ['core', 'recording', 'sources', 'capture', 'demo', 'inspector'],
};

function boundary(folder, allowed) {
  const patterns = Object.keys(mayImport)
    .filter((other) => other !== folder && !allowed.includes(other))
    .map((other) => ({ regex: `^(\\.\\./)+${other}/`, message: `src/${folder} must not depend on src/${other}.` }));
  if (folder !== 'extension') patterns.push({ regex: '^vscode$', message: 'Only src/extension knows the editor.' });
  if (folder === 'core') patterns.push({ regex: '^node:(?!buffer|crypto|zlib)', message: 'src/core does no I/O.' });
  return { files: [`src/${folder}/**`], rules: { 'no-restricted-imports': ['error', { patterns }] } };
}

export default typescript.config(
  { ignores: ['dist', '.workbench', '.vscode-test', 'test-results', 'test/fixtures'] },
  js.configs.recommended,
  typescript.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: ['src/**/*.ts', 'webview/**/*.{ts,tsx}'],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: { '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }] },
  },
  ...Object.entries(mayImport).map(([folder, allowed]) => boundary(folder, allowed)),
  {
    files: ['src/core/**'],
    rules: {
      'no-restricted-globals': ['error', 'process', 'performance', 'setTimeout', 'setInterval', 'fetch'],
      'no-restricted-properties': ['error', { object: 'Date', property: 'now', message: 'src/core has no clock.' }],
    },
  },
  {
    files: ['webview/**'],
    rules: {
      '@typescript-eslint/no-restricted-imports': [
        'error',
        {
          patterns: [
            {
              regex: '^(\\.\\./)+src/(?!inspector/protocol|core/format\\.js)',
              message: 'The page knows the protocol and the number formats, nothing else.',
            },
            { regex: '/inspector/protocol', allowTypeImports: true, message: 'Import the protocol as types.' },
          ],
        },
      ],
    },
  },
  { files: ['test/**'], languageOptions: { globals: globals.browser } },
  { files: ['**/*.cjs'], rules: { '@typescript-eslint/no-require-imports': 'off' } },
);
