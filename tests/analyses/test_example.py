import numpy as np

from examples import bias_variance as example


def test_the_example_shows_what_its_headings_say(capsys):
    example.main(example.u_curve, example.best_degree_by_point, example.ridge, example.affordable)
    assert "500 rows afford 25 parameters" in capsys.readouterr().out
    closed = example.closed_forms().to_numpy()
    np.testing.assert_allclose(closed[:, ::2], closed[:, 1::2], rtol=0.05, atol=1e-3)
    np.testing.assert_allclose(example.the_gap().gap, np.tile([2, 5, 10, 15], 4) / 30, atol=0.02)
    np.testing.assert_allclose(example.more_rows().n_times_variance, 0.62, rtol=0.1)
    assert example.ensembles(replicates=8).bias2.idxmax() == "stump"
    assert example.without_the_truth(samples=1).idxmin().tolist() == ["least squares"] * 2
