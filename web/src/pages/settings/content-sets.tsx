// Imported rules, feeds, advisories and models, and the report of an import.

import { Trash2, Undo2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useCaller } from '../../api/caller';
import { call, upload } from '../../api/client';
import { useApi } from '../../api/queries';
import type { ContentList, ContentSet, ImportOutcome } from '../../api/types';
import { DropZone, UploadProgress } from '../../ui/drop-zone';
import { counted, formatCount, formatTime } from '../../ui/format';
import { ConfirmButton } from '../../ui/forms/form-dialog';
import { Card } from '../../ui/layout';
import { WholeTable } from '../../ui/paged-list';
import { Empty, Loaded, Notice } from '../../ui/states';
import type { Column } from '../../ui/table';
import { CodeBlock, Time, Untrusted } from '../../ui/text';
import { useUploads } from '../../ui/use-uploads';

const skippedLines = (skipped: ContentSet['skipped'] = {}): string[] =>
  Object.entries(skipped).map(([reason, count]) => `${formatCount(count)} skipped: ${reason}`);

function Skipped({ set: { skipped = {} } }: { set: ContentSet }): ReactNode {
  const total = Object.values(skipped).reduce((sum, count) => sum + count, 0);
  if (total === 0) return 'None';
  return (
    <details>
      <summary>{formatCount(total)}</summary>
      <CodeBlock text={skippedLines(skipped).join('\n')} />
    </details>
  );
}

const COLUMNS: Column<ContentSet>[] = [
  { title: 'Name', sort: 'name', cell: ({ name }) => name },
  { title: 'Kind', sort: 'kind', cell: ({ kind }) => kind },
  { title: 'Engine', sort: 'engine', cell: ({ engine }) => engine },
  { title: 'Entries', sort: '-entries', look: 'number', cell: ({ entries }) => formatCount(entries) },
  { title: 'Skipped', cell: (set) => <Skipped set={set} /> },
  { title: 'Signed by', sort: 'signedBy', cell: ({ signedBy }) => signedBy?.slice(0, 16) ?? 'Unsigned' },
  { title: 'Imported', sort: '-importedAt', cell: ({ importedAt }) => <Time value={importedAt} /> },
];
const ACTIONS: Column<ContentSet> = {
  title: 'Actions',
  look: 'actions',
  cell: ({ id, name }) => (
    <ConfirmButton
      iconOnly
      icon={Trash2}
      label={`Remove ${name}`}
      verb="Remove"
      action={() => call('DELETE', `/api/content/${encodeURIComponent(id)}`)}
    >
      Scans will no longer use it.
    </ConfirmButton>
  ),
};

function SetReport({
  set: { kind, engine, entries, problems, skipped, notes },
}: {
  set: ImportOutcome['sets'][number];
}): ReactNode {
  const lines = [
    ...notes,
    ...skippedLines(skipped),
    ...problems.map(({ file, line, message }) => `${file}${line ? `:${line}` : ''}: ${message}`),
  ];
  return (
    <>
      <Notice tone={problems.length > 0 ? 'warn' : 'good'}>
        {`${formatCount(entries)} imported as ${kind} for ${engine}, with ${counted(problems.length, 'problem')}.`}
      </Notice>
      {lines.length > 0 && <CodeBlock text={lines.join('\n')} />}
    </>
  );
}

function ImportReport({ outcome }: { outcome: ImportOutcome }): ReactNode {
  const { sets, replaced, ignored, ignoredCount, bundle } = outcome;
  return (
    <>
      {bundle && (
        <p>
          A bundle signed by {bundle.key.name}, <Time value={bundle.createdAt} />.
          {bundle.removed.length > 0 && ` It removed ${bundle.removed.join(', ')}.`}
        </p>
      )}
      {sets.map((set) => (
        <SetReport key={set.id} set={set} />
      ))}
      {replaced && <p>It replaced the earlier content of this name.</p>}
      {ignoredCount > 0 && (
        <details>
          <summary>{counted(ignoredCount, 'file')} that no engine takes</summary>
          <CodeBlock text={ignored.join('\n')} />
        </details>
      )}
    </>
  );
}

function Importer(): ReactNode {
  const [uploads, start] = useUploads<ImportOutcome>();
  const [isAllowList, setAllowList] = useState(false);
  const importFiles = (files: File[]): void => {
    const fields = { kind: isAllowList ? 'allow-list' : undefined };
    for (const file of files) start(file.name, (onProgress) => upload('/api/content', file, fields, onProgress));
    // Left ticked, it would turn the next list of malware into an allow-list.
    setAllowList(false);
  };
  return (
    <>
      <Card title="Import">
        <DropZone
          label="Drop rules, feeds, advisories or models here"
          hint="Files, archives or signed bundles. They are told apart by content, and used without a restart."
          onFiles={importFiles}
        />
        <label className="check">
          <input type="checkbox" checked={isAllowList} onChange={({ target }) => setAllowList(target.checked)} />
          These are hashes of known good files
        </label>
      </Card>
      {uploads.map(({ id, name, sent, answer, error }) => (
        <Card key={id} title={`Import report: ${name}`}>
          {!answer && !error && <UploadProgress sent={sent} working="Importing…" />}
          {error && <Notice tone="bad">{error}</Notice>}
          {answer && <ImportReport outcome={answer} />}
        </Card>
      ))}
    </>
  );
}

function RollBackButton({ generation, rollback }: ContentList): ReactNode {
  if (!rollback) return null;
  const linesOf = (verb: string, sets: readonly ContentSet[]): ReactNode =>
    sets.map(({ id, name, kind, entries, importedAt }) => (
      <span key={id} className="line">
        <strong>{verb}</strong> <Untrusted text={name} />
        <span className="line hint">{`${kind} · ${formatCount(entries)} ${entries === 1 ? 'entry' : 'entries'} · imported ${formatTime(importedAt)}`}</span>
      </span>
    ));
  return (
    <ConfirmButton
      icon={Undo2}
      label="Roll back"
      verb="Roll back"
      action={() => call('POST', `/api/content/rollback?generation=${generation}`)}
    >
      This undoes the last import or removal, for every account.
      {linesOf('Removes', rollback.removed)}
      {linesOf('Brings back', rollback.restored)}
    </ConfirmButton>
  );
}

export function ContentSets(): ReactNode {
  const { operator } = useCaller();
  const query = useApi<ContentList>('/api/content');
  const rollBack = operator && query.data && <RollBackButton {...query.data} />;
  return (
    <>
      {operator && <Importer />}
      <Card flush title="Imported content" actions={rollBack}>
        <Loaded query={query}>
          {({ content }) =>
            content.length > 0 ? (
              <WholeTable
                label="Imported content"
                rows={content}
                columns={operator ? [...COLUMNS, ACTIONS] : COLUMNS}
              />
            ) : (
              <Empty title="Nothing is imported">Scans use only the starter rules.</Empty>
            )
          }
        </Loaded>
      </Card>
    </>
  );
}
