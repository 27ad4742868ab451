import datetime
import pickle
import shutil

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from engine.distributed import by_file, partitions
from engine.distributed.shuffle import map_table
from engine.spec.files import Source


def test_workers_are_sent_the_path_that_the_user_gave_and_not_its_target(tmp_path):
    (tmp_path / "disk").mkdir()
    (share := tmp_path / "share").symlink_to(tmp_path / "disk")
    (mapped,) = by_file.Scratch(share).joined([[np.arange(5)]])
    sent = by_file.Packer(share, 0).pack(mapped[1:])
    shutil.move(tmp_path / "disk", tmp_path / "as the worker mounts it")
    share.unlink()
    share.symlink_to(tmp_path / "as the worker mounts it")
    assert pickle.loads(sent).tolist() == [1, 2, 3, 4]


def test_far_dates_do_not_wrap_around_in_a_part_of_a_file(tmp_path):
    days = [datetime.datetime(2000, 1, 1), datetime.datetime(9999, 12, 31), datetime.datetime(1, 1, 1)]
    path = tmp_path / "a.parquet"
    pyarrow.parquet.write_table(pa.table({"born": days}), path, use_deprecated_int96_timestamps=True)
    partitions._read_part(partitions._Part(path, range(1, 3), 1, tmp_path / "part"), Source(""), 1)
    assert map_table(tmp_path / "part")["born"].to_pylist() == ["9999-12-31", "0001-01-01"]
