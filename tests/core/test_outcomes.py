from decimal import Decimal

from hypothesis import example, given
from hypothesis import strategies as st

from safetyspec.core.outcomes import key


@given(st.from_regex(r"-?(0|[1-9][01]{0,3})(\.0{0,8}[0-9]{1,3})?", fullmatch=True))
@example("0.000001")
@example("0.0000001")
@example("10")
def test_the_key_of_a_number_is_its_normal_form_as_a_decimal(text):
    assert key(text) == key(f" {text}e0") == str(Decimal(text).normalize() or 0)
