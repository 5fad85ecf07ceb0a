"""Matching one list of assays to another. An arm is never guessed."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from ...core.finding import Finding, FindingKind, Severity
from ...core.names import (
    HUMAN,
    assay_key,
    by_spelling,
    is_mirna,
    species_of,
    without_arm,
)
from ...errors import InputError, listing, option
from ..public import Unavailable
from .history import History, Molecule, load_history

NAMES_MAPPED = FindingKind(
    "names_mapped",
    Severity.NOTE,
    "Matched in {where} through miRBase's history of names: {pairs:all}.",
)
NAMES_IN_DOUBT = FindingKind(
    "names_in_doubt",
    Severity.WARNING,
    "Left out, since miRBase does not settle what they are in {where}: {doubts:all}. "
    "{remedy}",
)
NAMES_NOT_SHARED = FindingKind(
    "names_not_shared",
    Severity.NOTE,
    "Left out of {where}, since not every study has them, {names:#feature}: {names}.",
)


@dataclass(frozen=True)
class NameMatch:
    """For each wanted name the name that is present, and a record of the renamings."""

    names: dict[str, str]
    findings: tuple[Finding, ...] = ()


@dataclass
class _Pairing:
    """How far the wanted names could be matched."""

    names: dict[str, str]
    molecules: dict[str, Molecule] = field(default_factory=dict)  # matched by history
    doubts: dict[str, list[str]] = field(default_factory=dict)  # what each could be
    absent: dict[str, Molecule] = field(default_factory=dict)  # known, and not there
    no_table: str = ""  # how to get the table, if it was needed and missing


def match_assays(
    wanted: Iterable[str], present: Iterable[str], where: str
) -> NameMatch:
    """Find every wanted assay among those present, or refuse, naming all that are not.

    miRBase's table is used only for miRNAs that do not match by their spelling.
    """
    wanted = list(dict.fromkeys(wanted))
    present = list(dict.fromkeys(present))
    pairing = _pair(wanted, present)
    unmatched = [name for name in wanted if name not in pairing.names]
    if unmatched:
        raise InputError(_refusal(unmatched, present, pairing, where))
    names = {name: pairing.names[name] for name in wanted}
    return NameMatch(names, _record(pairing, where))


def reconcile(studies: Mapping[str, Sequence[str]]) -> dict[str, NameMatch]:
    """For each study, its own name of each feature that all of them have.

    The shared name is the first study's, unless another has miRBase's later one.
    """
    first, *others = studies
    pairings = {study: _pair(studies[first], studies[study]) for study in others}
    for study, pairing in pairings.items():
        if pairing.no_table and pairing.doubts:
            doubts = list(pairing.doubts)
            raise InputError(_refusal(doubts, studies[study], pairing, study))
    own = {first: {name: name for name in studies[first]}}
    own |= {study: pairing.names for study, pairing in pairings.items()}
    shared = [name for name in own[first] if all(name in own[s] for s in others)]
    spelling = {name: _latest_spelling(name, pairings.values()) for name in shared}
    matches = {}
    for study, features in studies.items():
        names = {spelling[name]: own[study][name] for name in shared}
        findings = _merging_findings(pairings[study], study) if study != first else []
        kept = set(names.values())
        lost = [name for name in features if name not in kept]
        if lost:
            findings.append(NAMES_NOT_SHARED(where=study, names=lost))
        matches[study] = NameMatch(names, tuple(findings))
    return matches


def one_naming(parts: Mapping[str, Sequence[str]]) -> tuple[dict[str, NameMatch], str]:
    """For each part of one study, the study's name for each of its features.

    The text lists the names that miRBase does not settle; it is "" if there are none.
    """
    known: list[str] = []
    pairings = {}
    doubt = ""
    for part, features in parts.items():
        pairing = _pair(known, features)
        pairings[part] = pairing
        paired = set(pairing.names.values())
        known += [name for name in features if name not in paired]
        if pairing.doubts and not doubt:
            doubt = _in_doubt(pairing, part)
    spelling = {name: _latest_spelling(name, pairings.values()) for name in known}
    matches = {}
    for part, pairing in pairings.items():
        first_names = {own: first for first, own in pairing.names.items()}
        names = {own: spelling[first_names.get(own, own)] for own in parts[part]}
        matches[part] = NameMatch(names, _record(pairing, part))
    return matches, doubt


def _in_doubt(pairing: _Pairing, where: str) -> str:
    doubts = [_described(name, pairing) for name in pairing.doubts]
    text = f"{where} has no {listing(doubts, len(doubts))}. {_remedy(pairing)}"
    if pairing.no_table:
        text += f" miRBase's table of names may settle it. {pairing.no_table}"
    return text.rstrip(".")


def _latest_spelling(name: str, pairings: Iterable[_Pairing]) -> str:
    for pairing in pairings:
        molecule = pairing.molecules.get(name)
        if molecule and assay_key(pairing.names[name]) == assay_key(molecule.name):
            return pairing.names[name]
    return name


def _pair(wanted: Sequence[str], present: Sequence[str]) -> _Pairing:
    pairing = _Pairing(by_spelling(wanted, present))
    sought, free = _unpaired(pairing, wanted, present)
    if not (sought and free):
        return pairing
    try:
        history = load_history()
    except Unavailable as error:
        pairing.no_table = str(error)
        pairing.doubts = _arms_in_doubt(sought, free)
        return pairing
    _pair_by_history(pairing, wanted, present, history)
    return pairing


def _unpaired(
    pairing: _Pairing, wanted: Sequence[str], present: Sequence[str]
) -> tuple[list[str], list[str]]:
    """The miRNAs of each side that have no partner yet."""
    taken = set(pairing.names.values())
    sought = [name for name in wanted if name not in pairing.names and is_mirna(name)]
    free = [name for name in present if name not in taken and is_mirna(name)]
    return sought, free


def _meanings(
    names: Sequence[str], history: History, species: str
) -> dict[str, list[Molecule]]:
    """What each name of one list may mean. A list has one name for a molecule.

    So beside miR-378*, miR-378 can only be the other of its two meanings.
    """
    meanings = {name: history.meanings(name, species) for name in names}
    named = {
        meant[0]
        for name, meant in meanings.items()
        if len(meant) == 1 and not history.is_hairpin(name)
    }
    for name, meant in meanings.items():
        if len(meant) > 1:
            meanings[name] = [each for each in meant if each not in named] or meant
    return meanings


def _species(names: Iterable[str]) -> str:
    """The species of names that state none: that of most of the others."""
    stated = Counter(filter(None, map(species_of, names)))
    return max(stated, key=stated.__getitem__, default=HUMAN)


def _arms_in_doubt(sought: list[str], free: list[str]) -> dict[str, list[str]]:
    """The names that each could be, to judge by the spelling. 5p is never 3p."""
    by_stem: dict[str, list[str]] = {}
    for name in free:
        by_stem.setdefault(without_arm(assay_key(name)), []).append(name)
    doubts = {}
    for name in sought:
        arms = by_stem.get(without_arm(assay_key(name)), [])
        arms = [arm for arm in arms if not (_has_arm(arm) and _has_arm(name))]
        if arms:
            doubts[name] = arms
    return doubts


def _has_arm(name: str) -> bool:
    return assay_key(name).endswith(("5p", "3p"))


def _pair_by_history(
    pairing: _Pairing,
    wanted: Sequence[str],
    present: Sequence[str],
    history: History,
) -> None:
    sought, free = _unpaired(pairing, wanted, present)
    species = _species([*wanted, *present])
    meanings = _meanings(wanted, history, species) | _meanings(
        present, history, species
    )
    bearers: dict[Molecule, list[str]] = {}
    for name in free:
        for molecule in meanings[name]:
            bearers.setdefault(molecule, []).append(name)
    candidates = {
        name: [other for each in meanings[name] for other in bearers.get(each, [])]
        for name in sought
    }
    claims = Counter(other for others in candidates.values() for other in others)
    arms = _arms_in_doubt(sought, free)
    for name, others in candidates.items():
        is_one_to_one = len(others) == 1 and claims[others[0]] == 1
        is_plain = all(len(meanings[each]) == 1 for each in [name, *others])
        fits_both_arms = history.is_hairpin(name) and len(arms.get(name, [])) > 1
        if is_one_to_one and is_plain and not fits_both_arms:
            pairing.names[name] = others[0]
            pairing.molecules[name] = meanings[name][0]
            continue
        # An arm that miRBase knows to be another molecule is no candidate.
        open_arms = [
            arm
            for arm in arms.get(name, [])
            if fits_both_arms or not (meanings[name] and meanings[arm])
        ]
        if others or open_arms:
            pairing.doubts[name] = list(dict.fromkeys(others + open_arms))
        elif len(meanings[name]) == 1:
            pairing.absent[name] = meanings[name][0]


def _record(pairing: _Pairing, where: str) -> tuple[Finding, ...]:
    if not pairing.molecules:
        return ()
    mapped = {name: pairing.names[name] for name in pairing.molecules}
    accessions = {name: each.accession for name, each in pairing.molecules.items()}
    pairs = [f"{name} is {other}" for name, other in mapped.items()]
    return (
        NAMES_MAPPED(where=where, pairs=pairs, names=mapped, accessions=accessions),
    )


def _merging_findings(pairing: _Pairing, where: str) -> list[Finding]:
    findings = list(_record(pairing, where))
    if pairing.doubts:
        doubts = [_described(name, pairing) for name in pairing.doubts]
        remedy = _remedy(pairing)
        findings.append(
            NAMES_IN_DOUBT(
                where=where, doubts=doubts, remedy=remedy, names=pairing.doubts
            )
        )
    return findings


def _described(name: str, pairing: _Pairing) -> str:
    """A name that was not matched, with what is known of it."""
    if name in pairing.doubts:
        could_be = pairing.doubts[name]
        if len(could_be) == 1 and _has_arm(could_be[0]) and not _has_arm(name):
            return f'"{name}" (perhaps {could_be[0]}, or its other arm)'
        return f'"{name}" (perhaps {" or ".join(could_be)})'
    known = pairing.absent.get(name)
    if known and assay_key(known.name) != assay_key(name):
        return f'"{name}" (which is {known.name})'
    return f'"{name}"'


def _remedy(pairing: _Pairing) -> str:
    name, could_be = next(iter(pairing.doubts.items()))
    choices = " or ".join(option("aliases", {other: name}) for other in could_be)
    return f"If you know which is the same assay, say so, as in {choices}."


def _refusal(
    unmatched: list[str], present: Sequence[str], pairing: _Pairing, where: str
) -> str:
    described = [_described(name, pairing) for name in unmatched]
    noun = "assay" if len(unmatched) == 1 else "assays"
    stems = {without_arm(assay_key(name)) for name in unmatched}
    nearest_first = sorted(
        present, key=lambda n: without_arm(assay_key(n)) not in stems
    )
    sentences = [
        f"{where} has no {noun} {listing(described, len(described))}.",
        f"It has {listing(nearest_first)}.",
    ]
    if pairing.doubts:
        sentences.append(_remedy(pairing))
    accessions = any(assay_key(n).startswith("mimat") for n in [*unmatched, *present])
    if pairing.no_table and (pairing.doubts or accessions):
        sentences.append(f"miRBase's table of names may settle it. {pairing.no_table}")
    return " ".join(sentences)
