"""How each kind of checkpoint rewords a block of texts: as the paper does, or by the checked path."""

import hashlib
import os
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from transformers import AutoTokenizer, BatchFeature

from modeling_vipg.checkpoint_format import FAITHFUL_CHECKPOINT, JUDGE_CHECKPOINT
from modeling_vipg.judging.judge import Judge
from modeling_vipg.judging.verifier import Verifier
from modeling_vipg.modeling_vipg import ViPGForParaphrase
from modeling_vipg.processing_vipg import ViPGProcessor
from modeling_vipg.rewording.decoding import decode_candidates
from modeling_vipg.rewording.jobs import Writer
from modeling_vipg.rewording.options import CheckedOptions, DecodingOptions
from modeling_vipg.rewording.path import CheckedPath
from modeling_vipg.rewording.scope import cannot_read, out_of_scope
from modeling_vipg.rewording.sentences import Paraphrase, Rewording, Sentence, read_input, results
from modeling_vipg.rewording.token_limit import TokenLimit
from modeling_vipg.rewording.writers.chat import ChatModel
from modeling_vipg.rewording.writers.learned import LearnedWriter
from modeling_vipg.rewording.writers.outside import Ask, OutsideWriter
from modeling_vipg.rewording.writers.rules import RuleWriter
from modeling_vipg.rewording.writers.swapping import OwnSwaps
from processors.conservation.alignment import Swaps
from processors.hub import HubOptions, located
from processors.lexicon.table import Lexicon, everyday_lexicon
from processors.text.terms import Terms
from processors.text.typography import match_source

# From numbered inputs to each one's results.
RewordBlock = Callable[[Sequence[tuple[int, Any]]], list[list[Paraphrase]]]


class Method(ABC):
    """`outcomes` counts what became of the candidates, and `authors` which writer each result came from."""

    options_class: type[DecodingOptions]
    batch_size: int

    def __init__(self, model: ViPGForParaphrase, processor: ViPGProcessor, hub: HubOptions) -> None:
        self.model, self.processor, self.hub = model, processor, hub
        self.outcomes: Counter[str] = Counter()
        self.authors: Counter[str] = Counter()

    @abstractmethod
    def prepare(self, options: Any, batch_size: int) -> RewordBlock:
        """Loads what the options name, so that a bad one is refused before any input is read."""


class PaperMethod(Method):
    """Beam search or sampling, with no check."""

    options_class = DecodingOptions
    batch_size = 32

    def prepare(self, options: DecodingOptions, batch_size: int) -> RewordBlock:
        usual = self.model.generation_config.num_beams or 1
        size = max(1, batch_size * usual // max(usual, options.num_beams or 1, options.num_return_sequences))

        def reword(items: Sequence[tuple[int, Any]]) -> list[list[Paraphrase]]:
            texts = [read_input(item, index) for index, item in items]
            for (index, _), text in zip(items, texts, strict=True):
                if text.spans is not None:
                    raise ValueError(f"Input {index} has spans, which this model cannot keep.")
                for sentence in text.sentences:
                    sentence.reason = out_of_scope(sentence.text, self.processor.tokenizer)
            waiting = sorted((s for text in texts for s in text.sentences if not s.reason), key=lambda s: len(s.text))
            for start in range(0, len(waiting), size):
                self._decode(waiting[start : start + size], options)
            return [results(text, options.num_return_sequences) for text in texts]

        return reword

    def _decode(self, batch: Sequence[Sentence], options: DecodingOptions) -> None:
        splits: Sequence[Any] = self.processor.split(sentence.text for sentence in batch)
        inputs = BatchFeature(self.processor.encode(splits), tensor_type="pt").to(self.model.device)
        for sentence, split, candidates in zip(
            batch, splits, decode_candidates(self.model, inputs, options), strict=True
        ):
            for token_ids, score in candidates:
                words = self.processor.tokenizer.decode(token_ids, skip_special_tokens=True)
                sentence.offer(Rewording(match_source(words, sentence.text, split.names), score))


class RuleMethod(Method):
    """The checked path, with the rule-based writer alone."""

    options_class = CheckedOptions
    batch_size = 64

    def __init__(self, model: ViPGForParaphrase, processor: ViPGProcessor, hub: HubOptions) -> None:
        super().__init__(model, processor, hub)
        self._loaded: dict[str, tuple[object, Any]] = {}

    def prepare(self, options: CheckedOptions, batch_size: int) -> RewordBlock:
        path, terms, tokenizer = self.path(options, batch_size), Terms(options.terms), self.processor.tokenizer
        counter = options.tokenizer or tokenizer
        if isinstance(counter, str | os.PathLike):
            name, hub = located(counter, self.hub)
            counter = self._once("tokenizer", counter, lambda: AutoTokenizer.from_pretrained(name, **hub))
        limit = TokenLimit(counter, options.max_tokens) if options.max_tokens else None

        def reword(items: Sequence[tuple[int, Any]]) -> list[list[Paraphrase]]:
            texts = [read_input(item, index, terms) for index, item in items]
            for text in texts:
                for sentence in text.sentences:
                    sentence.reason = cannot_read(
                        text.text, sentence.start, sentence.start + len(sentence.text), tokenizer
                    )
                if limit:
                    limit.share_out(text)
            path.reword([sentence for text in texts for sentence in text.sentences if not sentence.reason])
            return [results(text, options.num_return_sequences, limit.allows if limit else None) for text in texts]

        return reword

    def path(self, options: CheckedOptions, batch_size: int) -> CheckedPath:
        file, device = options.lexicon, self.model.device
        version = file and hashlib.sha256(Path(file).read_bytes()).digest()
        own = self._once("own lexicon", version, lambda: Lexicon.read(file) if file else Lexicon())
        lexicon = self._once("lexicon", (own, self.processor.lexicon), lambda: self.processor.lexicon | own)
        swaps = self._once("swaps", lexicon, lambda: Swaps(lexicon))
        judge = verifier = None
        usual = JUDGE_CHECKPOINT if options.writer else self._once("usual", lexicon, lambda: self._usual_judge(lexicon))
        if name := options.judge or usual:
            judge = self._once("judge", (name, device), lambda: Judge.load(name, device, self.hub))
        if nli := options.verifier:
            verifier = self._once("verifier", (nli, device), lambda: Verifier(nli, device, self.hub))
        if options.writer:
            writers: list[Writer] = [OutsideWriter(self._asking(options.writer, options, batch_size), options)]
        else:
            writers = self._writers(options, batch_size, own)
        return CheckedPath(self.processor.tagger, writers, swaps, judge, verifier, options, self.outcomes, self.authors)

    def _asking(self, writer: Any, options: CheckedOptions, batch_size: int) -> Ask:
        if callable(writer):
            return lambda texts, _: writer(texts)
        chat = self._once("chat", writer, lambda: ChatModel(writer, self.model.device, self.hub))
        return partial(chat.ask, options, batch_size)

    def _once(self, part: str, key: object, load: Callable[[], Any]) -> Any:
        """Each part is kept until another is asked for in its place."""
        if part not in self._loaded or self._loaded[part][0] != key:
            self._loaded[part] = key, load()
        return self._loaded[part][1]

    def _usual_judge(self, lexicon: Lexicon) -> str | None:
        """Rules need none, until a lexicon brings mined pairs, of which one in six is wrong."""
        mined = (entry for entry in lexicon.entries if entry.is_mined and entry.is_equivalent)
        return JUDGE_CHECKPOINT if any(not everyday_lexicon().same(e.first, e.second, e.kind) for e in mined) else None

    def _writers(self, options: CheckedOptions, batch_size: int, own: Lexicon) -> list[Writer]:
        return [self._rule_writer(self.model, self.processor, options, batch_size, own)]

    def _rule_writer(
        self, model: ViPGForParaphrase, processor: ViPGProcessor, options: CheckedOptions, batch_size: int, own: Lexicon
    ) -> RuleWriter:
        lexicon = self._once("rule lexicon", (own, processor.lexicon), lambda: processor.lexicon | own)
        return RuleWriter(model, processor, options, lexicon, batch_size, self.outcomes)


class LearnedMethod(RuleMethod):
    """The checked path, with the learned writer, the judge, and the rule-based writer to fall back on."""

    @cached_property
    def _faithful(self) -> tuple[ViPGForParaphrase, ViPGProcessor]:
        model = ViPGForParaphrase.from_pretrained(FAITHFUL_CHECKPOINT).to(self.model.device)
        return model, ViPGProcessor.from_pretrained(FAITHFUL_CHECKPOINT, tagger=self.processor.tagger)

    def _usual_judge(self, lexicon: Lexicon) -> str | None:
        return JUDGE_CHECKPOINT

    def _writers(self, options: CheckedOptions, batch_size: int, own: Lexicon) -> list[Writer]:
        own_swaps = self._once("own swaps", own, lambda: OwnSwaps(own))
        learned = LearnedWriter(self.model, self.processor, options, own_swaps, batch_size)
        return [learned, self._rule_writer(*self._faithful, options, batch_size, own)]


METHODS: dict[str, type[Method]] = {
    "nouns": PaperMethod,
    "none": PaperMethod,
    "facts": RuleMethod,
    "text": LearnedMethod,
}
