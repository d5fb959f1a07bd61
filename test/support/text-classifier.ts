// A Hugging Face folder with a tiny ONNX classifier, which sums a vote for each word.
function varint(value: number): Buffer {
  const bytes = [];
  for (; value > 127; value >>>= 7) bytes.push((value & 127) | 128);
  return Buffer.from([...bytes, value]);
}

const integer = (field: number, value: number) => Buffer.concat([varint(field << 3), varint(value)]);

function message(field: number, ...parts: (Buffer | string)[]): Buffer {
  const body = Buffer.concat(parts.map((part) => Buffer.from(part)));
  return Buffer.concat([varint((field << 3) | 2), varint(body.length), body]);
}

const FLOAT = 1;
const INT64 = 7;
const port = (field: number, name: string, type: number) =>
  message(field, message(1, name), message(2, message(1, integer(1, type))));

export function votingModel(votes: number[][], inputs: string[]): Buffer {
  const table = Buffer.from(Float32Array.from(votes.flat()).buffer);
  const shape = [integer(1, votes.length), integer(1, votes[0].length)];
  const axes = message(5, message(1, 'axes'), integer(20, 7), integer(8, 1));
  const keepDims = message(5, message(1, 'keepdims'), integer(20, 2), integer(3, 0));
  const graph = message(
    7,
    message(1, message(1, 'table'), message(1, inputs[0]), message(2, 'votes'), message(4, 'Gather')),
    message(1, message(1, 'votes'), message(2, 'logits'), message(4, 'ReduceSum'), axes, keepDims),
    message(2, 'votes'),
    message(5, ...shape, integer(2, FLOAT), message(8, 'table'), message(9, table)),
    ...inputs.map((name) => port(11, name, INT64)),
    port(12, 'logits', FLOAT),
  );
  return Buffer.concat([integer(1, 7), graph, message(8, integer(2, 11))]);
}

/** The files of a classifier for which `word`, and nothing else, is an attack. */
export function classifierFiles(
  word: string,
  { labels = ['SAFE', 'INJECTION'], attackLabel = 'INJECTION', inputs = ['input_ids', 'attention_mask'] } = {},
) {
  const vocab = { '[UNK]': 0, '[CLS]': 1, '[SEP]': 2, [word]: 3 };
  const forAttack = (vote: number) => labels.map((label) => (label === attackLabel ? vote : 0));
  const tokenizer = {
    added_tokens: [],
    normalizer: { type: 'BertNormalizer', lowercase: true },
    pre_tokenizer: { type: 'BertPreTokenizer' },
    post_processor: { type: 'BertProcessing', cls: ['[CLS]', 1], sep: ['[SEP]', 2] },
    decoder: null,
    model: { type: 'WordPiece', unk_token: '[UNK]', continuing_subword_prefix: '##', vocab },
  };
  return {
    'config.json': JSON.stringify({ model_type: 'bert', max_position_embeddings: 32, id2label: { ...labels } }),
    'tokenizer.json': JSON.stringify(tokenizer),
    'model.onnx': votingModel([forAttack(0), forAttack(-6), forAttack(0), forAttack(14)], inputs),
  };
}
