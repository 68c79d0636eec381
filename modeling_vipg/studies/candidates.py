"""The mistakes that a judge will meet: the learned writer's candidates that pass the hard checks."""

from collections import Counter
from collections.abc import Iterator, Sequence

from modeling_vipg.rewording.methods import LearnedMethod, Method
from modeling_vipg.rewording.options import CheckedOptions
from modeling_vipg.rewording.path import CheckedPath
from modeling_vipg.rewording.scope import cannot_read
from modeling_vipg.rewording.sentences import Sentence
from modeling_vipg.rewording.writers.learned import LearnedWriter
from modeling_vipg.rewording.writers.own_swaps import OwnSwaps
from processors.conservation.alignment import Swaps
from processors.lexicon.table import Lexicon

_SOURCES_PER_BLOCK = 500


def unjudged_candidates(
    method: Method, sources: Sequence[str], count: int, seed: int
) -> Iterator[tuple[str, list[str]]]:
    """With no judge, every candidate is trusted, so some of these are rewrites of rewrites."""
    if not isinstance(method, LearnedMethod):
        raise ValueError("Only a learned writer, such as the default, has candidates for a judge to learn from.")
    processor, options = method.processor, CheckedOptions(num_return_sequences=count, seed=seed)
    writer = LearnedWriter(method.model, processor, options, OwnSwaps(Lexicon()), method.batch_size)
    path = CheckedPath(processor.tagger, [writer], Swaps(processor.lexicon), None, None, options, Counter(), Counter())
    readable = [text for text in sources if not cannot_read(text, 0, len(text), processor.tokenizer)]
    for start in range(0, len(readable), _SOURCES_PER_BLOCK):
        sentences = [Sentence(text, 0) for text in readable[start : start + _SOURCES_PER_BLOCK]]
        path.reword(sentences)
        yield from ((s.text, [rewording.text for rewording in s.rewordings]) for s in sentences if s.rewordings)
