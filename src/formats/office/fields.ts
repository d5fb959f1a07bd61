import type { OfficeFacts } from './office-document.js';

/** A spreadsheet formula that talks to another program: `=program|'arguments'!item`. */
const DDE_FORMULA = /(?:^|[=+\-@(&,;])[ \t]{0,64}([\w.\\:]{1,260})\|(?:'([^'\n]{1,2048})'|([\w/]{1,64}))![^\s=]/gm;

/** Takes the instruction of a Word field, nested fields included. */
export function readField(written: string, facts: OfficeFacts): void {
  // QUOTE turns numbers into characters, which can spell out another field.
  const instruction = written.replace(/QUOTE((?:\s+\d{1,5}){1,4096})/gi, (_, codes: string) =>
    String.fromCharCode(...codes.trim().split(/\s+/).map(Number)),
  );
  const dde = /^[\s"]*DDE(?:AUTO)?\b|\bDDEAUTO\b/i.exec(instruction);
  if (dde) {
    const target = instruction.slice(dde.index + dde[0].length);
    facts.links.push({ kind: 'dde', target: target.replaceAll('\\\\', '\\').replaceAll('"', ' ').trim() });
  }
}

export function readDdeFormulas(text: string, facts: OfficeFacts): void {
  for (const [, program = '', quoted, bare = ''] of text.matchAll(DDE_FORMULA))
    facts.addDdeLink(program, quoted ?? bare);
}

const MAX_FIELD_DEPTH = 32;

/** Collects the instructions of fields that open, nest and close in running text. */
export class FieldStack {
  readonly #open: { instruction: string; inResult: boolean }[] = [];
  #tooDeep = 0;

  constructor(readonly facts: OfficeFacts) {}

  begin(): void {
    if (this.#open.length < MAX_FIELD_DEPTH) this.#open.push({ instruction: '', inResult: false });
    else this.#tooDeep++;
  }

  separate(): void {
    const field = this.#open.at(-1);
    if (field && this.#tooDeep === 0) field.inResult = true;
  }

  add(text: string): void {
    const field = this.#open.at(-1);
    if (field && !field.inResult) field.instruction += text;
  }

  end(): void {
    const field = this.#tooDeep > 0 ? undefined : this.#open.pop();
    if (this.#tooDeep > 0) this.#tooDeep--;
    if (!field) return;
    readField(field.instruction, this.facts);
    this.add(` ${field.instruction}`);
  }

  /** Ends the fields that the text left open. */
  finish(): void {
    while (this.#open.length > 0) this.end();
  }
}
