import { Download } from 'lucide-react';
import { Fragment, type ReactNode, useState } from 'react';
import { type Content, type OpenApi, type Operation, useOpenApi } from '../../api/openapi';
import { Badge, type Tone } from '../../ui/badge';
import { FilterBar, useAddress } from '../../ui/filters';
import { Card, Page } from '../../ui/layout';
import { Empty, Loaded } from '../../ui/states';
import { CodeBlock } from '../../ui/text';
import { outlineOf } from './schema-outline';

/** The document lists the busiest routes first, but a reader starts with scanning. */
const FIRST_AREA = 'Scans';
const METHOD_TONES: Readonly<Record<string, Tone>> = {
  get: 'info',
  post: 'good',
  put: 'warn',
  patch: 'warn',
  delete: 'bad',
};

interface Entry extends Operation {
  readonly method: string;
  readonly path: string;
}

function Bodies({ document, title, content }: { document: OpenApi; title: string; content?: Content }): ReactNode {
  if (!content) return <h3>{title}</h3>;
  return Object.entries(content).map(([type, { schema }]) => (
    <Fragment key={type}>
      <h3>
        {title} <span className="muted">{type}</span>
      </h3>
      {schema && <CodeBlock text={outlineOf(document, schema)} />}
    </Fragment>
  ));
}

function OperationDetails({ document, entry }: { document: OpenApi; entry: Entry }): ReactNode {
  const named = entry.parameters.filter(({ name }) => name);
  const parameters = {
    properties: Object.fromEntries(named.map(({ name, schema, description }) => [name, { ...schema, description }])),
    required: named.filter(({ required }) => required).map(({ name }) => String(name)),
  };
  return (
    <div className="card-body tight">
      <p>{entry.description.replaceAll('`', '')}</p>
      {named.length > 0 && <Bodies document={document} title="Parameters" content={{ '': { schema: parameters } }} />}
      {entry.requestBody && <Bodies document={document} title="Request" content={entry.requestBody.content} />}
      {Object.entries(entry.responses).map(([status, { description, content }]) => (
        <Bodies
          key={status}
          document={document}
          title={status === 'default' ? 'Any error' : `${status} ${description}`}
          content={content}
        />
      ))}
    </div>
  );
}

function OperationRow({ document, entry }: { document: OpenApi; entry: Entry }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <details className="operation" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <Badge tone={METHOD_TONES[entry.method]}>{entry.method.toUpperCase()}</Badge>
        <code>{entry.path}</code>
        <span className="muted">{entry.summary.replaceAll('`', '')}</span>
      </summary>
      {isOpen && <OperationDetails document={document} entry={entry} />}
    </details>
  );
}

function Reference({ document }: { document: OpenApi }): ReactNode {
  const [search] = useAddress();
  const all = Object.entries(document.paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]): Entry => ({ ...operation, method, path })),
  );
  const areas = [...new Set([FIRST_AREA, ...all.flatMap(({ tags }) => tags)])];
  const words = (search.get('search') ?? '').toLowerCase();
  const area = search.get('area');
  const shown = all.filter(
    ({ tags, path, summary }) => (!area || tags.includes(area)) && `${path} ${summary}`.toLowerCase().includes(words),
  );
  return (
    <>
      <Card flush>
        <FilterBar
          filters={[
            { name: 'search', label: 'Search the routes' },
            { name: 'area', label: 'Area', choices: areas },
          ]}
        />
        {shown.length === 0 && <Empty title="No route matches" />}
      </Card>
      {areas
        .filter((name) => shown.some(({ tags }) => tags.includes(name)))
        .map((name) => (
          <Card flush key={name} title={name}>
            {shown
              .filter(({ tags }) => tags.includes(name))
              .map((entry) => (
                <OperationRow key={entry.method + entry.path} document={document} entry={entry} />
              ))}
          </Card>
        ))}
    </>
  );
}

export function ApiPage(): ReactNode {
  const query = useOpenApi();
  const download = (
    <a className="button" href="/openapi.json" download>
      <Download size={15} aria-hidden /> openapi.json
    </a>
  );
  return (
    <Page
      title="API reference"
      lead={
        <>
          Send a key with each call, as <code>Authorization: Bearer KEY</code>.
        </>
      }
      actions={download}
    >
      <Loaded query={query}>{(document) => <Reference document={document} />}</Loaded>
    </Page>
  );
}
