import json
import subprocess
import sys
from pathlib import Path

import pytest

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the caps")
def test_input_just_past_each_limit_is_refused_within_the_caps():
    """The jobs at the limits take minutes, and so are run as a benchmark."""
    outcomes = json.loads(subprocess.check_output([sys.executable, BENCHMARKS / "limits.py"]))
    assert len(outcomes) > 20
    for name, found in outcomes.items():
        assert found["outcome"] == "refused", name
        assert len(found["message"].splitlines()) <= 2, name
        spellings = (f"{found['limit']:,}", str(found["limit"]), f"{found['limit'] // 10**6} MB")
        assert any(limit in found["message"] for limit in spellings), found["message"]
