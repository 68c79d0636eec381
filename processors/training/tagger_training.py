"""Trains a small spaCy pipeline to label captions as a large one does."""

import random
from collections.abc import Callable, Iterable, Sequence
from typing import Any, cast

import spacy
from spacy.language import Language
from spacy.pipeline import Tagger
from spacy.tokens import Doc
from spacy.training import Example
from thinc.api import Adam, fix_random_seed
from tqdm.auto import tqdm

WIDTH = 96
BATCH_SIZE = 48
LEARNING_RATE = 2e-3

_LISTENER = {"@architectures": "spacy.Tok2VecListener.v1", "width": WIDTH, "upstream": "tok2vec"}
_HEAD = {"@architectures": "spacy.Tagger.v2", "tok2vec": _LISTENER}
_COMPONENTS: dict[str, dict[str, Any]] = {
    "tok2vec": {
        "model": {
            "@architectures": "spacy.Tok2Vec.v2",
            "embed": {
                "@architectures": "spacy.MultiHashEmbed.v2",
                "width": WIDTH,
                "attrs": ["NORM", "PREFIX", "SUFFIX", "SHAPE"],
                "rows": [5000, 250, 1500, 250],
                "include_static_vectors": False,
            },
            "encode": {
                "@architectures": "spacy.MaxoutWindowEncoder.v2",
                "width": WIDTH,
                "depth": 4,
                "window_size": 1,
                "maxout_pieces": 3,
            },
        }
    },
    "tagger": {"model": _HEAD},
    "morphologizer": {"model": _HEAD},
    "parser": {
        "model": {
            "@architectures": "spacy.TransitionBasedParser.v2",
            "state_type": "parser",
            "extra_state_tokens": False,
            "hidden_width": 64,
            "maxout_pieces": 2,
            "use_upper": True,
            "tok2vec": _LISTENER,
        }
    },
    "trainable_lemmatizer": {"model": _HEAD, "backoff": "lower"},
}
TAGGER_FILES = ("config.cfg", "meta.json", "tokenizer", "vocab", *_COMPONENTS)


def _rewritten(doc: Doc, lower: bool, punctuation: bool) -> Doc:
    """The caption in another form, with the labels that the teacher gave to the typed one."""
    kept = [t for t in doc if punctuation or not t.is_punct or t.tag_ in ("HYPH", "POS")] or list(doc)
    place = {token.i: index for index, token in enumerate(kept)}
    return Doc(
        doc.vocab,
        words=[t.lower_ if lower else t.text for t in kept],
        spaces=[t is not kept[-1] and (bool(t.whitespace_) or t.i + 1 not in place) for t in kept],
        tags=[t.tag_ for t in kept],
        pos=[t.pos_ for t in kept],
        morphs=[str(t.morph) for t in kept],
        lemmas=[t.lemma_.lower() if lower else t.lemma_ for t in kept],
        heads=[place.get(t.head.i, place[t.i]) for t in kept],
        deps=[t.dep_ if t.head.i in place else "ROOT" for t in kept],
    )


FORMS: dict[str, Callable[[Doc], Doc]] = {
    "typed": lambda doc: doc,
    "lower-cased": lambda doc: _rewritten(doc, lower=True, punctuation=True),
    "unpunctuated": lambda doc: _rewritten(doc, lower=False, punctuation=False),
    "lower-cased, unpunctuated": lambda doc: _rewritten(doc, lower=True, punctuation=False),
}


def _examples(student: Language, labelled: Iterable[Doc]) -> list[Example]:
    return [Example(student.make_doc(doc.text), doc) for doc in labelled]


def train_tagger(teacher: Language, captions: Sequence[str], epochs: int = 2, seed: int = 0) -> Language:
    """Each epoch sees every caption once, in one of the `FORMS` drawn at random."""
    fix_random_seed(seed)
    rng, forms = random.Random(seed), list(FORMS.values())
    labelled = list(tqdm(teacher.pipe(captions), "Labelling", total=len(captions)))
    student = spacy.blank("en")
    student.meta.update(name="caption_tagger", description="Tags, dependencies and lemmas for captions.")
    # The parser drops dependency labels rarer than this, which on few captions would be all of them.
    rare = {"parser": {"min_action_freq": min(30, 1 + len(captions) // 1000)}}
    for name, config in _COMPONENTS.items():
        student.add_pipe(name, config=config | rare.get(name, {}))
    # The other labels come from a sample, but the tagger stops at a tag that it wasn't told of.
    for tag in sorted({token.tag_ for doc in labelled for token in doc}):
        cast(Tagger, student.get_pipe("tagger")).add_label(tag)
    sample = _examples(student, (rng.choice(forms)(doc) for doc in labelled[:30_000]))
    optimizer = student.initialize(lambda: sample, sgd=Adam(LEARNING_RATE, L2=0.01))

    batches = [
        batch for _ in range(epochs) for batch in spacy.util.minibatch(rng.sample(labelled, len(labelled)), BATCH_SIZE)
    ]
    for step, batch in enumerate(tqdm(batches, "Training")):
        optimizer.learn_rate = LEARNING_RATE * (1 - step / len(batches))
        student.update(_examples(student, (rng.choice(forms)(doc) for doc in batch)), drop=0.1, sgd=optimizer)
    return student


def agreement(student: Language, teacher: Language, captions: Sequence[str]) -> dict[str, dict[str, float]]:
    """For each form of the captions, the percentage of labels that match the teacher's on the typed form."""
    labelled = list(teacher.pipe(captions))
    names = {"tags": "tag_acc", "heads": "dep_uas", "dependencies": "dep_las", "lemmas": "lemma_acc"}
    table = {}
    for form, rewrite in FORMS.items():
        scores = student.evaluate(_examples(student, map(rewrite, labelled)))
        table[form] = {name: 100 * (scores[key] or 0.0) for name, key in names.items()}
    return table
