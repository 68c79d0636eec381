"""The mistakes that a judge will meet: the learned writer's candidates that pass the hard checks."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence

from modeling_vipg.rewording.jobs import Candidate, Checks, Job
from modeling_vipg.rewording.methods import LearnedMethod, Method
from modeling_vipg.rewording.options import CheckedOptions
from modeling_vipg.rewording.path import CheckedPath
from modeling_vipg.rewording.scope import cannot_read
from modeling_vipg.rewording.sentences import Sentence
from modeling_vipg.rewording.writers.engines import write_rows
from modeling_vipg.rewording.writers.learned import NAME
from processors.conservation.alignment import Swaps
from processors.sequences.text_sequence import OPENING_TOKENS, TextSequence

_SOURCES_PER_BLOCK = 400
_LEVELS = (1, 2, 3, 3, 4, 4)


def unjudged_candidates(
    method: Method, sources: Sequence[str], count: int, seed: int
) -> Iterator[tuple[str, list[str]]]:
    """Two rounds of beams, under random controls. In the second, half of the sentences reword a result of the first."""
    if not isinstance(method, LearnedMethod):
        raise ValueError("Only a learned writer, such as the default, has candidates for a judge to learn from.")
    processor, options, rng = method.processor, CheckedOptions(), random.Random(seed)
    path = CheckedPath(processor.tagger, [], Swaps(processor.lexicon), None, None, options, Counter(), Counter())
    readable = [text for text in sources if not cannot_read(text, 0, len(text), processor.tokenizer)]

    def request(job: Job) -> TextSequence:
        text = job.passed[0].rewrite.shown if job.passed and rng.random() < 0.5 else job.source.shown
        return TextSequence(job.source.with_stop(text), rng.choice(_LEVELS), rng.choice(OPENING_TOKENS))

    for start in range(0, len(readable), _SOURCES_PER_BLOCK):
        jobs = path.protect([Sentence(text, 0) for text in readable[start : start + _SOURCES_PER_BLOCK]])
        for most in (count // 2, count) if jobs else ():
            rows = processor.encode(list(map(request, jobs)), pad=False)["input_ids"]
            for job, beams in zip(jobs, write_rows(method.model, rows, options, method.batch_size), strict=True):
                texts = processor.batch_decode(beams, skip_special_tokens=True)
                written = [Candidate(job, NAME, job.source.align(text, mend=True)) for text in texts]
                job.passed += path.check(written, Checks.CONSERVED)[: most - len(job.passed)]
        yield from ((job.sentence.text, [candidate.text for candidate in job.passed]) for job in jobs if job.passed)
