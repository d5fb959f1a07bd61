/** Node 20 optimises much that is barely warm, on a core that a scan could use. Later ones lack the flag. */
export const OPTIMISE_LATER = process.versions.node.startsWith('20.') ? ['--interrupt-budget=500000'] : [];
