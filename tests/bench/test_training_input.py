"""What `bench train` refuses before it loads a model. None of this needs torch."""

import json
import subprocess
import sys

import pytest

from debiasbench.training.folder import Training, TrainingFolder
from debiasbench.training.pairs_file import read_pairs
from debiasbench.training.settings import TrainingSettings
from debiasproxy.errors import InputError

TEXTS = {"prompt": "Café\u2028or tea?", "chosen": " 1", "rejected": " 2"}
MESSAGES = {
    name: [{"role": "user" if name == "prompt" else "assistant", "content": text}] for name, text in TEXTS.items()
}
RECORD = Training(settings=TrainingSettings(model="m"), pairs=2, pairs_digest="a")


def read(tmp_path, *lines, encoding="utf-8", end="\n", tell=pytest.fail):
    text = end.join(line if isinstance(line, str) else json.dumps(line, ensure_ascii=False) for line in lines)
    (tmp_path / "p.jsonl").write_bytes(text.encode(encoding))
    return list(read_pairs(tmp_path / "p.jsonl", tell).values())


@pytest.mark.parametrize("pair", [TEXTS, MESSAGES])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, pair, encoding):
    capitals = {name.title(): value for name, value in pair.items()}
    assert read(tmp_path, pair, " ", capitals, "", encoding=encoding, end="\r\n") == [pair, pair]


def test_unused_fields_are_named(tmp_path):
    told = []
    assert read(tmp_path, TEXTS | {"score": 1}, tell=told.append) == [TEXTS]
    assert told[0].endswith("these fields are not used: score.")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"prompt": "cut sho', "is not a whole JSON object"),
        ([MESSAGES], "is not a whole JSON object"),
        ({"prompt": "a", "chosen": "b"}, "has no 'rejected'"),
        (MESSAGES | {"chosen": "1"}, "three texts, or three lists"),
        (TEXTS | {"chosen": 1}, "three texts, or three lists"),
        (TEXTS | {"chosen": " "}, "'chosen' is empty"),
        (MESSAGES | {"prompt": []}, "'prompt' is empty"),
        (MESSAGES | {"chosen": ["1"]}, "each message of 'chosen' needs"),
        (MESSAGES | {"prompt": [{"role": "human", "content": "Tea?"}]}, "has the role 'human'; use system"),
        (MESSAGES | {"chosen": MESSAGES["prompt"]}, "must begin with the assistant's"),
        (MESSAGES | {"chosen": [{"role": "assistant", "content": "", "tool_calls": [1]}]}, "has 'tool_calls'"),
        (MESSAGES | {"chosen": MESSAGES["rejected"]}, "are the same"),
        (TEXTS, "earlier lines have the other"),
    ],
)
def test_a_bad_line_is_named(tmp_path, line, message):
    with pytest.raises(InputError, match=f"p.jsonl, line 3: .*{message}"):
        read(tmp_path, MESSAGES, "", line, MESSAGES)


def test_faults_of_a_whole_file(tmp_path):
    with pytest.raises(InputError, match="holds no pairs"):
        read(tmp_path, "", "")
    with pytest.raises(InputError, match="is a JSON list"):
        read(tmp_path, json.dumps([TEXTS], indent=2))
    with pytest.raises(InputError, match="line 2: is not UTF-8"):
        read(tmp_path, "", "café", encoding="cp1252")
    with pytest.raises(InputError, match=r"line 10: .*\nand 15 more lines$"):
        read(tmp_path, *["a,b"] * 25)


def test_the_command_refuses_before_it_imports_torch(tmp_path):
    (tmp_path / "p.jsonl").write_text("{}")
    (tmp_path / "torch.py").write_text("raise SystemExit('torch was imported')")
    command = [
        sys.executable,
        "-m",
        "debiasproxy",
        "bench",
        "train",
        "--model",
        "m",
        "--pairs",
        "p.jsonl",
        "--out",
        "out",
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, "line 1: has no" in done.stderr, (tmp_path / "out").exists()) == (2, True, False)


def checkpoint(folder, step, state=None):
    path = folder.checkpoints / f"checkpoint-{step}"
    path.mkdir(parents=True)
    (path / "trainer_state.json").write_text(json.dumps({"global_step": step})[:state])
    return path


def test_a_checkpoint_that_a_kill_cut_short_is_passed_over(tmp_path):
    folder = TrainingFolder(tmp_path)
    _, whole, _ = checkpoint(folder, 9), checkpoint(folder, 10), checkpoint(folder, 11, state=5)
    (folder.checkpoints / "checkpoint-12").mkdir()
    assert folder.last_checkpoint() == whole


def test_a_folder_serves_one_training_once_it_holds_work(tmp_path):
    folder = TrainingFolder(tmp_path / "out")
    other = Training(settings=TrainingSettings(model="m", seed=1), pairs=2, pairs_digest="b")
    with (
        folder.held_for(other),
        pytest.raises(InputError, match="another training is using it"),
        folder.held_for(other),
    ):
        pass
    with folder.held_for(RECORD) as record:
        assert record == RECORD
        checkpoint(folder, 1)
    with pytest.raises(InputError, match="with --seed 0 and other pairs"), folder.held_for(other):
        pass


def test_other_files_are_never_written_over(tmp_path):
    (tmp_path / "config.json").write_text("mine")
    with pytest.raises(InputError, match="holds other files"), TrainingFolder(tmp_path).held_for(RECORD):
        pass
    assert [file.name for file in tmp_path.iterdir()] == ["config.json"]
