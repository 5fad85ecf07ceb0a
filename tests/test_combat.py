import numpy as np
import pandas as pd
import pytest
from helpers import FIXTURES, cohort
from pytest import approx
from sklearn import config_context
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from analysis_lib import datasets
from analysis_lib.discovery import ComBat, explore
from analysis_lib.errors import InputError


@pytest.fixture
def data():
    return cohort(60, 10, batch=True, markers=3, batch_shift=4)


def by_hand(data):
    """For each fold, the labels and the scores of explicit steps."""
    for train, test in StratifiedKFold().split(data.values, data.y):
        combat = ComBat().fit(data.values.iloc[train], batch=data.batch[train])
        adjusted = combat.transform(data.values, data.batch)
        model = LogisticRegression().fit(adjusted[train], data.y[train])
        yield data.y[test], model.decision_function(adjusted[test])


@pytest.mark.parametrize("name", ["parametric", "covariate", "ref_batch_A"])
def test_it_matches_sva(name):
    folder = FIXTURES / "reference" / "combat"
    table = pd.read_csv(folder / "input.csv", index_col=0)
    expected = pd.read_csv(folder / f"{name}.csv", index_col=0)
    ours = ComBat("A" if "ref" in name else None).fit_transform(
        table.iloc[:, 2:],
        batch=table.batch,
        covariates=table.covariate if name == "covariate" else None,
    )
    assert ours == approx(expected.to_numpy(), abs=1e-4)


def test_it_names_a_feature_that_is_constant_in_a_batch():
    values = np.random.default_rng(0).normal(25, 1, (6, 3))
    X = pd.DataFrame(values, columns=list("abc"))
    X["flat"] = [40, 40, 40, 31, 32, 33]
    combat = ComBat().fit(X, batch=list("xxxyyy"))
    assert list(combat.unadjusted_) == ["flat"]
    assert np.isfinite(combat.transform(X, list("xxxyyy"))).all()


def test_a_pipeline_cannot_leave_new_samples_uncorrected(data):
    pipeline = make_pipeline(ComBat(), LogisticRegression())
    pipeline.fit(data.values, data.y, combat__batch=data.batch)
    with pytest.raises(InputError, match="batch_column="):
        pipeline.predict(data.values)


def test_a_batch_column_works_with_any_scorer(data):
    pipeline = make_pipeline(ComBat(batch_column="run"), LogisticRegression())
    X = data.values.assign(run=data.batch)
    aucs = cross_val_score(pipeline, X, data.y, scoring="roc_auc")
    assert aucs == approx([roc_auc_score(*fold) for fold in by_hand(data)])


def test_a_batch_column_is_left_out_of_the_result(data):
    X = data.values.assign(run=data.batch)
    pipeline = make_pipeline(ComBat(batch_column="run"), StandardScaler())
    result = pipeline.set_output(transform="pandas").fit_transform(X)
    assert list(result) == list(data.values)
    assert list(pipeline.get_feature_names_out(X.columns)) == list(data.values)


def test_routed_batches_need_no_request(data):
    pipeline = make_pipeline(ComBat(), LogisticRegression())
    with config_context(enable_metadata_routing=True):
        accuracies = cross_val_score(
            pipeline, data.values, data.y, params={"batch": data.batch}
        )
    expected = [np.mean((score > 0) == y) for y, score in by_hand(data)]
    assert accuracies == approx(expected)


def test_an_unseen_batch_passes_only_if_asked(data):
    batch = np.where(np.arange(60) < 5, "new", data.batch)
    strict = ComBat().fit(data.values, batch=data.batch)
    with pytest.raises(InputError, match="cannot correct batch new"):
        strict.transform(data.values, batch)
    lenient = ComBat(unseen="keep").fit(data.values, batch=data.batch)
    result = lenient.transform(data.values, batch)
    assert result[:5] == approx(data.values.to_numpy()[:5])
    assert result[5:] == approx(strict.transform(data.values, data.batch)[5:])


@pytest.mark.parametrize(
    ("options", "batch", "message"),
    [
        ({}, ["A"] * 59, "one batch for each of the 60"),
        ({}, ["A"] * 59 + [None], "one batch for each of the 60"),
        ({}, ["A"] * 59 + ["lone"], "cannot correct batch lone"),
        ({"reference": "C"}, ["A", "B"] * 30, "no batch C"),
        ({"batch_column": "run"}, None, 'no column "run"'),
        ({"batch_column": "sim-miR-1"}, ["A", "B"] * 30, "not both"),
        ({"unseen": "ignore"}, None, '"error" or "keep"'),
    ],
)
def test_a_mistake_is_named(data, options, batch, message):
    with pytest.raises(InputError, match=message):
        ComBat(**options).fit_transform(data.values, batch=batch)


def test_batches_that_fit_never_got_are_refused(data):
    with pytest.raises(InputError, match="cannot correct batch"):
        ComBat().fit(data.values).transform(data.values, data.batch)


@pytest.mark.dataset("elias2017")
def test_with_the_filter_it_gives_the_authors_table():
    elias = datasets.load_cohort("elias2017")
    theirs, _ = datasets.load_clinical("elias2017")
    raw = explore.filtered_logs(elias, adjusted=False)
    assert set(raw) == set(theirs)
    assert raw.shape == (179, 192)
    for covariates, distance in ((None, 0.0058), (elias.y, 0.0011)):
        ours = ComBat().fit_transform(raw, batch=elias.batch, covariates=covariates)
        difference = ours - theirs[raw.columns].to_numpy()
        assert np.sqrt(np.mean(difference**2)) == approx(distance, abs=5e-5)
