import { type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import { type QueryValues, withQuery } from '../../api/client';
import { LIVE_MS, useApi } from '../../api/queries';
import type { Message } from '../../api/types';
import { Status, Tags } from '../../ui/badge';
import { Empty, Loaded } from '../../ui/states';
import { type Column, Pager, Table } from '../../ui/table';
import { JsonPreview, NONE, Time } from '../../ui/text';

const PAGE_SIZE = 20;

/** The name in `<account>:<region>:<kind>:<name>`. A name may hold colons itself. */
export function nameInPath(resourcePath: string): string {
  const [, , kind, ...name] = resourcePath.split(':');
  return kind === 'entity' ? name.join(':') : `${name.join(':')} (${kind})`;
}

const COLUMNS: Column<Message>[] = [
  { title: 'Received', sort: '-received_at', cell: (message) => <Time value={message.received_at} /> },
  { title: 'From', cell: ({ source }) => nameInPath(source) },
  { title: 'To', cell: ({ dest }) => (dest ? nameInPath(dest) : NONE) },
  { title: 'Tags', look: 'minor', cell: ({ tags }) => <Tags values={tags} /> },
  { title: 'Validation', cell: (message) => <Status value={message.validation_status} /> },
  { title: 'Data', cell: ({ data }) => <JsonPreview value={data} /> },
  {
    title: 'Delivery',
    look: 'actions',
    cell: ({ id, dest, tags }) => (dest || tags.length > 0) && <Link href={`/messages/${id}`}>Delivery</Link>,
  },
];

/** Messages are paged by cursor, so going back means remembering the cursors passed. */
export function MessageList({ path, query }: { path: string; query?: QueryValues }): ReactNode {
  const [cursors, setCursors] = useState<number[]>([]);
  const [sort, setSort] = useState('-received_at');
  const reverse = (next: string): void => {
    setSort(next || '-received_at');
    setCursors([]);
  };
  const page = useApi<{ messages: Message[]; next_cursor: number | null }>(
    withQuery(path, { ...query, sort, limit: PAGE_SIZE, offset: cursors.at(-1) }),
    { keepPrevious: true, refreshMs: LIVE_MS },
  );
  return (
    <Loaded query={page}>
      {({ messages, next_cursor: next }) => (
        <>
          {messages.length > 0 ? (
            <Table label="Messages" columns={COLUMNS} rows={messages} sort={sort} onSort={reverse} />
          ) : (
            <Empty title="No messages" />
          )}
          {(next !== null || cursors.length > 0) && (
            <Pager
              summary={`Page ${cursors.length + 1}`}
              onPrevious={cursors.length > 0 ? () => setCursors(cursors.slice(0, -1)) : undefined}
              onNext={next === null ? undefined : () => setCursors([...new Set([...cursors, next])])}
            />
          )}
        </>
      )}
    </Loaded>
  );
}
