import pytest


def test_the_error_covers_what_the_conversion_misses_in_its_calibration(run, toy_file):
    """Quark and gluon jets have two more particles in B than in A, which the formula does not know."""

    def system(name, seed, extra):
        return {
            "a": toy_file(f"{name}_a.root", seed, 6000, 0.7),
            "b": toy_file(f"{name}_b.root", seed + 1, 6000, 0.3, extra_particles=extra),
        }

    systems = {"alike": system("alike", 1, 0), "unlike": system("unlike", 3, 2)}
    systems["data"] = {**system("data", 5, 2), "calibration": "unlike"}
    results = run(systems=systems, analysis={"substructure": []})
    alike, data = (results.find(name).parton_fractions for name in ("alike", "data"))
    assert (alike.calibration, data.calibration) == ("alike", "unlike")
    assert alike.fraction_b.value == pytest.approx(0.3, abs=0.03)
    assert alike.fraction_b.error < 0.03
    miss = abs(data.fraction_b.value - 0.3)
    assert miss > 4 * data.fraction_b.stat
    assert data.fraction_b.error == pytest.approx(miss, rel=0.4)
