// Looks for an input on which a pattern is worse than linear, by repeating what each of its loops accepts.
import { type AST, RegExpParser, visitRegExpAST } from '@eslint-community/regexpp';
import { isOneCharacter, StepCounter, TooManySteps } from './step-counter.js';

const REPEATS = 12;
/** A long unit is repeated fewer times, since the matcher recurses for each round of a group. */
const MAX_SMALL_INPUT_CHARS = 120;
const MAX_STEPS = 400_000;
/** Between two doublings, the added steps double for a linear pattern and quadruple for a quadratic one. */
const MAX_GROWTH = 2.7;
const MAX_PUMPS_PER_LOOP = 5;
const ENDINGS = ['\0', '\n\0', ''];
const PROBES = [
  ...'a 1A\n',
  ...Array.from({ length: 128 }, (_, code) => String.fromCharCode(127 - code)),
  ...'éяα中あ한\u0301\u200b',
];

class Attack {
  readonly #counter: StepCounter;
  readonly #probes: string[];
  readonly #classes: AST.Element[] = [];
  readonly loops: AST.Quantifier[] = [];

  constructor(source: string, flags: string) {
    const options = { unicode: flags.includes('u'), unicodeSets: flags.includes('v') };
    const pattern = new RegExpParser().parsePattern(source, 0, source.length, options);
    const literals = new Set(PROBES);
    const addClass = (node: AST.Node) => node.parent?.type === 'Quantifier' && this.#classes.push(node as AST.Element);
    visitRegExpAST(pattern, {
      onCharacterEnter: (node) => literals.add(String.fromCodePoint(node.value)) && addClass(node),
      onCharacterClassEnter: addClass,
      onCharacterSetEnter: addClass,
      onQuantifierEnter: (node) => {
        const nestsLoops = node.max > 3 && !isOneCharacter(node.element) && /[*+]|,\d*\}/.test(node.element.raw);
        if (node.max === Infinity || nestsLoops) this.loops.push(node);
      },
    });
    this.#probes = [...literals];
    this.#counter = new StepCounter(pattern, flags);
  }

  /** A short text that `node` matches. */
  #sample(node: AST.Node): string {
    if (isOneCharacter(node)) return this.#probes.find((probe) => this.#counter.accepts(node, probe)) ?? '';
    if (node.type === 'Alternative') return node.elements.map((element) => this.#sample(element)).join('');
    if (node.type === 'Quantifier') return this.#sample(node.element).repeat(node.min);
    if (node.type === 'Backreference') return this.#sample(node.resolved as AST.Node);
    const isConsumed =
      node.type !== 'Assertion' || (node.kind === 'lookbehind' && !node.negate && node.start === node.parent.start);
    return isConsumed && 'alternatives' in node ? this.#sample(node.alternatives[0]!) : '';
  }

  /** A text that leads up to `node`. */
  lead(node: AST.Node): string {
    const { parent } = node;
    if (!parent) return '';
    const earlier =
      parent.type === 'Alternative' ? parent.elements.slice(0, parent.elements.indexOf(node as AST.Element)) : [];
    return this.lead(parent) + earlier.map((element) => this.#sample(element)).join('');
  }

  /** Texts for one round of a loop. Characters that the most other loops accept too come first. */
  pumps(node: AST.Node): string[] {
    if (node.type === 'Quantifier') return this.pumps(node.element);
    if ('alternatives' in node) {
      return node.alternatives.flatMap(({ elements }, at) =>
        elements.length === 1
          ? this.pumps(elements[0]!)
          : [
              this.#sample(node.alternatives[at]!),
              ...elements.flatMap((it) => (it.type === 'Quantifier' ? this.pumps(it).slice(0, 1) : [])),
            ],
      );
    }
    if (!isOneCharacter(node)) return [];
    const byReaders = new Map<string, string>();
    for (const probe of this.#probes.filter((it) => this.#counter.accepts(node, it))) {
      const readers = this.#classes.flatMap((it, at) =>
        isOneCharacter(it) && this.#counter.accepts(it, probe) ? [at] : [],
      );
      const key = `${readers}${/\w/.test(probe) ? 'w' : probe === '\n' ? 'n' : ''}`;
      if (!byReaders.has(key)) byReaders.set(key, probe);
    }
    return [...byReaders]
      .sort(([a], [b]) => b.length - a.length)
      .slice(0, MAX_PUMPS_PER_LOOP)
      .map(([, probe]) => probe);
  }

  outgrows(input: (repeats: number) => string): boolean {
    try {
      // The second, larger trial tells growth from the unevenness of short inputs.
      const unitChars = Math.max(1, input(2).length - input(1).length);
      const fitting = Math.max(3, Math.floor(MAX_SMALL_INPUT_CHARS / unitChars));
      return [Math.min(REPEATS, fitting), Math.min(REPEATS * 4, fitting + 1)].every((repeats) => {
        const [small, medium, large] = [1, 2, 4].map((factor) =>
          this.#counter.count(input(repeats * factor), MAX_STEPS),
        );
        return large! - medium! > Math.max(medium! - small!, repeats) * MAX_GROWTH;
      });
    } catch (error) {
      if (error instanceof TooManySteps) return true;
      throw error;
    }
  }
}

/** An input whose growth makes the pattern's steps grow faster, or undefined when none was found. */
export function findWorstCase(source: string, flags: string): string | undefined {
  const attack = new Attack(source, flags);
  for (const loop of attack.loops) {
    const lead = attack.lead(loop);
    const pumps = [...new Set(attack.pumps(loop))];
    const shapes = [
      ...pumps.map((pump) => (repeats: number) => lead + pump.repeat(repeats)),
      ...pumps.map((pump) => (repeats: number) => (lead + pump).repeat(repeats)),
      (repeats: number) => lead + pumps.join('').repeat(repeats),
    ];
    for (const shape of shapes) {
      const ending = ENDINGS.find((it) => attack.outgrows((repeats) => shape(repeats) + it));
      if (ending !== undefined) return shape(3) + ending;
    }
  }
  return undefined;
}
