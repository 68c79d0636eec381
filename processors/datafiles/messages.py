"""Makes a message fit for a terminal or a log, whatever file names and values it quotes."""

MAX_MESSAGE_CHARACTERS = 1_000


def shortened(text: str, limit: int = MAX_MESSAGE_CHARACTERS) -> str:
    """The middle goes, since a message opens with the place and ends with the advice.

    >>> shortened("abcdefghijkl", 6)
    'abc[...]jkl'
    """
    return text if len(text) <= limit else f"{text[: limit // 2]}[...]{text[-(limit // 2) :]}"


def printable(message: object, limit: int = MAX_MESSAGE_CHARACTERS) -> str:
    r"""One line of a bounded length, with each control character as its escape.

    >>> print(printable("a\x1b[2J\n.csv"))
    a\x1b[2J\n.csv
    """
    return "".join(one if one.isprintable() else ascii(one)[1:-1] for one in shortened(str(message), limit))
