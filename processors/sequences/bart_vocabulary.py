"""BART's vocabulary, cut down to the tokens that captions use. It can still spell any text."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence

from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors
from transformers import PreTrainedTokenizerBase, PreTrainedTokenizerFast

from processors.sequences import vocabulary as paper
from processors.sequences.object_sequence import OBJECTS_MARKER, PLACEHOLDERS, RELATION_MARKER
from processors.sequences.text_sequence import CONTROL_TOKENS, TextSequence
from processors.text.words import as_tokenised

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
# The paper's placeholders start as words from this far down BART's list, which captions seldom use.
_RARE_WORDS_FROM = 40_000


def trim_vocabulary(
    full: PreTrainedTokenizerBase, texts: Sequence[str], size: int
) -> tuple[PreTrainedTokenizerFast, list[int]]:
    """The smaller tokenizer, for whole texts, and the id in `full` of each of its tokens."""
    special = dict(zip(SPECIAL_TOKENS, (BOS, PAD, EOS, UNK, *_BORROWED), strict=True))
    tokenizer, token_ids = _trimmed(full, texts, size, special)
    tokenizer.post_processor = processors.TemplateProcessing(
        single=[BOS, "$A", EOS, *TextSequence("").controls],
        special_tokens=[(token, index) for index, token in enumerate(SPECIAL_TOKENS)],
    )
    return _wrapped(tokenizer, BOS, PAD, EOS, UNK), token_ids


def paper_vocabulary(
    full: PreTrainedTokenizerBase, captions: Sequence[str], size: int
) -> tuple[PreTrainedTokenizerFast, list[int]]:
    """As `trim_vocabulary`, for the paper's object and relation sequences."""
    special = {paper.PAD: PAD, paper.EOS: EOS, paper.UNK: UNK, paper.TEXT_START: BOS, paper.IMAGE_START: BOS}
    special |= {OBJECTS_MARKER: BOS, RELATION_MARKER: EOS}
    ids = full.get_vocab()
    rare = (token for token in sorted(ids, key=ids.__getitem__)[_RARE_WORDS_FROM:] if token.startswith("Ġ"))
    special |= {placeholder: next(rare, UNK) for placeholder in PLACEHOLDERS}
    tokenizer, token_ids = _trimmed(full, list(map(as_tokenised, captions)), size, special)
    return _wrapped(tokenizer, paper.TEXT_START, paper.PAD, paper.EOS, paper.UNK), token_ids


def _trimmed(
    full: PreTrainedTokenizerBase, texts: Sequence[str], size: int, special: Mapping[str, str]
) -> tuple[Tokenizer, list[int]]:
    """`special` maps each of our special tokens, which take the first ids, to the token whose embedding it takes.

    The tokens that `texts` repeat come next, then BART's commonest. Each brings the parts that it is merged from.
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
        if len(kept) + len(special) >= size:
            break
        keep(token)
    words = sorted(kept, key=ids.__getitem__)
    vocabulary = {token: index for index, token in enumerate([*special, *words])}
    tokenizer = Tokenizer(models.BPE(vocabulary, [pair for token, pair in parts.items() if token in kept]))
    # With a space in front, a word is spelt the same way wherever it stands, so that it can be copied.
    tokenizer.normalizer = normalizers.Prepend(" ")
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.Sequence([decoders.ByteLevel(), decoders.Strip(" ", left=1)])
    tokenizer.add_special_tokens(list(special))
    return tokenizer, [ids.get(token, ids[UNK]) for token in (*special.values(), *words)]


def _wrapped(tokenizer: Tokenizer, bos: str, pad: str, eos: str, unk: str) -> PreTrainedTokenizerFast:
    return PreTrainedTokenizerFast(
        tokenizer_object=tokenizer,
        bos_token=bos,
        pad_token=pad,
        eos_token=eos,
        unk_token=unk,
        split_special_tokens=True,
        clean_up_tokenization_spaces=False,
        model_input_names=["input_ids", "attention_mask"],
    )
