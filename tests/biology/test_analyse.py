import gzip
import threading
from dataclasses import asdict, replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pytest
from hydra import compose, initialize_config_dir

from genesift.biology.analyse import Analyser, Settings, analyse
from genesift.errors import UserError
from genesift.files import read_csv
from tests.synthetic import planted

COHORT = planted(signal=4, effect=3)
PANEL = ["G0", "G1", "G2", "G9"]
FILES = {
    "annotations_url": (
        "/a.gaf.gz",
        gzip.compress(b"".join(b"D\ti\tG%d\t\tGO:%d\tr\tIEA\t\tP\n" % (g, g > 3) for g in range(50))),
    ),
    "ontology_url": ("/go.obo", b"[Term]\nid: GO:0\nname: signal\nnamespace: biological_process\n"),
    "network_url": ("/links.txt", b"protein1 protein2 combined_score\n9.P0 9.P5 900\n9.P1 9.P5 900\n"),
    "network_names_url": ("/info.txt", b"#id\tname\n9.P0\tG0\n9.P1\tG1\n9.P5\tHUB\n"),
}


@pytest.fixture
def site():
    """A server of annotation files, which notes what it is asked for."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            self.send_response(200 if self.path in server.files else 404)
            self.end_headers()
            self.wfile.write(server.files.get(self.path, b""))

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.files = [], dict(FILES.values())
        urls = {key: f"http://127.0.0.1:{server.server_port}{path}" for key, (path, _) in FILES.items()}
        server.settings = Settings(**urls)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def run(settings, X=COHORT.X, genes=PANEL):
    return analyse(genes, X, COHORT.y, None, "c1", settings)


def test_auto_downloads_nothing_but_uses_what_all_left(site):
    before = run(site.settings)
    assert (site.asked, set(before.skipped), set(before.sources)) == (
        [],
        {"enrichment", "network"},
        {"coexpression"},
    )
    assert "biology=all" in before.skipped["network"]

    for biology in (run(replace(site.settings, download=True)), run(site.settings)):
        assert biology.skipped == {}
        assert biology.enrichment.loc[0, ["term", "count"]].tolist() == ["signal", 3]
        assert biology.bottlenecks.loc[0, ["gene", "score"]].tolist() == ["HUB", 3]
        assert biology.degrees["gene"].tolist() == ["G0", "G1", "G2", "G3"]
    assert sorted(site.asked) == sorted(site.files)


def test_failed_downloads_are_tried_once_and_leave_the_bundled_go(site):
    site.files.clear()
    X = COHORT.X.rename(columns={"G0": "CDK1", "G1": "CCNB1", "G2": "ALB", "G3": "INS"})
    analyser = Analyser(X, COHORT.y, settings=replace(site.settings, download=True))
    analyser.analyse(["ALB"])
    biology = analyser.analyse(["CDK1", "CCNB1"])
    assert site.asked == ["/a.gaf.gz", "/links.txt"]
    assert "cell cycle" in set(biology.enrichment["term"])
    assert "2022-07-01" in biology.sources["enrichment"]
    assert site.settings.network_url in biology.skipped["network"]
    assert "\n" not in biology.skipped["network"]


def test_gaps_stop_only_coexpression(tmp_path):
    (tmp_path / "a.gmt").write_text("S\tna\tG0\tG1\tG5\n")
    X = COHORT.X.copy()
    X.iloc[0, 0] = np.nan
    biology = run(Settings(gene_sets=["go", str(tmp_path / "a.gmt")]), X)
    assert set(biology.skipped) == {"coexpression", "network"}
    assert biology.enrichment["term"].tolist() == ["S"]


def test_saving_replaces_an_earlier_analysis_and_nothing_else(tmp_path):
    (tmp_path / "a.gmt").write_text("=1+1\tna\tG0\tG1\tG5\n")
    (tmp_path / "pairs.txt").write_text("G0 G1\n")
    run(Settings(gene_sets=tmp_path / "a.gmt", network=tmp_path / "pairs.txt")).save(tmp_path)
    assert "'=1+1" in (tmp_path / "enrichment.csv").read_text()
    assert read_csv(tmp_path / "bottlenecks.csv")["gene"].tolist() == ["G0", "G1"]
    assert read_csv(tmp_path / "coexpression.csv")["gene"].tolist() == PANEL

    run(Settings(analyses=[])).save(tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {"a.gmt", "pairs.txt"}


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("analyses", ["enrichement"]),
        ("download", "maybe"),
        ("gene_sets", ["go", "absent.gmt"]),
        ("network", "absent.txt"),
        ("network", [__file__, __file__]),
        ("confidence", 400),
        ("fold_change", 0.5),
        ("partners", 1.5),
        ("max_term_size", 1),
    ],
)
def test_a_bad_setting_is_named_at_once(key, value):
    with pytest.raises(UserError, match=rf"biology\.{key}"):
        Settings(**{key: value})


@pytest.mark.parametrize(
    ("name", "changes"), [("auto", {}), ("all", {"download": True}), ("none", {"analyses": ()})]
)
def test_the_config_files_agree_with_the_defaults(name, changes):
    with initialize_config_dir(str(Path(__file__).parents[2] / "conf"), version_base=None):
        cfg = compose(overrides=[f"+biology={name}"])
    assert set(cfg.biology) == set(asdict(Settings()))
    assert Settings(**cfg.biology) == Settings(**changes)
