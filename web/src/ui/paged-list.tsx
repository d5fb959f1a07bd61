import type { ReactNode } from 'react';
import { parseSort, searchAndSort } from '../../../src/base/text-order';
import { type QueryValues, withQuery } from '../api/client';
import { useApi } from '../api/queries';
import { type Filter, FilterBar, queryOf, SEARCH_FILTER, useAddress } from './filters';
import { formatCount, humanise } from './format';
import { Empty, Loaded } from './states';
import { type Column, Pager, Table } from './table';

const PAGE_SIZE = 24;
const NO_MATCH = <Empty title="Nothing matches">Try other filters.</Empty>;

export interface Collection {
  readonly path: string;
  /** The key under which the answer lists its items. */
  readonly plural: string;
  readonly query?: QueryValues;
  /** Every list also has a search box. */
  readonly filters?: readonly Filter[];
  readonly refreshMs?: number;
  /** A title, and what to do about it. */
  readonly empty: readonly [string, ReactNode];
}

/** One of the API's collections, a page at a time. */
export function PagedList<Row>(props: Collection & { children(rows: Row[]): ReactNode }): ReactNode {
  const { path, plural, query, filters: own = [], refreshMs, empty, children } = props;
  const filters = own.some(({ name }) => name === SEARCH_FILTER.name) ? own : [SEARCH_FILTER, ...own];
  const [search, set] = useAddress();
  const page = Math.max(1, Math.trunc(Number(search.get('page'))) || 1);
  const chosen = queryOf(filters, search);
  const url = withQuery(path, { ...chosen, ...query, page, limit: PAGE_SIZE });
  const list = useApi<Record<string, unknown>>(url, { refreshMs, keepPrevious: true });

  const show = (answer: Record<string, unknown>): ReactNode => {
    const rows = answer[plural] as Row[];
    const total = Number(answer.total ?? rows.length);
    if (total === 0 && Object.values(chosen).some(Boolean)) return NO_MATCH;
    if (total === 0) return <Empty title={empty[0]}>{empty[1]}</Empty>;
    const skipped = (page - 1) * PAGE_SIZE;
    const lastPage = Math.ceil(total / PAGE_SIZE);
    const range = rows.length > 0 ? `${formatCount(skipped + 1)}–${formatCount(skipped + rows.length)}` : 'None';
    return (
      <>
        {rows.length > 0 ? children(rows) : <Empty title="This page is past the end of the list" />}
        {(lastPage > 1 || page > 1) && (
          <Pager
            summary={`${range} of ${formatCount(total)}`}
            onPrevious={page > 1 ? () => set('page', String(Math.min(page - 1, lastPage))) : undefined}
            onNext={page < lastPage ? () => set('page', String(page + 1)) : undefined}
          />
        )}
      </>
    );
  };
  return (
    <>
      <FilterBar filters={filters} />
      <Loaded query={list}>{show}</Loaded>
    </>
  );
}

/** The order in the address, if one of the columns has it. */
function useSorting<Row>(columns: readonly Column<Row>[]): { sort: string | undefined; onSort(sort: string): void } {
  const [search, set] = useAddress();
  const sort = search.get('sort') ?? '';
  const isKnown = columns.some((column) => column.sort && parseSort(column.sort).field === parseSort(sort).field);
  return { sort: isKnown ? sort : undefined, onSort: (next) => set('sort', next) };
}

export function PagedTable<Row>({
  columns,
  ...collection
}: Collection & { columns: readonly Column<Row>[] }): ReactNode {
  const sorting = useSorting(columns);
  return (
    <PagedList<Row> {...collection} query={{ ...collection.query, sort: sorting.sort }}>
      {(rows) => <Table label={humanise(collection.plural)} columns={columns} rows={rows} {...sorting} />}
    </PagedList>
  );
}

/** For a list that the API answers whole. */
export function WholeTable<Row>(props: {
  label: string;
  columns: readonly Column<Row>[];
  rows: readonly Row[];
}): ReactNode {
  const sorting = useSorting(props.columns);
  const [search] = useAddress();
  const rows = searchAndSort(props.rows, { search: search.get(SEARCH_FILTER.name) ?? '', sort: sorting.sort });
  return (
    <>
      <FilterBar filters={[SEARCH_FILTER]} />
      {rows.length > 0 ? <Table {...props} rows={rows} {...sorting} /> : NO_MATCH}
    </>
  );
}
