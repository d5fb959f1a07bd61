// A chart for each numeric field of a device, with a line for each device that it is compared with.
import { keepPreviousData, useQueries, useQuery } from '@tanstack/react-query';
import { Download } from 'lucide-react';
import type { ReactNode } from 'react';
import { call, request, withQuery } from '../../api/client';
import { LIVE_MS, useApi } from '../../api/queries';
import type { Entity, Point } from '../../api/types';
import type { Tone } from '../../ui/badge';
import { ActionButton } from '../../ui/button';
import { saveFile } from '../../ui/download';
import { Field } from '../../ui/forms/fields';
import { Card } from '../../ui/layout';
import { Empty, Loaded } from '../../ui/states';
import { Untrusted, visible } from '../../ui/text';
import { type Line, type Span, TimeChart } from '../../ui/time-chart';
import { ChartControls } from './chart-controls';
import { type ChartView, moved, spanOf, timesOf, useChartView } from './chart-view';

const LINE_TONES: readonly Tone[] = ['info', 'risk', 'good', 'odd', 'bad', 'warn', 'neutral'];
const FIRST_FIELDS = 4;
/** As many as one export takes. */
const MAX_FIELDS = 20;
const REFRESH_MS = 5000;

async function readLines(devices: readonly Entity[], field: string, view: ChartView): Promise<[Span, Line[]]> {
  const { from, to } = spanOf(view);
  const lines = await Promise.all(
    devices.map(async ({ id, name }, index) => {
      const path = withQuery(`/api/entities/${id}/series`, { field, ...timesOf(view) });
      const { points } = await call<{ points: Point[] }>('GET', path);
      const tone = LINE_TONES[index] as Tone;
      return { name, tone, points: points.map((point) => ({ ...point, at: Date.parse(point.time) })) };
    }),
  );
  // The server's clock may be ahead of the browser's.
  return [{ from, to: Math.max(to, ...lines.map(({ points }) => points.at(-1)?.at ?? to)) }, lines];
}

async function saveCsv(devices: readonly Entity[], fields: readonly string[], view: ChartView): Promise<void> {
  const names = new URLSearchParams([
    ...devices.map(({ id }) => ['entity', id]),
    ...fields.map((one) => ['field', one]),
  ]);
  const response = await request('GET', `${withQuery('/api/series/export', timesOf(view))}&${names}`);
  saveFile(`${devices[0]?.name}-readings.csv`, await response.blob());
}

function FieldChart({ devices, field }: { devices: readonly Entity[]; field: string }): ReactNode {
  const [view, change] = useChartView();
  const query = useQuery({
    queryKey: ['series', devices.map(({ id }) => id), field, view.range, view.zoom],
    queryFn: () => readLines(devices, field, view),
    refetchInterval: view.zoom ? false : REFRESH_MS,
    placeholderData: keepPreviousData,
  });
  return (
    <div className="stack tight">
      <h3>
        <Untrusted text={field} />
      </h3>
      <Loaded query={query}>
        {([span, lines]) => (
          <TimeChart label={visible(field)} span={span} lines={lines} onZoom={(to) => change({ zoom: moved(to, 1) })} />
        )}
      </Loaded>
    </div>
  );
}

export function Readings({ device }: { device: Entity }): ReactNode {
  const [view, change] = useChartView();
  const query = useApi<{ fields: string[] }>(`/api/entities/${device.id}/fields`, { refreshMs: LIVE_MS });
  const others = useQueries({
    queries: [...new Set(view.compared)]
      .filter((id) => id !== device.id)
      .map((id) => {
        const path = `/api/entities/${encodeURIComponent(id)}`;
        return { queryKey: [path], queryFn: () => call<Entity>('GET', path) };
      }),
  });
  const devices = [device, ...others.flatMap(({ data }) => data ?? [])].slice(0, LINE_TONES.length);
  const known = query.data?.fields ?? [];
  const shown = (view.fields ?? known.slice(0, FIRST_FIELDS)).filter(Boolean).slice(0, MAX_FIELDS);
  const choices = [...new Set([...known, ...shown])].map((value) => ({ value, label: visible(value) }));
  const download = shown.length > 0 && (
    <ActionButton icon={Download} label="Download CSV" action={() => saveCsv(devices, shown, view)} />
  );
  return (
    <Card flush title="Readings" actions={download}>
      <Loaded query={query}>
        {() =>
          choices.length === 0 ? (
            <Empty title="No readings yet">The numbers that the device publishes are charted here.</Empty>
          ) : (
            <>
              <ChartControls view={view} devices={devices} maxDevices={LINE_TONES.length} change={change} />
              <div className="card-body stack readings">
                <Field
                  spec={{ name: 'fields', label: 'Fields', kind: 'choices', choices }}
                  value={shown}
                  onChange={(fields) => change({ fields: (fields as string[]).slice(-MAX_FIELDS) })}
                />
                <div className="chart-grid">
                  {shown.map((field) => (
                    <FieldChart key={field} devices={devices} field={field} />
                  ))}
                </div>
              </div>
            </>
          )
        }
      </Loaded>
    </Card>
  );
}
