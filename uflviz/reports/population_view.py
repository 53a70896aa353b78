"""The units as a population: what they cover, how sparse they are, and a table of them."""

import numpy as np

from uflviz.analysis.pages import Chart, Item, Page, Series, Table
from uflviz.analysis.population import DUPLICATE, sparseness, twins
from uflviz.analysis.units import filter_norms
from uflviz.arrays import Array
from uflviz.training.scene import Probe, Scene
from uflviz.training.verdict import expects_edges


def histogram(label: str, values: Array, span: tuple[float, float], bins: int = 20) -> Series:
    """Return bars that count the values in equal bins over the span."""
    counts, edges = np.histogram(values, bins, span)
    return Series(label, (edges[1:] + edges[:-1]) / 2, counts, "bars")


def population_page(scene: Scene, probe: Probe) -> Page:
    """Return the charts of sparseness and, for patches of pictures, of the edges learned."""
    coverage = [_coverage(scene)] if expects_edges(scene.layout) else []
    if not scene.layout.fingerprint:
        caption = "These filters came without data, so their responses cannot be measured."
        return Page(caption, coverage)
    alive, activations = ~scene.dead, scene.activations
    lifetime, population = sparseness(activations, 0)[alive], sparseness(activations, 1)
    duplicates = int((_twins(scene)[1][alive] >= DUPLICATE).sum())
    spreads: list[Item] = [
        Chart("Lifetime sparseness", "sparseness", "units", [histogram("", lifetime, (0, 1))]),
        Chart(
            "Population sparseness", "sparseness", "examples", [histogram("", population, (0, 1))]
        ),
    ]
    rows = [*coverage, spreads] if coverage else [[each] for each in spreads]
    typical = lifetime.mean() if alive.any() else 0
    caption = (
        f"Sparseness runs from 0 (equal responses) to 1 (a single response). It is {typical:.2f} "
        f"for one unit across examples, and {population.mean():.2f} across units. Dead units: "
        f"{len(alive) - alive.sum()}. Units with a duplicate "
        f"(correlation {DUPLICATE} or more): {duplicates}."
    )
    return Page(caption, rows)


def _coverage(scene: Scene) -> list[Item]:
    gabors, edges = scene.census.gabors, scene.census.edges
    f = gabors.frequency[edges]
    places = Series("", np.degrees(gabors.orientation[edges]), f, "points")
    shapes = Series("", f * gabors.sigma_across[edges], f * gabors.sigma_along[edges], "points")
    title = "What the edges cover" if edges.any() else "No unit is an edge detector"
    return [
        Chart(title, "orientation (degrees from upright)", "cycles a pixel", [places]),
        Chart("Gabor shapes, after Ringach (2002)", "width (cycles)", "length (cycles)", [shapes]),
    ]


def units_page(scene: Scene, probe: Probe) -> Page:
    """Return a table with one row for each unit."""
    dead, (twin, likeness) = scene.dead, _twins(scene)
    state = np.where(dead, "dead", "alive")
    numbers = {"norm": filter_norms(scene.filters)}
    if scene.layout.fingerprint:  # filters from another program have no data to respond to
        numbers["activity"] = np.abs(scene.activations).mean(0)
        numbers["sparseness"] = sparseness(scene.activations, 0)
    numbers["likeness"] = likeness
    if expects_edges(scene.layout):
        gabors, state = scene.census.gabors, np.where(scene.census.edges, "edge", state)
        numbers |= {
            "Gabor fit": gabors.explained,
            "orientation": np.degrees(gabors.orientation),
            "frequency": gabors.frequency,
            "width": gabors.sigma_across,
            "length": gabors.sigma_along,
            "x": gabors.x,
            "y": gabors.y,
        }
    rows = [
        (
            str(i + 1),
            str(state[i]),
            str(twin[i] + 1),
            *(f"{column[i]:.4g}" for column in numbers.values()),
        )
        for i in range(len(dead))
    ]
    caption = (
        "Activity is the mean size of a unit's response. Its twin is the unit whose filter is "
        "most similar, and likeness is the correlation of the two."
    ) + " Angles are in degrees and lengths in pixels." * expects_edges(scene.layout)
    return Page(caption, [[Table("Units", ("unit", "state", "twin", *numbers), rows)]])


def _twins(scene: Scene) -> tuple[Array, Array]:
    return twins(
        scene.filters, signed_codes=not scene.layout.fingerprint or scene.activations.min() < 0
    )
