import { Link } from 'wouter';
import type { FileView } from '../../api/types';
import { Status } from '../../ui/badge';
import type { Column } from '../../ui/table';
import { NONE, Untrusted } from '../../ui/text';
import { FileActions } from './file-actions';
import { nameInPath } from './message-list';

export const fileColumnsWith = (...own: Column<FileView>[]): Column<FileView>[] => [
  {
    title: 'File',
    sort: 'filename',
    cell: ({ filename, scan_id }) => {
      const name = <Untrusted text={filename} />;
      return scan_id ? <Link href={`/history/${scan_id}`}>{name}</Link> : name;
    },
  },
  {
    title: 'From',
    sort: 'source',
    cell: ({ origin, source }) => (origin === 'transfer' ? nameInPath(source) : <Untrusted text={source} />),
  },
  { title: 'To', sort: 'dest', look: 'minor', cell: ({ dest }) => (dest ? nameInPath(dest) : NONE) },
  {
    title: 'Verdict',
    sort: 'threat_level',
    cell: ({ threat_level }) => (threat_level ? <Status value={threat_level} /> : NONE),
  },
  ...own,
  { title: 'Actions', look: 'actions', cell: (file) => <FileActions file={file} /> },
];
