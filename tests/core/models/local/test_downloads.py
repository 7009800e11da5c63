import json
import sys

import pytest

from emorag.bot.settings import model as settings
from emorag.core.emotion import head
from emorag.core.models.local.hub import REVISIONS
from emorag.core.personality.judges import entailment
from tests.loopback.hub import COMMIT, Hub
from tests.support.cli import run_process

# The hub's client reads its address and its folder once, so each load is a process.
LOAD = """
import json, logging, os, sys
from huggingface_hub import hf_hub_download
from emorag.core.models.local.hub import REVISIONS, load

logging.basicConfig(format="%(message)s")
logging.getLogger("emorag").setLevel("INFO")
REVISIONS.update(json.loads(os.environ["PINNED"]))
def loader(name, **options):
    return hf_hub_download("maker/tiny", file, **options)
for file in sys.argv[2:]:
    load(loader, sys.argv[1], "EMORAG_EMBEDDER")
"""
NEEDED = {
    "config.json": b"{}",
    "1_Pooling/config.json": b"[]",
    "model.safetensors": bytes(40 * 10**6),
}
OTHER_FORMATS = {"pytorch_model.bin": b"1", "onnx/model.onnx": b"2", "onnx/config.json": b"3"}


@pytest.fixture
async def hub(tmp_path):
    async with Hub("maker/tiny", NEEDED | OTHER_FORMATS) as hub:
        env = {"HF_ENDPOINT": hub.url, "HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path)}
        env |= {"HF_HUB_OFFLINE": "0", "PINNED": "{}"}
        hub.pin = lambda: env.update(PINNED=json.dumps({"maker/tiny": COMMIT}))
        hub.load = lambda *arguments: run_process(sys.executable, "-c", LOAD, *arguments, env=env)
        yield hub


async def test_a_download_is_announced_once_with_its_size_and_progress(hub):
    code, out, err = await hub.load("maker/tiny", "config.json", "model.safetensors")
    announcement, *progress = err.splitlines()
    assert (code, out) == (0, "")
    assert announcement == "Downloading maker/tiny (40 MB). This happens once."
    assert 2 <= len(progress) <= 4 and progress[-1] == "maker/tiny: 100% of 40 MB"
    assert sorted(hub.sent) == sorted(NEEDED)

    hub.paths.clear()
    assert await hub.load("maker/tiny", "model.safetensors") == (0, "", "")
    assert not [path for path in hub.paths if "tiny" in path]


async def test_older_weights_are_taken_where_there_are_no_others(hub):
    del hub.files["model.safetensors"]
    assert (await hub.load("maker/tiny", "config.json"))[0] == 0
    assert "pytorch_model.bin" in hub.sent


async def test_a_model_that_does_not_exist_is_not_announced(hub):
    code, _, err = await hub.load("maker/none", "config.json")
    assert code and "Check EMORAG_EMBEDDER" in err and "Downloading" not in err


def test_every_default_model_is_pinned():
    fields = settings.Settings.model_fields
    defaults = {fields["embedder"].default, fields["embedded_model"].default, head.EMBEDDER}
    defaults |= {entailment.ENGLISH_MODEL, entailment.ENGLISH_EMBEDDER, entailment.CHINESE_MODEL}
    assert defaults | {settings._SMALLER_EMBEDDED} == REVISIONS.keys()


async def test_a_pinned_model_is_fetched_at_its_revision(hub):
    hub.pin()
    assert (await hub.load("maker/tiny", "config.json"))[0] == 0
    asked = [path for path in hub.paths if "/resolve/" in path or "/tree/" in path]
    assert asked and all(COMMIT in path for path in asked)


async def test_pinning_does_not_fetch_again_what_is_on_disk(hub):
    await hub.load("maker/tiny", "model.safetensors")
    hub.pin()
    hub.paths.clear()
    assert await hub.load("maker/tiny", "model.safetensors") == (0, "", "")
    assert not [path for path in hub.paths if "tiny" in path]
