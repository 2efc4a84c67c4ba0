"""Graphs, however they are given."""

import gzip
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from dense_terms import dense_log_marginal, gaussian_model, icar_covariance, laplacian

import filbert as fb

EDGES = [(1, 2), (2, 3), (1, 3), (3, 4)]
GRAPH = fb.Graph.from_edges(EDGES, nodes=range(1, 6))
PLAIN = "5\n1 2 2 3\n2 2 1 3\n3 3 1 2 4\n4 1 3\n5 0\n"
GAL = "0 3 counties FIPS\n{0} 1\n{1}\n{1} 1\n{0}\n{2} 0\n\n"


def read(tmp_path, content, name="areas.graph", **options):
    path = tmp_path / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return fb.Graph.read(path, **options)


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        "5\n0 2 1 2\n1 2 0 2\n2 3 0 1 3\n3 1 2\n4 0",
        "\ufeff" + PLAIN.replace("\n", "\r\n").replace(" ", "\t"),
        PLAIN.replace("\n", "\r"),
        "# areas\n\n" + PLAIN.replace("\n", "  # note\n\n"),
        "5 5 0 3 3 1\n2 4 4 1 3\n2 2\n1 3 1 2 2 3",
        PLAIN.replace("4", "4e+00"),
        np.array([-1, *PLAIN.split()], dtype="<i4").tobytes(),
        gzip.compress(np.array([-1, *PLAIN.split()], dtype="<i4").tobytes(), mtime=0),
        gzip.compress(PLAIN.encode(), mtime=0),
    ],
)
def test_a_file_is_read_however_it_was_saved(tmp_path, content):
    graph = read(tmp_path, content)
    assert graph == GRAPH
    assert graph.nodes.tolist() == [1, 2, 3, 4, 5]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        (PLAIN[:-4], "line 5.*ends after 4 of its 5"),
        (PLAIN[:-13], "line 4.*ends before"),
        (PLAIN.replace("2 2 1 3", "2 3 1 3"), "line 3"),
        (PLAIN.replace("2 2 1 3", "2 1 1 3"), "line 3"),
        ("4" + PLAIN[1:], "line 6.*goes on"),
        (PLAIN.replace("5 0", "4 0"), "line 6.*second record"),
        (PLAIN.replace("5 0", "7 0"), "line 6.*beyond"),
        (PLAIN.replace("4 1 3", "4 1 9"), "line 5.*9 has no record"),
        (PLAIN.replace("4 1 3", "4 1 x"), "line 5.*'x'"),
        (PLAIN.replace("4 1 3", "4 0"), r"no way back for \(3, 4\)"),
        ("999999999999\n1 0", "ends after 1"),
        (PLAIN.encode("utf-16"), "UTF-8"),
        (gzip.compress(PLAIN.encode(), mtime=0)[:-9], "cut off"),
    ],
)
def test_a_broken_file_is_refused_with_its_line(tmp_path, content, message):
    with pytest.raises(fb.InputError, match=message):
        read(tmp_path, content)


def test_labels_name_the_nodes_of_a_file_in_order(tmp_path):
    graph = read(tmp_path, PLAIN, labels=list("edcba"))
    assert graph == fb.Graph.from_edges(map(tuple, ["ed", "dc", "ec", "cb"]), nodes=list("abcde"))
    with pytest.raises(fb.InputError, match="5 nodes, but there are 2 labels"):
        read(tmp_path, PLAIN, labels=["a", "b"])


@pytest.mark.parametrize(
    "ids", [[1001, 7, 20], ["01001", "7", "20"], ["a", "b", "c"], ["T#1", "#2", "#"]]
)
def test_gal_ids_are_integers_only_if_none_changes(tmp_path, ids):
    graph = read(tmp_path, GAL.format(*ids), "areas.GAL")
    assert graph.nodes.tolist() == ids
    assert graph.edges.to_numpy().tolist() == [ids[:2]]


def test_a_gal_file_may_have_comments_quotes_and_gzip(tmp_path):
    text = '# tracts\n3 # of them\nT#1 1 #first\n"New York"\n"New York" 1\nT#1\nc 0\n'
    graph = read(tmp_path, gzip.compress(text.encode()), "areas.gal.gz")
    assert graph == fb.Graph.from_edges([("T#1", "New York")], nodes=["T#1", "New York", "c"])


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph])
def test_an_edge_of_weight_zero_is_none(kind):
    graph = kind(nx.Graph(EDGES))
    graph.add_weighted_edges_from([(5, 5, 0.0), (1, 5, 0), (1, 2, 0.5)])
    assert fb.graph.as_graph(graph) == GRAPH
    graph.add_edge(5, 5, weight=1)
    with pytest.raises(fb.InputError, match="self-loop"):
        fb.graph.as_graph(graph)


def test_libpysal_keeps_its_weights_beside_the_neighbours():
    graph = SimpleNamespace(neighbors={1: [2], 2: [1], 3: [3]}, weights={1: [1], 2: [1], 3: [0]})
    assert fb.graph.as_graph(graph) == fb.Graph.from_edges([(1, 2)], nodes=[1, 2, 3])


def test_damaged_files_give_a_graph_or_an_input_error(tmp_path):
    rng = np.random.default_rng(1)
    binary = np.array([-1, *PLAIN.split()], dtype="<i4").tobytes()
    samples = {"a.graph": PLAIN.encode(), "b.gal": GAL.format(1, 2, 3).encode(), "c.dat": binary}
    refused = 0
    for name, content in list(samples.items()) * 150:
        start = rng.integers(len(content))
        noise = rng.choice(list(b'0123456789 \n#-."e\xff\0'), rng.integers(3)).astype(np.uint8)
        try:
            graph = read(
                tmp_path,
                content[:start] + bytes(noise) + content[start + rng.choice([0, 1, 2, 99]) :],
                name,
            )
            assert (graph.adjacency != graph.adjacency.T).nnz == 0
        except fb.InputError:
            refused += 1
    assert 200 < refused < 450


def test_every_way_of_giving_a_graph_agrees():
    matrix, labels = GRAPH.adjacency.toarray(), range(1, 6)
    frame = pd.DataFrame(matrix, labels, list(map(str, labels))).iloc[::-1, [2, 0, 1, 4, 3]]
    neighbours = {1: [2, 3], 2: [1, 3], 3: [1, 2, 4], 4: [3], 5: []}
    for graph in [
        fb.Graph.from_edges(EDGES + [(b, a) for a, b in EDGES], nodes=labels),
        fb.Graph.from_edges(np.array(EDGES, dtype=np.float32), nodes=np.arange(5, 0, -1)),
        fb.Graph.from_edges(pd.DataFrame([*((*e, 0.5) for e in EDGES), (4, 5, 0)])),
        fb.Graph.from_adjacency(sp.coo_matrix(0.25 * matrix), labels),
        fb.Graph.from_adjacency(frame),
        fb.graph.as_graph(SimpleNamespace(neighbors=neighbours)),
    ]:
        assert graph == GRAPH
    assert fb.Graph.from_edges(EDGES[1:], nodes=labels) != GRAPH


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: fb.Graph.from_edges([("a", "b"), ("b", "b")]), "self-loop.*'b'"),
        (lambda: fb.Graph.from_edges([("a", "b", -1), ("b", "a", 1)]), "negative.*'a', 'b'"),
        (lambda: fb.Graph.from_adjacency([[0, 1], [0, 0]], ["a", "b"]), "way back.*'a', 'b'"),
        (lambda: fb.Graph.from_adjacency([[0, -1], [-1, 0]], ["a", "b"]), "negative.*'a', 'b'"),
        (lambda: fb.Graph.from_adjacency(np.zeros((2, 3))), "square"),
        (lambda: fb.Graph.from_edges([(1, 2)], nodes=[1, 3]), "has 2"),
        (lambda: fb.Graph.from_edges([(1, 2)], nodes=[1, 2, 2.0]), "distinct"),
        (lambda: fb.Graph.from_edges([("01", 2), ("02", 1)]), "both"),
        (lambda: fb.Graph.from_edges([(1, None)]), "missing"),
        (lambda: fb.Graph.from_edges(GRAPH.edges.reset_index()), "columns 'index', 'a', 'b'"),
        (lambda: fb.Graph.from_edges([1, 2]), "pairs"),
        (lambda: fb.Graph.from_edges([]), "at least one node"),
        (lambda: fb.icar("area", graph="areas.graph"), "fb.Graph.read"),
    ],
)
def test_a_wrong_graph_is_refused_by_name(make, message):
    with pytest.raises(fb.InputError, match=message):
        make()


def test_labels_spelt_differently_show_both_spellings():
    graph = fb.Graph.from_edges([("01001", "01003")])
    with pytest.raises(fb.InputError, match=r"1001.*'01001'"):
        gaussian_model({"y": [0.0, 1], "area": [1001, 1003]}, fb.icar("area", graph))


def test_an_area_without_data_keeps_its_effect():
    graph = fb.Graph.from_edges([("a", "b"), ("b", "c")])
    data = {"y": [2.0, -2.0] * 4, "area": ["a", "c"] * 4}
    effects = gaussian_model(data, fb.icar("area", graph)).fit("mode").effects("area")
    assert effects.index.tolist() == ["a", "b", "c"]
    assert effects.loc["c", "mean"] < effects.loc["b", "mean"] < effects.loc["a", "mean"]


@pytest.mark.parametrize("seed", range(25))
def test_random_graphs_in_any_order_match_dense_algebra(seed):
    rng = np.random.default_rng(seed)
    size = rng.integers(1, 70)
    edges = [(a, b) for a, b in rng.integers(size, size=(rng.integers(size + 9), 2)) if a != b]
    names = np.array([f"area {k}" for k in rng.permutation(size)])
    graph = fb.Graph.from_edges([names[list(edge)] for edge in edges], rng.permutation(names))
    area, y = rng.integers(size, size=40), rng.normal(size=40)
    model = gaussian_model({"y": y, "area": names[area]}, fb.icar("area", graph))
    want = dense_log_marginal(y, icar_covariance(laplacian(size, edges))[np.ix_(area, area)])
    assert model.log_marginal({"area.sd": 1}) == pytest.approx(want, abs=1e-8)


def test_thousands_of_components_leave_the_engine_one_constraint():
    graph = fb.Graph.from_edges(np.arange(6000).reshape(-1, 2))
    model = gaussian_model({"y": [0.0, 1], "area": [0, 1]}, fb.bym2("area", graph))
    assert model._terms["area"].term.constraint_count == 1
