"""Cuts two texts that should say the same into the shortest stretches that can be compared."""

from processors.text.words import sentence_spans, split_words

Span = tuple[int, int]


def matching_passages(first: str, second: str) -> list[tuple[Span, Span]]:
    """Each sentence goes with the other text's that is most like it, so sentences may be joined, split or moved.

    >>> matching_passages("A dog runs. It barks. A cat sleeps.", "A dog runs and barks. A cat naps.")
    [((0, 21), (0, 21)), ((22, 35), (22, 33))]
    """
    spans = sentence_spans(first), sentence_spans(second)
    if min(map(len, spans)) < 2:
        return [((0, len(first)), (0, len(second)))]
    ours, theirs = (
        [{word[:5] for word in split_words(text[start:end].lower()) if len(word) > 2} for start, end in its]
        for text, its in zip((first, second), spans, strict=True)
    )

    def likeness(link: tuple[int, int]) -> tuple[float, float]:
        a, b = link
        return len(ours[a] & theirs[b]) / (len(ours[a] | theirs[b]) + 1), -abs(a / len(ours) - b / len(theirs))

    links = {max(((a, b) for b in range(len(theirs))), key=likeness) for a in range(len(ours))}
    links |= {max(((a, b) for a in range(len(ours))), key=likeness) for b in range(len(theirs))}
    # A cut is made wherever no link crosses it, so sentences that change places are judged together.
    passages, rest = [], sorted(links)
    while rest:
        taken = 1
        while taken < len(rest) and (
            rest[taken][0] == rest[taken - 1][0] or min(b for _, b in rest[taken:]) <= max(b for _, b in rest[:taken])
        ):
            taken += 1
        sides = zip(spans, zip(*rest[:taken], strict=True), strict=True)
        one, other = ((its[min(numbers)][0], its[max(numbers)][1]) for its, numbers in sides)
        passages.append((one, other))
        rest = rest[taken:]
    return passages
