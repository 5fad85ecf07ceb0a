"""The known exports. A new instrument is one more entry in ``FORMATS``."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from .headings import FIELDS, fold


@dataclass(frozen=True)
class Format:
    """How to know an export, and what it calls things.

    ``marks`` are headings that it always has; ``a|b`` is either. ``headings`` come
    before the common ones of each field. ``assay_title`` finds the assay's name above a
    table that has no column for it, and ``unnamed`` stands for a missing name.
    Headings are written as ``fold`` writes them.
    """

    name: str
    marks: str = ""
    headings: Mapping[str, str] = field(default_factory=dict)
    assay_title: str = ""
    unnamed: str = ""
    is_instrument: bool = True

    def words(self, role: str) -> tuple[str, ...]:
        return (*self.headings.get(role, "").split(), *FIELDS.get(role, ()))

    def assay_in(self, titles: Iterable[str]) -> str:
        """The assay that the nearest title names, or ""."""
        for title in titles if self.assay_title else ():
            found = re.search(self.assay_title, title, re.IGNORECASE)
            if found:
                return next(filter(None, reversed(found.groups())), "").strip()
        return ""


HAND_MADE = Format("a table", is_instrument=False)
OWN = Format(
    "wells, as mirdx writes them",
    "plate sample assay cq status control|controltype",
    {"role": "control"},
)
RDML = Format("RDML")
PLATE_VIEW = Format("Bio-Rad CFX plate view")
DRAWING = Format("a drawing of the plate", is_instrument=False)
# Its headings take two or three lines, of which the last two are joined.
BIOMARK = Format(
    "Fluidigm Biomark",
    "chamberid samplename ctvalue",
    {"well": "chamberid", "assay": "fammgbname evagreenname", "verdict": "ctcall"},
)

FORMATS = (
    OWN,
    BIOMARK,
    Format(
        "OpenArray",
        "throughholect",
        {
            "cq": "throughholect",
            "sample": "sampleinfosampleid",
            "assay": "assayassayname",
            "well": "throughholeaddress",
            "plate": "openarrayplateserialnumber",
            "omit": "throughholeoutlier",
            "label": "sampleinfodescription",
        },
    ),
    Format(
        "QuantStudio Design & Analysis 2",
        "well omit sample target task cq",
        {"verdict": "ampstatus call", "label": "biogroup"},
    ),
    Format("QuantStudio, ViiA 7 or StepOne", "well samplename targetname task ct|crt"),
    Format(
        "Applied Biosystems SDS (7900HT, 7500)",
        "well|#|pos detector|detectorname task ct|avgct",
        {"well": "well pos #", "plate": "plate plateid filename", "quantity": "qty"},
    ),
    Format("Bio-Rad CFX", "well fluor content cq|ct"),
    Format(
        "LightCycler 480",
        "include pos name cp",
        {"verdict": "status", "standard": "standard"},
    ),
    Format(
        "LightCycler 96",
        "position samplename genename cq call",
        {"verdict": "call", "quantity": "standard"},
        unnamed="None",
    ),
    Format(
        "Rotor-Gene",
        "no name type ct",
        {
            "well": "no",
            "verdict": "ctcomment",
            "quantity": "givenconccopies givenconccopiesul givenconcngul",
        },
        # The page is named after the assay; an unnamed page leaves only the channel.
        r"analysis of (?:Cycling \w+\.)?([^\t(]+)"
        r"(?:\((?:Page \d+|([^\t]+))\))?(?:\t|$)",
    ),
    Format(
        "AriaMx or MxPro",
        "well welltype wellname",
        {"sample": "samplename wellname", "quantity": "quantitycopies"},
        unnamed="---",
    ),
    Format(
        "qTOWER",
        "well samplename sampletype gene ct meanct",
        {"quantity": "concstd"},
    ),
    Format(
        "Mic",
        "well samplename cq efficiency result",
        {"verdict": "result"},
        r"^Target\t(?:.*→)?([^\t]+)|Cycling (.+) Result",
    ),
)


def recognise(headings: Iterable[str]) -> Format:
    """The first format whose marks are all among the headings."""
    folded = set(map(fold, headings))
    for candidate in FORMATS:
        if all(folded & set(mark.split("|")) for mark in candidate.marks.split()):
            return candidate
    return HAND_MADE
