import { expect, it } from 'vitest';
import { isSupported } from '../../scripts/bundle/runtime.js';
import { packedFiles } from '../../scripts/bundle/stage.js';
import { PACKAGE_ROOT } from '../../src/base/package.js';
import { deadLinks } from '../support/links.js';

it('ships whatever the manual links to', () => {
  expect(deadLinks(PACKAGE_ROOT, packedFiles())).toEqual([]);
});

it('bundles a Node only while it gets security fixes', () => {
  const supported = (day: string) =>
    ['20.20.2', '22.22.0', '23.1.0', '24.16.0'].filter((version) => isSupported(version, Date.parse(day)));
  expect(supported('2027-01-01')).toEqual(['22.22.0', '24.16.0']);
  expect(supported('2027-05-01')).toEqual(['24.16.0']);
});
