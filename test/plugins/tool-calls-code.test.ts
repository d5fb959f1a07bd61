import fc from 'fast-check';
import { expect, it } from 'vitest';
import { readCode } from '../../plugins/tool-calls/code/read-code.js';

const argumentsOf = (code) =>
  readCode(code)
    .calls.filter(({ callee }) => callee === 'use')
    .flatMap(({ args }) => args.flatMap(({ value }) => value.texts));

const FOLLOWED = [
  "top = '/a'\nuse(top + '/b')",
  "top, name = '/a', 'b'\nuse(f'{top}/{name}')",
  "use('%s/%s' % ('/a', 'b'))",
  "use(os.path.join('/a', 'b'))",
  "use(Path('/a') / 'b')",
  "def run(top, name='b'):\n  use('{}/{}'.format(top, name))\nrun('/a')",
  "for each in ['/c', '/a/b']:\n  use(each)",
  "use(sys.argv[1] if len(sys.argv) > 1 else '/a/b')",
  "const path = isSet ? '/a/b' : '/c';\nuse(path);",
  "use(os.environ.get('OUT', '/a/b'))",
  "parser.add_argument('-o', '--out-file', default='/a/b')\nargs = parser.parse_args()\nuse(args.out_file)",
  "class Job:\n  OUT = '/a/b'\n  def run(self):\n    use(self.OUT)",
  "[use(each) for each in ['/a/b'] if each]",
  "for key, path in {'k': '/a/b'}.items():\n  use(path)",
  "for index, path in enumerate(['/a/b']):\n  use(path)",
  "use('/a' + os.sep + 'b')",
  "class Job:\n  out: str = '/a/b'\njob = Job()\nuse(job.out)",
  "const run = (options) => { use(options.path); };\nrun({ path: '/a/b' });",
];

it.each(FOLLOWED)('follows the value in %j', (code) => {
  expect(argumentsOf(code)).toContain('/a/b');
});

it.each(["# use('/a/b')", `print("use('/a/b')")`, "/* use('/a/b') */", `text = """\nuse('/a/b')\n"""`])(
  'sees no call in %j',
  (code) => expect(argumentsOf(code)).toEqual([]),
);

it.each(['f('.repeat(10_000), `a = 'xx'\n${'a = a + a\n'.repeat(100)}`])(
  'says when it stopped at a limit (%#)',
  (code) => {
    expect(readCode(code).isCutShort).toBe(true);
  },
);

it('returns a string as it was written', () => {
  fc.assert(
    fc.property(fc.string(), (text) => {
      expect(argumentsOf(`use(${JSON.stringify(text)})`)).toEqual([text]);
    }),
  );
});

it('keeps the first call whatever follows it', () => {
  const sample = fc.constantFrom(...FOLLOWED);
  fc.assert(
    fc.property(sample, sample, fc.nat(60), fc.nat(60), (one, other, cut, from) => {
      expect(argumentsOf(`use('first');\n${one.slice(0, cut)}${other.slice(from)}`)[0]).toBe('first');
    }),
  );
});
