// A list's filters, order and page live in the address, so that Back and a shared link both work.
import { type ReactNode, useEffect, useState } from 'react';
import { useSearchParams } from 'wouter';
import type { QueryValues } from '../api/client';
import { type Choice, choiceOf } from './forms/field-spec';

const TYPING_PAUSE_MS = 300;

export interface Filter {
  /** The query parameter, here and in the API. */
  readonly name: string;
  readonly label: string;
  readonly choices?: readonly (Choice | string)[];
  /** What the list holds when nothing is chosen. Default: any. */
  readonly unset?: string;
  /** A day in the user's time zone, whose start or end bounds the list. */
  readonly day?: 'start' | 'end';
}

/** Changing anything but the page goes back to the first one. */
export function useAddress(): [URLSearchParams, (name: string, value: string) => void] {
  const [search, setSearch] = useSearchParams();
  const set = (name: string, value: string): void => {
    const next = new URLSearchParams(location.search);
    next.delete('page');
    if (value) next.set(name, value);
    else next.delete(name);
    setSearch(next, { replace: true });
  };
  return [search, set];
}

export function queryOf(filters: readonly Filter[], search: URLSearchParams): QueryValues {
  const entries = filters.map(({ name, day }) => {
    const value = search.get(name);
    if (!day || !value) return [name, value];
    return [name, new Date(`${value}T${day === 'start' ? '00:00' : '23:59:59.999'}`).toJSON()];
  });
  return Object.fromEntries(entries);
}

function SearchBox({ name, label }: Filter): ReactNode {
  const [search, set] = useAddress();
  const applied = search.get(name) ?? '';
  const [typed, setTyped] = useState<string>();
  const apply = (): void => {
    if (typed !== undefined) set(name, typed);
    setTyped(undefined);
  };
  useEffect(() => {
    if (typed === undefined) return undefined;
    const timer = setTimeout(apply, TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  });
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      value={typed ?? applied}
      onChange={({ target }) => setTyped(target.value)}
      // A bulk action or an export that is pressed during the pause must follow what is typed.
      onBlur={apply}
    />
  );
}

function FilterControl(filter: Filter): ReactNode {
  const { name, label, choices, day } = filter;
  const [search, set] = useAddress();
  const value = search.get(name) ?? '';
  if (day) {
    return (
      <label className="row muted">
        {label} <input type="date" value={value} onChange={({ target }) => set(name, target.value)} />
      </label>
    );
  }
  if (!choices) return <SearchBox {...filter} />;
  return (
    <select aria-label={label} value={value} onChange={({ target }) => set(name, target.value)}>
      <option value="">{filter.unset ?? `Any ${label.toLowerCase()}`}</option>
      {choices.map(choiceOf).map((choice) => (
        <option key={choice.value} value={choice.value}>
          {choice.label}
        </option>
      ))}
    </select>
  );
}

export function FilterBar({ filters }: { filters: readonly Filter[] }): ReactNode {
  if (filters.length === 0) return null;
  return (
    <div className="filter-bar">
      {filters.map((filter) => (
        <FilterControl key={filter.name} {...filter} />
      ))}
    </div>
  );
}

export const SEARCH_FILTER: Filter = { name: 'search', label: 'Search' };

export const DAY_FILTERS: readonly Filter[] = [
  { name: 'from', label: 'From', day: 'start' },
  { name: 'to', label: 'To', day: 'end' },
];
