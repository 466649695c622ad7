"""The header, the filters, and failures as Python's own."""
import re
import warnings
from importlib import metadata, resources
from pathlib import Path
from typing import Any

import pytest
from support import PERF_SCRIPT, PIPED, SAMPLE_COUNT, SYMFS, WORDCOUNT, need, program, rows, wordcount

import perfsift


def test_the_package_is_typed_and_has_the_version_of_the_program() -> None:
    assert resources.files("perfsift").joinpath("py.typed").is_file()
    assert metadata.version("perfsift") == perfsift.__version__
    assert perfsift.__version__ in program("--version")


def test_the_header_and_the_events_are_those_of_report() -> None:
    said = dict(re.findall(r"^# (.+?) : (.*?) ?$", program("report", "--header-only", "-i", WORDCOUNT), re.MULTILINE))
    recording = wordcount()
    header, [event] = recording.header, recording.events
    assert (header.hostname, header.os_release, header.arch) == (said["hostname"], said["os release"], said["arch"])
    assert " ".join(header.command_line) == said["cmdline"]
    assert header.cpus_online == int(said["nrcpus online"])
    assert header.memory == int(said["total memory"].split()[0]) * 1024
    assert (event.name, event.type, event.leader) == ("cpu-clock:u", 1, 0)
    assert f"sample_freq }} = {event.period or event.frequency}," in said["event"]


def test_threads_and_maps_explain_the_samples() -> None:
    recording = wordcount()
    [thread], maps = rows(recording.threads()), rows(recording.maps())
    assert re.search(rf"{thread['comm']} +{thread['tid']} .* cpu-clock:u:", PERF_SCRIPT)
    for sample in rows(recording.samples(["pid", "ip", "dso", "dsoff"])):
        [place] = [row for row in maps if row["start_addr"] <= sample["ip"] < row["end_addr"]]
        assert (place["pid"], place["dso"], place["prot"]) == (sample["pid"], sample["dso"], "r-x")
        assert sample["ip"] - place["start_addr"] + place["pgoff"] == sample["dsoff"]


@pytest.mark.filterwarnings("ignore::perfsift.RecordingWarning")
def test_filters_take_the_text_of_a_flag_or_a_list() -> None:
    recording, columns = wordcount(), ["sym", "time", "pid"]
    everything = rows(recording.samples(columns))
    chosen = [row for row in everything if row["sym"] in ("count_words", "find_word")]
    assert 0 < len(chosen) < len(everything) == SAMPLE_COUNT
    assert rows(recording.samples(columns, symbols="count_words,find_word")) == chosen
    assert rows(recording.samples(columns, symbols=iter(["count_words", "find_word"]))) == chosen
    assert rows(recording.samples(columns, symbols=["count_words,find_word"])) == []
    assert rows(recording.samples(columns, pid=[1, everything[0]["pid"]], event="cpu-clock:u")) == everything
    assert rows(recording.samples(columns, pid=1)) == []
    start = everything[9]["time"]
    assert rows(recording.samples(columns, time=f"{start // 10**9}.{start % 10**9:09},")) == everything[9:]


@pytest.mark.parametrize(("arguments", "words"), [
    ({"columns": ["symbol"]}, "no column 'symbol'"), ({"columns": ["ip", "ip"]}, "twice"), ({"columns": []}, "empty"),
    ({"event": "cycles"}, "no event 'cycles'"), ({"comms": []}, "comms is empty"), ({"cpu": "x"}, "x"),
    ({"jobs": -1}, "jobs must be"), ({"itrace": "?"}, "itrace"), ({"comms": "a\0b"}, "null"),
])
def test_bad_arguments_fail_at_once(arguments: dict[str, Any], words: str) -> None:
    with pytest.raises(ValueError, match=words):
        wordcount().samples(**arguments)


def test_bad_files_raise_the_fitting_errors(tmp_path: Path) -> None:
    with pytest.raises(FileNotFoundError):
        perfsift.open(tmp_path / "missing.data")
    junk = tmp_path / "junk\n.data"
    junk.write_text("no recording, however long one reads")
    with pytest.raises(perfsift.FormatError, match=r"junk\\x0a\.data"):
        perfsift.open(junk)
    with wordcount() as recording:
        assert recording.samples("ip").columns == ("ip",)
    with pytest.raises(ValueError, match="closed"):
        recording.samples()


def test_missing_symbols_are_a_warning_at_the_line_that_reads(tmp_path: Path) -> None:
    arrow, recording = need("pyarrow"), perfsift.open(WORDCOUNT, symfs=tmp_path)
    assert arrow.table(recording.samples("period")).num_rows == SAMPLE_COUNT  # needs none, so no warning
    with pytest.warns(perfsift.RecordingWarning, match="wordcount") as caught:
        assert arrow.table(recording.samples("sym"))["sym"].null_count == SAMPLE_COUNT
    assert [str(warning.message) for warning in caught] == recording.warnings
    assert caught[0].filename == __file__ and not recording.damaged


def test_damage_is_a_warning_that_can_be_made_an_error(tmp_path: Path) -> None:
    cut = tmp_path / "cut.data"
    cut.write_bytes(PIPED.read_bytes()[:-1001])
    whole = rows(perfsift.open(PIPED, symfs=SYMFS).samples("time"))
    with pytest.warns(perfsift.RecordingWarning) as caught:
        recording = perfsift.open(cut, symfs=SYMFS)
        part = rows(recording.samples("time"))
    assert caught[-1].category is perfsift.DamageWarning and recording.damaged
    assert 0 < len(part) < len(whole) and part == whole[:len(part)]
    with warnings.catch_warnings(), pytest.raises(OSError, match="DamageWarning"):
        warnings.simplefilter("error", perfsift.DamageWarning)
        rows(recording.samples("time"))


def test_a_relative_path_survives_a_change_of_directory(monkeypatch: pytest.MonkeyPatch, tmp_path: Path) -> None:
    monkeypatch.chdir(WORDCOUNT.parent)
    recording = perfsift.open(WORDCOUNT.name, symfs=SYMFS.name)
    monkeypatch.chdir(tmp_path)
    assert all(row["sym"] for row in rows(recording.samples("sym")))
