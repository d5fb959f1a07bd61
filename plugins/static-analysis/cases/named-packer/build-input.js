import { buildPe } from '../../../../test/support/programs.js';

export default () => ({ name: 'tool.exe', content: buildPe({ parts: [{ name: '.vmp0', access: 'rx' }] }) });
