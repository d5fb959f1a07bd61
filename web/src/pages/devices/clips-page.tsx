import { Download, Play } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { LIVE_MS } from '../../api/queries';
import type { FileView } from '../../api/types';
import { Dialog } from '../../ui/dialog';
import { counted, formatBytes } from '../../ui/format';
import { Card, Page } from '../../ui/layout';
import { PagedList } from '../../ui/paged-list';
import { Notice } from '../../ui/states';
import { Time, Untrusted } from '../../ui/text';
import { FileActions } from './file-actions';
import { nameInPath } from './message-list';

function Player({ clip, onClose }: { clip: FileView; onClose(): void }): ReactNode {
  const [hasFailed, setFailed] = useState(false);
  return (
    <Dialog wide title={clip.filename} onClose={onClose}>
      {hasFailed ? (
        <Notice tone="bad">This clip cannot be played here. The original can still be downloaded.</Notice>
      ) : (
        <video
          className="player"
          src={`/api/files/${clip.id}/video`}
          controls
          autoPlay
          loop
          muted
          onError={() => setFailed(true)}
        />
      )}
      <div className="row spread">
        <span className="muted">{`${counted(clip.frames ?? 0, 'frame')} · ${formatBytes(clip.size)}`}</span>
        <a className="button" href={`/api/files/${clip.id}/raw`} download>
          <Download size={15} aria-hidden /> Download the original
        </a>
      </div>
    </Dialog>
  );
}

function Clip({ clip, onPlay }: { clip: FileView; onPlay(): void }): ReactNode {
  return (
    <li className="stack tight">
      <button type="button" className="poster" aria-label={`Play ${clip.filename}`} onClick={onPlay}>
        <img src={`/api/files/${clip.id}/poster`} alt="" loading="lazy" />
        <Play size={20} aria-hidden />
      </button>
      <div className="row">
        <div className="grow">
          <strong>
            <Untrusted text={clip.filename} />
          </strong>
          <p className="muted">
            <Untrusted text={nameInPath(clip.source)} /> · <Time value={clip.created_at} />
          </p>
        </div>
        <FileActions file={clip} />
      </div>
    </li>
  );
}

export function ClipsPage(): ReactNode {
  const [playing, setPlaying] = useState<FileView>();
  return (
    <Page title="Clips" lead="Frame bursts and GIFs from cameras, scanned and turned into video.">
      <Card flush>
        <PagedList<FileView>
          path="/api/files"
          plural="files"
          query={{ kind: 'clip' }}
          refreshMs={LIVE_MS}
          filters={[{ name: 'entity_name', label: "The sender's whole name" }]}
          empty={['No clips yet', 'A device uploads one as a file with the field kind=clip.']}
        >
          {(clips) => (
            <ul className="gallery">
              {clips.map((clip) => (
                <Clip key={clip.id} clip={clip} onPlay={() => setPlaying(clip)} />
              ))}
            </ul>
          )}
        </PagedList>
      </Card>
      {playing && <Player clip={playing} onClose={() => setPlaying(undefined)} />}
    </Page>
  );
}
