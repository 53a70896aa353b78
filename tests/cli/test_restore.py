import re

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms

from uflviz.cli import main
from uflviz.exchange.picture_file import PictureFile

RAMP = np.add.outer(np.arange(24), 2 * np.arange(30)) + 80


def noisy(dtype, *channels):
    clean = np.dstack([RAMP] * channels[0]) if channels else RAMP
    return clean, (clean + np.random.default_rng(0).normal(0, 10, clean.shape)).astype(dtype)


def png(path, x=None):
    if x is None:
        return imagecodecs.png_decode(path.read_bytes())
    return path.write_bytes(imagecodecs.png_encode(x))


def tif(path, x=None):
    if x is None:
        return tifffile.imread(path)
    return tifffile.imwrite(path, x, photometric="minisblack", planarconfig="contig")


@pytest.mark.parametrize(
    ("file", "dtype", "channels"),
    [(png, "u1", ()), (png, "u2", (3,)), (png, "u2", (4,)), (png, "u1", (2,)), (tif, "f4", (5,))],
)
def test_denoise_keeps_depth_channels_and_alpha(file, dtype, channels, tmp_path, capsys):
    clean, x = noisy(dtype, *channels)
    source, out = (tmp_path / f"{name}.{file.__name__}" for name in ("in", "out"))
    file(source, x)
    assert main(["denoise", str(source), str(out)]) == 0
    assert "as estimated" in capsys.readouterr().out
    result = file(out)
    assert (result.dtype, result.shape) == (x.dtype, x.shape)
    if channels in ((2,), (4,)):
        assert np.array_equal(result[..., -1], x[..., -1])
        result, clean = result[..., :-1], clean[..., :-1]
    assert np.std(result - clean) < 4


def test_a_tiffs_alpha_is_kept(tmp_path):
    x = noisy("u1", 4)[1]
    Image.fromarray(x).save(tmp_path / "in.tif")
    assert main(["denoise", f"{tmp_path}/in.tif", f"{tmp_path}/out.tif", "--sigma", "10"]) == 0
    with Image.open(tmp_path / "out.tif") as out:
        assert out.mode == "RGBA"
        assert np.array_equal(np.array(out)[..., 3], x[..., 3])


def test_a_hyperstack_stays_one_and_an_unchanged_channel_is_named(tmp_path, capsys):
    x = np.moveaxis(noisy("u2", 5)[1], 2, 0)
    x[3] = 9
    tifffile.imwrite(tmp_path / "in.tif", x, imagej=True, metadata={"axes": "CYX"})
    assert main(["denoise", f"{tmp_path}/in.tif", f"{tmp_path}/out.tif"]) == 0
    assert "channel 4," in capsys.readouterr().out
    with tifffile.TiffFile(tmp_path / "out.tif") as out:
        assert (out.is_imagej, out.series[0].axes, out.series[0].shape) == (True, "CYX", x.shape)


@pytest.mark.parametrize(
    ("axes", "counts", "kind"),
    [("TCYX", (2, 3), "imagej"), ("ZYX", (2,), "imagej"), ("CZYX", (3, 2), "ome")],
)
def test_a_stack_is_denoised_whole_and_keeps_its_axes_and_scale(axes, counts, kind, tmp_path):
    clean = RAMP + 100 * np.arange(np.prod(counts)).reshape(*counts, 1, 1)
    x = np.random.default_rng(0).normal(clean, 10).astype("u2")
    options = {"metadata": {"axes": axes, "unit": "um"}, "resolution": (9.25, 9.25), kind: True}
    tifffile.imwrite(tmp_path / "in.tif", x, photometric="minisblack", **options)
    assert main(["denoise", f"{tmp_path}/in.tif", f"{tmp_path}/out.png"]) == 2
    assert main(["denoise", f"{tmp_path}/in.tif", f"{tmp_path}/out.tif"]) == 0
    with tifffile.TiffFile(tmp_path / "out.tif") as out:
        assert (out.series[0].axes, out.pages[0].resolution) == (axes, (9.25, 9.25))
        assert out.is_ome if kind == "ome" else out.imagej_metadata["unit"] == "um"
        assert np.std(out.asarray() - clean) < 4


@pytest.mark.parametrize("axes", ["CYX", "YXS"])
def test_ome_metadata_is_kept_and_describes_the_new_file(axes, tmp_path):
    pair = (each + np.uint8([0, 20, 40]) for each in noisy("u1", 3))
    clean, x = (np.moveaxis(each, 2, 0) if axes == "CYX" else each for each in pair)
    ome, shape = tifffile.OmeXml(UUID="urn:uuid:old"), (3, 1, 1, *RAMP.shape, 1)
    shape = shape if axes == "CYX" else (1, 1, 1, *RAMP.shape, 3)
    ome.addimage(x.dtype, x.shape, shape, axes=axes, Name="Zürich", PhysicalSizeX=0.25)
    xml = ome.tostring()
    if axes == "CYX":  # the planes are stored in reverse, and each entry names the file
        name = '<UUID FileName="in.tif">urn:uuid:old</UUID>'
        entries = (f'<TiffData FirstC="{c}" IFD="{2 - c}" PlaneCount="1">{name}' for c in range(3))
        xml = re.sub("<TiffData[^>]*/>", "</TiffData>".join([*entries, ""]), xml)
    options = {"description": xml.encode(), "metadata": None, "resolution": (4, 4)}
    stored, photometric = (x[::-1], "minisblack") if axes == "CYX" else (x, "rgb")
    tifffile.imwrite(tmp_path / "in.tif", stored, photometric=photometric, **options)
    assert main(["denoise", f"{tmp_path}/in.tif", f"{tmp_path}/out.tif"]) == 0
    with tifffile.TiffFile(tmp_path / "out.tif") as out:
        assert (out.series[0].kind, out.series[0].axes) == ("ome", axes)
        assert "Zürich" in out.ome_metadata and 'PhysicalSizeX="0.25"' in out.ome_metadata
        assert "in.tif" not in out.ome_metadata and out.pages[0].resolution == (4, 4)
        assert np.std(out.asarray() - clean) < 4


@pytest.mark.parametrize("source", ["in.jpg", "in.png", "in.tif"])
def test_the_colour_profile_and_exif_are_kept_without_the_turn(source, tmp_path):
    profile, exif = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes(), Image.Exif()
    exif[0x0112], exif[0x010F] = 6, "Maker"
    Image.fromarray(noisy("u1", 3)[1]).save(tmp_path / source, icc_profile=profile, exif=exif)
    for name in ("out.jpg", "out.png", "out.tif"):
        assert main(["denoise", str(tmp_path / source), str(tmp_path / name)]) == 0
        with Image.open(tmp_path / name) as out:
            assert (out.info["icc_profile"], out.size) == (profile, RAMP.shape)
            assert "tif" in source + name or dict(out.getexif()) == {0x010F: "Maker"}


def test_cmyk_keeps_its_depth_and_alpha_is_turned_upright(tmp_path):
    image, exif = Image.fromarray(noisy("u1", 4)[1]), Image.Exif()
    exif[0x0112] = 6
    image.save(tmp_path / "turned.png", exif=exif)
    image.convert("CMYK").save(tmp_path / "cmyk.tif")
    assert PictureFile.read(tmp_path / "cmyk.tif").pixels.dtype == np.uint8
    upright = np.rot90(np.array(image)[..., 3], -1)
    assert np.array_equal(PictureFile.read(tmp_path / "turned.png").alpha, upright)


@pytest.mark.parametrize(("name", "values"), [("labels.png", (1, 3)), ("lossy.jpg", (255, 255))])
def test_a_mask_marks_all_that_is_not_black(name, values, tmp_path):
    mask = np.zeros(RAMP.shape, "u1")
    mask[3:6, 4:20], mask[11:14, 4:20] = values
    Image.fromarray(mask).save(tmp_path / name)
    assert np.array_equal(PictureFile.read(tmp_path / name).as_mask(), mask > 0)


def test_inpaint_fills_where_the_mask_is_white(tmp_path):
    mask = np.zeros(RAMP.shape, bool)
    mask[8:12, 5:20] = True
    png(tmp_path / "in.png", (RAMP * ~mask).astype("u1"))
    Image.fromarray(mask).save(tmp_path / "mask.png")
    assert main(["inpaint", *(f"{tmp_path}/{name}.png" for name in ("in", "mask", "out"))]) == 0
    assert np.abs(png(tmp_path / "out.png") - RAMP).max() <= 1


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("denoise in.png white.png", "--force"),
        ("denoise in.png out.jpg", "cannot hold 1 channel of uint16"),
        ("denoise in.png out.txt", "suffix"),
        ("denoise none.png out.png", "no file"),
        ("denoise small.png out.png", "smaller than a patch"),
        ("denoise stack.tif out.png", "cannot hold a stack"),
        ("denoise in.png out.png --sigma -3", "0 or more"),
        ("inpaint in.png small.png out.png", "same size"),
        ("inpaint in.png white.png out.png", "no pixel known"),
    ],
)
def test_bad_input_gets_one_message_and_writes_nothing(
    words, message, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    png(tmp_path / "in.png", RAMP.astype("u2"))
    png(tmp_path / "small.png", RAMP[:5].astype("u1"))
    png(tmp_path / "white.png", np.full(RAMP.shape, 255, "u1"))
    tifffile.imwrite("stack.tif", np.stack([RAMP, RAMP]).astype("u1"), photometric="minisblack")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert main(words.split()) == 2
    assert message in capsys.readouterr().err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
