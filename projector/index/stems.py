"""The one stemmer. The index's tokenizer also stems the words that an excerpt looks for."""

import sqlite3
import threading
from functools import cache, lru_cache

from projector.language.terms import indexed

TOKENIZER = "porter unicode61 remove_diacritics 2"

_lock = threading.Lock()


@lru_cache(16_384)
def stem(word: str) -> str:
    """The term under which the index holds a word of ASCII letters and digits."""
    with _lock:
        db = _table()
        db.execute("INSERT INTO word VALUES (?)", [indexed(word)])
        [(term,)] = db.execute("SELECT term FROM stem").fetchall()
        db.rollback()
        return str(term)


@cache
def _table() -> sqlite3.Connection:
    """SQLite offers a tokenizer only as part of a table."""
    db = sqlite3.connect(":memory:", check_same_thread=False)
    db.executescript(
        f"CREATE VIRTUAL TABLE word USING fts5 (text, content = '', tokenize = '{TOKENIZER}');"
        "CREATE VIRTUAL TABLE stem USING fts5vocab (word, row)"
    )
    return db
