// parse5's tokeniser takes a step for each character. This one takes plain tags and runs of plain text in one, and leaves
// it all else. Its tokens are the same, except that the words of a text and the blanks between them share one.
import { type Token, Tokenizer } from 'parse5';

const LESS_THAN = 0x3c;
const SPACE = 0x20;

/** None of these passes a character reference, a NUL or a carriage return, which the tokeniser replaces. */
const TAG = /<(\/?)([a-z][a-z\d]*)((?:[ \t\n]+[a-z][a-z\d:-]*="[^"&\0\r]*"){0,32})[ \t\n]*(\/?)>/y;
const TEXT = /[^<&\0\r]*/y;
const RAW_TEXT = /[^<\0\r]*/y;
const BLANKS = /[ \t\n]*/y;
const VALUE = /[^"'&\0\r]*/y;
const COMMENT = /[^-<\0\r]*/y;

export class RunTokenizer extends Tokenizer {
  protected override _stateData(code: number): void {
    if (code === LESS_THAN && this.#takeTag()) return;
    super._stateData(code);
    this.#takeRun(code, code > SPACE ? TEXT : BLANKS);
  }

  protected override _stateScriptData(code: number): void {
    super._stateScriptData(code);
    this.#takeRun(code, code > SPACE ? RAW_TEXT : BLANKS);
  }

  protected override _stateRawtext(code: number): void {
    super._stateRawtext(code);
    this.#takeRun(code, code > SPACE ? RAW_TEXT : BLANKS);
  }

  protected override _stateAttributeValueDoubleQuoted(code: number): void {
    super._stateAttributeValueDoubleQuoted(code);
    this.#takeRun(code, VALUE);
  }

  protected override _stateAttributeValueSingleQuoted(code: number): void {
    super._stateAttributeValueSingleQuoted(code);
    this.#takeRun(code, VALUE);
  }

  protected override _stateComment(code: number): void {
    super._stateComment(code);
    this.#takeRun(code, COMMENT);
  }

  /** Adds what follows to the run that the current character has joined, if it has and is of the same kind. */
  #takeRun(code: number, run: RegExp): void {
    const { preprocessor } = this;
    const { html, pos } = preprocessor;
    if (this.runEnd !== pos + 1 || html.charCodeAt(pos) !== code) return;
    run.lastIndex = pos;
    run.test(html);
    if (run.lastIndex <= this.runEnd) return;
    this.runEnd = run.lastIndex;
    preprocessor.pos = run.lastIndex - 1;
  }

  #takeTag(): boolean {
    const { preprocessor } = this;
    TAG.lastIndex = preprocessor.pos;
    const tag = TAG.exec(preprocessor.html);
    if (!tag) return false;
    preprocessor.pos = TAG.lastIndex - 1;
    if (tag[1] === '') this._createStartTagToken();
    else this._createEndTagToken();
    const token = this.currentToken as Token.TagToken;
    token.tagName = tag[2] as string;
    token.selfClosing = tag[4] !== '';
    const attributes = tag[3] as string;
    for (let at = 0; at < attributes.length; ) {
      const open = attributes.indexOf('"', at);
      const close = attributes.indexOf('"', open + 1);
      this._createAttr(attributes.slice(at, open - 1).trimStart());
      this._leaveAttrName();
      this.currentAttr.value = attributes.slice(open + 1, close);
      at = close + 1;
    }
    this.emitCurrentTagToken();
    return true;
  }
}
