import { compareLists, compareNumbers, compareReleases, compareText, isNumber } from './order.js';

const VERSION = new RegExp(
  [
    String.raw`^v?(?:(?<epoch>\d+)!)?(?<release>\d+(?:\.\d+)*)`,
    String.raw`(?:[-_.]?(?<phase>alpha|a|beta|b|preview|pre|c|rc)[-_.]?(?<pre>\d*))?`,
    String.raw`(?:-(?<barePost>\d+)|[-_.]?(?:post|rev|r)[-_.]?(?<post>\d*))?`,
    String.raw`(?:[-_.]?dev[-_.]?(?<dev>\d*))?(?:\+(?<local>.+))?`,
  ].join(''),
);
const PHASES = { development: 0, alpha: 1, beta: 2, candidate: 3, final: 4 };

interface Version {
  readonly epoch: string;
  readonly release: string;
  /** Phase, pre-release, post-release and development numbers, in order of weight. */
  readonly suffix: readonly number[];
  readonly local: readonly string[];
}

function phaseOf(name: string | undefined, isOnlyDevelopment: boolean): number {
  if (name === undefined) return isOnlyDevelopment ? PHASES.development : PHASES.final;
  if (name.startsWith('a')) return PHASES.alpha;
  return name.startsWith('b') ? PHASES.beta : PHASES.candidate;
}

function parse(text: string): Version {
  const groups: Record<string, string | undefined> = VERSION.exec(text.toLowerCase())?.groups ?? {};
  const { epoch = '0', release = '0', phase, pre = 0, barePost, post = barePost, dev, local } = groups;
  const phaseRank = phaseOf(phase, dev !== undefined && post === undefined);
  const suffix = [phaseRank, Number(pre), Number(post ?? -1), Number(dev ?? Number.MAX_SAFE_INTEGER)];
  return { epoch, release, suffix, local: local?.split(/[-_.]/) ?? [] };
}

function compareLocal(one: string | undefined, other: string | undefined): number {
  if (one === undefined || other === undefined) return one === undefined ? -1 : 1;
  if (isNumber(one) && isNumber(other)) return compareNumbers(one, other);
  return Number(isNumber(one)) - Number(isNumber(other)) || compareText(one, other);
}

export function comparePep440(one: string, other: string): number {
  const left = parse(one);
  const right = parse(other);
  return (
    compareNumbers(left.epoch, right.epoch) ||
    compareReleases(left.release, right.release) ||
    compareLists(left.suffix, right.suffix, (first = 0, second = 0) => first - second) ||
    compareLists(left.local, right.local, compareLocal)
  );
}
