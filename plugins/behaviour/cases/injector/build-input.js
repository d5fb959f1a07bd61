import { buildPe } from '../../../../test/support/programs.js';

export default () => ({
  name: 'tool.exe',
  content: buildPe({ imports: ['WriteProcessMemory', 'CreateRemoteThread'] }),
});
