"""Objects of one repository as entries for another's pack, mostly without compressing again."""

from collections.abc import Iterable, Iterator

from projector.git.object_files import ObjectFiles
from projector.git.objects import Object
from projector.git.pack_file import PackEntry, PackFile
from projector.git.packer import Packer


def copied(source: ObjectFiles, object_ids: Iterable[str]) -> Iterator[PackEntry]:
    """A delta is kept only if its base was asked for too, so no other text comes along."""
    wanted: dict[PackFile, dict[int, bytes]] = {}
    rest: list[str] = []
    for object_id in object_ids:
        if isinstance(found := source.locate(object_id), tuple):
            wanted.setdefault(found[0], {})[found[1]] = bytes.fromhex(object_id)
        else:
            rest.append(object_id)
    while wanted:
        pack, ids = wanted.popitem()
        if pack.closed:  # Another process has merged it since.
            rest += (raw_id.hex() for raw_id in ids.values())
            continue
        for place in sorted(ids):
            kind, base, data, compressed = pack.read(place)
            if base is None or base in ids:
                yield PackEntry(
                    ids[place], kind, ids[base] if base else None, len(data), compressed
                )
            else:
                rest.append(ids[place].hex())
    packer = Packer()
    for object_id in rest:
        yield packer.entry(Object(object_id, *source.read(object_id)))
