"""The forms of an English word or an identifier that the Porter stemmer does not connect."""

import re
from itertools import product


def _groups(text: str) -> list[list[str]]:
    return [group.split() for group in text.split(",")]


[STOP_WORDS] = map(
    frozenset,
    _groups(
        """a about also am an and any are as at be been being both but by can could did do does
        doing during each for from had has have having he her hers him his how i if in into is it
        its just me might my of on or our ours shall she should so some such than that the their
        theirs them then there these they this those to too very was we were what when where
        whether which while who whom whose why will with would you your yours"""
    ),
)
_IRREGULAR = {
    word: group
    for group in _groups(
        """child children, person people, man men, woman women, mouse mice, foot feet, tooth teeth,
        index indices, matrix matrices, vertex vertices, analysis analyses, thesis theses,
        hypothesis hypotheses, crisis crises, criterion criteria, schema schemata, status statuses,
        alias aliases, life lives, leaf leaves, half halves, shelf shelves, wife wives,
        knife knives, become became, begin began begun, bend bent, bite bitten, blow blew blown,
        break broke broken, bring brought, build built, burn burnt, buy bought, catch caught,
        choose chose chosen choice, come came, deal dealt, die died dying death, dig dug,
        draw drew drawn, dream dreamt, drink drank drunk, drive drove driven, eat ate eaten,
        fall fell fallen, feed fed, feel felt, fight fought, find found, flee fled, fly flew flown,
        forbid forbade forbidden, forget forgot forgotten, forgive forgave forgiven,
        freeze froze frozen, get got gotten, give gave given, go goes went gone, grow grew grown,
        hang hung, hear heard, hide hid hidden, hold held, keep kept, know knew known, lay laid,
        lead led, learn learnt, leave left, lend lent, lose lost loss, make made, mean meant,
        meet met, overcome overcame, override overrode overridden, pay paid, rebuild rebuilt,
        rewrite rewrote rewritten, overwrite overwrote overwritten, ride rode ridden,
        ring rang rung, rise rose risen, run ran, say said, see saw seen, seek sought, sell sold,
        send sent, shake shook shaken, shoot shot, show shown, shrink shrank shrunk,
        sing sang sung, sink sank sunk, sit sat, sleep slept, slide slid, speak spoke spoken,
        spend spent, spin spun, stand stood, steal stole stolen, stick stuck, strike struck,
        swear swore sworn, sweep swept, swim swam swum, take took taken, teach taught,
        tear tore torn, tell told, think thought, throw threw thrown, understand understood,
        wake woke woken, wear wore worn, win won, withdraw withdrew withdrawn,
        write wrote written"""
    )
    for word in group
}
# The end of a verb, and that of its noun.
_DERIVED = _groups(
    """ide ision, ude usion, ode osion, ade asion, end ension, and ansion, ert ersion, mit mission,
    ribe ription, uce uction, olve olution, ify ification, ply plication, eive eption,
    ume umption, ine inition, ose osition, yze ysis, yse ysis, ain anation, tain tention,
    ail ailure, over overy, iver ivery, ond onse, ceed cess, ieve ief, ize ition,
    oy oyment, ay ayment"""
)
_INFLECTION = re.compile(r"(?<=..)(?:ing|ied|ies|ed|es|s)$")
# Products are often named without these: mongo, node, postgres.
_PRODUCT = ("ql", "db", "js")
_PIECE = re.compile(r"[0-9]+|[^-_./:,0-9]+")


def relatives(word: str) -> list[str]:
    """Irregular forms, a verb's noun, a noun's verb, and a product's short name."""
    root = _INFLECTION.sub("", word)
    bases = [word]
    if root != word and word not in _IRREGULAR:
        if word.endswith(("ied", "ies")):
            bases.append(f"{root}y")
        elif word.endswith("s"):
            bases.append(word[:-1])
        else:
            bases += [root, f"{root}e", re.sub(r"(.)\1$", r"\1", root)]
    found = [form for base in bases for form in _IRREGULAR.get(base, ())]
    for base, (verb, noun) in product(bases, _DERIVED):
        for old, new in ((verb, noun), (noun, verb)):
            other = base.removesuffix(old) + new
            if base.endswith(old) and len(base) > len(old) and min(len(base), len(other)) > 3:
                found.append(other)
    if word.endswith(_PRODUCT) and len(word) > 4:
        found.append(word[:-2])
    elif 2 < len(word) < 6:
        found += [word + end for end in _PRODUCT]
    return [form for form in dict.fromkeys(found) if form not in bases]


def joinings(word: str) -> list[str]:
    """A number or identifier with its separators put in or left out. A space stands for any."""
    if re.fullmatch(r"[1-9][0-9]{3,17}|[1-9][0-9]{0,2}(?:,[0-9]{3}){1,5}", word):
        number = int(word.replace(",", ""))
        return [str(number), f"{number:,}".replace(",", " ")]
    if version := re.fullmatch(r"v?([0-9]+(?:\.[0-9]+)+)", word):
        return [start + version[1].replace(".", " ") for start in ("", "v")]
    pieces = _PIECE.findall(word)
    found = pieces[:1]
    for piece in pieces[1:]:
        # Numbers stay apart, or 1.23 would be 12.3.
        apart = piece.isdigit() and found[0][-1].isdigit()
        found = [start + gap + piece for start in found for gap in ((" ",) if apart else (" ", ""))]
        # Each piece doubles the forms, so past five only two stay: all apart, and all joined.
        found = found if len(pieces) <= 5 else [found[0], found[-1]]
    return found
