"""Ranks sentences by their likeness to the first, with a masked mean of a transformer's tokens.

Needs transformers, and downloads the model: python3 examples/sentences.py [SENTENCE ...]
"""

import argparse

import tilepool.torch
import torch
from transformers import AutoModel, AutoTokenizer

SENTENCES = [
    "How do I make my GPU code faster?",
    "The soup needs more salt.",
    "Coalescing memory accesses is usually the first step in speeding up a CUDA kernel.",
    "She cycled home.",
]


def mean_of_tokens(tokens: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
    """From sentences x tokens x channels, and sentences x tokens with 0 for padding."""
    x = tokens.transpose(1, 2)  # a channels-last view, with axes N, C, tokens
    mask = attention_mask[:, None] != 0  # one for all channels
    return tilepool.torch.adaptive_avg_pool1d(x, 1, mask=mask)[..., 0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sentences", nargs="*", default=SENTENCES)
    parser.add_argument(
        "--model", default="sentence-transformers/all-MiniLM-L6-v2", help="a hub's name or a folder"
    )
    arguments = parser.parse_args()
    try:
        tokenizer = AutoTokenizer.from_pretrained(arguments.model)
        model = AutoModel.from_pretrained(arguments.model)
    except OSError as error:
        parser.exit(1, f"{error}\n")

    batch = tokenizer(arguments.sentences, padding=True, truncation=True, return_tensors="pt")
    with torch.no_grad():
        embeddings = mean_of_tokens(model(**batch).last_hidden_state, batch["attention_mask"])
    likeness = torch.cosine_similarity(embeddings[:1], embeddings).tolist()
    for score, sentence in sorted(zip(likeness, arguments.sentences, strict=True), reverse=True):
        print(f"{score:6.3f}  {sentence}")


if __name__ == "__main__":
    main()
