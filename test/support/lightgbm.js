// Writes small LightGBM text models.

/** A tree whose only split is on `feature`. With `categories` (all below 32), those go left. */
export function stump({ feature = 0, threshold = 0, categories, decisionType = 2, leaves }) {
  const mask = categories?.reduce((bits, category) => bits + 2 ** category, 0);
  return [
    'num_leaves=2',
    `split_feature=${feature}`,
    `threshold=${threshold}`,
    `decision_type=${categories ? 9 : decisionType}`,
    'left_child=-1',
    'right_child=-2',
    `leaf_value=${leaves.join(' ')}`,
    ...(categories ? ['cat_boundaries=0 1', `cat_threshold=${mask}`] : []),
  ].join('\n');
}

export function lightGbmModel(trees, featureCount = 2568) {
  const header = `tree\nversion=v4\nnum_class=1\nmax_feature_idx=${featureCount - 1}\nobjective=binary sigmoid:1\n`;
  return `${header}\n${trees.map((tree, index) => `Tree=${index}\n${tree}\n\n`).join('')}\nend of trees\n`;
}

/** Gives every file the same score. */
export function constantModel(score) {
  return lightGbmModel([`num_leaves=1\nleaf_value=${Math.log(score / (1 - score))}`]);
}
