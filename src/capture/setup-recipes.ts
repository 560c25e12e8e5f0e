export interface Recipe {
  id: string;
  name: string;
  setting?: {
    /** What the client uses when it has no setting. Its path is kept, since clients differ on `/v1`. */
    baseUrl: string;
    where: string;
    language: string;
    snippet(url: string): string;
  };
  notes: string[];
}

const ANTHROPIC = 'https://api.anthropic.com';
const OPENAI = 'https://api.openai.com/v1';

const json = (value: unknown): string => JSON.stringify(value, null, 2);
const logged = (client: string): string => `${client} needs no set-up to be seen: Warmtrace follows its log.`;
const COUNTERS_ONLY = 'The log has counters only; the proxy adds the prompts and their diffs.';
const STREAMED_USAGE =
  'A streamed Chat Completions reply has counters only if the request sets stream_options.include_usage.';

/** One recipe for Anthropic's API and one, with `-openai` after its id, for OpenAI's and those like it. */
function forBoth(id: string, name: string, recipe: (provider: string) => Omit<Recipe, 'id' | 'name'>): Recipe[] {
  const [anthropic, openai] = [recipe('anthropic'), recipe('openai')];
  return [
    {
      ...anthropic,
      id,
      name: `${name} with Anthropic`,
      notes: [...anthropic.notes, `For OpenAI's API or one like it, see ${id}-openai.`],
    },
    { ...openai, id: `${id}-openai`, name: `${name} with OpenAI or a compatible API` },
  ];
}

function codex(id: string, name: string, baseUrl: string, otherLogin: string): Recipe {
  const where = 'Put this in ~/.codex/config.toml, above the first [table]';
  return {
    id,
    name,
    setting: { baseUrl, where, language: 'toml', snippet: (url) => `openai_base_url = "${url}"` },
    notes: [
      `${logged('Codex')} ${COUNTERS_ONLY}`,
      'Do not add a [model_providers] entry for this: Codex then drops WebSocket and a tool, so you would see other requests than it really sends.',
      otherLogin,
    ],
  };
}

function engine(id: string, name: string, port: number, notes: string[]): Recipe {
  const where = "Give your agent this in place of the engine's address";
  return {
    id,
    name,
    setting: { baseUrl: `http://127.0.0.1:${port}/v1`, where, language: 'plaintext', snippet: (url) => url },
    notes,
  };
}

export const RECIPES: Recipe[] = [
  {
    id: 'claude-code',
    name: 'Claude Code',
    setting: {
      baseUrl: ANTHROPIC,
      where: 'For exact bytes, merge this into .claude/settings.local.json',
      language: 'json',
      snippet: (url) => json({ env: { ANTHROPIC_BASE_URL: url, ENABLE_TOOL_SEARCH: 'true' } }),
    },
    notes: [
      `${logged('Claude Code')} Prefer that: behind a custom base URL it marks its system prompt differently and asks for no cache diagnosis.`,
    ],
  },
  codex('codex', 'Codex with an API key', OPENAI, 'With a ChatGPT login, see codex-chatgpt.'),
  codex(
    'codex-chatgpt',
    'Codex with a ChatGPT login',
    'https://chatgpt.com/backend-api/codex',
    'With an API key, see codex.',
  ),
  {
    id: 'gemini-cli',
    name: 'Gemini CLI',
    notes: [
      `${logged('Gemini CLI')} For its prompts too, run it after Start Capture, or as: warmtrace run -- gemini`,
      'Do not set GOOGLE_GEMINI_BASE_URL yourself: it can change how Gemini CLI signs in.',
    ],
  },
  ...forBoth('opencode', 'opencode', (provider) => ({
    setting: {
      baseUrl: provider === 'openai' ? OPENAI : `${ANTHROPIC}/v1`,
      where: 'Merge this into opencode.json',
      language: 'json',
      snippet: (baseURL) => json({ provider: { [provider]: { options: { baseURL } } } }),
    },
    notes: [],
  })),
  ...forBoth('cline', 'Cline', (provider) => ({
    setting: {
      baseUrl: provider === 'openai' ? OPENAI : ANTHROPIC,
      where: `In Cline's settings, choose the provider ${provider === 'openai' ? 'OpenAI Compatible and enter this Base URL' : 'Anthropic, tick "Use custom base URL" and enter'}`,
      language: 'plaintext',
      snippet: (url) => url,
    },
    notes: [],
  })),
  ...forBoth('continue', 'Continue', (provider) => ({
    setting: {
      baseUrl: provider === 'openai' ? OPENAI : `${ANTHROPIC}/v1/`,
      where: `In ~/.continue/config.yaml, add this beneath the model's "provider: ${provider}", indented like it`,
      language: 'yaml',
      snippet: (url) => `apiBase: ${url}`,
    },
    notes:
      provider === 'openai'
        ? []
        : ["Continue caches only with promptCaching: true in the model's defaultCompletionOptions."],
  })),
  ...forBoth('aider', 'aider', (provider) => ({
    setting: {
      baseUrl: provider === 'openai' ? OPENAI : ANTHROPIC,
      where: 'Start aider like this',
      language: 'shellscript',
      snippet: (url) =>
        provider === 'openai' ? `aider --openai-api-base ${url}` : `aider --set-env ANTHROPIC_API_BASE=${url}`,
    },
    notes: [
      provider === 'openai'
        ? `${STREAMED_USAGE} If turns show as unknown, add --no-stream.`
        : 'aider caches only with --cache-prompts.',
    ],
  })),
  ...forBoth('pi', 'pi', (provider) => ({
    setting: {
      baseUrl: provider === 'openai' ? OPENAI : ANTHROPIC,
      where: 'Merge this into ~/.pi/agent/models.json',
      language: 'json',
      snippet: (baseUrl) => json({ providers: { [provider]: { baseUrl } } }),
    },
    notes: [`${logged('pi')} ${COUNTERS_ONLY}`],
  })),
  engine('vllm', 'vLLM', 8000, [
    'Start vLLM with --enable-prompt-tokens-details, or it reports no cached tokens.',
    STREAMED_USAGE,
  ]),
  engine('sglang', 'SGLang', 30_000, [
    'Start SGLang with --enable-cache-report, or it reports no cached tokens.',
    STREAMED_USAGE,
  ]),
  engine('llama.cpp', 'llama.cpp', 8080, ['llama-server reports cached tokens with no flag.']),
  engine('ollama', 'Ollama', 11_434, ["For Ollama's own API, leave out /v1.", STREAMED_USAGE]),
];
