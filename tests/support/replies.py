"""Takes a read tool's text apart, as a careful model would."""

import re


def frames(text):
    return [found[2] for found in re.finditer(r"^<(data-\w+)>\n(.*?)\n</\1>$", text, re.S | re.M)]


def pages(call):
    """Every page of a reply. `call` takes a cursor and gives the text."""
    texts = [call(None)]
    while cursor := re.search(r'^result: cut.*cursor="(.*)"\.\Z', texts[-1], re.M):
        texts.append(call(cursor[1]))
    return texts
