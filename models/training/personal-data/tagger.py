"""A BERT encoder that labels each token. The teacher and the shipped model are both one of these."""

from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, int8, nn
from torch.nn import functional

HEADS = 12
MAX_TOKENS = 128
PARTS = ("query", "key", "value", "mix", "mix_norm", "expand", "shrink", "norm")


class Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.head_width = width // HEADS
        self.query, self.key, self.value, self.mix = (nn.Linear(width, width) for _ in range(4))
        self.expand, self.shrink = nn.Linear(width, 4 * width), nn.Linear(4 * width, width)
        self.mix_norm, self.norm = nn.LayerNorm(width, eps=1e-12), nn.LayerNorm(width, eps=1e-12)

    def by_head(self, states: Tensor) -> Tensor:
        return states.reshape(states.shape[0], -1, HEADS, self.head_width).transpose(1, 2)

    def forward(self, states: Tensor, bias: Tensor) -> Tensor:
        scores = self.by_head(self.query(states)) @ self.by_head(self.key(states)).transpose(2, 3)
        attention = (scores * self.head_width**-0.5 + bias).softmax(dim=3)
        mixed = (attention @ self.by_head(self.value(states))).transpose(1, 2).flatten(2)
        states = self.mix_norm(states + self.mix(mixed))
        result: Tensor = self.norm(states + self.shrink(functional.gelu(self.expand(states))))
        return result


class Tagger(nn.Module):
    pieces: Tensor
    scales: Tensor
    positions: Tensor

    def __init__(self, weights: dict[str, Tensor], blocks: list[list[str]], labels: int, shapes: int = 1) -> None:
        """`blocks` has, for each block that is kept, the names in `weights` of its PARTS."""
        super().__init__()
        pieces = weights["embeddings.word_embeddings.weight"]
        width = pieces.shape[1]
        self.register_buffer("scales", pieces.abs().amax(dim=1, keepdim=True) / 127)
        self.register_buffer("pieces", (pieces / self.scales).round().to(int8))
        self.register_buffer("positions", weights["embeddings.position_embeddings.weight"][:MAX_TOKENS].clone())
        if "embeddings.token_type_embeddings.weight" in weights:
            self.positions += weights["embeddings.token_type_embeddings.weight"][0]
        self.shapes = nn.Embedding(shapes, width)
        nn.init.zeros_(self.shapes.weight)
        self.norm = nn.LayerNorm(width, eps=1e-12)
        self.blocks = nn.ModuleList(Block(width) for _ in blocks)
        self.head = nn.Linear(width, labels)
        names = {
            f"blocks.{at}.{ours}": name
            for at, block in enumerate(blocks)
            for ours, name in zip(PARTS, block, strict=True)
        }
        names |= {"norm": "embeddings.LayerNorm"} | ({"head": "classifier"} if "classifier.bias" in weights else {})
        for ours, theirs in names.items():
            self.get_submodule(ours).load_state_dict({part: weights[f"{theirs}.{part}"] for part in ("weight", "bias")})

    def forward(self, ids: Tensor, shapes: Tensor) -> Tensor:
        states = self.norm(self.pieces[ids].float() * self.scales[ids] + self.positions[: ids.shape[1]])
        states = states + self.shapes(shapes)
        bias = (ids == 0).float()[:, None, None, :] * -1e4
        for block in self.blocks:
            states = block(states, bias)
        logits: Tensor = self.head(states)
        return logits


def weights_of(repository: str) -> dict[str, Tensor]:
    weights = load_file(hf_hub_download(repository, "model.safetensors"))
    return {name.removeprefix("distilbert."): value for name, value in weights.items()}
