// Where in a buffer an offset lies, and whether the buffer fits a signature's target block.
import { type Content, createContent } from 'sallyport/formats';
import type { Target } from '../../targets/index.js';
import type { Offset } from '../syntax/offset.js';
import type { Conditions, Range } from '../syntax/target-block.js';
import type { Window } from './pattern-search.js';
import { type ProgramLayout, parseProgramLayout } from './program-layout.js';

const ANY_TYPE = 'CL_TYPE_ANY';

/** clamscan also finds the members of an OOXML file as those of a zip file. */
const isOfType = (actual: string, wanted: string): boolean =>
  actual === wanted || (wanted === 'CL_TYPE_ZIP' && actual.startsWith('CL_TYPE_OOXML'));

const holds = (range: Range | undefined, value: () => number | undefined): boolean =>
  !range || ((value() ?? -1) >= range[0] && (value() ?? -1) <= range[1]);

export class Placement {
  readonly #target: Target;
  #content: Content | undefined;

  constructor(item: Content, target: Target) {
    this.#target = target;
    this.#content = target.bytes === item.bytes ? item : undefined;
  }

  fits({ fileSize, entryPoint, sections, container, intermediates = [] }: Conditions): boolean {
    const { bytes, containers } = this.#target;
    return (
      (container === undefined || isOfType(containers[0] ?? ANY_TYPE, container)) &&
      intermediates.length <= containers.length &&
      intermediates.every((type, level) => type === ANY_TYPE || isOfType(containers[level] as string, type)) &&
      holds(fileSize, () => bytes.length) &&
      holds(entryPoint, () => this.#layout()?.entry) &&
      holds(sections, () => this.#layout()?.sections.length)
    );
  }

  /** None when the buffer lacks what the offset counts from. */
  windowsOf({ from, section: index = 0, bytes, shift }: Offset): Window[] {
    if (from === 'version-info') return this.#layout()?.versionKeys.map((start) => [start, start]) ?? [];
    let origin: number | undefined = from === 'end' ? this.#target.bytes.length : 0;
    let extent = shift;
    if (from === 'entry') origin = this.#layout()?.entry;
    else if (from === 'section' || from === 'whole-section') {
      const section = this.#layout()?.sections.at(index);
      origin = section?.start;
      if (from === 'whole-section') extent += section?.size ?? 0;
    }
    return origin === undefined || origin + bytes < 0 ? [] : [[origin + bytes, origin + bytes + extent]];
  }

  #layout(): ProgramLayout | undefined {
    this.#content ??= createContent(this.#target.bytes);
    return this.#content.parse(parseProgramLayout);
  }
}
