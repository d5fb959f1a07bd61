import type { ReactNode } from 'react';
import type { ScanResult } from '../../api/types';
import { counted } from '../../ui/format';
import { Card } from '../../ui/layout';
import { Untrusted } from '../../ui/text';

const TEXT_SCANS: Record<NonNullable<ScanResult['textScan']>, [string, string]> = {
  off: [
    'Its text was not read',
    'for prompt injection, secrets or personal data. The profile does not scan the text of files.',
  ],
  none: [
    'No text was read',
    'for prompt injection, secrets or personal data. No engine found any, and words in pictures are not read.',
  ],
  read: ['Its text was read', 'too, except any words in pictures.'],
};

function summaryOf({ incomplete, safetyScore: { coverage, enginesUsed } }: ScanResult): string {
  if (enginesUsed.length === 0) return 'Nothing was examined.';
  if (incomplete) return 'Some of it could not be examined.';
  if (coverage === 'minimal') return 'It was only compared with known threats.';
  return coverage === 'full'
    ? 'Every kind of check ran.'
    : `It was examined by ${counted(enginesUsed.length, 'engine')}.`;
}

export function Coverage({ result }: { result: ScanResult }): ReactNode {
  const { textScan, safetyScore } = result;
  const text = textScan && safetyScore.enginesUsed.length > 0 ? TEXT_SCANS[textScan] : undefined;
  return (
    <Card title="What was checked">
      <div className="stack tight">
        <p>{summaryOf(result)}</p>
        {text && (
          <p>
            <strong>{text[0]}</strong> {text[1]}
          </p>
        )}
        {safetyScore.coverageNote && (
          <p className="muted">
            <Untrusted text={safetyScore.coverageNote} />
          </p>
        )}
      </div>
    </Card>
  );
}
