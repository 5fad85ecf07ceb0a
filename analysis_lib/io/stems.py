"""Match the names of a sheet to samples that a tool has renamed."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from os.path import commonprefix

Words = tuple[str, ...]

# What aligners, counters and instruments put after a sample's name.
_ENDINGS = {
    *("bam", "sam", "cram", "fastq", "fq", "fasta", "fas", "fa", "gz", "bz2", "zip"),
    *("txt", "csv", "tsv", "xls", "xlsx", "rdml", "eds", "rcc", "cel", "gff", "out"),
    *("sorted", "sort", "sortedbycoord", "aligned", "mapped", "trimmed", "trim"),
    *("dedup", "clean", "collapsed", "counts", "count"),
}
_ILLUMINA = re.compile(r"( s\d+)?( l\d{3})? r1 001$")
_FOLDER = re.compile(r".*[/\\](?=[^/\\]*\.[a-z][a-z0-9]{1,4}$)")
MOST_ADDED_WORDS = 8


def match(names: Sequence[str], samples: Sequence[str]) -> dict[str, str]:
    """The sample that each name stands for, where it can stand for only one.

    Names match as they are, then in any letter case, and then by their stems.
    """
    known = set(samples)
    found = {name: name for name in names if name in known}
    for key in (str.casefold, words, _without_lane):
        if len(found) == min(len(names), len(known)):
            return found
        taken = set(found.values())
        free = [name for name in names if name not in found]
        # A stem that two samples share is no one's, even if one of them is taken.
        pairs = _pairs(_by_key(free, key), _by_key(samples, key))
        found |= {name: sample for name, sample in pairs.items() if sample not in taken}
    return found or _without_additions(names, samples)


def words(name: str) -> Words:
    """A name's stem: its words, without a file's folder and endings."""
    parts = re.findall(r"[^\W_]+|[+*]|-$", _FOLDER.sub("", name.casefold()))
    while len(parts) > 1 and parts[-1] in _ENDINGS:
        parts.pop()
    if parts and re.match(r"x\d", parts[0]):  # R puts an X before a leading digit
        parts[0] = parts[0][1:]
    return tuple(parts)


def _without_lane(name: str) -> Words:
    return tuple(_ILLUMINA.sub("", " ".join(words(name))).split())


def _by_key(names: Iterable[str], key: Callable[[str], object]) -> dict[object, str]:
    """The names by their keys, without those that share one."""
    keys = {name: key(name) for name in names}
    counts = Counter(keys.values())
    return {own: name for name, own in keys.items() if own and counts[own] == 1}


def _pairs(names: dict[object, str], samples: dict[object, str]) -> dict[str, str]:
    return {name: samples[key] for key, name in names.items() if key in samples}


def _without_additions(names: Sequence[str], samples: Sequence[str]) -> dict[str, str]:
    """Take off what all names of one side share. "case 1" is never "control 1"."""
    name_keys = _by_key(names, _without_lane)
    sample_keys = _by_key(samples, _without_lane)
    attempts = [_pairs(name_keys, shorter) for shorter in _shortened(sample_keys)]
    attempts += [_pairs(shorter, sample_keys) for shorter in _shortened(name_keys)]
    best = max(attempts, key=len, default={})
    return best if 2 * len(best) > min(len(names), len(samples)) else {}


def _shortened(keyed: dict[object, str]) -> Iterator[dict[object, str]]:
    stems = {key: name for key, name in keyed.items() if isinstance(key, tuple)}
    if len(stems) < 2:
        return
    before = min(len(commonprefix(list(stems))), MOST_ADDED_WORDS)
    after = min(len(commonprefix([stem[::-1] for stem in stems])), MOST_ADDED_WORDS)
    for start in range(before + 1):
        for end in range(after + 1):
            if start or end:
                yield {
                    stem[start : len(stem) - end]: name for stem, name in stems.items()
                }
