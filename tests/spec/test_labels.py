from adaptive.spec import load_spec, setups

SPEC = """
[score]
items = "quiz.csv"
[subject]
kind = "command"
command = ["true"]
[stop]
max_trials = 2
"""


def test_a_spec_names_its_benchmark_and_cost_without_changing_what_is_measured(tmp_path):
    def identity(more):
        (tmp_path / "s.toml").write_text(SPEC + more)
        (setup,) = setups(load_spec(tmp_path / "s.toml"))
        return setup.study(journal=None).identity

    (tmp_path / "quiz.csv").write_text("task_id\na\nb\n")
    plain, named = identity(""), identity('[identity]\nbenchmark = "Quiz"\ncost_unit = "tokens"')

    assert (plain.benchmark, plain.cost_unit) == ("quiz.csv", None)
    assert (named.benchmark, named.cost_unit) == ("Quiz", "tokens")
    assert named.subject and named.fingerprint == plain.fingerprint
