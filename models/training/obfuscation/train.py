"""Trains the obfuscation model, and prints how it does on packages and obfuscators that it has not seen."""

from pathlib import Path
from random import Random

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper
from sklearn.ensemble import HistGradientBoostingClassifier  # type: ignore[import-untyped]

import packages
import transforms
from packages import LANGUAGES, MIN_CHARACTERS, Sample, read_packages
from samples import DATA_STATEMENTS, Copier, install_node_tools, run_node_tool

SEED = 20261225
ROOT = Path(__file__).resolve().parents[3]
CACHE = ROOT / ".cache" / "obfuscation"
MODEL = ROOT / "models" / "obfuscation" / "model.onnx"
THRESHOLD = 0.95
"""The engine's default."""
ORDINARY_WEIGHT = 3.0
"""A false alarm costs more than a miss."""


def training_set(random: Random) -> tuple[list[Sample], list[Sample]]:
    files = read_packages(packages.TRAINING, CACHE)
    copier = Copier(files, random, CACHE)
    ordinary = files + copier.by_node_tool("terser", "javascript", 700) + copier.by_python_minifier(200)
    for language in sorted(set(LANGUAGES.values())):
        ordinary += copier.excerpts(language, 4000 if language == "javascript" else 1200)
    obfuscated = copier.by_node_tool("javascript-obfuscator", "javascript", 500)
    for transform, languages in transforms.TRAINING:
        for language in languages:
            obfuscated += copier.by_transform(transform, language, 200)
    obfuscated = [copier.with_preamble(sample) for sample in obfuscated]
    for language in DATA_STATEMENTS:
        ordinary += copier.with_data(language, 400 if language == "javascript" else 100)
    return ordinary, obfuscated


def held_out_set(random: Random) -> dict[str, list[Sample]]:
    files = read_packages(packages.HELD_OUT, CACHE)
    copier = Copier(files, random, CACHE)
    groups = {
        f"ordinary {name}": [it for it in files if it.language == name] for name in sorted(set(LANGUAGES.values()))
    }
    groups["ordinary, minified by terser"] = copier.by_node_tool("terser", "javascript", 200)
    groups["seen: javascript-obfuscator"] = copier.by_node_tool("javascript-obfuscator", "javascript", 100)
    for tool in ["js-confuser", "jscrewit", "gnirts"]:
        groups[f"unseen: {tool}"] = copier.by_node_tool(tool, "javascript", 60)
    groups["unseen: bash-obfuscate"] = copier.by_node_tool("bash-obfuscate", "shell", 60)
    groups["unseen: python-obfuscator"] = copier.by_python_obfuscator(60)
    # Few packages hold Basic, so these take their input from the training packages.
    copier = Copier(read_packages(packages.TRAINING, CACHE), random, CACHE)
    for transform, languages in transforms.HELD_OUT:
        for language in languages:
            groups[f"unseen: {transform.__name__} ({language})"] = copier.by_transform(transform, language, 100)
    return groups


def features_of(samples: list[Sample]) -> NDArray[np.float32]:
    texts = [sample.text for sample in samples if len(sample.text) >= MIN_CHARACTERS]
    return np.array(run_node_tool("features", texts, CACHE), dtype=np.float32)


def to_onnx(model: HistGradientBoostingClassifier) -> onnx.ModelProto:
    trees = [predictor.nodes for (predictor,) in model._predictors]
    nodes = [(tree, index, node) for tree, rows in enumerate(trees) for index, node in enumerate(rows)]
    leaves = [(tree, index, node) for tree, index, node in nodes if node["is_leaf"]]
    ensemble = helper.make_node(
        "TreeEnsembleRegressor",
        ["features"],
        ["margin"],
        domain="ai.onnx.ml",
        n_targets=1,
        base_values=[float(model._baseline_prediction.item())],
        nodes_treeids=[tree for tree, _, _ in nodes],
        nodes_nodeids=[index for _, index, _ in nodes],
        nodes_modes=["LEAF" if node["is_leaf"] else "BRANCH_LEQ" for _, _, node in nodes],
        nodes_featureids=[int(node["feature_idx"]) for _, _, node in nodes],
        nodes_values=[float(node["num_threshold"]) for _, _, node in nodes],
        nodes_truenodeids=[int(node["left"]) for _, _, node in nodes],
        nodes_falsenodeids=[int(node["right"]) for _, _, node in nodes],
        target_treeids=[tree for tree, _, _ in leaves],
        target_nodeids=[index for _, index, _ in leaves],
        target_ids=[0] * len(leaves),
        target_weights=[float(node["value"]) for _, _, node in leaves],
    )
    graph = helper.make_graph(
        [ensemble, helper.make_node("Sigmoid", ["margin"], ["score"])],
        "obfuscation",
        [helper.make_tensor_value_info("features", TensorProto.FLOAT, [None, model.n_features_in_])],
        [helper.make_tensor_value_info("score", TensorProto.FLOAT, [None, 1])],
    )
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("ai.onnx.ml", 3)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=8)


def fit(ordinary: NDArray[np.float32], obfuscated: NDArray[np.float32]) -> HistGradientBoostingClassifier:
    labels = np.repeat([0, 1], [len(ordinary), len(obfuscated)])
    model = HistGradientBoostingClassifier(
        max_iter=250,
        max_leaf_nodes=16,
        max_features=0.15,
        l2_regularization=5.0,
        early_stopping=False,
        random_state=SEED,
    )
    return model.fit(np.vstack([ordinary, obfuscated]), labels, sample_weight=np.where(labels, 1.0, ORDINARY_WEIGHT))


def main() -> None:
    install_node_tools(CACHE)
    ordinary, obfuscated = map(features_of, training_set(Random(SEED)))
    print(f"Training on {len(ordinary)} ordinary and {len(obfuscated)} obfuscated samples")
    model = fit(ordinary, obfuscated)
    onnx.save(to_onnx(model), MODEL)

    print(f"| Held-out samples | Count | Scored {THRESHOLD} or more |\n|---|---|---|")
    for name, samples in held_out_set(Random(SEED + 1)).items():
        if samples:
            scores = model.predict_proba(features_of(samples))[:, 1]
            print(f"| {name} | {len(scores)} | {(scores >= THRESHOLD).sum()} |")


if __name__ == "__main__":
    main()
