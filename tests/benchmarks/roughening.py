"""The same files made harder to recognise. A good method gives nearly the same answer on each.

A roughening takes a file's columns, by heading and without its id, and gives new ones.
"""

import hashlib
from collections import Counter


def _digest(text):
    return hashlib.sha256(text.strip().upper().encode()).hexdigest()[:16] if text.strip() else ""


def _by_variety(files):
    """The headings that every file has, from the most distinct values to the fewest."""
    shared = [name for name in files[0] if all(name in columns for columns in files)]
    filled = [name for name in shared if Counter(files[0][name])[""] < len(files[0][name]) / 2]
    return sorted(filled or shared, key=lambda name: -len(set(files[0][name])))


def hashed(files):
    return [{name: list(map(_digest, cells)) for name, cells in columns.items()} for columns in files]


def cryptic(files):
    return [{f"v{_digest(name)[:4]}": cells for name, cells in columns.items()} for columns in files]


def repeated(files):
    """Two columns again, each as a code for its label."""
    names = _by_variety(files)[1:3]
    return [
        columns | {f"{name}_code": [_digest(one)[:6].upper() for one in columns[name]] for name in names}
        for columns in files
    ]


def second_name(files):
    """The first column of words again, cut short as an everyday name is."""
    names = [name for name in files[0] if name in _by_variety(files) and files[0][name][0][:1].isalpha()][:1]
    return [
        columns | {f"usual_{name}": [one[:4] for one in columns[name]] for name in names} for columns in files
    ]


def irrelevant(files):
    """Six columns that describe a group of strangers, as those of a district would."""
    names = _by_variety(files)
    key = names[len(names) // 2] if names else None

    def district(cell, column):
        return _digest(f"{int(_digest(cell) or '0', 16) % 40} {column}")[: 2 + column].upper()

    return [
        columns | {f"area_{at}": [district(one, at) for one in columns[key]] for at in range(6) if key}
        for columns in files
    ]


ROUGHENINGS = {
    "hashed": hashed,
    "cryptic": cryptic,
    "blind": lambda files: cryptic(hashed(files)),
    "repeated": repeated,
    "second-name": second_name,
    "irrelevant": irrelevant,
}
