"""Ranks sentences by their likeness to the first, with the mean of a transformer's packed tokens.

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


def pack(tokens: torch.Tensor, attention_mask: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """From sentences x tokens x channels, and sentences x tokens with 0 for padding, to the form
    that a server keeps: real tokens x channels, and the offset at which each sentence starts."""
    real = attention_mask != 0
    return tokens[real], torch.nn.functional.pad(real.sum(1).cumsum(0), (1, 0))


def mean_of_tokens(tokens: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
    """A sentence's mean depends on its own tokens alone, to the last bit."""
    packed, offsets = pack(tokens, attention_mask)
    means: torch.Tensor = tilepool.torch.segment_reduce(packed, "avg", offsets=offsets)
    return means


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
