import { UploadCloud } from 'lucide-react';
import { type DragEvent, type ReactNode, useEffect, useState } from 'react';

interface DropZoneProps {
  readonly label: string;
  readonly hint: string;
  onFiles(files: File[]): void;
}

export function DropZone({ label, hint, onFiles }: DropZoneProps): ReactNode {
  const [isOver, setOver] = useState(false);
  // A file that misses the zone must not be opened by the browser: it is here because it may be harmful.
  useEffect(() => {
    const ignoreFiles = (event: globalThis.DragEvent): void => {
      if (event.dataTransfer?.types.includes('Files')) event.preventDefault();
    };
    const aborter = new AbortController();
    for (const type of ['dragover', 'drop'] as const) addEventListener(type, ignoreFiles, { signal: aborter.signal });
    return () => aborter.abort();
  }, []);
  const follow = (event: DragEvent): void => {
    event.preventDefault();
    setOver(event.type === 'dragover');
    if (event.type === 'drop') onFiles([...event.dataTransfer.files]);
  };
  return (
    <label className="drop-zone" data-over={isOver} onDragOver={follow} onDragLeave={follow} onDrop={follow}>
      <UploadCloud size={28} aria-hidden />
      <strong>{label}</strong>
      <span className="muted">{hint}</span>
      <input
        className="visually-hidden"
        type="file"
        multiple
        onChange={({ target }) => {
          onFiles([...(target.files ?? [])]);
          // Otherwise choosing the same file again would do nothing.
          target.value = '';
        }}
      />
    </label>
  );
}

/** `working` names what the server does once it has the whole file. */
export function UploadProgress({ sent, working }: { sent: number; working: string }): ReactNode {
  return (
    <span className="row muted">
      <progress aria-label="Upload" value={sent < 1 ? sent : undefined} />
      {sent < 1 ? `${Math.round(sent * 100)}%` : working}
    </span>
  );
}
