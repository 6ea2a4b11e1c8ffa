"""The lines of hallsim's serial protocol. A pipe loses nothing, so reports are never repeated."""

import binascii
from collections.abc import Iterable

from hardware import Colour, square_named


class DamagedLineError(Exception):
    pass


def checksum(body: str) -> str:
    return f"{binascii.crc_hqx(body.encode(), 0xFFFF):04x}"


def say(body: str) -> None:
    print(f"${body} *{checksum(body)}", end="\r\n", flush=True)


def body_of(line: str) -> str:
    """A line typed by a person has no checksum, and needs none."""
    if "$" not in line and "*" not in line:
        return line.strip()
    body, _, given = line.rpartition("$")[2].partition(" *")
    if "$" not in line or given.strip().lower() != checksum(body):
        raise DamagedLineError
    return body


def mask(squares: Iterable[int]) -> str:
    return f"{sum(1 << square for square in squares):x}"


def rectangle(word: str) -> list[int]:
    """The squares of `e4`, or of `a1-h2`."""
    corners = [square_named(name) for name in word.split("-")]
    files, ranks = [corner % 8 for corner in corners], [corner // 8 for corner in corners]
    return [
        8 * rank + file
        for rank in range(min(ranks), max(ranks) + 1)
        for file in range(min(files), max(files) + 1)
    ]


def frame_of(words: list[str]) -> dict[int, Colour]:
    """The colours that the words after `show` ask for. Raises ValueError if they make no sense."""
    frame: dict[int, Colour] = {}
    colour: Colour | None = None
    for word in words:
        if len(word) in (6, 8):
            red, green, blue, *_white = bytes.fromhex(word)
            colour = (red, green, blue)
        elif colour is None:
            raise ValueError("a colour must come first")
        else:
            frame.update(dict.fromkeys(rectangle(word), colour))
    return frame
