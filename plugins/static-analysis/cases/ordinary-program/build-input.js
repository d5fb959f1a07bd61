import { buildElf } from '../../../../test/support/programs.js';

export default () => ({ name: 'tool', content: buildElf() });
