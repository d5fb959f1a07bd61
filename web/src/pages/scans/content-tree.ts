// Rebuilds the nesting of scanned content from the paths in its result.
import type { ResultFinding, ScanResult } from '../../api/types';

const SEPARATOR = '!/';

export type ShownFinding = ResultFinding & { readonly wasMuted?: true };

export interface ContentNode {
  readonly name: string;
  readonly findings: ShownFinding[];
  /** Why it could not be examined. */
  readonly gaps: Set<string>;
  readonly children: Map<string, ContentNode>;
}

const newNode = (name: string): ContentNode => ({ name, findings: [], gaps: new Set(), children: new Map() });

function nodeAt(root: ContentNode, path: string): ContentNode {
  let node = root;
  for (const name of path === '' ? [] : path.split(SEPARATOR)) {
    const child = node.children.get(name) ?? newNode(name);
    node.children.set(name, child);
    node = child;
  }
  return node;
}

export function contentTree(name: string, { findings, mutedFindings = [], incomplete = [] }: ScanResult): ContentNode {
  const root = newNode(name);
  for (const finding of findings) nodeAt(root, finding.path).findings.push(finding);
  for (const finding of mutedFindings) nodeAt(root, finding.path).findings.push({ ...finding, wasMuted: true });
  for (const { path, reason } of incomplete) nodeAt(root, path).gaps.add(reason);
  return root;
}
