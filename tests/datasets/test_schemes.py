import pytest

from sklearn_discourse.datasets._schemes import SCHEMES, apply_scheme


def test_sizes():
    sizes = {name: len(set(labels)) for name, labels in SCHEMES.items()}
    assert sizes == {"top": 4, "pdtb2-11": 11, "pdtb3-14": 14, "conll-en": 15, "cdtb": 10}


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_label_maps_to_itself_however_it_is_typed(scheme):
    for label in SCHEMES[scheme]:
        assert apply_scheme(f" {label.upper().replace('.', ' . ')} ", scheme) == label


@pytest.mark.parametrize(
    ("scheme", "sense", "label"),
    [
        ("top", "Expansion", "Expansion"),
        ("top", "Expansion.Progression.Arg2-as-progr", "Expansion"),
        ("top", "Cmparison.Concession", None),
        ("top", "Undecided", None),
        ("pdtb2-11", "Contingency.Pragmatic cause.Justification", "Contingency.Pragmatic cause"),
        ("pdtb2-11", "Contingency.Condition.General", None),
        ("pdtb2-11", "Comparison", None),
        ("pdtb3-14", "Contingency.Cause+Belief.Reason+Belief", "Contingency.Cause+Belief"),
        ("pdtb3-14", "Contingency.Cause+SpeechAct.Reason+SpeechAct", None),
        ("pdtb3-14", "Expansion.Restatement", None),
        ("conll-en", "Contingency.Pragmatic cause.Justification", "Contingency.Cause.Reason"),
        ("conll-en", "Contingency.Pragmatic condition.Relevance", "Contingency.Condition"),
        ("conll-en", "Comparison.Pragmatic contrast", "Comparison.Contrast"),
        ("conll-en", "Comparison.Pragmatic concession", "Comparison.Concession"),
        ("conll-en", "Expansion.List", "Expansion.Conjunction"),
        ("conll-en", "Expansion.Alternative.Disjunctive", "Expansion.Alternative"),
        ("conll-en", "Expansion.Restatement.Specification", "Expansion.Restatement"),
        ("conll-en", "Temporal", None),
        ("conll-en", "Contingency.Cause", None),
        ("conll-en", "Temporal.Asynchronous", None),
        ("cdtb", "Expansion.Conjunction", None),
    ],
)
def test_mapping(scheme, sense, label):
    assert apply_scheme(sense, scheme) == label
