"""What the still figures show, what they refuse, and that they leave matplotlib as they found it."""

import base64
import io

import matplotlib as mpl
import matplotlib.pyplot as plt
import nbformat
import numpy as np
import pytest
from matplotlib.figure import Figure
from nbclient import NotebookClient
from PIL import Image

from partial_learning.history import History
from partial_learning.meta import PMLMD
from partial_learning.papg import PAPG
from partial_learning.plots import (
    PALETTE,
    plot_confidence_evolution,
    plot_reward_dynamics,
    show_pictures,
    use_style,
)

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")

PLOTS = {"PAPG": plot_reward_dynamics, "PMLMD": plot_confidence_evolution}
CURVES = {  # always recorded, and recorded only with true labels
    "PAPG": (
        "w local_reward global_reward reward critic_loss enhanced predicted_share",
        "precision recall f1 enhanced_right enhanced_wrong",
    ),
    "PMLMD": ("loss verified_loss mean_confidence", "confidence_true confidence_false confidence_auc"),
}
AWKWARD_NAMES = [r"$\nonsense$", "_$5 to $10", "<b>&"]
IMAGES, Y, S = np.zeros((2, 4, 4)), np.array([[1, 1, 0], [0, 0, 0]]), np.array([[1, 0, 1], [0, 0, 0]])

each_method = pytest.mark.parametrize("method", PLOTS)


@pytest.fixture(autouse=True)
def isolated_matplotlib():
    mpl.use("agg")
    with mpl.rc_context():
        yield
    plt.close("all")


def make_history(method, epochs=6, truth=True, held_out=True, names=("a", "b", "c")):
    rng = np.random.default_rng(0)
    observed = (rng.random((20, len(names))) < 0.7).astype(np.int8)
    history = History(method, np.arange(20), np.arange(len(names)), list(names), observed)
    history.truth = observed * (rng.random(observed.shape) < 0.5) if truth else None
    always, monitored = (text.split() for text in CURVES[method])
    recorded = always + monitored * truth + ["held_out_score"] * held_out
    history.curves = {name: rng.random(epochs).tolist() for name in recorded}
    history.curves["epoch"] = np.arange(1.0, epochs + 1).tolist()
    history.frame_epochs = list(range(epochs + 1))
    history.frames = {"confidence": [(observed * 0.8**e).astype(np.float16) for e in history.frame_epochs]}
    history.best_epoch = (epochs + 1) // 2 if held_out else epochs
    return history


def render(figure):
    """Draw the figure for real, and return all the text in it."""
    assert isinstance(figure, Figure)
    figure.savefig(io.BytesIO(), format="png", dpi=40)
    return [text.get_text() for text in figure.findobj(mpl.text.Text)]


def curves_in(figure):
    return {line.get_gid(): line for line in figure.findobj(mpl.lines.Line2D) if line.get_gid()}


@each_method
@pytest.mark.parametrize("epochs", [pytest.param(1, marks=pytest.mark.slow), 6])
@pytest.mark.parametrize("truth", [False, True])
@pytest.mark.parametrize("held_out", [False, True])
def test_the_recorded_curves_are_drawn(method, epochs, truth, held_out):
    history = make_history(method, epochs, truth, held_out)
    figure = PLOTS[method](history)
    render(figure)
    lines = curves_in(figure)
    assert ("held_out_score" in lines) == held_out
    assert ("f1" in lines or "confidence_true" in lines) == truth
    assert "reward" in lines or "verified_loss" in lines
    for name, line in lines.items():
        np.testing.assert_array_equal(line.get_data(), [history.curves["epoch"], history.curves[name]])
        assert epochs > 1 or line.get_marker() in ("o", "s", "^")


@each_method
def test_a_real_fit_is_drawn_after_saving_and_loading(method, tmp_path):
    X = np.random.default_rng(0).normal(size=(90, 4))
    labels, settings = X[:, :3] > 0, {"max_epochs": 2, "early_stopping": False, "random_state": 0}
    if method == "PAPG":
        model = PAPG(recall_weight=1, pretrain_epochs=1, **settings).fit(X, labels, Y_true=labels)
    else:
        model = PMLMD(**settings).fit(X, labels, verified=np.arange(90) < 30, Y_true=labels)
    model.history_.save(tmp_path / "history.npz")
    figure = PLOTS[method](History.load(tmp_path / "history.npz"))
    assert any(text.startswith(f"{method}:") for text in render(figure))
    assert len(curves_in(figure)) >= 5


@pytest.mark.parametrize("learning", [0, 1, 3])
def test_a_frozen_critic_and_switched_off_terms_are_drawn(learning):
    history = make_history("PAPG")
    history.curves["critic_loss"][learning:] = [np.nan] * (6 - learning)
    history.curves |= {name: [0.0] * 6 for name in ("w", "enhanced", "enhanced_right", "enhanced_wrong")}
    assert "frozen" in render(plot_reward_dynamics(history))


def test_the_last_map_shows_the_candidates_at_the_kept_epoch():
    history = make_history("PMLMD")
    figure = plot_confidence_evolution(history)
    (ax,) = [ax for ax in figure.axes if ax.get_title("left") == f"Epoch {history.best_epoch}"]
    shown = ax.collections[0].get_array().T
    np.testing.assert_array_equal(shown.mask, history.observed[: len(shown)] == 0)
    np.testing.assert_array_equal(shown.filled(0), history.frames["confidence"][3][: len(shown)])


@pytest.mark.parametrize("n_labels", [1, 24])
def test_confidences_of_one_label_or_many_and_of_no_candidate(n_labels):
    history = make_history("PMLMD", names=[f"a rather long name, number {j}" for j in range(n_labels)])
    history.observed[:] = 0
    assert render(plot_confidence_evolution(history)).count("a rather long nam…") >= n_labels


def test_label_names_are_plain_text():
    history = make_history("PMLMD", names=AWKWARD_NAMES)
    for figure in (plot_confidence_evolution(history), show_pictures(IMAGES, Y, S, AWKWARD_NAMES)):
        assert set(AWKWARD_NAMES) <= set(render(figure))


def test_drawing_changes_no_global_setting():
    before = dict(mpl.rcParams)
    show_pictures(IMAGES, Y, S)
    for method, plot in PLOTS.items():
        plot(make_history(method))
    assert dict(mpl.rcParams) == before


@pytest.mark.parametrize(
    ("plot", "history", "error", "message"),
    [
        (plot_confidence_evolution, make_history("PAPG"), ValueError, "from PAPG.*Use plot_reward_dynamics"),
        (
            plot_reward_dynamics,
            make_history("PMLMD"),
            ValueError,
            "from PMLMD.*Use plot_confidence_evolution",
        ),
        (
            plot_confidence_evolution,
            History("ASL", [], [], [], S, curves={"epoch": [1]}),
            ValueError,
            "ASL.*to_frame",
        ),
        (plot_reward_dynamics, History("PAPG", [], [], [], S), ValueError, "no epoch"),
        (plot_reward_dynamics, PAPG(), TypeError, "got PAPG.*history_"),
        (plot_confidence_evolution, None, TypeError, "history_ of a fitted PMLMD"),
    ],
)
def test_the_wrong_history_is_refused_and_leaves_no_figure(plot, history, error, message):
    with pytest.raises(error, match=message):
        plot(history)
    assert not plt.get_fignums()


def test_pictures_mark_true_missing_and_false_labels():
    ax = show_pictures(IMAGES, Y, S, ["cat", "dog", "owl"]).axes[0]
    kinds = {text.get_text(): text.get_gid() for text in ax.texts}
    assert [kinds[name] for name in ("cat", "dog", "owl", "no label")] == ["true", "missing", "false", "note"]
    assert len(ax.images) == 2


def test_without_observed_labels_only_the_truth_is_shown():
    assert [text.get_text() for text in show_pictures(IMAGES, Y).axes[0].texts] == ["0", "1", "no label"]


@pytest.mark.parametrize("images", [np.full((1, 6, 9, 3), 255, np.uint8), np.ones((1, 9, 6), bool)])
def test_bytes_and_colour_are_scaled_and_surplus_labels_are_counted(images):
    figure = show_pictures(images, np.ones((1, 40)))
    assert "+25 more" in render(figure)
    assert (figure.axes[0].images[0].get_array() == 1).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((IMAGES[:1], Y), "one picture per row"),
        ((IMAGES.reshape(2, -1), Y), "one picture per row"),
        ((np.zeros((2, 3, 8, 8)), Y), "one picture per row"),
        ((IMAGES + 16, Y), "Rescale"),
        ((IMAGES * np.nan, Y), "Rescale"),
        ((IMAGES, Y, S[:1]), "S has shape"),
        ((IMAGES, Y, S, ["cat"]), "1 names but Y has 3"),
        ((IMAGES, Y * 2), "only 0 and 1"),
        ((np.zeros((49, 4, 4)), np.ones((49, 1))), "at most 48"),
    ],
)
def test_bad_pictures_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        show_pictures(*arguments)


def test_use_style_colours_later_figures_and_keeps_the_backend():
    use_style()
    assert plt.plot([0, 1])[0].get_color() == PALETTE["true"]
    assert mpl.get_backend() == "agg"


@pytest.mark.slow
@pytest.mark.parametrize("styled", [False, True])
def test_a_notebook_shows_each_figure_exactly_once(styled, monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)
    setup = "import matplotlib.pyplot as plt\nfrom partial_learning.plots import show_pictures, use_style"
    draw = "show_pictures([[[0, 1]]], [[1]])"
    sources = [setup + "\nuse_style()" * styled, draw, draw + ";", "plt.plot([0, 1]);"]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source) for source in sources])
    NotebookClient(notebook, kernel_name="python3").execute()
    shown = [[out for out in cell.outputs if "image/png" in out.get("data", {})] for cell in notebook.cells]
    assert [len(outputs) for outputs in shown] == [0, 1, 1, 1]
    if styled:
        (last,) = shown[-1]
        image = Image.open(io.BytesIO(base64.b64decode(last.data["image/png"])))
        assert image.mode == "P" and last.metadata["image/png"]["width"] == image.width // 2
