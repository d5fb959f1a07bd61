import { afterAll } from 'vitest';
import {
  type InProcessOptions,
  type InProcessScanner,
  openInProcessScanner,
} from '../../src/scans/in-process-scanner.js';

const opened: InProcessScanner[] = [];
afterAll(() => Promise.all(opened.map((scanner) => scanner.close())));

/** The real engines, walk and scoring in this process. It is cleaned up when the test file ends. */
export async function testScanner(options?: InProcessOptions) {
  const scanner = await openInProcessScanner(options);
  opened.push(scanner);
  return scanner;
}
