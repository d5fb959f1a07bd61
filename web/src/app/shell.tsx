import { Menu } from 'lucide-react';
import { type ReactNode, Suspense, useEffect, useRef, useState } from 'react';
import { Link, Route, Switch, useLocation } from 'wouter';
import { useCan } from '../api/caller';
import { Button } from '../ui/button';
import { Page } from '../ui/layout';
import { Empty, Loading } from '../ui/states';
import { Toasts } from '../ui/toasts';
import { ErrorBoundary } from './error-boundary';
import { DETAIL_PAGES, SECTIONS } from './pages';
import { UserMenu } from './user-menu';

function Navigation({ current }: { current: string }): ReactNode {
  const can = useCan();
  return SECTIONS.map(({ title, pages }) => {
    const allowed = pages.filter(({ access }) => can(access));
    if (allowed.length === 0) return null;
    return (
      <div key={title} className="nav-section">
        {title && <p>{title}</p>}
        {allowed.map(({ path, label, icon: Icon }) => (
          <Link
            key={path}
            href={path}
            aria-current={current === path || current.startsWith(`${path}/`) ? 'page' : undefined}
          >
            <Icon size={16} aria-hidden /> {label}
          </Link>
        ))}
      </div>
    );
  });
}

function NotFound(): ReactNode {
  return (
    <Page title="Page not found">
      <Empty title="Nothing is at this address">
        <Link href="/">Go to the overview</Link>
      </Empty>
    </Page>
  );
}

export function Shell(): ReactNode {
  const [path] = useLocation();
  const [isMenuOpen, setMenuOpen] = useState(false);
  const main = useRef<HTMLElement>(null);
  const shownPath = useRef(path);
  // As after a real page load, the keyboard starts again at the top of the new content.
  useEffect(() => {
    if (shownPath.current === path) return;
    shownPath.current = path;
    setMenuOpen(false);
    main.current?.focus();
    scrollTo(0, 0);
  }, [path]);

  return (
    <div className="shell" data-menu-open={isMenuOpen}>
      <header className="top-bar">
        <a className="skip-link" href="#main">
          Skip to content
        </a>
        <span className="menu-toggle">
          <Button
            iconOnly
            icon={Menu}
            label="Menu"
            aria-expanded={isMenuOpen}
            onClick={() => setMenuOpen(!isMenuOpen)}
          />
        </span>
        <Link href="/" className="brand">
          <img src="/logo.svg" alt="" width={26} height={26} /> Sallyport
        </Link>
        <UserMenu />
      </header>
      <nav className="sidebar" aria-label="Main">
        <Navigation current={path} />
      </nav>
      <main id="main" ref={main} tabIndex={-1}>
        <ErrorBoundary key={path}>
          <Suspense fallback={<Loading />}>
            <Switch>
              {[...SECTIONS.flatMap(({ pages }) => pages), ...DETAIL_PAGES].map((page) => (
                <Route key={page.path} path={page.path} component={page.component} />
              ))}
              <Route component={NotFound} />
            </Switch>
          </Suspense>
        </ErrorBoundary>
      </main>
      <Toasts />
    </div>
  );
}
