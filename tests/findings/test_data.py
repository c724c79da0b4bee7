"""Each rule about the data: planted cases, near misses, and prices held against the option that they name."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GroupKFold, TimeSeriesSplit
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline

import careo
from benchmarks.false_alarms import findings_about_the_data

MODELS = ["linear", "knn:k=1"]


def honest(rng, n=300, noise=1.0):
    table = pd.DataFrame(rng.normal(size=(n, 4)), columns=list("abcd"))
    return table.assign(y=table.a + table.b + noise * rng.normal(size=n))


def visits(rng, patients=40, each=6):
    """Only by recognising the patient can a model predict the target."""
    who = np.repeat(np.arange(patients), each)
    features = rng.normal(size=(patients, 4))[who] + 0.1 * rng.normal(size=(len(who), 4))
    table = pd.DataFrame(features, columns=list("abcd"))
    return table.assign(y=rng.normal(size=patients)[who] + 0.2 * rng.normal(size=len(who))), who


def assert_the_option_gives_the_other_answer(finding, table, models=MODELS, cv=10):
    ((option, value),) = finding.values["option"].items()
    keyword = "groups" if option == "group" else option
    means = careo.compare(models, table, "y", cv=cv, findings=False, **{keyword: value}).summary()["mean"]
    price = finding.values["price"]
    assert price["after"] == pytest.approx(means[price["models"]].tolist())


LEAKS = {
    "a noisy copy": lambda y, rng: {"p": y + 0.02 * rng.normal(size=len(y))},
    "a curve": lambda y, rng: {"p": np.exp(3 * y)},
    "a sum": lambda y, rng: {"p": (part := rng.normal(size=len(y))), "q": y - part},
    "a small difference": lambda y, rng: {"p": (cost := 50 * rng.normal(size=len(y))), "q": y + cost},
    "a sum with gaps": lambda y, rng: {"p": (p := rng.normal(size=len(y))), "q": (y - p).mask(y.index % 20 == 0)},
}


@pytest.mark.parametrize("leak", LEAKS)
def test_a_leak_of_a_number(found, rng, leak):
    table = honest(rng)
    columns = LEAKS[leak](table.y, rng)
    table = table.assign(**columns)
    finding = found(["linear", "tree"], table, "y")["leaking-column"]
    assert (finding.columns, finding.severity) == (list(columns), "critical")


@pytest.mark.parametrize("leak", ["reason", "missing", "threshold", "sum", "flipped"])
def test_a_leak_of_a_class(found, rng, leak):
    table = honest(rng, 600)
    left, part = table.y > 0, rng.normal(size=600)
    columns = {
        "reason": {"p": np.where(left, rng.choice(["price", "moved"], 600), "stayed")},
        "missing": {"p": pd.Series(part).where(left)},
        "threshold": {"p": table.y},
        "sum": {"p": part, "q": table.y - part},
        "flipped": {"p": left ^ (table.index < 4)},
    }[leak]
    findings = found(["linear", "tree"], table.assign(**columns, y=left), "y")
    assert findings["leaking-column"].columns == list(columns)


def test_strong_honest_predictors_are_no_leak(found, rng):
    table = honest(rng, 600, noise=0.1)
    assert "leaking-column" not in found(MODELS, table, "y")
    assert "leaking-column" not in found(MODELS, table.assign(y=table.a + 0.15 * rng.normal(size=600) > 0), "y")
    # One row that is huge in both columns gives an R² of 0.9999.
    table.loc[0, ["c", "y"]] = 5000
    assert "leaking-column" not in found(MODELS, table, "y")
    assert "leaking-column" not in found(MODELS, table[["a"]], 2 * table.a)


def test_classes_that_most_columns_separate_are_easy_not_leaked(found, rng):
    y = np.arange(200) % 2
    assert "leaking-column" not in found(MODELS, rng.normal(size=(200, 5)) + np.outer(y, [9, 9, 9, 1, 0]), y)


def test_both_answers_and_the_option_open_the_verdict(worded, rng):
    table = honest(rng).assign(refund=lambda table: table.y / 2)
    result = careo.compare(MODELS, table, "y", cv=10)
    finding = worded(result)["leaking-column"]
    assert_the_option_gives_the_other_answer(finding, table)
    opening = result.to_dict()["verdict"][:600]
    assert f"to be {finding.values['price']['after'][0]:.2f}" in opening and "--drop refund" in opening


def test_a_pipeline_that_picks_columns_by_name_or_place_is_priced(found, rng):
    table = honest(rng)
    table.insert(0, "refund", table.y)
    models = {
        name: make_pipeline(make_column_transformer(("passthrough", picked)), LinearRegression())
        for name, picked in {"by name": ["refund", "a"], "by place": [0, 1]}.items()
    }
    after = found(models, table, "y")["leaking-column"].values["price"]["after"]
    assert after == pytest.approx([careo.compare("linear", table[["a"]], table.y, cv=10).scores().mean().item()] * 2)


def test_a_leak_that_no_leader_uses_is_only_a_note(found, rng):
    model = make_pipeline(make_column_transformer(("passthrough", ["a", "b"])), LinearRegression())
    finding = found(model, honest(rng).assign(refund=lambda table: table.y), "y")["leaking-column"]
    assert (finding.severity, finding.values["price"]["effect"]) == ("info", "none")


class NeedsVariety(LinearRegression):
    def fit(self, X, y):
        assert np.ptp(X, axis=0).all()
        return super().fit(X, y)


def test_a_follow_up_that_fails_costs_nothing(worded, rng):
    result = careo.compare(NeedsVariety(), honest(rng).assign(refund=lambda table: table.y), "y", cv=5)
    finding = worded(result)["leaking-column"]
    assert (finding.severity, finding.values["price"], result.failures) == ("warning", None, [])


def test_an_identifier(found, rng):
    table = honest(rng).assign(order_id=rng.permutation(300) + 1000)
    assert found(MODELS, table, "y")["identifier-column"].severity == "info"
    finding = found({"5-NN": KNeighborsRegressor()}, table, "y")["identifier-column"]
    assert (finding.severity, finding.columns, finding.models) == ("critical", ["order_id"], ["5-NN"])
    assert_the_option_gives_the_other_answer(finding, table, {"5-NN": KNeighborsRegressor()})


def test_distinct_whole_numbers_are_no_identifier(found, rng):
    assert "identifier-column" not in found(MODELS, honest(rng).assign(income=rng.choice(90_000, 300, False)), "y")


@pytest.mark.parametrize("shuffled", [True, False])
def test_duplicate_rows(found, rng, shuffled):
    table = honest(rng, 150).iloc[np.repeat(np.arange(150), 2)]
    table = (table.sample(frac=1, random_state=0) if shuffled else table).assign(id=np.arange(300))
    findings = found(MODELS, table, "y")
    finding = findings["duplicate-rows"]
    assert (finding.values["copies"], finding.severity) == (150, "critical")
    assert finding.values["price"]["effect"] == "winner" and "time-order" not in findings
    assert_the_option_gives_the_other_answer(finding, table)
    assert "duplicate-rows" not in found(MODELS, table, "y", groups="duplicates")


def test_rows_that_chance_or_design_repeats_are_no_duplicates(found, rng):
    mood = rng.normal(size=(1500, 1))
    ratings = (3 + 1.5 * mood + 0.6 * rng.normal(size=(1500, 8))).round().clip(1, 5)
    assert "duplicate-rows" not in found("linear", ratings, mood[:, 0] + rng.normal(size=1500) > 0)
    replicated = honest(rng, 100).iloc[np.tile(np.arange(100), 3)]
    assert "duplicate-rows" not in found(MODELS, replicated.assign(y=replicated.a + rng.normal(size=300)), "y")


KEYS = {
    "tag": (lambda who: [f"K{each}" for each in who], "tag"),
    "batch": (lambda who: who * 7919 % 1000, "batch"),
    "file": (lambda who: [f"rec_{each}_{i % 6}.wav" for i, each in enumerate(who)], "file~^.*_"),
    "scan": (lambda who: [f"P{each}-{i % 6 // 3}-{i % 3}" for i, each in enumerate(who)], "scan~^.*?-"),
    "slide": (lambda who: [f"S{each}{'abcdef'[i % 6]}" for i, each in enumerate(who)], r"slide~^\D*\d+"),
}


@pytest.mark.parametrize("name", KEYS)
def test_hidden_groups(found, rng, name):
    table, who = visits(rng)
    spell, option = KEYS[name]
    table[name] = spell(who)
    findings = found(MODELS, table, "y")
    finding = findings["hidden-groups"]
    assert (finding.severity, finding.values["groups"], finding.values["option"]) == ("critical", 40, {"group": option})
    assert "time-order" not in findings
    assert_the_option_gives_the_other_answer(finding, table)


def test_the_best_model_of_another_kind_is_priced_too(found, rng):
    table, who = visits(rng)
    price = found(["linear", "knn:k=1,2,3"], table.assign(patient=who), "y")["hidden-groups"].values["price"]
    assert [name[:3] for name in price["models"]] == ["knn", "knn", "lin"]
    assert (price["effect"], price["winner"]) == ("winner", "linear")


def test_groups_that_the_splits_respect_are_not_hidden(found, rng):
    table, who = visits(rng)
    table["patient"] = who
    assert "hidden-groups" in found(MODELS, table, "y")
    assert not found(MODELS, table, "y", groups=who).keys() & {"hidden-groups", "time-order"}
    assert "hidden-groups" not in found(MODELS, table, "y", cv=list(GroupKFold().split(table, groups=who)))


def test_a_coarser_entity_than_the_given_groups(found, rng):
    table, who = visits(rng)
    finding = found(MODELS, table.assign(patient=who), "y", groups=np.arange(240) // 2)["hidden-groups"]
    assert finding.severity == "critical"


def test_an_ordinary_category_is_no_entity_but_a_named_one_is(found, rng):
    table, level = honest(rng, 900), rng.integers(30, size=900)
    table["y"] += 2 * rng.normal(size=30)[level]
    labels = [f"L{each}" for each in level]
    assert "hidden-groups" not in found(MODELS, table.assign(region=labels), "y")
    assert found(MODELS, table.assign(patientID=labels), "y")["hidden-groups"].severity == "critical"


def trend(rng):
    table = honest(rng)
    return table.assign(y=table.y + np.linspace(0, 8, 300))


def test_a_date_column_in_any_row_order(found, rng):
    table = trend(rng).assign(when=pd.date_range("2020-01-01", periods=300)).sample(frac=1, random_state=0)
    finding = found(MODELS, table, "y")["time-order"]
    assert (finding.columns, finding.severity) == (["when"], "critical")
    assert_the_option_gives_the_other_answer(finding, table, cv=None)
    assert "time-order" not in found(MODELS, table, "y", time="when")


def test_drift_down_the_rows(found, rng):
    table = trend(rng)
    finding = found(MODELS, table, "y")["time-order"]
    assert (finding.values["option"], finding.severity) == ({"time": "rows"}, "critical")
    assert_the_option_gives_the_other_answer(finding, table, cv=None)
    assert "time-order" not in found(MODELS, table, "y", cv=TimeSeriesSplit())


def test_a_drift_under_a_strong_predictor(found, rng):
    table = trend(rng)
    assert found(MODELS, table.assign(y=table.y + 30 * table.c), "y")["time-order"].severity == "critical"


def test_order_that_is_not_time(found, rng):
    table = honest(rng)
    for ordered in (table.sort_values("y"), table.sort_values("a"), table.assign(y=table.y > 0).sort_values("y")):
        assert "time-order" not in found(MODELS, ordered, "y")
    dated = table.assign(born=pd.date_range("1980-01-01", periods=300))
    assert found(MODELS, dated, "y")["time-order"].severity == "info"


def test_a_large_table_is_sampled_without_losing_copies_or_small_groups(found, rng):
    table, who = visits(rng, 12_000, 3)
    wide = pd.DataFrame(rng.normal(size=(36_000, 110)), dtype=np.float32).add_prefix("x")
    table = pd.concat([table.assign(file=[f"p{each}_{i % 3}" for i, each in enumerate(who)]), wide], axis=1)
    table = pd.concat([table, table.iloc[:2000]]).sample(frac=1, random_state=0)
    findings = found("linear", table, "y", cv=2)
    assert findings["hidden-groups"].values["groups"] == 12_000
    assert findings["duplicate-rows"].values["sampled"]
    assert findings["duplicate-rows"].values["copies"] == pytest.approx(2000, rel=0.15)


@pytest.mark.parametrize("seed", range(8))
def test_clean_tables_raise_no_warning(seed):
    assert [finding for finding in findings_about_the_data(seed) if finding.severity != "info"] == []


def some_days(rng, n=300):
    return pd.Series(pd.Timestamp("2020") + pd.to_timedelta(rng.integers(0, 900, n), "D"))


@pytest.mark.parametrize("kind", ["date", "typed date", "text"])
def test_a_column_that_is_filled_in_for_one_class_only_is_a_leak(found, rng, kind):
    table, days = honest(rng).assign(y=lambda table: table.y > 0.5), some_days(rng)
    texts = pd.Series([f"called to close the account, ticket {i}" for i in range(300)])
    left = {"date": days, "typed date": days.dt.strftime("%Y-%m-%d"), "text": texts}[kind]
    finding = found(MODELS, table.assign(left=left.where(table.y)), "y")["leaking-column"]
    assert finding.columns == ["left"] and (kind == "text" or finding.severity == "critical")
    assert "leaking-column" not in found(MODELS, table.assign(left=left.where(table.a > 0)), "y")


def test_the_time_between_two_dates_is_a_leak_but_a_trend_is_not(found, rng):
    table, start = honest(rng).assign(y=lambda table: (20 + 3 * table.y).round()), some_days(rng)
    stays = table.assign(start=start, end=start + pd.to_timedelta(table.y, "D"))
    finding = found(MODELS, stays, "y")["leaking-column"]
    assert (finding.columns, finding.severity) == (["start", "end"], "critical")
    assert "leaking-column" not in found(MODELS, stays.assign(y=(start - start.min()).dt.days), "y")


def test_a_missing_date_does_not_hide_the_order_in_time(worded, rng):
    table, days = honest(rng), some_days(rng)
    table = table.assign(y=table.y + 3 * np.sin((days - days.min()).dt.days / 60), when=days.mask(days.index == 7))
    result = careo.compare(MODELS, table, "y", cv=10)
    assert worded(result)["time-order"].severity == "critical"
    assert "remove the row where when is empty" in result.to_dict()["verdict"]
