"""What a locked test keeps of its training plates, beside its classifier."""

from dataclasses import replace

from .. import qpcr
from ..core import Assay
from ..core.names import assay_key
from ..io.mirbase import accession_of
from ..qpcr.controls import calibrator_table, describe_spike_ins
from .plates import Plates

# If this many training samples look haemolysed, red cells belong in the specimen.
WHOLE_BLOOD_SHARE = 0.8


def limits_for_calls(plates: Plates) -> qpcr.Limits:
    """The plates' limits, without that for haemolysis if they are of whole blood."""
    if (plates.haemolysis.risk == "high").mean() >= WHOLE_BLOOD_SHARE:
        return replace(plates.limits, haemolysis=None)
    return plates.limits


def with_controls(classifier: qpcr.Classifier, plates: Plates) -> qpcr.Classifier:
    """The classifier, with each assay's accession and its Cq in the calibrators."""
    measured = calibrator_table(plates.wells).dropna()
    usual = measured.groupby(["assay", "sample"]).cq.median()
    accessions = accession_of(assay.name for assay in classifier.assays)
    assays = [
        replace(
            assay,
            accession=accessions.get(assay.name),
            calibrators=tuple(usual.get(assay.name, {}).items()),
        )
        for assay in classifier.assays
    ]
    return replace(classifier, assays=tuple(assays))


def checked_spike_ins(classifier: qpcr.Classifier, plates: Plates) -> tuple[Assay, ...]:
    """The spike-ins outside the score, with the ranges that new samples must keep."""
    in_score = {assay_key(assay.name) for assay in classifier.assays}
    spike_ins = describe_spike_ins(plates.groups, plates.limits)
    return tuple(one for one in spike_ins if assay_key(one.name) not in in_score)
