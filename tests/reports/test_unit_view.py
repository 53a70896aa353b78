import pytest
from small_runs import small_run

from uflviz.analysis.pages import Chart


@pytest.mark.parametrize(
    ("name", "settings", "target"),
    [("sparse-autoencoder", {"rho": 0.07}, 0.07), ("denoising-autoencoder", {}, None)],
)
def test_the_histogram_marks_the_activity_that_the_stage_aims_for(name, settings, target):
    page = small_run(name, **settings).train().report("unit")
    (histogram,) = (item for item in page.items if isinstance(item, Chart))
    assert histogram.marker == target
