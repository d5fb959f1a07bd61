import { ChevronLeft } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useSearchParams } from 'wouter';
import { type Access, useCan } from '../api/caller';
import { Untrusted, visible } from './text';

interface PageProps {
  readonly title: string;
  readonly lead?: ReactNode;
  readonly parent?: { readonly href: string; readonly label: string };
  readonly actions?: ReactNode;
  readonly children: ReactNode;
}

export function Page({ title, lead, parent, actions, children }: PageProps): ReactNode {
  return (
    <div className="page">
      <title>{`${visible(title)} · Sallyport`}</title>
      <div className="page-head">
        <div>
          {parent && (
            <Link className="back" href={parent.href}>
              <ChevronLeft size={14} aria-hidden /> {parent.label}
            </Link>
          )}
          <h1>
            <Untrusted text={title} />
          </h1>
          {lead && <p className="muted">{lead}</p>}
        </div>
        <div className="row">{actions}</div>
      </div>
      {children}
    </div>
  );
}

interface CardProps {
  readonly title?: string;
  readonly actions?: ReactNode;
  /** Without padding, for a table or a list. */
  readonly flush?: boolean;
  readonly children: ReactNode;
}

export function Card({ title, actions, flush, children }: CardProps): ReactNode {
  return (
    <section className="card">
      {title && (
        <div className="card-head">
          <h2>
            <Untrusted text={title} />
          </h2>
          <div className="row">{actions}</div>
        </div>
      )}
      <div className={flush ? 'card-flush' : 'card-body'}>{children}</div>
    </section>
  );
}

/** Names and their values. Those without a value are left out. */
export function Facts({ facts }: { facts: Readonly<Record<string, ReactNode>> }): ReactNode {
  const given = Object.entries(facts).filter(([, value]) => value || value === 0);
  return (
    <dl className="facts">
      {given.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

export interface Tab {
  readonly label: string;
  readonly access?: Access;
  readonly content: ReactNode;
}

const slugOf = ({ label }: Tab): string => label.toLowerCase().replaceAll(' ', '-');

/** The choice is kept in the address, so a tab is a link. */
export function Tabs({ tabs }: { tabs: readonly Tab[] }): ReactNode {
  const [search] = useSearchParams();
  const can = useCan();
  const allowed = tabs.filter(({ access }) => can(access));
  const current = allowed.find((tab) => slugOf(tab) === search.get('tab')) ?? allowed[0];
  return (
    <>
      <nav className="tabs" aria-label="Sections">
        {allowed.map((tab) => (
          <Link
            className="tab"
            key={tab.label}
            href={`${location.pathname}?tab=${slugOf(tab)}`}
            aria-current={tab === current}
          >
            {tab.label}
          </Link>
        ))}
      </nav>
      <div key={current?.label} className="stack">
        {current?.content}
      </div>
    </>
  );
}
