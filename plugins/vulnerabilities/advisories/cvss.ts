import calculator from 'ae-cvss-calculator';

interface Scheme {
  readonly prefix: string;
  readonly baseMetrics: readonly string[];
  readonly Vector: new (vector: string) => { calculateScores(): { overall?: number } };
}

const VERSION_3_METRICS = ['AV', 'AC', 'PR', 'UI', 'S', 'C', 'I', 'A'];

/** Newest first. A version 2 vector has no prefix. */
const SCHEMES: readonly Scheme[] = [
  {
    prefix: 'CVSS:4.0/',
    baseMetrics: ['AV', 'AC', 'AT', 'PR', 'UI', 'VC', 'VI', 'VA', 'SC', 'SI', 'SA'],
    Vector: calculator.Cvss4P0,
  },
  { prefix: 'CVSS:3.1/', baseMetrics: VERSION_3_METRICS, Vector: calculator.Cvss3P1 },
  { prefix: 'CVSS:3.0/', baseMetrics: VERSION_3_METRICS, Vector: calculator.Cvss3P0 },
  { prefix: '', baseMetrics: ['AV', 'AC', 'Au', 'C', 'I', 'A'], Vector: calculator.Cvss2 },
];

function baseScore(vector: string, { prefix, baseMetrics, Vector }: Scheme): number | undefined {
  if (!vector.startsWith(prefix)) return undefined;
  const given = vector.replace(/[()\s]/g, '').split('/');
  const metrics = baseMetrics.map((name) => given.find((metric) => metric.startsWith(`${name}:`)));
  // The library scores an incomplete vector as zero.
  if (metrics.some((metric) => metric === undefined || /:(X|ND|)$/.test(metric))) return undefined;
  try {
    return new Vector(prefix + metrics.join('/')).calculateScores().overall;
  } catch {
    return undefined;
  }
}

/** The base score of the newest valid vector among `scores`, else a score given as a number, else null. */
export function cvssScore(scores: readonly string[]): number | null {
  for (const scheme of SCHEMES) {
    const computed = scores.flatMap((vector) => baseScore(vector.trim(), scheme) ?? []);
    if (computed.length > 0) return Math.max(...computed);
  }
  const plain = scores.find((score) => /^(10(\.0)?|\d(\.\d+)?)$/.test(score));
  return plain === undefined ? null : Number(plain);
}
