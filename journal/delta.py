"""One content as copies from another and new bytes, in the delta format of Git's packs."""

_NEEDLE = 24
_MAX_SEARCHES = 600
_MAX_COPY = 0xFFFF
_MAX_INSERT = 0x7F


def make_delta(base: bytes, target: bytes) -> bytes | None:
    """None unless the delta is under half of `target`'s size. Any input takes bounded work."""
    delta = bytearray(_varint(len(base)) + _varint(len(target)))
    done = source = skip = searches = 0
    while done + skip + _NEEDLE <= len(target):
        searches += 1
        if searches > _MAX_SEARCHES or len(delta) + skip > len(target) // 2:
            return None
        start = done + skip
        needle = target[start : start + _NEEDLE]
        found = base.find(needle, source)
        if found < 0 and (found := base.find(needle, 0, source + _NEEDLE)) < 0:
            skip += max(20, skip // 4)  # A tree's entry changes in 20 bytes.
            continue
        length = shared_start(base, target, found, start)
        _insert(delta, target[done:start])
        _copy(delta, found, length)
        done, source, skip = start + length, found + length, 0
    _insert(delta, target[done:])
    return bytes(delta) if len(delta) <= len(target) // 2 else None


def apply_delta(base: bytes, delta: bytes) -> bytes:
    """Raises ValueError or IndexError if the delta is damaged or is for another base."""
    base_size, at = _read_varint(delta, 0)
    left, at = _read_varint(delta, at)
    source, parts, end = memoryview(base), [], len(delta)
    while at < end and left > 0:
        code = delta[at]
        at += 1
        if code < 0x80:
            part = memoryview(delta)[at : at + code]
            at += code
        else:
            fields = 0
            for shift in _SHIFTS[code & 0x7F]:
                fields |= delta[at] << shift
                at += 1
            start = fields & 0xFFFFFFFF
            part = source[start : start + (fields >> 32 or 0x10000)]
        parts.append(part)
        left -= len(part)
    if left or at != end or base_size != len(base):
        raise ValueError("the delta does not fit its base")
    return b"".join(parts)


# A copy's code says which of the four bytes of its start and the three of its length follow.
_SHIFTS = [[8 * bit for bit in range(7) if code >> bit & 1] for code in range(0x80)]


def shared_start(one: bytes, other: bytes, one_at: int = 0, other_at: int = 0) -> int:
    """How many bytes are equal from these places on."""
    most = min(len(one) - one_at, len(other) - other_at)
    equal, step, view = 0, 4096, memoryview(other)
    while step > 64:
        while equal + step <= most and one.startswith(
            view[other_at + equal : other_at + equal + step], one_at + equal
        ):
            equal += step
        step //= 6
    # What is left of the equal bytes fits into the last step that failed.
    size = min(most - equal, 6 * step + 6)
    left, right = one_at + equal, other_at + equal
    differing = int.from_bytes(one[left : left + size]) ^ int.from_bytes(
        other[right : right + size]
    )
    return equal + size - (differing.bit_length() + 7) // 8


def _copy(delta: bytearray, start: int, length: int) -> None:
    for at in range(start, start + length, _MAX_COPY):
        size = min(_MAX_COPY, start + length - at)
        delta += b"\xbf" + at.to_bytes(4, "little") + size.to_bytes(2, "little")


def _insert(delta: bytearray, data: bytes) -> None:
    for at in range(0, len(data), _MAX_INSERT):
        part = data[at : at + _MAX_INSERT]
        delta.append(len(part))
        delta += part


def _varint(number: int) -> bytes:
    data = bytearray()
    while number > 0x7F:
        data.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes([*data, number])


def _read_varint(data: bytes, at: int) -> tuple[int, int]:
    number = shift = 0
    while data[at] & 0x80:
        number |= (data[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
    return number | data[at] << shift, at + 1
