// A backtracking matcher that counts its steps, so that a pattern's growth is measured without a clock.
import type { AST } from '@eslint-community/regexpp';

/** A bounded repeat is cut to this many optional rounds, so that it shows as linear on short inputs too. */
const MAX_OPTIONAL_ROUNDS = 6;

type Next = (at: number) => boolean;
type OneCharacter = AST.Character | AST.CharacterClass | AST.CharacterSet | AST.ExpressionCharacterClass;

export const isOneCharacter = (node: AST.Node): node is OneCharacter => node.type.includes('Character');

export class TooManySteps extends Error {}

export class StepCounter {
  readonly #pattern: AST.Pattern;
  readonly #flags: string;
  readonly #classes = new Map<string, { regex: RegExp; answers: Map<string, boolean> }>();
  readonly #captures = new Map<AST.Node, string>();
  #input: string[] = [];
  #steps = 0;
  #limit = 0;

  constructor(pattern: AST.Pattern, flags: string) {
    this.#pattern = pattern;
    this.#flags = flags;
  }

  accepts(node: OneCharacter, character: string): boolean {
    let known = this.#classes.get(node.raw);
    if (!known) {
      known = { regex: new RegExp(`^(?:${node.raw})$`, this.#flags.replace(/[gym]/g, '')), answers: new Map() };
      this.#classes.set(node.raw, known);
    }
    let answer = known.answers.get(character);
    if (answer === undefined) {
      answer = known.regex.test(character);
      known.answers.set(character, answer);
    }
    return answer;
  }

  /** The steps to find the first match, or all of them if the pattern is global. */
  count(text: string, limit: number): number {
    this.#input = /[uv]/.test(this.#flags) ? [...text] : text.split('');
    this.#steps = 0;
    this.#limit = limit;
    for (let start = 0; start <= this.#input.length; ) {
      let end = start;
      this.#captures.clear();
      const matched = this.#anyOf(this.#pattern.alternatives, start, 1, (at) => {
        end = at;
        return true;
      });
      if (this.#flags.includes('y') || (matched && !this.#flags.includes('g'))) break;
      start = Math.max(end, start + 1);
    }
    return this.#steps;
  }

  #anyOf(alternatives: AST.Alternative[], at: number, direction: number, next: Next): boolean {
    return alternatives.some(({ elements }) => this.#sequence(elements, 0, at, direction, next));
  }

  #sequence(elements: AST.Element[], done: number, at: number, direction: number, next: Next): boolean {
    const element = elements[direction > 0 ? done : elements.length - 1 - done];
    if (!element) return next(at);
    return this.#match(element, at, direction, (after) => this.#sequence(elements, done + 1, after, direction, next));
  }

  #match(node: AST.Element, at: number, direction: number, next: Next): boolean {
    if (isOneCharacter(node)) {
      if (++this.#steps > this.#limit) throw new TooManySteps();
      const character = this.#input[direction > 0 ? at : at - 1];
      return character !== undefined && this.accepts(node, character) && next(at + direction);
    }
    switch (node.type) {
      case 'Group':
        return this.#anyOf(node.alternatives, at, direction, next);
      case 'CapturingGroup':
        return this.#anyOf(node.alternatives, at, direction, (after) => {
          if (node.references.length > 0) {
            this.#captures.set(node, this.#input.slice(Math.min(at, after), Math.max(at, after)).join(''));
          }
          return next(after);
        });
      case 'Backreference': {
        const captured = this.#captures.get(node.resolved as AST.Node) ?? '';
        const from = direction > 0 ? at : at - captured.length;
        this.#steps++;
        const isSame = this.#input.slice(from, from + captured.length).join('') === captured;
        return isSame && next(at + direction * captured.length);
      }
      case 'Quantifier':
        return this.#repeat(node, 0, at, direction, next);
      default:
        return this.#holds(node, at) && next(at);
    }
  }

  #repeat(node: AST.Quantifier, rounds: number, at: number, direction: number, next: Next): boolean {
    const max = node.max === Infinity ? Infinity : Math.min(node.max, node.min + MAX_OPTIONAL_ROUNDS);
    if (isOneCharacter(node.element) && node.greedy) {
      // Without recursion, so that a long run fits the stack.
      let taken = 0;
      while (taken < max && this.#match(node.element, at + taken * direction, direction, () => true)) taken++;
      for (; taken >= node.min; taken--) if (next(at + taken * direction)) return true;
      return false;
    }
    const again = (): boolean =>
      rounds < max &&
      this.#match(
        node.element,
        at,
        direction,
        (after) => (after !== at || rounds < node.min) && this.#repeat(node, rounds + 1, after, direction, next),
      );
    if (rounds < node.min) return again();
    return node.greedy ? again() || next(at) : next(at) || again();
  }

  #holds(node: AST.Assertion, at: number): boolean {
    const before = this.#input[at - 1];
    const after = this.#input[at];
    const isLineEdge = (character?: string) =>
      character === undefined || (this.#flags.includes('m') && /[\n\r]/.test(character));
    switch (node.kind) {
      case 'start':
        return isLineEdge(before);
      case 'end':
        return isLineEdge(after);
      case 'word':
        return (/\w/.test(before ?? '') !== /\w/.test(after ?? '')) !== node.negate;
      default:
        return this.#anyOf(node.alternatives, at, node.kind === 'lookahead' ? 1 : -1, () => true) !== node.negate;
    }
  }
}
