import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { readShell } from '#formats';

const lines = (text) => readShell(text).commands.map(({ program, args }) => [program, ...args].join(' '));
const encoded = (text, encoding?) => Buffer.from(text, encoding).toString('base64');

const RUNS = [
  'ls && touch a b || true',
  '/usr/bin/"to"uch \\\n \'a\' \\b 2>&1',
  'if true; then touch a b; fi',
  'sudo -u root env A=1 timeout 5 nice -n 3 touch a b',
  `bash -lc 'sh -c "touch a b"'`,
  "ssh -p 22 -i key host 'cd /x; touch a b'",
  'ssh host <<EOF\ntouch a b\nEOF',
  'kubectl -n shop exec web -- touch a b',
  'docker exec -u root -it web touch a b',
  'echo a b | xargs -n 1 touch',
  'echo "now $(touch a b)"',
  'echo `touch a b`',
  'diff <(touch a b) c',
  'cat <<EOF\n$(touch a b)\nEOF',
  "cat <<'EOF'\nit's\nEOF\ntouch a b",
  'X="touch a"; $X b',
  `touch$\{IFS}a$IFS'b'`,
  "$'\\x74ouch' a b",
  'eval "$(echo touch a b)"',
  `echo ${encoded('touch a b')} | base64 -d | sh`,
  `powershell -enc ${encoded('touch a b', 'utf16le')}`,
  'cmd.exe /c touch a b',
  'env -S "touch a b"',
  'git submodule foreach --recursive touch a b',
  'make() { local first="$1"; touch "$first" $2; }; make a b',
  'function make {\n  touch "$@"\n}\nmake a b',
  `names=(a b); touch "$\{names[@]}"`,
  'for name in a b; do touch $name; done',
  'touch {a,b}',
  'declare -r first=a; touch $first b',
  `declare -A names=([x]=a [y]=b); touch "$\{names[$key]}"`,
  'while read name; do touch $name; done <<EOF\na\nb\nEOF',
  'inner() { touch "$1" b; }; outer() { inner "$1"; }; outer a',
  'echo a#b; touch a b\r\n',
];

describe('commands', () => {
  it.each(RUNS)('follows %j', (text) => {
    expect(lines(text)).toContain('touch a b');
  });

  it.each([
    'echo "x; touch a b"',
    "echo '$(touch a b)'",
    'echo "\\$(touch a b)"',
    'ls # ; touch a b',
    "cat > notes <<'EOF'\ntouch a b\n$(touch a b)\nEOF",
    `bash -c 'echo "touch a b"'`,
    'git commit -m "first\ntouch a b"',
    'command -v touch a b',
  ])('sees no command in the quoted or commented part of %j', (text) => {
    expect(lines(text)).not.toContain('touch a b');
  });

  it('records pipes, redirections, the directory and what ran the command', () => {
    const commands = readShell("cd /srv; ssh db1 'sort < in | uniq >> out'").commands;
    expect(commands.at(-1)).toMatchObject({
      program: 'uniq',
      writes: ['out'],
      directory: '/srv',
      setting: 'ssh db1',
      sources: [{ program: 'sort', reads: ['in'] }],
    });
  });

  it.each(['(cd /b && ls)', 'here=$(cd /b; pwd)', 'cd /b; cd -', 'pushd /b; popd'])('is back after %j', (text) => {
    expect(readShell(`cd /a; ${text}; ls`).commands.at(-1)!.directory).toBe('/a');
  });

  it.each(['exec 3>/a/b; ls >&3', `: "$\{out:=/a/b}"; ls > $out`, `out=$1; ls > $\{out:-/a/b}`])(
    'finds the file that %j writes',
    (text) => expect(readShell(text).commands.at(-1)!.writes).toEqual(['/a/b']),
  );

  it('reads a script that adds to one variable again and again', () => {
    expect(readShell(`a=$A; ${'a=$(echo $a $a | sort); '.repeat(200)}`).isCutShort).toBe(false);
  });

  it('keeps the backslashes of Windows paths', () => {
    expect(lines('dir C:\\Users\\ann "D:\\My Files\\" /s')).toEqual(['dir C:\\Users\\ann D:\\My Files\\ /s']);
  });

  it.each([
    'psql -h db -c "select 1"',
    'mysql --execute="select 1"',
    'sqlite3 a.db "select 1"',
    'echo select 1 | psql',
  ])('finds the SQL in %j', (text) => {
    expect(readShell(text).commands.at(-1)!.embedded).toEqual({ language: 'sql', text: 'select 1' });
  });

  it.each([
    '$('.repeat(10_000),
    `${'sudo '.repeat(1000)}ls`,
    `a=xx;${'a=$a$a;'.repeat(100)}`,
    `a='eval $a'; eval $a`,
    `f0() { ls; };${Array.from({ length: 40 }, (_, n) => `f${n + 1}() { f${n}; f${n}; };`).join('')} f40`,
  ])('says when it stopped at a limit (%#)', (text) => {
    expect(readShell(text).isCutShort).toBe(true);
  });
});

describe('any input', () => {
  it('returns quoted words as they were', () => {
    fc.assert(
      fc.property(fc.array(fc.string({ unit: 'binary-ascii' })), (args) => {
        const quoted = args.map((arg) => `'${arg.replaceAll("'", `'"'"'`)}'`);
        expect(readShell(`tool ${quoted.join(' ')}`).commands).toMatchObject([{ program: 'tool', args }]);
      }),
    );
  });

  it('keeps the first command whatever follows it', () => {
    const sample = fc.constantFrom(...RUNS);
    fc.assert(
      fc.property(sample, sample, fc.nat(40), fc.nat(40), (one, other, cut, from) => {
        expect(lines(`pwd\n${one.slice(0, cut)}${other.slice(from)}`)[0]).toBe('pwd');
      }),
    );
  });
});
