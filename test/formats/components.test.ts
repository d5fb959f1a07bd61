// biome-ignore-all lint/suspicious/noTemplateCurlyInString: Maven writes its properties this way
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createContent, parseComponents } from '../../src/formats/index.js';
import { mutationsOf } from '../support/mutations.js';

const json = (value: unknown) => JSON.stringify(value, null, 2);
const read = (name: string, content: string | Buffer) =>
  parseComponents(createContent(Buffer.from(content), name))?.components.map(
    (component) => `${component.name} ${component.version}`,
  );

const PACKAGE_LOCK = json({
  lockfileVersion: 3,
  packages: {
    '': { name: 'app', version: '1.0.0' },
    'node_modules/a/node_modules/@s/b': { version: '2.0.0' },
    'node_modules/alias': { name: 'real', version: '3.0.0' },
    'node_modules/linked': { link: true },
  },
});

const FILES: [name: string, content: string, components: string[]][] = [
  ['package-lock.json', PACKAGE_LOCK, ['@s/b 2.0.0', 'real 3.0.0']],
  ['renamed.json', PACKAGE_LOCK, ['@s/b 2.0.0', 'real 3.0.0']],
  [
    'npm-shrinkwrap.json',
    json({ dependencies: { a: { version: '1.0.0', dependencies: { b: { version: 'npm:c@2.0.0' } } } } }),
    ['a 1.0.0', 'c 2.0.0'],
  ],
  [
    'package (1).json',
    json({
      name: 'app',
      version: '1.0.0',
      dependencies: { a: '1.2.3', b: '^1.2.3' },
      devDependencies: { c: '=2.0.0' },
    }),
    ['app 1.0.0', 'a 1.2.3', 'c 2.0.0'],
  ],
  ['node_modules/a/package.json', json({ name: 'a', version: '1.0.0', devDependencies: { c: '2.0.0' } }), ['a 1.0.0']],
  [
    'yarn.lock',
    '"@s/a@^1.0.0", "@s/a@^1.1.0":\n  version "1.2.0"\n\n"b@npm:c@^2":\n  version: 2.0.1\n\n"d@npm:^3":\n  version: 3.0.0\n"app@workspace:.":\n  version: 0.0.0-use.local\n',
    ['@s/a 1.2.0', 'c 2.0.1', 'd 3.0.0'],
  ],
  [
    'pnpm-lock.yaml',
    "packages:\n  /a/1.0.0_react@17.0.0:\n  /@s/b@2.0.0(c@1.0.0):\n  '@s/d@3.0.0-rc.1':\n    dev: true\n",
    ['a 1.0.0', '@s/b 2.0.0', '@s/d 3.0.0-rc.1'],
  ],
  ['bun.lock', '{\n  "packages": {\n    "a": ["@s/a@1.0.0", "", {}],\n  }\n}', ['@s/a 1.0.0']],
  [
    'requirements-dev.txt',
    '# old==1.0\nDjango==3.2.1 \\\n  --hash=sha256:00\nrequests[socks] == 2.0 ; python_version=="3.9"\nflask>=1.0\nx==1.*\n',
    ['Django 3.2.1', 'requests 2.0'],
  ],
  ['requirements/base.txt', '-r other.txt\nDjango==3.2.1\n', ['Django 3.2.1']],
  [
    'pyproject.toml',
    '[project]\nversion = "9.0"\ndependencies = ["a==1.0", "b>=2"]\n[tool.poetry.dependencies]\npython = "3.9"\nc = "3.0"\nd = "^4"\n',
    ['a 1.0', 'c 3.0'],
  ],
  ['Pipfile.lock', json({ _meta: { hash: {} }, default: { a: { version: '==1.0' } } }), ['a 1.0']],
  ['poetry.lock', '[[package]]\nname = "a"\nversion = "1.0"\n[package.dependencies]\nname = "x"\n', ['a 1.0']],
  ['a-1.0.dist-info/METADATA', 'Metadata-Version: 2.1\nName: a\nVersion: 1.0\n\nVersion: 2', ['a 1.0']],
  [
    'pom.xml',
    `<project><parent><groupId>g</groupId><version>7</version></parent><properties><v>\${w}</v><w>2.14.1</w></properties>
     <dependencies><dependency><exclusions><exclusion><groupId>no</groupId></exclusion></exclusions>
     <groupId>\${project.groupId}</groupId><artifactId>a</artifactId><version>\${v}</version></dependency>
     <!-- <dependency><groupId>g</groupId><artifactId>old</artifactId><version>1</version></dependency> -->
     <dependency><groupId>g</groupId><artifactId>managed</artifactId></dependency></dependencies></project>`,
    ['g:a 2.14.1'],
  ],
  ['META-INF/maven/g/a/pom.properties', '#Maven\nversion=1.0\ngroupId=g\nartifactId=a\n', ['g:a 1.0']],
  [
    'META-INF/MANIFEST.MF',
    'Implementation-Title: spring-\n beans\nImplementation-Version: 5.3.0\n',
    ['spring-beans 5.3.0'],
  ],
  ['gradle.lockfile', 'g:a:1.0=compileClasspath\nempty=\n', ['g:a 1.0']],
  [
    'build.gradle',
    "implementation 'g:a:1.0'\n// api 'g:old:1.0'\napi group: 'g', name: 'b', version: '2.0'\napi 'g:c:1.+'",
    ['g:a 1.0', 'g:b 2.0'],
  ],
  [
    'go.mod',
    'module m\ngo 1.21\nrequire x.org/a v1.0.0\nrequire (\n\tx.org/b v2.0.0+incompatible // indirect\n\tx.org/c v1.0.0\n)\nreplace x.org/a => x.org/a v1.1.0\nreplace x.org/c => ../c\nexclude x.org/d v1.0.0\n',
    ['x.org/a v1.1.0', 'x.org/b v2.0.0+incompatible'],
  ],
  ['go.sum', 'x.org/a v1.0.0/go.mod h1:a=\nx.org/a v1.1.0 h1:b=\n', ['x.org/a v1.1.0']],
  ['Cargo.lock', 'version = 3\n[[package]]\nname = "a"\nversion = "0.1.0"\n', ['a 0.1.0']],
  ['Gemfile.lock', 'GEM\n  specs:\n    a (1.0.rc1-x86_64-linux)\n      b (2.0)\n', ['a 1.0.rc1']],
  [
    'composer.lock',
    json({
      packages: [
        { name: 'v/a', version: 'v1.0.0' },
        { name: 'v/b', version: 'dev-main' },
      ],
    }),
    ['v/a v1.0.0'],
  ],
  ['composer.json', json({ require: { 'v/a': '1.0.0', 'v/b': '^1.0', 'v/c': '1.0.*' } }), ['v/a 1.0.0']],
  ['packages.lock.json', json({ dependencies: { net8: { A: { resolved: '1.0.0' } } } }), ['A 1.0.0']],
  [
    'app.deps.json',
    json({ libraries: { 'A/1.0.0': { type: 'package' }, 'app/1.0.0': { type: 'project' } } }),
    ['A 1.0.0'],
  ],
  [
    'app.csproj',
    '<Project><PackageReference Version="1.0" Include="A" /><PackageReference Include="B">\n<Version>[2.0]</Version></PackageReference></Project>',
    ['A 1.0', 'B 2.0'],
  ],
  ['a.nuspec', '<package><metadata><id>A</id><version>1.0</version></metadata></package>', ['A 1.0']],
  [
    'pubspec.lock',
    'packages:\n  a:\n    source: hosted\n    version: "1.0.0"\n  b:\n    source: sdk\n    version: "0.0.0"\n',
    ['a 1.0.0'],
  ],
  ['mix.lock', '%{\n  "a": {:hex, :a, "1.0.0", "00", [:mix], [], "hexpm"},\n}', ['a 1.0.0']],
  ['a.js', '/*! jQuery v3.4.1 | (c) JS Foundation */\n!function(){}', ['jquery 3.4.1']],
  [
    'a.js',
    '/*!\n * jQuery JavaScript Library v1.12.4\n */\nvar a;/*! jQuery UI - v1.12.1 - 2016-09-14 */',
    ['jquery 1.12.4', 'jquery-ui 1.12.1'],
  ],
  ['a.js', '/**\n * @license AngularJS v1.5.8\n */\nvar a;', ['angular 1.5.8']],
  ['a.js', '//! moment.js\n//! version : 2.18.1\nvar a;', ['moment 2.18.1']],
  ['a.js', '/** @license React v16.4.0\n * react-dom.production.min.js\n */var a;', ['react-dom 16.4.0']],
  ['a.js', "/**\n * @license\n * Lodash <https://lodash.com/>\n */\nvar VERSION = '4.17.15';", ['lodash 4.17.15']],
  ['a.js', '/*! A slider that needs jQuery 1.7.0\n * jQuery 1.8.0+ works too */var a;', []],
];

test.each(FILES)('reads %s, however it was saved', (name, content, components) => {
  expect(read(name, content)).toEqual(components);
  expect(read(name, `\ufeff${content.replaceAll('\n', '\r\n')}`)).toEqual(components);
  expect(read(name, Buffer.from(`\ufeff${content}`, 'utf16le'))).toEqual(components);
});

test('other text has no components, and broken JSON is called malformed', () => {
  expect(read('notes.txt', 'We use lodash 4.17.15.')).toBeUndefined();
  expect(parseComponents(createContent('{"a":', 'package-lock.json'))).toEqual({
    components: [],
    problem: 'malformed',
  });
});

test('damaged files give only well-formed components', () => {
  const damaged = fc
    .constantFrom(...FILES)
    .chain(([name, content]) => fc.tuple(fc.constant(name), mutationsOf(content)));
  fc.assert(
    fc.property(damaged, ([name, bytes]) => {
      for (const component of read(name, bytes) ?? []) expect(component).toMatch(/^\S+ v?\d\S*$/);
    }),
  );
});
