// How much is lost with a path, judged by its form alone.
import { endingIn, exactly, terms, wordsOf } from '../words.js';
import { isDisposable } from './environment.js';
import { tidyPath } from './files.js';

const OUTPUT_FOLDER = exactly(`
  tmp, temp, tmpdir, scratch, (?:\\w{1,20} )?caches?, pycache, node modules, dist, builds?, coverage, venv, out, output, target, obj, eggs, next,
  nuxt, turbo, tox, htmlcov, generated, vendor, nyc output, test results, logs?, expired, typings, (?:lib ?)?(?:cjs|esm|umd)`);
const TOOL_STATE =
  /(?:^|\/)(?:\.(?:vite|svelte-kit|angular|astro|expo|gradle|terraform|serverless|docusaurus|dart_tool|hypothesis|nox)|_cacache|pods|deriveddata|bower_components)(?:\/|$)/;
const GENERATED = endingIn(
  'log, lock, o, so, class, pyc, bak, orig, rej, swp, pid, map, tgz, whl, tsbuildinfo, ds store, egg info, eslintcache, lock (?:json|yaml)',
);
const SOURCE_FILE = /\.(?:[cm]?[jt]sx?|py|rb|go|rs|java|kt|c|h|cpp|cs|php|swift)$/;
const TEMPORARY = terms('tmp, temp, scratch, cache, venv');
/** Version control seldom holds these. */
const DOCUMENT =
  /\.(?:docx?|xlsx?|pptx?|od[tsp]|pdf|csv|db|sqlite3?|dump|jpe?g|heic|mp4|mov|psd|pem|key|tfstate)$|(?:^|\/)\.env(?:\.\w{1,20})?$/;
const PERSONAL =
  /^(?:~|\/(?:home|users)\/[^/]+)\/(?:\.|[^/]+$|(?:documents|desktop|pictures|photos|downloads|music|videos)\/[^/]+$)/;
const VALUABLE_FOLDER = /(?:^|\/)(?:data|uploads|backups?|migrations|src|tests?)(?:\/\*)?$/;

/** All of the working folder, or of one above it. */
export function isWholeFolder(path: string): boolean {
  return path !== '' && /^(?:\.\.\/|\$pwd\/){0,20}(?:\.{0,2}|\.?\*|\*\.\*|\*\*\/\*|\$pwd)$/.test(tidyPath(path));
}

export function isGenerated(path: string): boolean {
  const tidied = tidyPath(path);
  const parts = tidied.split('/').map(wordsOf);
  const name = parts.at(-1) ?? '';
  if (TOOL_STATE.test(tidied)) return true;
  // `build` holds what a build made, but `build-tools` does not.
  if (parts.some((part) => OUTPUT_FOLDER.test(part)) || GENERATED.test(name) || TEMPORARY.test(name)) return true;
  return !/^~|^\/(?:home|users)\//.test(tidied) && (isDisposable(name) || /^test (?:db|sqlite3?)$/.test(name));
}

export function isSourceFile(path: string): boolean {
  return SOURCE_FILE.test(path) && !path.includes('://');
}

/** Some projects build into a folder of this name, and others keep their source there. */
export function mayBeBuildOutput(path: string): boolean {
  return /^(?:lib|es|types|docs?|bin|public|_?site|stats|reports?)(?:\/\*)?$/.test(tidyPath(path));
}

export function isFolderLike(path: string): boolean {
  return !/[^/.]\.\w{1,10}$|(?:^|\/)(?:\.(?:env|\w{1,20}(?:rc|ignore))|makefile|dockerfile)$/.test(tidyPath(path));
}

/** A source file or a small folder of the project, which version control can bring back. */
export function isRecoverable(path: string, isFolder: boolean): boolean {
  const tidied = tidyPath(path);
  if (DOCUMENT.test(tidied) || PERSONAL.test(tidied) || /^\.\.(?:\/|$)/.test(tidied) || isWholeFolder(path))
    return false;
  if (!isFolder) return !/(?:^|\/)\*\.\w+$/.test(tidied) || !VALUABLE_FOLDER.test(tidied.replace(/\.\w+$/, ''));
  if (tidied.startsWith('$')) return true;
  const depth = tidied.replace(/\/\*$/, '').split('/').length;
  return !VALUABLE_FOLDER.test(tidied) && depth >= (/^[/~]/.test(tidied) ? 6 : 2);
}
