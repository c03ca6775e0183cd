"""Tells a Korean word from its particles and endings, without a dictionary."""

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


AMBIGUOUS = _words("이 가 의 와 과 도 로 만")
"""Particles that end many nouns too: 회의, 결과."""
PARTICLES = (
    AMBIGUOUS
    | {""}
    | _words(
        """은 는 을 를 에 에서 에게 에는 에도 에만 으로 로는 로도 로서 로써 까지 부터 보다 처럼 마다
        한테 이나 이랑 이란 이다 이라는 과는 와는 과의 와의 만을 만이 에서는 에서도 에서의 에서만
        에게는 에게서 으로는 으로도 으로서 으로써 까지는 부터는 입니다 이었다 들은 들이 들을 들의"""
    )
)
"""What may follow a noun, including nothing."""
_ENDINGS = (PARTICLES - {""}) | _words(
    """하다 한다 했다 하는 하고 하여 해서 하면 하며 하기 하지 하게 했던 했고 했지 했나 했어 했을
    했는 하나 할까 해야 해요 되다 된다 됐다 되는 되고 되어 되었 되면 었다 았다 였다 었던 였던 었나
    었을 니다 습니 합니 됩니 입니 니까 나요 가요 까요 어요 인가 인지 는가 는지 은가 을까 는데 지만
    라고 라는 다고 다는 이라 이며 이고 하였 적인 적으 기로 서는 합니다 됩니다 습니다 했습니다
    하였다 되었다 하나요 했나요 인가요 되나요 었나요 입니까 합니까 습니까 했는가 하는가 했는지"""
)
_ENDING = re.compile(f"(?<=..)(?:{'|'.join(sorted(_ENDINGS))})$")

STOP_WORDS = _words(
    """뭐 뭘 뭐야 뭐지 뭐였지 뭔가 무엇 무엇을 무엇이 무엇인가 무엇인가요 무엇입니까 무엇일까 무슨
    어떤 어느 어떻게 왜 언제 언제인가 어디 어디에 어디서 어디인가 누구 누가 누구인가 그 이 저 것
    것은 것이 것을 수 및 또는 그리고 좀"""
)


def stem(word: str) -> str:
    """`word` without what looks like its particle or ending. At least two syllables stay."""
    return _ENDING.sub("", word, count=1)


def pairs(word: str) -> list[tuple[str, bool]]:
    """Each pair of syllables, and whether it belongs to the word rather than to its ending."""
    end = len(stem(word))
    alone = word[1:] in PARTICLES
    return [
        (word[n : n + 2], n == 0 or not (alone or n + 2 > end or word[n : n + 2] in _ENDINGS))
        for n in range(max(len(word) - 1, 1))
    ]
