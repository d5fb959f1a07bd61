// Serves the built dashboard. It comes after the API's routes, so that they pay nothing for it.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { extname, join, relative, sep } from 'node:path';
import type { Request, RequestHandler } from 'express';
import { PACKAGE_ROOT } from '../base/package.js';

const FOLDER = join(PACKAGE_ROOT, 'dist/web');
const PAGE = '/index.html';

const CONTENT_SECURITY_POLICY = [
  "default-src 'none'",
  ...['script', 'style', 'font', 'img', 'media', 'connect'].map((kind) => `${kind}-src 'self'`),
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  // With no policy allowed, the browser itself refuses to turn any string into markup.
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
].join('; ');

const HEADERS = {
  'Content-Security-Policy': CONTENT_SECURITY_POLICY,
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Resource-Policy': 'same-origin',
  'Referrer-Policy': 'same-origin',
};

/** By URL path. A request only ever picks from this list, so it cannot name another file. */
function readFiles(): Map<string, Buffer> {
  const entries = existsSync(FOLDER) ? readdirSync(FOLDER, { recursive: true, withFileTypes: true }) : [];
  const paths = entries.filter((entry) => entry.isFile()).map((entry) => join(entry.parentPath, entry.name));
  return new Map(paths.map((path) => [`/${relative(FOLDER, path).replaceAll(sep, '/')}`, readFileSync(path)]));
}

/** The app has its own addresses, such as /history. Any client but a browser still gets the API's 404. */
function isForPage({ path, headers }: Request): boolean {
  return path === '/' || (!/^\/(api|assets)(\/|$)/.test(path) && (headers.accept ?? '').includes('text/html'));
}

export function serveDashboard(): RequestHandler {
  let files: Map<string, Buffer> | undefined;
  return (request, response, next) => {
    if (request.method !== 'GET' && request.method !== 'HEAD') return next();
    files ??= readFiles();
    const path = !files.has(request.path) && isForPage(request) ? PAGE : request.path;
    const content = files.get(path);
    if (!content) return next();
    // An asset's name holds a hash of its content.
    if (path.startsWith('/assets/')) response.set('Cache-Control', 'public, max-age=31536000, immutable');
    response.set(HEADERS).type(extname(path)).send(content);
  };
}
