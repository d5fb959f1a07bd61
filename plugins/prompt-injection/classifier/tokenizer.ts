export interface Tokenizer {
  encode(text: string): { readonly ids: number[] };
}

/** What the library's Unigram model asks of its trie. */
interface PrefixSearch {
  common_prefix_search(chars: readonly string[], start: number): Iterable<string>;
}

function searchIn(vocabulary: readonly string[]): PrefixSearch {
  const pieces = new Set(vocabulary);
  const longest = vocabulary.reduce((most, { length }) => Math.max(most, length), 0);
  return {
    *common_prefix_search(chars, start): Generator<string> {
      let prefix = '';
      for (let at = start; at < chars.length && prefix.length < longest; at++) {
        prefix += chars[at];
        if (pieces.has(prefix)) yield prefix;
      }
    },
  };
}

/** Takes the content of a Hugging Face tokenizer.json. */
export async function openTokenizer(json: object): Promise<Tokenizer> {
  const library = await import('@huggingface/tokenizers');
  const tokenizer = new library.Tokenizer(json, {});
  const model = tokenizer.model as { trie?: PrefixSearch; config: { vocab: [string, number][] } };
  // That trie has a Map for every node: 25 MB in each thread, for 54,000 pieces.
  if (model.trie) model.trie = searchIn(model.config.vocab.map(([piece]) => piece));
  return tokenizer;
}
