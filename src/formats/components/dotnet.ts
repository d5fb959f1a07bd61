import { entriesOf, field, type Pair } from './component.js';
import { withoutComments } from './java.js';

export function readNugetLock(text: string): Pair[] {
  return entriesOf(field(JSON.parse(text), 'dependencies'))
    .flatMap(([, framework]) => entriesOf(framework))
    .map(([name, entry]) => [name, field(entry, 'resolved')]);
}

/** `.deps.json` and `project.assets.json` */
export function readLibraries(text: string): Pair[] {
  return entriesOf(field(JSON.parse(text), 'libraries'))
    .filter(([, entry]) => field(entry, 'type') === 'package')
    .map(([key]) => key.split('/') as [string, string]);
}

/** Project files and `packages.config`. NuGet installs the lowest version that fits, so a bare version is exact. */
export function readPackageReferences(text: string): Pair[] {
  const tags = withoutComments(text).matchAll(
    /<(?:PackageReference|PackageVersion|package)\s([^<>]*)>\s*(?:<Version>([^<]*))?/g,
  );
  return Array.from(tags, ([, attributes = '', nested]) => [
    /\b(?:Include|Update|id)=["']([^"']*)/.exec(attributes)?.[1],
    (/\b[Vv]ersion(?:Override)?=["']([^"']*)/.exec(attributes)?.[1] ?? nested)?.replace(/^\[([^,]+)\]$/, '$1'),
  ]);
}

export function readNuspec(text: string): Pair[] {
  return [[/<id>([^<]*)</.exec(text)?.[1], /<version>([^<]*)</.exec(text)?.[1]]];
}
