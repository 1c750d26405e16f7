"""Pictures, backbones and cached features, on generated files and untrained weights."""

import pickle

import numpy as np
import pytest
import torch
from PIL import Image
from toy import GPU, needs_cuda

from partial_learning import PAPG, vision
from partial_learning.vision import CNN13, BackboneClassifier, Pictures, extract_features

TINY = "timm/test_resnet"
SMALL = "torchvision/shufflenet_v2_x0_5"  # for the CUDA tests, whose machine may lack timm
PIXELS = np.random.default_rng(0).integers(256, size=(24, 32, 32, 3), dtype=np.uint8)
BATCH = torch.from_numpy(PIXELS).permute(0, 3, 1, 2) / 255
S = np.eye(2, dtype=np.int8)[np.arange(24) % 2]


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PARTIAL_LEARNING_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def files(tmp_path):
    paths = [tmp_path / f"{number}.png" for number in range(len(PIXELS))]
    for path, pixels in zip(paths, PIXELS, strict=True):
        Image.fromarray(pixels).save(path)
    return paths


@pytest.fixture
def decoded(monkeypatch):
    """The pictures that have been decoded so far."""
    seen, decode = [], vision._decode
    monkeypatch.setattr(vision, "_decode", lambda file, *rest: seen.append(file) or decode(file, *rest))
    return seen


def classifier(backbone=TINY, **options):
    return BackboneClassifier(2, backbone, **{"pretrained": False, "random_state": 0} | options)


def features(files, size=32, backbone=TINY, **options):
    return extract_features(Pictures(files, size), backbone, pretrained=False, **{"device": "cpu"} | options)


def same_state(first, second):
    return all(map(torch.equal, first.state_dict().values(), second.state_dict().values()))


def test_paths_bytes_and_arrays_give_the_same_picture(files):
    pictures = pickle.loads(
        pickle.dumps(Pictures([files[0], str(files[0]), files[0].read_bytes(), PIXELS[0]], 32))
    )
    assert [torch.equal(picture, BATCH[0]) for picture in pictures] == [True] * 4


@pytest.mark.parametrize(
    ("mode", "stored", "suffix", "shown"),
    [
        ("L", 51, "png", (0.2, 0.2, 0.2)),
        ("I;16", 51 * 257, "png", (0.2, 0.2, 0.2)),
        ("RGBA", (255, 0, 0, 255), "png", (1, 0, 0)),
        ("RGBA", (255, 0, 0, 0), "png", (1, 1, 1)),
        ("LA", (0, 51), "png", (0.8, 0.8, 0.8)),
        ("P", (0, 0, 255), "gif", (0, 0, 1)),
        ("CMYK", (255, 0, 0, 0), "jpg", (0, 1, 1)),
    ],
)
def test_every_colour_mode_comes_out_as_a_viewer_shows_it(tmp_path, mode, stored, suffix, shown):
    Image.new(mode, (40, 17), stored).save(path := tmp_path / f"picture.{suffix}")
    expected = torch.tensor(shown).float()[:, None, None].expand(3, 8, 8)
    torch.testing.assert_close(Pictures([path], 8)[0], expected, atol=0.01, rtol=0)


def test_a_photograph_taken_sideways_is_turned_upright(tmp_path):
    stored = np.zeros((64, 128), np.uint8)
    stored[:, :64] = 255
    exif = Image.Exif()
    exif[0x0112] = 6  # turn clockwise to view, which brings the left half to the top
    Image.fromarray(stored).save(path := tmp_path / "sideways.jpg", exif=exif)
    picture = Pictures([path], 16)[0]
    assert picture[:, :6].min() > 0.9 and picture[:, 10:].max() < 0.1


def test_another_device_or_batch_size_finds_the_same_entry(files, decoded):
    np.testing.assert_array_equal(features(files), features(files, device="cuda", batch_size=5))
    assert len(decoded) == len(files)


@pytest.mark.filterwarnings("ignore:The default weight initialization")
@pytest.mark.parametrize(
    "backbone",
    [
        "timm/test_efficientnet",
        "timm/test_vit",  # accepts only its own size
        "torchvision/shufflenet_v2_x0_5",
        "torchvision/squeezenet1_1",  # ends in a convolution
        pytest.param("torchvision/googlenet", marks=pytest.mark.full),  # has auxiliary outputs
        pytest.param("torchvision/vit_b_32", marks=pytest.mark.full),
        pytest.param("timm/tresnet_m.miil_in21k", marks=pytest.mark.full),
    ],
)
def test_any_kind_of_backbone_can_be_fine_tuned(backbone):
    model = classifier(backbone, fine_tune=True)
    logits = model(BATCH[:2])
    logits.sum().backward()
    assert logits.shape == (2, 2) and model.head.in_features != 1000
    assert all(weight.grad is not None for weight in model.parameters())


def test_augmentation_is_per_picture_and_only_in_training():
    copies = BATCH[:1].repeat(4, 1, 1, 1)
    model = classifier()
    assert torch.pdist(model(copies)).min() > 1e-5
    torch.testing.assert_close(model.eval()(copies), classifier(augment=False)(copies))
    assert torch.equal(copies[3], BATCH[0])


def test_augmentation_mirrors_about_half_and_never_turns_upside_down():
    ramp = torch.linspace(0.3, 0.7, 8)
    pictures = vision._augment(((ramp + ramp[:, None]) / 2).expand(400, 3, 8, 8))
    assert 0.4 < (pictures[:, 0, 0, 0] > pictures[:, 0, 0, -1]).float().mean() < 0.6
    assert (pictures[:, :, 0] < pictures[:, :, -1]).all()


@pytest.mark.parametrize("make", [classifier, lambda **options: CNN13(width=2, **options)])
def test_the_seed_alone_decides_the_weights_and_bytes_equal_floats(make):
    state = torch.get_rng_state()
    model = make(random_state=1).eval()
    assert same_state(model, make(random_state=1)) and not same_state(model, make(random_state=2))
    assert torch.equal(torch.get_rng_state(), state)
    torch.testing.assert_close(model(torch.from_numpy(PIXELS).permute(0, 3, 1, 2)), model(BATCH))


@pytest.mark.parametrize("device", ["cpu", pytest.param(GPU, marks=needs_cuda)])
@pytest.mark.parametrize("fine_tune", [False, True])
def test_papg_changes_the_backbone_only_when_fine_tuning(files, fine_tune, device):
    model, pictures = classifier(SMALL, fine_tune=fine_tune), Pictures(files, 32)
    papg = PAPG(
        model=model,
        recall_weight=1,
        pretrain_epochs=1,
        max_epochs=1,
        validation=0.25,
        device=device,
        random_state=0,
    ).fit(pictures, S)
    trained = papg.network_.model
    assert same_state(trained.backbone, model.backbone) != fine_tune  # batch statistics included
    assert not same_state(trained.head, model.head)
    np.testing.assert_array_equal(papg.decision_function(pictures), papg.decision_function(pictures))


@pytest.mark.parametrize("device", ["cpu", pytest.param(GPU, marks=needs_cuda)])
@pytest.mark.parametrize("build", [lambda: classifier(SMALL, fine_tune=True), lambda: CNN13(width=8)])
def test_only_a_gpu_computes_in_mixed_precision(device, build):
    model, kinds = build().to(device), []
    first = next(layer for layer in model.modules() if isinstance(layer, torch.nn.Conv2d))
    first.register_forward_hook(lambda layer, inputs, output: kinds.append(output.dtype))
    logits = model(BATCH.to(device))
    logits.sum().backward()
    mixed = device == "cuda" and torch.cuda.get_device_capability()[0] >= 8
    assert kinds == [torch.bfloat16 if mixed else torch.float32]
    assert logits.dtype == first.weight.grad.dtype == torch.float32 and first.weight.grad.isfinite().all()


def test_the_13_layer_network_has_the_published_size():
    one, two = (sum(w.numel() for w in CNN13(two_outputs=flag).parameters()) for flag in (False, True))
    assert (one, two) == (3_015_255, 3_015_255 + 1001)


def test_two_outputs_give_the_log_odds_of_their_softmax():
    model = CNN13(width=2, random_state=0).eval()
    torch.testing.assert_close(model(BATCH).sigmoid(), model.layers(BATCH).softmax(dim=1)[:, :1])
