// HTML as a browser tokenises it. Where a script, a comment or a title ends depends on the elements that are open, so
// parse5's tree builder runs too, but keeps no tree. It does not promise that class's interface, so its version is pinned.
import {
  type DefaultTreeAdapterMap,
  defaultTreeAdapter,
  Parser,
  type Token,
  type TokenHandler,
  Tokenizer,
  TokenizerMode,
} from 'parse5';
import { limitsFor } from './html-work.js';
import { RunTokenizer } from './run-tokenizer.js';

export interface HtmlVisitor {
  /** Names are in lower case and keep their prefixes. `isEmpty` is true of `<a/>` where that closes the element. `end` is where the tag's `>` lies. */
  open(name: string, attributes: readonly Token.Attribute[], isEmpty: boolean, end: number): void;
  close(name: string, end: number): void;
  text(text: string): void;
  /** What a comment holds, or an element such as `title` in which a tag is only text; as it is written. */
  inert(markup: string): void;
  /** Asked after each end tag, with where it ends. */
  hasSeenEnough(offset: number): boolean;
}

const ignore = (): void => {};

const TREELESS_ADAPTER = {
  ...defaultTreeAdapter,
  appendChild: ignore,
  insertBefore: ignore,
  insertText: ignore,
  insertTextBefore: ignore,
  adoptAttributes: ignore,
};

/** False when the elements nest too deeply to read the page to its end. */
export function walkHtml(markup: string, visitor: HtmlVisitor): boolean {
  let { elements: elementsLeft, steps: stepsLeft, depth: maxDepth } = limitsFor(markup);
  let isWhole = true;
  let inertStart: number | undefined;
  const onItemPush = (): void => {
    if (--elementsLeft >= 0 && stepsLeft >= 0 && parser.openElements.stackTop < maxDepth) return;
    isWhole = false;
    tokenizer.pause();
  };
  const parser: Parser<DefaultTreeAdapterMap> = new Parser({ treeAdapter: { ...TREELESS_ADAPTER, onItemPush } });
  const endInert = (end: number): void => {
    if (inertStart !== undefined) visitor.inert(markup.slice(inertStart, end));
    inertStart = undefined;
  };
  const takeText = ({ chars }: Token.CharacterToken): void => {
    if (inertStart === undefined) visitor.text(chars);
  };
  // The tree builder hands some tokens to itself again, so they are watched on their way to it.
  const handler: TokenHandler = {
    onStartTag(token): void {
      const { tagName, attrs } = token;
      // The tree builder renames the attributes of SVG in place.
      const attributes = attrs.map(({ name, value }) => ({ name, value }));
      parser.onStartTag(token);
      const isMarkup = tokenizer.state === TokenizerMode.DATA;
      visitor.open(tagName, attributes, isMarkup && token.selfClosing, tokenizer.preprocessor.offset);
      if (!isMarkup && tagName !== 'script') inertStart = tokenizer.preprocessor.offset + 1;
    },
    onEndTag(token): void {
      endInert(tokenizer.preprocessor.offset + 1);
      visitor.close(token.tagName, tokenizer.preprocessor.offset);
      stepsLeft -= parser.openElements.stackTop;
      parser.onEndTag(token);
      if (visitor.hasSeenEnough(tokenizer.preprocessor.offset)) tokenizer.pause();
    },
    onCharacter(token): void {
      takeText(token);
      parser.onCharacter(token);
    },
    onWhitespaceCharacter(token): void {
      takeText(token);
      parser.onWhitespaceCharacter(token);
    },
    onNullCharacter: (token) => parser.onNullCharacter(token),
    onComment(token): void {
      visitor.inert(token.data);
      parser.onComment(token);
    },
    onDoctype: (token) => parser.onDoctype(token),
    onEof: () => endInert(markup.length),
  };
  const tokenizer = new RunTokenizer({}, handler);
  parser.tokenizer = tokenizer;
  tokenizer.write(markup, true);
  return isWhole;
}

export type HtmlTag = { readonly start: number; readonly end: number } & (
  | {
      readonly kind: 'open';
      readonly name: string;
      readonly attributes: readonly Token.Attribute[];
      readonly isEmpty: boolean;
    }
  | { readonly kind: 'close'; readonly name: string }
  | { readonly kind: 'comment' }
);

/** The tags and comments of a text that may be only partly HTML, so that no element's content is passed over. */
export function walkTags(text: string, visit: (tag: HtmlTag) => void): void {
  const placeOf = ({ location }: Token.Token): { start: number; end: number } => ({
    start: location?.startOffset ?? 0,
    end: Math.min(text.length, location?.endOffset ?? 0),
  });
  const handler: TokenHandler = {
    onStartTag: (token) =>
      visit({
        kind: 'open',
        name: token.tagName,
        attributes: token.attrs,
        isEmpty: token.selfClosing,
        ...placeOf(token),
      }),
    onEndTag: (token) => visit({ kind: 'close', name: token.tagName, ...placeOf(token) }),
    onComment: (token) => visit({ kind: 'comment', ...placeOf(token) }),
    onDoctype: ignore,
    onEof: ignore,
    onCharacter: ignore,
    onNullCharacter: ignore,
    onWhitespaceCharacter: ignore,
  };
  new Tokenizer({ sourceCodeLocationInfo: true }, handler).write(text, true);
}
