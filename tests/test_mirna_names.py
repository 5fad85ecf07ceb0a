"""The spellings of a name, and names of different miRBase releases."""

import hashlib

import pytest

from analysis_lib.core.names import assay_key, matching, one_spelling, species_of
from analysis_lib.errors import InputError
from analysis_lib.io import public
from analysis_lib.io.mirbase import accession_of, match_assays, reconcile

# A made-up table in miRBase's format. miR-903 has meant both of its arms.
TABLE = """\
MI0000901\thsa-mir-901;
MI0000902\thsa-mir-902-1;
MIMAT0000001\thsa-miR-901;hsa-miR-901-5p;
MIMAT0000002\thsa-miR-901*;hsa-miR-901-3p;
MIMAT0000003\thsa-miR-902*;hsa-miR-902-5p;
MIMAT0000004\thsa-miR-902;hsa-miR-902-3p;
MIMAT0000005\thsa-miR-903;hsa-miR-903*;hsa-miR-903-5p;
MIMAT0000006\thsa-miR-903;hsa-miR-903-3p;
MIMAT0000007\thsa-miR-904;hsa-miR-904a;
MIMAT0000008\tmmu-miR-901;mmu-miR-901a-3p;
"""
NEW = [f"hsa-miR-{n}-{arm}" for n in (901, 902, 903) for arm in ("3p", "5p")]
NEW += ["hsa-miR-904a"]


@pytest.fixture
def no_table(tmp_path, monkeypatch):
    monkeypatch.setenv("MIRDX_CACHE", str(tmp_path))
    monkeypatch.delenv("MIRDX_DATA_MIRROR", raising=False)


@pytest.fixture
def table(no_table, write, monkeypatch):
    write(TABLE, "mirbase/aliases.txt")
    file = public.MANIFEST["mirbase"]["files"]["aliases"]
    monkeypatch.setitem(file, "sha256", hashlib.sha256(TABLE.encode()).hexdigest())


@pytest.mark.parametrize(
    "spellings",
    [
        ["hsa-miR-21", "miR21", "MIR 21", "has-mir-21", "hsa.miR.21", "hsa_miR_21"],
        ["hsa-miR-21", "000397_hsa-miR-21", "X000397_hsa.miR.21", "hsa-miR-21-4373090"],
        ["hsa-miR-21", "Hs_miR-21_2", "hsa-miR-21_st", "hsa-miR-21_v15.0"],
        ["miR-21-5p", "hsa-miR-21-5p (YP00204230)", "hsa-miR-21-5p|0", "Hsa-Mir-21_5p"],
        ["hsa-miR-21-5p", "hsa-miR-21-5p_477975_mir", "hsa‑miR‑21‑5p"],
        ["hsa-miR-9*", "hsa-miR-9#", "hsa.miR.9.", "hsa-miR-9-star_st"],
        ["U6", "U6 snRNA", "U6 snRNA-001973"],
        ["miR-A", "hsa-miR-A"],
    ],
)
def test_spellings_of_one_assay(spellings):
    assert len(set(map(assay_key, spellings))) == 1


def test_different_assays_stay_apart():
    names = ["miR-21", "miR-21*", "miR-21-5p", "miR-21-3p", "miR-215", "miR-2-1"]
    names += ["mmu-miR-21", "pre-miR-21", "ILMN_1000001", "ILMN_1000002"]
    names += ["hsa-piR-000001", "hsa-piR-000002"]
    assert len(set(map(assay_key, names))) == len(names)


def test_a_hairpin_stays_apart_only_beside_its_mirna():
    assert len(set(one_spelling(["hsa-mir-107", "hsa-miR-107"]).values())) == 2
    assert len(set(one_spelling(["hsa-mir-107", "miR-107"]).values())) == 1


def test_a_merge_does_not_pair_a_hairpin_with_a_mirna_that_has_its_own(no_table):
    studies = {"both": ["hsa-miR-107", "hsa-mir-107"], "one": ["hsa-miR-107"]}
    assert list(reconcile(studies)["one"].names) == ["hsa-miR-107"]


def test_species():
    names = ["hsv1-miR-H4-5p", "has-miR-1", "ath-miR159a", "miR-21", "pre-miR-21", "U6"]
    assert list(map(species_of, names)) == ["hsv1", "hsa", "ath", None, None, None]


def test_a_name_with_a_star_is_a_name_before_it_is_a_pattern():
    names = ["hsa-miR-21", "hsa-miR-21*", "hsa-miR-210", "ppt-miR-1", "PPT-miR-2"]
    assert matching(["miR-21*"], names, "It") == ["hsa-miR-21*"]
    assert matching(["ppt-*"], names, "It") == names[3:]
    with pytest.raises(InputError, match=r'It has no assay "gga-\*"'):
        matching(["gga-*"], names, "It")


@pytest.mark.parametrize(
    ("wanted", "present", "found"),
    [
        ("miR-901", NEW, "hsa-miR-901-5p"),
        ("hsa-miR-902", NEW, "hsa-miR-902-3p"),
        ("002438_hsa-miR-902#", NEW, "hsa-miR-902-5p"),
        ("MIMAT0000002", NEW, "hsa-miR-901-3p"),
        ("Hsa-Mir-904_5p", NEW, "hsa-miR-904a"),
        ("hsa-miR-901-3p", ["hsa-miR-901", "hsa-miR-901*"], "hsa-miR-901*"),
        ("hsa-miR-903-3p", ["hsa-miR-903", "hsa-miR-903*"], "hsa-miR-903"),
        ("hsa-miR-902-3p", ["hsa-mir-902-1"], "hsa-mir-902-1"),
        ("hsa-mir-901", ["hsa-miR-901-5p"], "hsa-miR-901-5p"),
        ("miR-901", ["mmu-miR-901-5p", "mmu-miR-901a-3p"], "mmu-miR-901a-3p"),
    ],
)
def test_names_are_matched_through_their_history(table, wanted, present, found):
    match = match_assays([wanted], present, "It")
    assert match.names == {wanted: found}
    assert match.findings[0].values["names"] == {wanted: found}


@pytest.mark.parametrize(
    ("wanted", "present", "message"),
    [
        ("hsa-miR-903", NEW, "perhaps hsa-miR-903-5p or hsa-miR-903-3p"),
        ("hsa-miR-903-3p", ["hsa-miR-903"], "perhaps hsa-miR-903"),
        ("hsa-mir-901", NEW, "perhaps hsa-miR-901-5p or hsa-miR-901-3p"),
        ("miR-901", ["hsa-miR-901-3p"], r"which is hsa-miR-901-5p\)\. It has \S+\.$"),
        ("hsa-miR-901-3p", ["hsa-mir-901"], "no assay"),
        ("Hsa-Mir-901-P1_5p", NEW, "no assay"),
        ("miR-A", ["miR-B"], r'^It has no assay "miR-A"\. It has miR-B\.$'),
    ],
)
def test_an_arm_is_never_guessed(table, wanted, present, message):
    with pytest.raises(InputError, match=message):
        match_assays([wanted], present, "It")


def test_names_that_match_need_no_table(monkeypatch):
    monkeypatch.delitem(public.MANIFEST, "mirbase")
    match = match_assays(["miR-901-5p"], NEW, "It")
    assert match.names == {"miR-901-5p": "hsa-miR-901-5p"}
    assert not match.findings


def test_studies_share_the_later_name_and_record_the_rest(table):
    old = ["hsa-miR-901", "hsa-miR-903", "hsa-miR-999"]
    matches = reconcile({"old": old, "new": NEW})
    assert matches["old"].names == {"hsa-miR-901-5p": "hsa-miR-901"}
    assert matches["old"].findings[0].values["names"] == old[1:]
    codes = [finding.code for finding in matches["new"].findings]
    assert codes == ["names_mapped", "names_in_doubt", "names_not_shared"]


def test_without_the_table_a_merge_names_what_it_would_lose(no_table):
    with pytest.raises(InputError, match=r"901-3p or hsa-miR-901-5p.*902-3p or"):
        reconcile({"old": ["hsa-miR-901", "hsa-miR-902"], "new": NEW})
    assert reconcile({"one": NEW[:3], "other": NEW[1:]})["one"].names


def test_only_sure_accessions_are_given(table):
    names = ["miR-901", "hsa-miR-903", "hsa-mir-901", "U6"]
    assert accession_of(names) == {"miR-901": "MIMAT0000001"}


def test_accessions_are_not_worth_a_download(no_table):
    assert accession_of(["miR-21"]) == {}


@pytest.mark.dataset("mirbase")
def test_with_mirbase_itself():
    present = [f"hsa-miR-{n}-{arm}" for n in (21, 126) for arm in ("3p", "5p")]
    names = match_assays(["miR-21", "miR-126", "miR-126*"], present, "It").names
    assert list(names.values()) == ["hsa-miR-21-5p", "hsa-miR-126-3p", "hsa-miR-126-5p"]
