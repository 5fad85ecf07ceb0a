"""What the rows and columns of a matrix are called when they are not measurements.

The patterns match headings as ``heading`` folds them.
"""

import re

from ...core.sheet import LABEL_HEADINGS
from ...core.text import heading

_SAMPLE = re.compile(
    r"(sample|patient|subject|person|donor|participant|specimen|library)s?"
    r"(id|name|no|number|code)?"
)
_FEATURE = re.compile(
    r"(mature)?(mi(cro)?rna|mir|gene|probe(set)?|feature|assay|target|detector)s?"
    r"(id|name|symbol)?|idref|symbol"
)
_NAMES = re.compile(r"id|name|rownames|index|x|unnamed0")
_TOTAL = (
    r"sum|mean|average|avg|median|stdev|stddev|(grand|row|col)?(total|sum)s?"
    r"|(total|libsize|librarysize|unmapped|mapped|mirnatotal)\D*"
    r"|nofeature|ambiguous|toolowaqual|notaligned|alignmentnotunique"
)
_OF_A_SAMPLE = re.compile(
    r"(age|sex|gender|bmi|weight|height|stage|grade|rin|batch|plate|run|lane|site"
    r"|study|cohort|year|date|time|timepoint|visit|day|cycle|cycleday|phase|smoker"
    r"|smoking|packyears|ca125|psa|crp|survival|status|index|row|y|rep|replicate|no"
    r"|#|id|sd|depth|reads|length|ageatdiagnosis|tumou?rsize|cancer|case|event"
    r"|notes?|comments?)"
    r"(years?|yrs?|y|kg|kgm2|cm|mm|id|no|number|days|months)?|" + _TOTAL
)
_OF_A_FEATURE = re.compile(
    r"start|end|stop|(chrom|tx|gene)(start|end)|chr|chrom|chromosome|strand|position"
    r"|(gene|seq|effective)?(length|width)|gc|gccontent|rank|order|row|index|no|#|id"
    r"|entrez(gene)?(id)?|taxid|basemean|aveexpr|logcpm|lfcse|stat|cv|variance"
    r"|(log2?)?(fc|foldchange)|(adj)?p(val|value)|padj|qvalue|fdr"
    r"|(avg|mean|average|min|max)(counts?|c[tq]|expression|reads)"
    r"|samplesabovethreshold|positiveflag|notes?|comments?|sequence"
    r"|precursor|accession|min|max|remarks?|variant|iso([35]p|add(3p)?|snp)(nt)?|"
    + _TOTAL
)
# These three match names as they are typed.
_DERIVED = re.compile(
    r"(?<![a-z])(d+|delta[ _-]?|[Δ∆]+)c[tqp](?![a-z])|2\s*\^"
    r"|(?<![a-z])(fold|fc|rq|ratio|sd|sem|cv|score|normali[sz]ed)(?![a-z])",
    re.IGNORECASE,
)
_MEASURE = (
    r"reads?[ _.]per[ _.]million(?:[ _.]mirna[ _.]mapped)?|cross.mapped"
    r"|(?:(?:raw|read|norm|normali[sz]ed)[ _.]?)?counts?|raw|reads|umis?"
    r"|[crt]pm|[fr]pkm|norm|normali[sz]ed|(?:avg[ _.])?signal|c[tq]"
    r"|detection(?:[ _.]p[ _.-]?val(?:ue)?)?"
)
_MEASURE_OF_SAMPLE = re.compile(
    rf"(?P<before>{_MEASURE})[ _.:-]+(?P<first>.+)"
    rf"|(?P<second>.+?)[ _.:(-]+(?P<after>{_MEASURE})\)?",
    re.IGNORECASE,
)
_ARRAY_PROBE = re.compile(r".+_[sa]t|A_\d\d_P\d+|ILMN_\d+", re.IGNORECASE)
_RAW_COUNT = re.compile(r"(raw|read)?counts?|reads")


def names_samples(title: str) -> bool:
    """Whether a column with this heading says which sample a row is."""
    return bool(_SAMPLE.fullmatch(heading(title)))


def names_features(title: str) -> bool:
    """Whether a column with this heading says which feature a row is."""
    return bool(_FEATURE.fullmatch(heading(title)))


def names_rows(title: str) -> bool:
    """Whether a column with this heading says what a row is, of either kind."""
    is_bare = not title or bool(_NAMES.fullmatch(heading(title)))
    return is_bare or names_samples(title) or names_features(title)


def is_array_probe(name: str) -> bool:
    """Whether it is a probe of Affymetrix, Agilent or Illumina."""
    return bool(_ARRAY_PROBE.fullmatch(name))


def is_label(title: str) -> bool:
    """Whether it heads the diagnoses."""
    return heading(title) in LABEL_HEADINGS


def is_total(name: str) -> bool:
    """Whether it heads sums or means."""
    return bool(re.fullmatch(_TOTAL, heading(name)))


def describes_samples(name: str) -> bool:
    """Whether it is a label, a clinical variable, an id or a total."""
    folded = heading(name)
    is_id = bool(_SAMPLE.fullmatch(folded))
    return is_id or folded in LABEL_HEADINGS or bool(_OF_A_SAMPLE.fullmatch(folded))


def describes_features(name: str) -> bool:
    """Whether it is a place in the genome, a statistic, an id or a total."""
    return bool(_OF_A_FEATURE.fullmatch(heading(name))) or names_rows(name)


def is_derived(name: str) -> bool:
    """Whether it says that it was computed from measurements."""
    return bool(_DERIVED.search(name))


def is_measure(title: str) -> bool:
    """Whether it only says what was measured, as "read_count" does."""
    return bool(re.fullmatch(_MEASURE, title, re.IGNORECASE))


def is_raw_count(measure: str) -> bool:
    """Whether a measure is the number of reads."""
    return bool(_RAW_COUNT.fullmatch(heading(measure)))


def sample_and_measure(title: str) -> tuple[str, str]:
    """The two parts of a heading such as "read_count_S01"; the second may be ""."""
    parts = _MEASURE_OF_SAMPLE.fullmatch(title)
    if not parts:
        return title, ""
    return parts["first"] or parts["second"], parts["before"] or parts["after"]
