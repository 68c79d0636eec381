"""A byte-level subword vocabulary, which can spell any text."""

from collections.abc import Iterable

from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, trainers
from transformers import PreTrainedTokenizerFast

from processors.sequences.object_sequence import OBJECTS_MARKER, PLACEHOLDERS, RELATION_MARKER
from processors.text.words import as_tokenised

# All in capitals, which the lower-cased words of a caption can never be mistaken for.
PAD, EOS, UNK, TEXT_START, IMAGE_START = "<PAD>", "<EOS>", "<UNK>", "<TXT_BOS>", "<IMG_BOS>"
SPECIAL_TOKENS = (PAD, EOS, UNK, TEXT_START, IMAGE_START, OBJECTS_MARKER, RELATION_MARKER, *PLACEHOLDERS)


def train_vocabulary(captions: Iterable[str], size: int, style_tokens: Iterable[str] = ()) -> PreTrainedTokenizerFast:
    """The special tokens take the first ids, in order. Few captions may give fewer than `size` tokens."""
    tokenizer = Tokenizer(models.BPE())
    # With a space in front, a word is spelt the same way wherever it stands, so that it can be copied.
    tokenizer.normalizer = normalizers.Prepend(" ")
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.Sequence([decoders.ByteLevel(), decoders.Strip(" ", left=1)])
    trainer = trainers.BpeTrainer(
        vocab_size=size,
        special_tokens=[*SPECIAL_TOKENS, *style_tokens],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(map(as_tokenised, captions), trainer)
    return PreTrainedTokenizerFast(
        tokenizer_object=tokenizer,
        pad_token=PAD,
        eos_token=EOS,
        unk_token=UNK,
        bos_token=TEXT_START,
        split_special_tokens=True,
        clean_up_tokenization_spaces=False,
    )
