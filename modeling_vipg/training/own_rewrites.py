"""Pairs from plain captions: the best rewrites that the model itself can find, when it is given longer to search."""

from collections.abc import Sequence
from typing import Any

from modeling_vipg.modeling_vipg import ViPGForParaphrase
from modeling_vipg.pipeline_vipg import ParaphrasePipeline
from modeling_vipg.processing_vipg import ViPGProcessor
from modeling_vipg.rewording.options import DEFAULT_DIVERSITY
from modeling_vipg.rewording.ranking import asked_overlap, trusted_score
from processors.corpora.pairs import Pair, source_hash
from processors.sequences.text_sequence import change_level
from processors.text.framing import framed_sentences
from processors.text.words import comparison_key

# The pipeline's first request. Taught as the answer to it, a rewrite that took many attempts comes at the first.
FIRST_LEVEL = change_level(asked_overlap(DEFAULT_DIVERSITY))
# Asking for this many results makes the writer try every request that it has.
_WHOLE_SEARCH = 6


def sample_sentences(texts: Sequence[str], leave_out: Sequence[str], most: int | None) -> list[str]:
    """A fixed sample, whatever the order of the texts."""
    banned = set(map(comparison_key, leave_out))
    kept = (text for text in texts if comparison_key(text) not in banned)
    sentences = {text[start:end] for text in kept for start, end in framed_sentences(text)}
    return sorted(sentences, key=lambda sentence: (source_hash(sentence), sentence))[:most]


def own_rewrites(model: ViPGForParaphrase, processor: ViPGProcessor, texts: list[str], device: Any) -> list[Pair]:
    """The sentences that it cannot reword get the whole search. Only what the judge is surest of is kept."""
    paraphrase, found = ParaphrasePipeline(model=model, processor=processor, device=device), dict[str, list[Any]]()
    for wanted in (1, _WHOLE_SEARCH):
        left = [text for text in texts if not found.get(text)]
        for text, results in zip(left, paraphrase(left, num_return_sequences=wanted), strict=True):
            found[text] = [each for each in results if each["changed"]]
    least = trusted_score(DEFAULT_DIVERSITY)
    pairs = [Pair(text, each["generated_text"]) for text in texts for each in found[text] if each["score"] >= least]
    if not pairs:
        raise ValueError("The model could reword none of these texts, so it has nothing to learn from. Give pairs.")
    return pairs
