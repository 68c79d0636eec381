"""BART's vocabulary, cut down to the tokens that captions use. It can still spell any text."""

import json
from collections import Counter
from collections.abc import Sequence

from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors
from transformers import PreTrainedTokenizerBase, PreTrainedTokenizerFast

from processors.sequences.text_sequence import CONTROL_TOKENS, TextSequence

BOS, PAD, EOS, UNK = "<s>", "<pad>", "</s>", "<unk>"
SPECIAL_TOKENS = (BOS, PAD, EOS, UNK, *CONTROL_TOKENS)
# Embeddings stay frozen, so each control token takes that of a word that no caption has.
_BORROWED = (
    "Ġminimal",
    "Ġmarginally",
    "Ġmoderately",
    "Ġsubstantially",
    "Ġradically",
    "ĠLikewise",
    "ĠConversely",
    "ĠAnyway",
)


def trim_vocabulary(
    full: PreTrainedTokenizerBase, texts: Sequence[str], size: int
) -> tuple[PreTrainedTokenizerFast, list[int]]:
    """The smaller tokenizer, and the id in `full` of each of its tokens.

    The tokens that `texts` repeat come first, then BART's commonest. Each brings the parts that it is merged from.
    """
    model = json.loads(full.backend_tokenizer.to_str())["model"]
    ids, parts = model["vocab"], {first + second: (first, second) for first, second in model["merges"]}
    counts = Counter(token for text in texts for token in full.tokenize(f" {text}"))
    kept = set(pre_tokenizers.ByteLevel.alphabet()) & ids.keys()

    def keep(token: str) -> None:
        if token not in kept:
            kept.add(token)
            for part in parts[token]:
                keep(part)

    for token in sorted(parts, key=lambda token: (-counts[token] * (counts[token] > 1), ids[token])):
        if len(kept) + len(SPECIAL_TOKENS) >= size:
            break
        keep(token)
    words = sorted(kept, key=ids.__getitem__)
    vocabulary = {token: index for index, token in enumerate([*SPECIAL_TOKENS, *words])}
    tokenizer = Tokenizer(models.BPE(vocabulary, [pair for token, pair in parts.items() if token in kept]))
    # With a space in front, a word is spelt the same way wherever it stands, so that it can be copied.
    tokenizer.normalizer = normalizers.Prepend(" ")
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.Sequence([decoders.ByteLevel(), decoders.Strip(" ", left=1)])
    tokenizer.add_special_tokens(list(SPECIAL_TOKENS))
    tokenizer.post_processor = processors.TemplateProcessing(
        single=[BOS, "$A", EOS, *TextSequence("").controls],
        special_tokens=[(token, vocabulary[token]) for token in SPECIAL_TOKENS],
    )
    trimmed = PreTrainedTokenizerFast(
        tokenizer_object=tokenizer,
        bos_token=BOS,
        pad_token=PAD,
        eos_token=EOS,
        unk_token=UNK,
        split_special_tokens=True,
        clean_up_tokenization_spaces=False,
        model_input_names=["input_ids", "attention_mask"],
    )
    borrowed = [ids.get(token, ids[UNK]) for token in _BORROWED]
    return trimmed, [*(ids[token] for token in (BOS, PAD, EOS, UNK)), *borrowed, *(ids[token] for token in words)]
