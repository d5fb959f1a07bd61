import { ChevronLeft, ChevronRight } from 'lucide-react';
import type { ReactNode } from 'react';
import { Button } from './button';
import { Untrusted } from './text';

export interface Column<Row> {
  readonly title: string;
  /** A string is shown as untrusted text. */
  cell(row: Row): ReactNode;
  /** `actions` has no visible title. `minor` is left out on a narrow screen. */
  readonly look?: 'number' | 'actions' | 'minor' | 'nowrap';
}

const contentOf = (cell: ReactNode): ReactNode => (typeof cell === 'string' ? <Untrusted text={cell} /> : cell);

function keyOf(row: unknown, index: number): string {
  const { id, runId, name } = row as Record<string, unknown>;
  return String(id ?? runId ?? `${index} ${name}`);
}

interface TableProps<Row> {
  readonly label: string;
  readonly columns: readonly Column<Row>[];
  readonly rows: readonly Row[];
}

export function Table<Row>({ label, columns, rows }: TableProps<Row>): ReactNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it
    <div className="table-scroll" tabIndex={0}>
      <table aria-label={label}>
        <thead>
          <tr>
            {columns.map(({ title, look }) => (
              <th key={title} scope="col" className={look}>
                <span className={look === 'actions' ? 'visually-hidden' : undefined}>{title}</span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr key={keyOf(row, index)}>
              {columns.map(({ title, cell, look }) => (
                <td key={title} className={look}>
                  {contentOf(cell(row))}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

interface PagerProps {
  readonly summary: string;
  /** Absent at that end of the list. */
  readonly onPrevious: (() => void) | undefined;
  readonly onNext: (() => void) | undefined;
}

export function Pager({ summary, onPrevious, onNext }: PagerProps): ReactNode {
  return (
    <div className="pager">
      <span className="muted">{summary}</span>
      <Button iconOnly icon={ChevronLeft} label="Previous page" disabled={!onPrevious} onClick={onPrevious} />
      <Button iconOnly icon={ChevronRight} label="Next page" disabled={!onNext} onClick={onNext} />
    </div>
  );
}
