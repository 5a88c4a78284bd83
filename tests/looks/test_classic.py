import numpy as np
import pytest
from scipy.stats import moment

from tagscout.plugins.features import classic


def test_the_papers_four_parts(draw):
    vector = classic.Classic().embed(draw(0))
    _, patterns, _, edges = np.split(vector, [81, 81 + 59, 81 + 59 + 120])
    assert len(edges) == 37
    assert patterns.sum() == pytest.approx(1) == edges.sum()


def test_colour_moments_of_the_first_cell():
    colours = np.random.default_rng(0).random((9, 12, 3)) ** 2
    red = colours[:3, :4, 0].ravel()
    np.testing.assert_allclose(classic.colour_moments(colours)[:3], [red.mean(), red.std(), np.cbrt(moment(red, 3))])


def test_patterns_have_58_uniform_bins_and_one_for_the_rest():
    noise = classic.binary_patterns(np.random.default_rng(0).random((200, 200)))
    assert np.count_nonzero(noise) == 59
    assert classic.binary_patterns(np.zeros((9, 9)))[57] == 1
    assert classic.binary_patterns(np.indices((10, 10)).sum(axis=0) % 2)[58] == 0.5


@pytest.mark.parametrize(("scale", "orientation"), [(0, 0), (2, 4), (3, 2), (4, 7)])
def test_a_grating_excites_its_own_gabor_filter(scale, orientation):
    y, x = np.indices((64, 64))
    angle, frequency = np.pi * orientation / 8, np.pi / 2 / 2 ** (scale / 2)
    means = classic.gabor_texture(np.sin(frequency * (x * np.cos(angle) + y * np.sin(angle))))[::3]
    assert means.argmax() == 8 * scale + orientation


@pytest.mark.parametrize("degrees", [0, 40, 90, 200])
def test_an_edge_falls_in_its_direction_and_is_thin(degrees):
    y, x = np.indices((100, 100)) - 50
    shares = classic.edge_directions(np.clip(x * np.cos(np.radians(degrees)) + y * np.sin(np.radians(degrees)), 0, 1))
    assert shares[:36].argmax() == degrees // 10
    assert 0.009 < 1 - shares[36] < 0.02
