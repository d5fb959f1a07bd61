import { field, matchPairs, type Pair, parseToml, textOf, valuesOf } from './component.js';

/** Comments, and the module that a substitution takes out. A glob has `/*` too, but not at the start of a line. */
const NOT_DECLARED =
  /(?<!:)\/\/.*|^[ \t]{0,99}\/\*[\s\S]*?(?:\*\/|$(?![\s\S]))|substitute[ (]module\([^()\n]{0,300}\)/gm;

export function readGradleLock(text: string): Pair[] {
  return matchPairs(text, /^([\w.-]+:[\w.-]+):([\w.+-]+)(?:=|$)/gm);
}

export function readGradleBuild(text: string): Pair[] {
  const code = text.replace(NOT_DECLARED, '');
  const named = code.matchAll(
    /group ?[:=] ?['"]([\w.-]+)['"], ?name ?[:=] ?['"]([\w.-]+)['"], ?version ?[:=] ?['"]([\w.-]+)['"]/g,
  );
  return [
    ...matchPairs(code, /['"]([\w.-]+:[\w.-]+):(\d[\w.-]*)(?:!!)?['":@]/g),
    ...Array.from(named, ([, group, artifact, version]): Pair => [`${group}:${artifact}`, version]),
  ];
}

/** A rich version's `prefer` counts only within a range. `a!!b` is short for strictly a, and prefer b. */
function chooseVersion(version: unknown): string | undefined {
  const given =
    typeof version === 'string'
      ? version.split('!!')
      : ['strictly', 'require', 'prefer'].map((key) => textOf(field(version, key)));
  return given.find((one) => /^\d[^,]*(?<!\+)$/.test(one));
}

/** `libs.versions.toml` */
export function readVersionCatalog(text: string): Pair[] {
  const catalog = parseToml(text);
  return valuesOf(field(catalog, 'libraries')).map((library) => {
    const [group, artifact, inline] = textOf(field(library, 'module') ?? library).split(':');
    const version = field(library, 'version') ?? inline;
    const reference = textOf(field(version, 'ref'));
    return [
      artifact ? `${group}:${artifact}` : `${textOf(field(library, 'group'))}:${textOf(field(library, 'name'))}`,
      chooseVersion(reference ? field(field(catalog, 'versions'), reference) : version),
    ];
  });
}
