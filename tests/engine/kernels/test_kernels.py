import sys

import numpy as np
import pytest

from engine.kernels import Kernel, helper, machine_code
from engine.kernels.layouts import Float64s, Int32s, Out

STEP = 2


@helper
def stepped(value):
    return value + STEP


def add_to(totals: Out[Float64s], values: Int32s) -> None:
    for at in range(len(values)):
        totals[at] += stepped(values[at])


def added(kernel, values):
    totals = np.zeros(3)
    kernel(totals, values)
    return totals.tolist()


@pytest.fixture
def compilings(tmp_path, monkeypatch):
    """The functions that get compiled, with nothing shipped or cached at first."""
    seen, compile_kernel = [], machine_code.compile_kernel
    monkeypatch.setattr(machine_code, "user_folder", lambda: tmp_path / "user")
    monkeypatch.setattr(machine_code, "SHIPPED", tmp_path / "shipped")
    monkeypatch.setattr(machine_code, "compile_kernel", lambda *one: seen.append(one) or compile_kernel(*one))
    return seen


def test_one_compiling_serves_every_kind_of_input_and_later_runs(compilings):
    kernel, frozen = Kernel(add_to), np.frombuffer(np.arange(3, dtype=np.int32).tobytes(), np.int32)
    for values in (np.arange(3), np.arange(3, dtype=np.uint8), np.repeat(np.arange(3), 2)[::2], frozen):
        assert added(kernel, values) == added(Kernel(add_to), values) == [2, 3, 4]
    assert len(compilings) == 1


def test_a_changed_constant_or_a_damaged_file_is_compiled_again(compilings, tmp_path, monkeypatch):
    added(Kernel(add_to), np.arange(3))
    (saved,) = (tmp_path / "user").iterdir()
    saved.write_bytes(saved.read_bytes()[:100])
    assert added(Kernel(add_to), np.arange(3)) == [2, 3, 4]
    monkeypatch.setitem(globals(), "STEP", 5)
    assert added(Kernel(add_to), np.arange(3)) == [5, 6, 7]
    assert len(compilings) == 3


def test_a_kernel_runs_where_nothing_can_be_written_and_a_shipped_one_is_not_compiled(compilings, tmp_path):
    (tmp_path / "user").write_text("a file in the folder's way")
    kernel = Kernel(add_to)
    assert added(kernel, np.arange(3)) == [2, 3, 4]
    name = machine_code.file_name(add_to, kernel.layouts, machine_code.ANY_PROCESSOR)
    machine_code.save(machine_code.compile_kernel(add_to, kernel.layouts), tmp_path / "shipped" / name)
    compilings.clear()
    assert added(Kernel(add_to), np.arange(3)) == [2, 3, 4]
    assert not compilings


@pytest.mark.parametrize(
    ("totals", "values"),
    [
        (np.zeros(3, np.float32), np.arange(3)),  # the sums would go into a copy
        (np.zeros(6)[::2], np.arange(3)),
        (np.frombuffer(bytes(24)), np.arange(3)),
        (np.zeros(3), np.arange(3) / 2),
        (np.zeros(3), np.zeros((3, 1), np.int32)),
    ],
)
def test_arrays_that_machine_code_would_misread_are_refused(totals, values):
    with pytest.raises(TypeError):
        Kernel(add_to)(totals, values)


@pytest.mark.parametrize("change", ["moved", "altered"])
def test_a_numba_with_other_private_parts_costs_only_a_compile(compilings, monkeypatch, change):
    if change == "moved":
        monkeypatch.setitem(sys.modules, "engine.kernels.machine_code", None)
    else:
        monkeypatch.delattr("numba.core.compiler.CompileResult._reduce")
    assert added(Kernel(add_to), np.arange(3)) == [2, 3, 4]
