import { File, FolderArchive } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Badge, Status, toneOf } from '../../ui/badge';
import { Button } from '../../ui/button';
import { humanise } from '../../ui/format';
import { Json, Untrusted } from '../../ui/text';
import type { ContentNode, ShownFinding } from './content-tree';
import { Excerpt } from './excerpt';
import { FalseAlarmActions, mutes, useProfile } from './false-alarm';

const SHOWN_AT_FIRST = 20;

function Finding({ finding, profileId }: { finding: ShownFinding; profileId?: string }): ReactNode {
  const { severity, rule, description, engine, category, basis, author, start, details, wasMuted } = finding;
  const profile = useProfile(profileId);
  const origin = [
    engine,
    humanise(category),
    basis,
    start !== undefined && `at offset ${start}`,
    author && `rule by ${author}`,
  ];
  return (
    <div className={`finding stack tight ${wasMuted ? 'neutral is-muted' : toneOf(severity)}`}>
      <div className="row spread">
        <span className="row">
          {wasMuted ? <Badge>Muted: did not count</Badge> : <Status value={severity} />}
          {!wasMuted && mutes(profile, finding) && <Badge>Muted since this scan</Badge>}
          <strong>
            <Untrusted text={rule} />
          </strong>
        </span>
        <FalseAlarmActions finding={finding} profile={profile} />
      </div>
      <p>
        <Untrusted text={description} />
      </p>
      <Excerpt finding={finding} />
      {details && (
        <details>
          <summary className="hint">The engine's details</summary>
          <Json value={details} />
        </details>
      )}
      <p className="hint">
        <Untrusted text={origin.filter(Boolean).join(' · ')} />
      </p>
    </div>
  );
}

export function ContentBranch({ node, profileId }: { node: ContentNode; profileId?: string }): ReactNode {
  const [limit, setLimit] = useState(SHOWN_AT_FIRST);
  const Icon = node.children.size > 0 ? FolderArchive : File;
  const hidden = Math.max(0, node.findings.length - limit) + Math.max(0, node.children.size - limit);
  return (
    <li>
      <div className="tree-name">
        <Icon size={16} className="muted" aria-hidden /> <Untrusted text={node.name} />
      </div>
      {[...node.gaps].map((reason) => (
        <p key={reason} className="finding warn">
          <strong>Not examined:</strong> <Untrusted text={reason} />
        </p>
      ))}
      {[...node.findings.slice(0, limit).entries()].map(([position, finding]) => (
        <Finding key={position} finding={finding} profileId={profileId} />
      ))}
      {node.children.size > 0 && (
        <ul className="tree">
          {[...node.children.values()].slice(0, limit).map((child) => (
            <ContentBranch key={child.name} node={child} profileId={profileId} />
          ))}
        </ul>
      )}
      {hidden > 0 && <Button variant="small" label={`Show ${hidden} more`} onClick={() => setLimit(Infinity)} />}
    </li>
  );
}
