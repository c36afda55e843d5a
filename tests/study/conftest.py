import pytest

from sklearn_discourse.datasets import load_table

CUES = {"Cause": "rain", "Contrast": "sun", "List": "wind"}


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """Twelve documents of 15 rows, in which Arg2's last word gives the sense four times in five."""
    lines = ["arg1,arg2,sense,doc"]
    for row in range(180):
        sense = [*CUES, "Cause"][row % 4]
        cue = CUES[sense] if row % 5 else "fog"
        lines.append(f"we saw {row},then came {cue},{sense},doc{row // 15}")
    path = tmp_path_factory.mktemp("study") / "corpus.csv"
    path.write_text("\n".join(lines))
    return load_table(path)
