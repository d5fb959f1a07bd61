// Reads a JavaScript library's name and version off the comment that heads it. Bundlers keep such comments.
import type { Pair } from './component.js';

const HEAD_LENGTH = 1024;
const BANNER_LENGTH = 300;
const MAX_BANNERS = 5000;
/** Lodash names its version in the code that follows the banner. */
const VERSION_SEARCH_LENGTH = 128 * 1024;
const MAX_VERSION_SEARCHES = 20;
const VERSION_CONSTANT = /VERSION ?= ?['"](\d+\.\d+\.\d+)['"]|[,\s]\w{1,3}="(4\.\d+\.\d+)"/;

/** What a banner calls a library, where that is not its name on npm. */
const PACKAGE_NAMES = new Map([
  ['jquery javascript library', 'jquery'],
  ['jquery ui', 'jquery-ui'],
  ['jquery migrate', 'jquery-migrate'],
  ['jquery mobile', 'jquery-mobile'],
  ['jquery validation plugin', 'jquery-validation'],
  ['angularjs', 'angular'],
  ['angular', '@angular/core'],
  ['vue.js', 'vue'],
  ['moment.js', 'moment'],
  ['underscore.js', 'underscore'],
  ['backbone.js', 'backbone'],
  ['lo-dash', 'lodash'],
  ['knockout javascript library', 'knockout'],
  ['datatables', 'datatables.net'],
  ['highcharts js', 'highcharts'],
  ['reactdom', 'react-dom'],
]);

/** The name has to open its line, so that "requires jQuery 1.7.0" does not count. */
const NAME_AND_VERSION =
  /^[ \t/*!]{0,20}(?:@license |@preserve )?(@?[a-z][\w./-]{0,60}(?: [a-z]{2,12}){0,2}?)(?: - | ?\n[ /*!]{0,9}version ?: |[ @])v?(\d+\.\d+\.\d+(?:-[a-z][\w.]{0,20})?)(?![\d+]| or )/im;

/** Modules of a larger library carry its banner, and are packages of their own. */
function packageName(title: string, banner: string): string | undefined {
  const name = PACKAGE_NAMES.get(title) ?? title;
  if (name === 'react') return /\b(react-[a-z-]{1,40}|scheduler)\.(production|development)/.exec(banner)?.[1] ?? name;
  const isModule = name === 'lodash' && banner.includes('modularize');
  return isModule || name === 'version' || name.startsWith('@') !== name.includes('/') ? undefined : name;
}

export function readBanners(text: string): Pair[] {
  const starts = [0];
  for (const { index } of text.matchAll(/\/[*/]!|@license|@preserve/g)) if (starts.push(index) > MAX_BANNERS) break;
  const pairs: Pair[] = [];
  let searches = 0;
  for (const start of starts) {
    const banner = text.slice(start, start + (start === 0 ? HEAD_LENGTH : BANNER_LENGTH)).replaceAll('\r', '');
    const [, title, version] = NAME_AND_VERSION.exec(banner) ?? [];
    if (title) pairs.push([packageName(title.toLowerCase(), banner), version]);
    const isLodash = /^@license[\s*]{1,9}Lodash (<https:\/\/)?lodash\.com/.test(banner);
    if (isLodash && searches++ < MAX_VERSION_SEARCHES) {
      const constant = VERSION_CONSTANT.exec(text.slice(start, start + VERSION_SEARCH_LENGTH));
      pairs.push(['lodash', constant?.[1] ?? constant?.[2]]);
    }
  }
  return pairs;
}
