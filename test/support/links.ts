import { readFileSync } from 'node:fs';
import { join, posix } from 'node:path';

const prose = (path: string) => readFileSync(path, 'utf8').replace(/^```[\s\S]*?^```/gm, '');

/** As GitHub makes them. */
const anchorsOf = (text: string) =>
  [...text.matchAll(/^#+ (.+)$/gm)].map(([, title]) =>
    title!
      .toLowerCase()
      .replace(/[^\p{L}\d_ -]/gu, '')
      .replaceAll(' ', '-'),
  );

/** The relative links in the pages among `files` that lead to none of them, or to no heading. */
export function deadLinks(root: string, files: string[]) {
  const pages = files.filter((file) => file.endsWith('.md') && !file.includes('node_modules/'));
  if (!pages.includes('docs/install.md')) throw new Error(`${root} has no manual.`);
  return pages.flatMap((page) =>
    [
      ...prose(join(root, page))
        .replace(/`[^`\n]*`/g, '')
        .matchAll(/\]\((?!\w+:)([^)\s]+)\)/g),
    ].flatMap(([, link]) => {
      const [path, anchor] = link!.split('#');
      const target = path ? posix.join(posix.dirname(page), path).replace(/\/$/, '') : page;
      const exists = files.some((file) => file === target || file.startsWith(`${target}/`));
      return exists && (!anchor || anchorsOf(prose(join(root, target))).includes(anchor)) ? [] : `${page}: ${link}`;
    }),
  );
}
