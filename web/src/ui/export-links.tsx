import { Download } from 'lucide-react';
import type { ReactNode } from 'react';
import { type QueryValues, withQuery } from '../api/client';

/** Plain links, so that the browser streams an export of any size to disk. */
export function ExportLinks({ path, query }: { path: string; query?: QueryValues }): ReactNode {
  return ['csv', 'json'].map((format) => (
    <a key={format} className="button" href={withQuery(path, { ...query, format })} download>
      <Download size={15} aria-hidden /> Export {format.toUpperCase()}
    </a>
  ));
}
