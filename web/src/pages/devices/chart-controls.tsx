import { ChevronLeft, ChevronRight, X, ZoomIn, ZoomOut } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { withQuery } from '../../api/client';
import { useApi } from '../../api/queries';
import type { Entity } from '../../api/types';
import { Button } from '../../ui/button';
import { formatTime } from '../../ui/format';
import { visible } from '../../ui/text';
import { type ChartView, moved, RANGES, spanOf } from './chart-view';

const SUGGESTIONS = 100;

const MOVES = [
  { label: 'Earlier', icon: ChevronLeft, stretch: 1, shift: -0.5 },
  { label: 'Zoom out', icon: ZoomOut, stretch: 2, shift: 0 },
  { label: 'Zoom in', icon: ZoomIn, stretch: 0.5, shift: 0 },
  { label: 'Later', icon: ChevronRight, stretch: 1, shift: 0.5 },
];

interface ControlsProps {
  readonly view: ChartView;
  /** The page's own device comes first. */
  readonly devices: readonly Entity[];
  readonly maxDevices: number;
  change(changes: Partial<ChartView>): void;
}

function Comparison({ view, devices, maxDevices, change }: ControlsProps): ReactNode {
  const [search, setSearch] = useState('');
  const path = withQuery('/api/entities', { search, limit: SUGGESTIONS });
  const found = useApi<{ entities: Entity[]; total: number }>(path, { keepPrevious: true }).data;
  const others = found?.entities.filter(({ id }) => !devices.some((device) => device.id === id)) ?? [];
  const without = (id: string): string[] => view.compared.filter((other) => other !== id);
  return (
    <>
      {(search || (found?.total ?? 0) > SUGGESTIONS) && (
        <input
          type="search"
          aria-label="Find a device to compare"
          placeholder="Find a device to compare"
          value={search}
          onChange={({ target }) => setSearch(target.value)}
        />
      )}
      <select
        aria-label="Compare with"
        value=""
        disabled={devices.length >= maxDevices}
        onChange={({ target }) => change({ compared: [...view.compared, target.value] })}
      >
        <option value="">Compare with…</option>
        {others.map(({ id, name }) => (
          <option key={id} value={id}>
            {visible(name)}
          </option>
        ))}
      </select>
      {devices.slice(1).map(({ id, name }) => (
        <Button
          key={id}
          icon={X}
          label={visible(name)}
          aria-label={`Stop comparing with ${visible(name)}`}
          onClick={() => change({ compared: without(id) })}
        />
      ))}
    </>
  );
}

export function ChartControls(props: ControlsProps): ReactNode {
  const { view, change } = props;
  const { zoom } = view;
  return (
    <div className="filter-bar chart-controls">
      <select
        aria-label="Time range"
        value={zoom ? '' : view.range}
        onChange={({ target }) => change({ range: target.value as ChartView['range'], zoom: undefined })}
      >
        {zoom && <option value="">{[zoom.from, zoom.to].map(formatTime).join(' to ')}</option>}
        {Object.entries(RANGES).map(([value, { label }]) => (
          <option key={value} value={value}>
            {label}
          </option>
        ))}
      </select>
      {MOVES.map(({ label, icon, stretch, shift }) => (
        <Button
          key={label}
          iconOnly
          icon={icon}
          label={label}
          disabled={shift > 0 && !zoom}
          onClick={() => change({ zoom: moved(spanOf(view), stretch, shift) })}
        />
      ))}
      {zoom && <Button label="Back to live" onClick={() => change({ zoom: undefined })} />}
      <Comparison {...props} />
    </div>
  );
}
