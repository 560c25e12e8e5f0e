// A GGUF model with random weights and one token for each byte, so that llama.cpp's counters can be checked by byte.
import { seededRandom } from '../support/loop.js';

const WIDTH = 32;
const VOCABULARY = 258;
const ALIGNMENT = 32;

const TEMPLATE =
  '{% if tools %}[tools]\n{% for tool in tools %}{{ tool | tojson }}\n{% endfor %}[end]\n{% endif %}' +
  '{% for message in messages %}[{{ message.role }}]\n{% if message.content %}{{ message.content }}{% endif %}' +
  '{% if message.tool_calls %}{% for call in message.tool_calls %}' +
  '<call>{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}</call>' +
  "{% endfor %}{% endif %}{{ '\\n' }}[end]\n{% endfor %}{% if add_generation_prompt %}[assistant]\n{% endif %}";

const bytesOf = (array) => Buffer.from(array.buffer);
const u32 = (value) => bytesOf(Uint32Array.of(value));
const u64 = (value) => bytesOf(BigUint64Array.of(BigInt(value)));
const string = (value) => Buffer.concat([u64(Buffer.byteLength(value)), Buffer.from(value)]);
const padded = (bytes) => Buffer.concat([bytes], Math.ceil(bytes.length / ALIGNMENT) * ALIGNMENT);

const INT = { type: 4, write: u32 };
const SIGNED = { type: 5, write: u32 };
const FLOAT = { type: 6, write: (value) => bytesOf(Float32Array.of(value)) };
const BOOL = { type: 7, write: (value) => Buffer.of(Number(value)) };
const STRING = { type: 8, write: string };
const listOf = ({ type, write }) => ({
  type: 9,
  write: (items) => Buffer.concat([u32(type), u64(items.length), ...items.map(write)]),
});

/** GPT-2's tokenizer spells each byte as a printable character. */
function byteTokens() {
  let spare = 0x100;
  const printable = (byte) => (byte > 32 && byte < 127) || (byte > 160 && byte !== 173);
  return Array.from({ length: 256 }, (_, byte) => String.fromCodePoint(printable(byte) ? byte : spare++));
}

const METADATA = [
  ['general.architecture', STRING, 'llama'],
  ['llama.context_length', INT, 131_072],
  ['llama.embedding_length', INT, WIDTH],
  ['llama.feed_forward_length', INT, WIDTH],
  ['llama.block_count', INT, 1],
  ['llama.attention.head_count', INT, 1],
  ['llama.attention.layer_norm_rms_epsilon', FLOAT, 1e-5],
  ['tokenizer.ggml.model', STRING, 'gpt2'],
  ['tokenizer.ggml.pre', STRING, 'gpt-2'],
  ['tokenizer.ggml.tokens', listOf(STRING), [...byteTokens(), '<|tiny-begin|>', '<|tiny-end|>']],
  ['tokenizer.ggml.token_type', listOf(SIGNED), [...Array(256).fill(1), 3, 3]],
  ['tokenizer.ggml.merges', listOf(STRING), []],
  ['tokenizer.ggml.bos_token_id', INT, 256],
  ['tokenizer.ggml.eos_token_id', INT, 257],
  ['tokenizer.ggml.add_bos_token', BOOL, false],
  ['tokenizer.chat_template', STRING, TEMPLATE],
];

export function tinyModel() {
  const random = seededRandom(1);
  const noise = () => (random() - 0.5) * 0.04;
  const matrix = (name, rows, first = noise) => ({
    name,
    dimensions: [WIDTH, rows],
    values: Float32Array.from({ length: WIDTH * rows }, (_, at) => (at % WIDTH === 0 ? first(at / WIDTH) : noise())),
  });
  const ones = (name) => ({ name, dimensions: [WIDTH], values: new Float32Array(WIDTH).fill(1) });
  // The first channel steers every reply to a–z, since the server refuses one that is not UTF-8.
  const tensors = [
    matrix('token_embd', VOCABULARY, () => 1),
    matrix('output', VOCABULARY, (token) => (token >= 97 && token <= 122 ? 5 : -5)),
    ...['output_norm', 'blk.0.attn_norm', 'blk.0.ffn_norm'].map(ones),
    ...['attn_q', 'attn_k', 'attn_v', 'attn_output', 'ffn_gate', 'ffn_up', 'ffn_down'].map((name) =>
      matrix(`blk.0.${name}`, WIDTH),
    ),
  ];

  const header = [Buffer.from('GGUF'), u32(3), u64(tensors.length), u64(METADATA.length)];
  for (const [key, { type, write }, value] of METADATA) header.push(string(key), u32(type), write(value));
  const data = [];
  let offset = 0;
  for (const { name, dimensions, values } of tensors) {
    header.push(string(`${name}.weight`), u32(dimensions.length), ...dimensions.map(u64), u32(0), u64(offset));
    data.push(padded(bytesOf(values)));
    offset += data.at(-1).length;
  }
  return Buffer.concat([padded(Buffer.concat(header)), ...data]);
}
