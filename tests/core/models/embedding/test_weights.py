import numpy as np
import pytest
from safetensors.numpy import save_file

from emorag.core.models.embedding.quantised import Weights

TABLE = np.arange(12, dtype=np.float32).reshape(4, 3)


@pytest.fixture
def file(tmp_path):
    save_file({"bias": -TABLE[1], "table": TABLE}, tmp_path / "model.safetensors")
    return tmp_path / "model.safetensors"


def test_arrays_and_rows_are_read_as_they_were_saved(file):
    weights = Weights(file)
    assert weights.array("table").tolist() == TABLE.tolist()
    assert weights.array("bias").tolist() == [-3, -4, -5]
    assert weights.row("table", 2).tolist() == [6, 7, 8]


def test_a_file_that_is_cut_short_is_refused(file):
    file.write_bytes(file.read_bytes()[:-4])
    with pytest.raises(OSError, match="cut short"):
        Weights(file).row("table", 3)
