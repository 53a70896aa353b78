"""What a picture file or a .mat file declares of itself decides how it is read."""

import io
import struct

import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy.io import savemat

from uflviz.data.origin import Origin
from uflviz.data.readers.matlab import read_mat
from uflviz.data.readers.source import read
from uflviz.errors import InputError

ZCYX = np.random.default_rng(0).integers(256, size=(5, 3, 70, 64), dtype=np.uint8)
RGB = np.moveaxis(ZCYX[0], 0, 2)


def pixels(path, **options):
    return np.array([picture.read(1) for picture in read(Origin(path, **options)).train.images])


@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize(
    ("kind", "axes"), [("imagej", "ZCYX"), ("ome", "CTYX"), ("shaped", "ZCYX"), ("shaped", "ZYXC")]
)
def test_channels_stay_together_and_the_other_axes_count_pictures(
    tmp_path, kind, axes, compression
):
    stored = ZCYX.transpose(["ZCYX".index(axis) for axis in axes.replace("T", "Z")])
    options = {kind: True, "metadata": {"axes": axes}, "compression": compression}
    tifffile.imwrite(path := tmp_path / "a.tif", stored, photometric="minisblack", **options)
    np.testing.assert_array_equal(pixels(path), np.moveaxis(ZCYX, 1, 3))
    assert not read(Origin(path)).rgb


@pytest.mark.parametrize(("labels", "names"), [("abc" * 5, "abc"), ("abcdefghijklmno", "")])
def test_imagejs_labels_name_the_channels_if_they_repeat(tmp_path, labels, names):
    metadata = {"axes": "ZCYX", "Labels": [*labels]}
    tifffile.imwrite(path := tmp_path / "a.tif", ZCYX, imagej=True, metadata=metadata)
    assert read(Origin(path)).train.images[0].channel_names == (*names,)


def test_a_folder_of_composites_has_one_example_for_each_file(tmp_path):
    for i, planes in enumerate(ZCYX):
        (folder := tmp_path / "ab"[i // 3]).mkdir(exist_ok=True)
        tifffile.imwrite(folder / f"{i}.tif", planes, imagej=True, metadata={"axes": "CYX"})
    np.testing.assert_array_equal(pixels(tmp_path), np.moveaxis(ZCYX, 1, 3))
    assert read(Origin(tmp_path)).train.groups is None
    planes = read(Origin(tmp_path, shape=(70, 64))).train
    np.testing.assert_array_equal(planes.groups, np.arange(5).repeat(3))
    np.testing.assert_array_equal(pixels(tmp_path, shape=(70, 64)), ZCYX.reshape(15, 70, 64))


@pytest.mark.parametrize("options", [{"truncate": True}, {"metadata": None}])
def test_plain_pages_are_pictures_unless_they_are_called_channels(tmp_path, options):
    tifffile.imwrite(path := tmp_path / "a.tif", x := ZCYX[:, 0], **options)
    np.testing.assert_array_equal(pixels(path), x)
    np.testing.assert_array_equal(pixels(path, transpose=True), x.swapaxes(1, 2))
    np.testing.assert_array_equal(pixels(path, channels="first"), np.moveaxis(x, 0, 2)[None])


def test_a_fourth_channel_that_tifffile_calls_alpha_is_kept(tmp_path):
    x = ZCYX[:4, 0].astype("u2") * 16
    tifffile.imwrite(path := tmp_path / "a.tif", x, photometric="rgb", planarconfig="separate")
    np.testing.assert_array_equal(pixels(path), np.moveaxis(x, 0, 2)[None])
    assert "alpha" in read(Origin(path)).notes[0]


def test_premultiplied_alpha_is_laid_over_white(tmp_path):
    x = np.full((8, 8, 4), (20, 10, 0, 51), np.uint8)
    tifffile.imwrite(tmp_path / "a.tif", x, photometric="rgb", extrasamples=["assocalpha"])
    np.testing.assert_allclose(pixels(tmp_path / "a.tif")[0, 0, 0], (224, 214, 204), 1e-5)


@pytest.mark.parametrize("shaped", [True, False])
def test_a_preview_and_a_mask_are_no_pictures(tmp_path, shaped):
    with tifffile.TiffWriter(tmp_path / "a.tif", shaped=shaped) as file:
        file.write(RGB[::8, ::8], subfiletype=1)
        file.write(RGB)
        file.write(RGB[..., 0] > 9, subfiletype=4, photometric="mask")
    np.testing.assert_array_equal(pixels(tmp_path / "a.tif"), RGB[None])
    assert read(Origin(tmp_path / "a.tif")).rgb


@pytest.mark.parametrize(("mode", "name"), [("LAB", "CIELAB"), ("YCbCr", "YCbCr")])
def test_a_colour_space_that_is_not_converted_is_refused_by_name(tmp_path, mode, name):
    Image.frombytes(mode, (64, 70), RGB.tobytes()).save(tmp_path / "a.tif")
    with pytest.raises(InputError, match=name):
        pixels(tmp_path / "a.tif")


def test_a_jpeg_inside_a_tiff_gives_rgb(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.full((16, 16, 3), (200, 30, 90), "u1"), compression=7)
    np.testing.assert_allclose(pixels(tmp_path / "a.tif")[0, 0, 0], (200, 30, 90), atol=3)


@pytest.mark.parametrize("suffix", ["tif", "png", "gif"])
def test_a_palette_of_one_bit(tmp_path, suffix):
    path, bits = tmp_path / f"a.{suffix}", (RGB[..., 0] > 99).astype("u1")
    colours = np.array([(255, 0, 0), (0, 0, 255)], "u1")
    if suffix == "tif":
        tags = [(320, "H", 6, (colours.T.ravel().astype("u2") * 257).tolist(), True)]
        tifffile.imwrite(path, bits > 0, extratags=[(65000, *tags[0][1:])])
        with tifffile.TiffFile(path, mode="r+") as file:
            file.pages[0].tags[262].overwrite(3)
        path.write_bytes(path.read_bytes().replace(b"\xe8\xfd\3\0\6", b"\x40\1\3\0\6", 1))
    else:
        (image := Image.fromarray(bits)).putpalette(colours.tobytes())
        image.save(path, bits=1)
    np.testing.assert_array_equal(pixels(path)[0], colours[bits])


def test_a_gif_that_fades_in_from_black_keeps_its_colour(tmp_path):
    x = np.full((3, 8, 8, 3), (100, 20, 0), "u1") * np.arange(3, dtype="u1")[:, None, None, None]
    first, *others = map(Image.fromarray, x)
    first.save(tmp_path / "a.gif", save_all=True, append_images=others)
    np.testing.assert_array_equal(pixels(tmp_path / "a.gif"), x)


@pytest.mark.parametrize("name", ["a.jfif", "download"])
def test_a_picture_is_known_by_its_content(tmp_path, name):
    Image.fromarray(RGB).save(tmp_path / name, "JPEG")
    (tmp_path / "b.csv").write_text("BMI,P1\n1.5,2.5\n3.5,4.5\n")
    assert pixels(tmp_path / name).shape == pixels(tmp_path).shape == (1, *RGB.shape)
    assert read(Origin(tmp_path / "b.csv")).feature_names.tolist() == ["BMI", "P1"]


def element(kind, data):
    return struct.pack("<II", kind, len(data)) + data + bytes(-len(data) % 8)


def mat_bytes(**variables):
    savemat(file := io.BytesIO(), variables)
    return file.getvalue()


def test_a_matlab_object_beside_the_data(tmp_path):
    texts = b"".join(element(1, text) for text in (b"title", b"MCOS", b"string"))
    ids = mat_bytes(a=np.ones((6, 1), "u4"))[128:]
    string = element(14, element(6, struct.pack("<II", 17, 0)) + texts + ids)
    (tmp_path / "a.mat").write_bytes(mat_bytes(IMAGES=RGB * 1.0, z=1j) + string)
    np.testing.assert_array_equal(read(Origin(tmp_path / "a.mat")).train.images, ZCYX[0])


@pytest.mark.parametrize("others", [{}, {"z": 1j}])
def test_matlabs_class_counts_and_not_how_it_was_stored(tmp_path, others):
    (path := tmp_path / "a.mat").write_bytes(data := mat_bytes(x=RGB, **others))
    assert read(Origin(path)).train.images.shape == (1, *RGB.shape)
    path.write_bytes(data[:144] + b"\6" + data[145:])  # the class becomes double
    assert read_mat(path)["x"].dtype == float and read_mat(path).get("z") == others.get("z")
    np.testing.assert_array_equal(read(Origin(path)).train.images, ZCYX[0])
