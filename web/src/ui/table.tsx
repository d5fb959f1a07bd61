import { ArrowDown, ArrowUp, ChevronLeft, ChevronRight, ChevronsUpDown } from 'lucide-react';
import type { ReactNode } from 'react';
import { parseSort } from '../../../src/base/text-order';
import { Button } from './button';
import { Untrusted } from './text';

export interface Column<Row> {
  readonly title: string;
  /** A string is shown as untrusted text. */
  cell(row: Row): ReactNode;
  /** `actions` has no visible title. `minor` is left out on a narrow screen. */
  readonly look?: 'number' | 'actions' | 'minor' | 'nowrap';
  /** The field that a click on the title sorts by. With `-` in front, the first click descends. */
  readonly sort?: string;
}

const contentOf = (cell: ReactNode): ReactNode => (typeof cell === 'string' ? <Untrusted text={cell} /> : cell);

function keyOf(row: unknown, index: number): string {
  const { id, runId, name } = row as Record<string, unknown>;
  return String(id ?? runId ?? `${index} ${name}`);
}

interface Sorting {
  /** As the API takes it. */
  readonly sort: string | undefined;
  onSort(sort: string): void;
}

function Heading<Row>({ column, sort = '', onSort }: Sorting & { column: Column<Row> }): ReactNode {
  const { title, look } = column;
  if (!column.sort) {
    return (
      <th scope="col" className={look}>
        <span className={look === 'actions' ? 'visually-hidden' : undefined}>{title}</span>
      </th>
    );
  }
  const { field, isDescending } = parseSort(sort);
  const isSorted = field === parseSort(column.sort).field;
  const [direction, Arrow, reversed] = isDescending
    ? (['descending', ArrowDown, field] as const)
    : (['ascending', ArrowUp, `-${field}`] as const);
  // The third click goes back to the list's own order.
  const next = isSorted ? (sort === column.sort ? reversed : '') : column.sort;
  const Icon = isSorted ? Arrow : ChevronsUpDown;
  return (
    <th scope="col" className={look} aria-sort={isSorted ? direction : undefined}>
      <button type="button" className="sort" onClick={() => onSort(next)}>
        {title} <Icon size={12} aria-hidden />
      </button>
    </th>
  );
}

interface TableProps<Row> extends Sorting {
  readonly label: string;
  readonly columns: readonly Column<Row>[];
  readonly rows: readonly Row[];
}

export function Table<Row>({ label, columns, rows, ...sorting }: TableProps<Row>): ReactNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it
    <div className="table-scroll" tabIndex={0}>
      <table aria-label={label}>
        <thead>
          <tr>
            {columns.map((column) => (
              <Heading key={column.title} column={column} {...sorting} />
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
