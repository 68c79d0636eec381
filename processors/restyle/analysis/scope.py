"""Which sentences the rules can be trusted with."""

from processors.restyle.analysis.reading import Reading
from processors.text.inflection import in_dictionary
from processors.text.style_words import ANIMATE, word_class

_PERSONAL = word_class("personal")


def is_description(reading: Reading) -> bool:
    """Not a question, an order or talk, nor a plain statement about things that captions never show."""
    sentence = reading.sentence
    root = next((word for word in sentence if word.dep == "ROOT"), sentence[0])
    is_talk = any(
        word.text in _PERSONAL and word.piece.plain and word.tag.startswith(("PRP", "UH")) for word in sentence
    )
    has_modal = any(word.tag == "MD" for word in root.children)
    if sentence.stop == "?" or is_talk or has_modal or sentence[0].tag == "VB":
        return False
    nouns = [word for word in sentence if word.is_noun and word.at not in reading.names and in_dictionary(word.text)]
    are_unseen = 2 * sum(
        reading.usage(noun.lemma) + reading.usage(noun.text) < 40 and not noun.is_a(ANIMATE) for noun in nouns
    ) > len(nouns)
    return not (
        are_unseen
        and root.tag in ("VBZ", "VBP", "VBD")
        and sentence[0].text not in ("a", "an")
        and sentence[0].tag != "CD"
    )
