import errno
import os
import signal
import subprocess
import sys
import threading
import warnings
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from fitted_models import clinic_counts, clinic_model, clinics

import filbert as fb
from filbert.batch.digest import digest
from filbert.batch.executors import Job, Workers, run_tasks

parquet = pytest.importorskip("pyarrow.parquet")

COUNT = 300


def run(count=COUNT, **options):
    return clinic_model().fit_many(clinic_counts(count), "ml", **{"seed": 1} | options)


@cache
def whole():
    return run().table


def contents(folder):
    return {file.name: (file.read_bytes(), file.stat().st_ino) for file in folder.iterdir()}


def assert_resumes(folder):
    """The same call keeps every part, and adds each missing response once."""
    before = {name: file for name, file in contents(folder).items() if name.endswith(".parquet")}
    with pytest.warns(fb.FitWarning, match="unfinished"):
        assert 0 < len(fb.load(folder).status) < COUNT
    pd.testing.assert_frame_equal(run(out=folder).table, whole(), check_exact=True)
    assert before.items() <= contents(folder).items()
    assert len(pd.read_parquet(folder)) == len(whole())


def test_a_folder_opens_in_filbert_pandas_and_duckdb(tmp_path):
    run(out=tmp_path)
    pd.testing.assert_frame_equal(fb.load(tmp_path).table, whole(), check_exact=True)
    rows = pd.read_parquet(tmp_path).set_index(["response", "parameter"])
    np.testing.assert_array_equal(rows.loc[whole().index, "mean"], whole()["mean"])
    query = f"select count(distinct response) from '{tmp_path}/*.parquet' where converged"
    assert pytest.importorskip("duckdb").sql(query).fetchall() == [(COUNT,)]


# Stalls after its third part, so that the signal always finds the batch unfinished.
STALLING = """
import signal, sys, time
from test_batch_resume import parquet, run
signal.signal(signal.SIGINT, signal.default_int_handler)
write, calls = parquet.write_table, []
def stall(table, file):
    write(table, file)
    calls.append(None)
    if len(calls) == 3:
        print("stalled", flush=True)
        time.sleep(60)
parquet.write_table = stall
run(out=sys.argv[1], threads=1)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and locks")
@pytest.mark.parametrize("ending", ["SIGKILL", "SIGINT"])
def test_a_batch_resumes_after_its_process_is_ended(tmp_path, ending):
    command = [sys.executable, "-c", STALLING, str(tmp_path)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=Path(__file__).parent, **pipes) as process:
        assert process.stdout.readline() == b"stalled\n"
        with pytest.raises(fb.InputError, match="Another process"):
            run(out=tmp_path)
        process.send_signal(signal.Signals[ending])
        process.communicate()
    assert_resumes(tmp_path)
    assert not list(tmp_path.glob(".*"))


def test_a_batch_resumes_after_a_full_disk(tmp_path, monkeypatch):
    write = parquet.write_table

    def fill_up(table, file):
        if list(tmp_path.glob("*.parquet")):
            file.write(b"PAR1")
            raise OSError(errno.ENOSPC, "No space left on device")
        write(table, file)

    monkeypatch.setattr(parquet, "write_table", fill_up)
    with pytest.raises(OSError, match="No space"):
        run(out=tmp_path)
    monkeypatch.undo()
    assert_resumes(tmp_path)


def test_a_damaged_part_is_named_and_can_be_made_again(tmp_path):
    run(out=tmp_path)
    part = sorted(tmp_path.glob("*.parquet"))[0]
    part.write_bytes(part.read_bytes()[:100])
    with pytest.raises(fb.InputError, match=f"{part.name} is damaged"):
        run(out=tmp_path)
    part.unlink()
    assert_resumes(tmp_path)


def test_a_call_without_a_seed_takes_that_of_the_folder(tmp_path):
    first = run(3, out=tmp_path, seed=None)
    assert run(3, out=tmp_path, seed=None).seed == first.seed


def changed_counts():
    counts = clinic_counts(4)
    counts.iloc[-1, -1] = 99
    return counts


@pytest.mark.parametrize(
    ("difference", "change"),
    [
        ("responses", {"responses": changed_counts()}),
        ("names", {"names": list("abcd")}),
        ("settings", {"reml": True}),
        ("settings", {"contrasts": {"twice": {"x": 2}}}),
        ("seed", {"seed": 2}),
        ("model", {"model": lambda: clinic_model(priors={"clinic.sd": fb.Exponential(3)})}),
        ("model", {"model": lambda: clinic_model(clinics().eval("x = x + 1e-9"))}),
    ],
)
def test_a_folder_of_another_job_is_refused_and_untouched(tmp_path, difference, change):
    run(4, out=tmp_path)
    before = contents(tmp_path)
    call = {"model": clinic_model, "responses": clinic_counts(4), "seed": 1} | change
    with pytest.raises(fb.InputError, match=f"differs in its {difference}"):
        call.pop("model")().fit_many(method="ml", out=tmp_path, **call)
    assert contents(tmp_path) == before


def stored_as(text, unit, index):
    """One table, in the types that different versions of pandas give it."""
    table = clinics().astype({"arm": text, "clinic": text})
    days = pd.date_range("2020-01-01", periods=8, unit=unit, tz="Europe/Paris")
    table = table.assign(day=days.repeat(30)).set_axis(index(len(table)))
    return clinic_model(table, latent=[fb.rw1("day"), fb.iid(table["arm"], name="again")])


def test_a_batch_resumes_however_pandas_stores_the_same_table(tmp_path):
    old = stored_as(object, "ns", lambda rows: pd.Index(np.arange(rows)))
    new = stored_as("string[pyarrow]", "us", pd.RangeIndex)
    counts = clinic_counts(2).to_numpy()
    with warnings.catch_warnings(action="ignore", category=fb.FitWarning):
        first = old.fit_many(counts, "mode", out=tmp_path, threads=1).table
        sorted(tmp_path.glob("*.parquet"))[0].unlink()
        pd.testing.assert_frame_equal(new.fit_many(counts, "mode", out=tmp_path).table, first)


def test_a_digest_tells_apart_what_says_something_else():
    noon = pd.DatetimeIndex(["2020-01-01 12:00"])
    values = [
        *(noon, noon + pd.Timedelta(1), noon.tz_localize("UTC"), noon.to_period("D")),
        noon.tz_localize("UTC").tz_convert("Asia/Tokyo"),
        *(
            pd.Index(labels)
            for labels in (["1", "2"], ["2", "1"], ["12"], [1, 2], [1, "2"], [1, 2.5])
        ),
        *(pd.Categorical(["a"], ordered=ordered) for ordered in (False, True)),
        *(np.zeros((1, 2)), np.zeros((2, 1)), [[1], 2], [1, [2]], {"a": 1}, {"a": 2}),
    ]
    assert len({digest([value]) for value in values}) == len(values)


def test_a_folder_of_other_files_is_refused(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    for out in (tmp_path, tmp_path / "notes.txt"):
        with pytest.raises(fb.InputError, match="something else"):
            run(2, out=out)
    assert list(contents(tmp_path)) == ["notes.txt"]


def separate_models(seeds):
    return (clinic_model(clinics(seed=seed)) for seed in seeds)


def test_separate_models_resume_only_if_all_that_were_fitted_are_unchanged(tmp_path):
    first = fb.fit_many(separate_models(range(8)), "ml", out=tmp_path, threads=1).table
    sorted(tmp_path.glob("*.parquet"))[0].unlink()
    before = contents(tmp_path)
    for seeds in ([9, 1, 2, 3, 4, 5, 6, 9], range(7)):
        with pytest.raises(fb.InputError, match=r"model at position 7|must have 8 entries"):
            fb.fit_many(separate_models(seeds), "ml", out=tmp_path, threads=1)
        assert contents(tmp_path) == before
    resumed = fb.fit_many(separate_models(range(8)), "ml", out=tmp_path)
    pd.testing.assert_frame_equal(resumed.table, first)


@pytest.fixture(scope="module")
def client():
    distributed = pytest.importorskip("distributed")
    cluster = distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    )
    with cluster, distributed.Client(cluster) as connected:
        yield connected


def test_each_dask_worker_builds_the_model_once_and_callbacks_need_not_pickle(client, tmp_path):
    class Counted(fb.Model):
        def _build(self, *arguments):
            with (tmp_path / str(os.getpid())).open("a") as log:
                log.write("built\n")
            super()._build(*arguments)

    block = fb.gmrf(
        "clinic",
        precision=fb.Mixture([np.eye(12)], lambda theta: np.exp(theta)),
        init={"log_precision": 0.0},
        log_prior=lambda theta: -0.5 * theta[0] ** 2,
        labels=sorted(set(clinics().clinic)),
    )
    model = Counted("~ x", clinics(), family="poisson", latent=[block])
    tables = [model.fit_many(clinic_counts(60), "mode", executor=e).table for e in (client, None)]
    pd.testing.assert_frame_equal(*tables, check_exact=True)
    logs = [tmp_path / str(worker) for worker in client.run(os.getpid).values()]
    assert {log.read_text() for log in logs if log.exists()} == {"built\n"}


def test_separate_models_run_on_dask(client):
    tables = [
        fb.fit_many(separate_models(range(3)), "ml", executor=e).table for e in (client, None)
    ]
    pd.testing.assert_frame_equal(*tables, check_exact=True)


def test_a_dask_cluster_finishes_although_a_worker_is_killed(client, tmp_path, monkeypatch):
    psutil = pytest.importorskip("psutil")  # it comes with Dask
    victim, write = next(iter(client.run(os.getpid).values())), parquet.write_table

    def kill_at_the_first_part(table, file):
        psutil.Process(victim).kill()
        monkeypatch.undo()
        write(table, file)

    monkeypatch.setattr(parquet, "write_table", kill_at_the_first_part)
    batch = run(out=tmp_path, executor=client)
    assert victim not in client.run(os.getpid).values()
    pd.testing.assert_frame_equal(batch.table, whole(), check_exact=True)


LATE_THREADS = 8
MEETING = threading.Barrier(LATE_THREADS, timeout=30)


class Meet(Job):
    """No task ends until that many run at once."""

    def run(self, task, threads, report):
        MEETING.wait()
        return []


@pytest.mark.parametrize("wrap", [lambda client: client, lambda client: client.get_executor()])
def test_workers_that_join_late_all_get_tasks(wrap):
    distributed = pytest.importorskip("distributed")
    cluster = distributed.LocalCluster(
        n_workers=0,
        threads_per_worker=LATE_THREADS,
        processes=False,
        protocol="tcp",
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
    )
    finished = []

    def tasks():
        for position in range(2 * LATE_THREADS):
            if position == 1:
                threading.Thread(target=cluster.scale, args=[1]).start()
            yield position, position

    with cluster, distributed.Client(cluster, set_as_default=False) as late:
        run_tasks(Workers(wrap(late)), Meet(), tasks(), lambda at, _: finished.append(at))
    assert sorted(finished) == list(range(2 * LATE_THREADS))
