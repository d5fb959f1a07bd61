import { readFileSync } from 'node:fs';

export interface ProcessState {
  /** Of its main thread. `busy` is running, or waiting for a core or a disk. */
  readonly activity: 'stopped' | 'busy' | 'asleep';
  /** Changes whenever any of its threads has run for a while. */
  readonly cpuTime?: string;
}

const ACTIVITIES: Readonly<Record<string, ProcessState['activity']>> = {
  T: 'stopped',
  t: 'stopped',
  R: 'busy',
  D: 'busy',
};

/** Where there is no `/proc`, every process seems asleep. */
export function stateOf(pid: number | undefined): ProcessState {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'latin1');
    // The name before them may hold spaces and brackets.
    const [letter = '', ...fields] = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    return { activity: ACTIVITIES[letter] ?? 'asleep', cpuTime: `${fields[10]} ${fields[11]}` };
  } catch {
    return { activity: 'asleep' };
  }
}
