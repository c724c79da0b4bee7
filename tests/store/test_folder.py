import json
import os
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import Ridge

import careo
from careo.core.candidate import ModelInfo
from careo.store import disk
from careo.store.folder import extend, read_run, save, write_run
from tests.execution.probes import Probe, assert_same, compare, fits, table

MODELS = {"../probe": Probe(), "ridge/é": Ridge()}


def run_in(folder, models=MODELS):
    return compare(models, store=folder, n_jobs=1)


def files_in(folder):
    return {path.relative_to(folder): path.read_bytes() for path in sorted(folder.rglob("*")) if path.is_file()}


def test_the_folder_has_plain_files_and_no_model_name_is_a_path(tmp_path):
    run_in(tmp_path / "run")
    names = {str(path) if path.suffix != ".bin" else path.parent.name for path in files_in(tmp_path / "run")}
    assert names == {"careo-run.json", "careo-run.lock", "journal.jsonl", "predictions", "splits.npz", "target.npz"}
    assert [path.name for path in tmp_path.iterdir()] == ["run"]
    manifest = json.loads((tmp_path / "run/careo-run.json").read_text(), parse_constant=pytest.fail)
    assert manifest["origin"]["seed"] == 0
    assert {"careo", "numpy", "scikit-learn"} <= manifest["origin"]["versions"].keys()
    assert manifest["models"][1]["parameters"]["alpha"] == 1


@pytest.mark.parametrize("labels", [["NA", "None"], [False, True], [0.5, 2.5], [3, 7]])
def test_labels_groups_and_the_holdout_come_back(tmp_path, labels):
    X, y = table()
    y = np.array(labels, dtype=object)[(y > 0).astype(int)]
    options = {"task": "classification", "metrics": ["auc", "f1"], "groups": np.arange(60) // 2, "n_jobs": 1}
    result = compare(["linear", "knn"], X[:50], y[:50], holdout=(X[50:], y[50:]), store=tmp_path, **options)
    assert_same(careo.load(tmp_path), result)
    assert careo.load(tmp_path).to_dict() == result.to_dict()


def test_a_folder_that_is_not_ours_is_left_alone(tmp_path):
    (tmp_path / "thesis.txt").write_text("years of work")
    for target in (tmp_path, tmp_path / "thesis.txt"):
        with pytest.raises(careo.InputError, match="not a careo run"):
            run_in(target)
        with pytest.raises(careo.InputError, match="holds no careo run"):
            careo.load(target)
    assert files_in(tmp_path) == {Path("thesis.txt"): b"years of work"}


def test_a_newer_format_is_refused_and_untouched(tmp_path):
    run_in(tmp_path)
    (tmp_path / "careo-run.json").write_text('{"format": 2}')
    before = files_in(tmp_path)
    for call in (careo.load, run_in):
        with pytest.raises(careo.InputError, match=r"format 2.*Upgrade careo"):
            call(tmp_path)
    assert files_in(tmp_path) == before


def test_a_second_writer_is_refused_but_a_reader_is_not(tmp_path):
    first = run_in(tmp_path)
    with write_run(tmp_path):
        with pytest.raises(careo.InputError, match="another run is writing"):
            run_in(tmp_path)
        assert_same(careo.load(tmp_path), first)
    assert_same(run_in(tmp_path), first)


@pytest.mark.parametrize("harm", ["halved", "emptied", "deleted", "flipped"])
def test_damage_to_any_file_is_named_and_a_rerun_repairs_it(tmp_path, harm):
    whole, copy = tmp_path / "whole", tmp_path / "copy"
    expected = run_in(whole)
    for name, content in files_in(whole).items():
        if not content:
            continue
        shutil.rmtree(copy, ignore_errors=True)
        shutil.copytree(whole, copy)
        middle = len(content) // (2 if name.suffix != ".npz" else 4)
        flipped = content[:middle] + bytes([content[middle] ^ 0x80]) + content[middle + 1 :]
        (copy / name).write_bytes({"halved": content[:middle], "flipped": flipped}.get(harm, b""))
        if harm == "deleted":
            (copy / name).unlink()
        with pytest.raises(careo.InputError, match=f"{name.name} is missing, cut short or damaged"):
            assert_same(careo.load(copy), expected)
        assert_same(run_in(copy), expected)
        assert_same(careo.load(copy), expected)


def test_a_full_disk_is_named_and_a_rerun_goes_on(tmp_path, monkeypatch):
    models, room = [Probe(tmp_path / "log")], iter(range(2))

    def append(file, predictions, original=disk.append_predictions):
        if next(room, None) is None:
            file.write(b"torn")
            raise OSError(28, os.strerror(28))
        return original(file, predictions)

    with monkeypatch.context() as patch:
        patch.setattr(disk, "append_predictions", append)
        with pytest.raises(OSError, match=r"No space left on device\. Finished work is kept"):
            run_in(tmp_path / "run", models)
    result = run_in(tmp_path / "run", models)
    assert len(fits(tmp_path / "log")) == 3 + 2
    assert_same(result, compare(models, n_jobs=1))


def test_a_key_cannot_lead_out_of_the_folder(tmp_path):
    run_in(tmp_path)
    manifest = json.loads((tmp_path / "careo-run.json").read_text())
    manifest["models"][0]["key"] = "../../elsewhere"
    (tmp_path / "careo-run.json").write_text(json.dumps(manifest))
    with pytest.raises(careo.InputError, match="damaged"):
        careo.load(tmp_path)


def test_a_run_made_elsewhere_is_saved_with_its_attachments(tmp_path):
    result = compare(MODELS, n_jobs=1)
    result._run.store.attach("anything", {"a": 1})
    save(result._run, tmp_path)
    assert_same(careo.load(tmp_path), result)
    assert read_run(tmp_path).store.attached("anything") == {"a": 1}


def test_imported_models_stay_while_the_splits_are_theirs(tmp_path):
    run = run_in(tmp_path)._run
    extend(run, [ModelInfo("from R")], [replace(piece, model="from R") for piece in run.store.pieces("ridge/é")])
    for result in (careo.load(tmp_path), run_in(tmp_path)):
        assert result.scores()["from R"].tolist() == pytest.approx(result.scores()["ridge/é"].tolist())
    assert list(compare(MODELS, cv=3, store=tmp_path, n_jobs=1).scores()) == list(MODELS)
