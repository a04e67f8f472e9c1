"""Mistakes in an operation's file that gcc would compile into wrong numbers."""

import numpy as np
import pytest
import tilepool

X = np.float32([[[1, 2, 3, 4]]])
SUM = """{first_line}
OP_FACTS(adds);
TP_FN op_state op_lift(const tp_args *a, tp_pack x) {{ {lift} }}
TP_FN tp_pack op_finish(const tp_args *a, op_state sum) {{ return sum; }}
"""
RANGE = """OP_STATE(low, high);
TP_FN op_state op_init(const tp_args *a) { const float big = 1e30f; INIT }
TP_FN op_state op_lift(const tp_args *a, tp_pack x) { return (op_state){x, x}; }
TP_FN op_state op_merge(const tp_args *a, op_state x, op_state y) {
    return (op_state){tp_min(x.low, y.low), tp_max(x.high, y.high)};
}
TP_FN tp_pack op_finish(const tp_args *a, op_state s) { return s.high - s.low; }
"""


@pytest.fixture
def pool_with(tmp_path):
    def pool(text):
        (tmp_path / "op.h").write_text(text)
        return tilepool.pool(X, op_file=tmp_path / "op.h", window=2).ravel().tolist()

    return pool


@pytest.mark.parametrize("macro", ["#define BIG(v) ((v) > 2)", "#define BIG(v) v > 2"])
def test_a_comparison_in_a_macro_is_no_number(pool_with, macro):
    with pytest.raises(RuntimeError, match=r"op\.h:[13]: .*tp_select"):
        pool_with(SUM.format(first_line=macro, lift="return BIG(x);"))


@pytest.mark.parametrize("conditional", ["", "#if FEW\n#endif"], ids=["alone", "beside an #if"])
def test_macros_may_compare(pool_with, conditional):
    macros = f"""#define EMPTY
#define FEW (2 < 3)
#define BIG(v) v > 2
#define LESS <
#define ABOVE(name, n) name ## s > n
#define KEEP(v) tp_select((BIG(v)) & (v LESS 9) & (ABOVE(x, 0)), v, tp_splat(FEW))
{conditional}"""
    assert pool_with(SUM.format(first_line=macros, lift="tp_pack xs = x; return KEEP(x);")) == [
        2,
        7,
    ]


@pytest.mark.parametrize(
    "lift",
    [
        "const float k = 2; tp_pack gain = {k}; return x * gain;",
        "const tp_pack gain = {2, 2}; return x * gain;",
        "const float k = 2; return (op_state){k};",
    ],
)
def test_braces_around_scalars_make_no_pack(pool_with, lift):
    with pytest.raises(ValueError, match=r"op\.h:3: .*tp_splat"):
        pool_with(SUM.format(first_line="", lift=lift))


def test_inner_braces_of_a_state_make_no_pack(pool_with):
    with pytest.raises(ValueError, match=r"op\.h:2: .*tp_splat"):
        pool_with(RANGE.replace("INIT", "op_state s = {{big}, {-big}}; return s;"))


def test_braces_that_fill_every_lane(pool_with):
    init = "tp_pack zero = {0}, both[] = {zero + big, zero}; return (op_state){both[0], {0}};"
    assert pool_with(RANGE.replace("INIT", init)) == [1, 1]
