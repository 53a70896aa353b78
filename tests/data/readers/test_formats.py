"""Each format gives back the examples that were written, and a file cut short gives our error."""

import gzip
import pickle
import struct
import threading
import zipfile

import h5py
import imagecodecs
import numpy as np
import psutil
import pytest
import tifffile
from PIL import Image, ImageOps
from scipy.io import savemat

from uflviz import progress
from uflviz.data.dataset import Recipe
from uflviz.data.origin import AmbiguousData, Origin
from uflviz.data.prepare import prepare
from uflviz.data.readers.matlab import read_mat
from uflviz.errors import Cancelled, InputError

WHOLE = Recipe("digits", "unit")


def as_is(source, variable=None):
    return prepare(Origin(source, True, variable), WHOLE, 0)


def upright(source, variable=None):
    dataset = as_is(source, variable)
    return dataset.train.x.reshape(-1, *dataset.layout.shape)


def noise(*shape, seed=0, top=256, dtype=np.uint8):
    return np.random.default_rng(seed).integers(top, size=shape).astype(dtype)


def write_idx(path, array, code=8):
    data = struct.pack(f">HBB{array.ndim}I", 0, code, array.ndim, *array.shape) + array.tobytes()
    path.write_bytes(gzip.compress(data) if path.suffix == ".gz" else data)


def write_mat73(path, **variables):
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in variables.items():
            file[name] = value.T.astype(float)
            file[name].attrs["MATLAB_class"] = np.bytes_("double")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


def write_pages(path, x, **options):
    first, *others = map(Image.fromarray, x)
    first.save(path, save_all=True, append_images=others, **options)


def write_table(path, x):
    np.savetxt(path, x.reshape(len(x), -1), "%d", ",")


def columns(x):
    return np.stack([picture.ravel("F") for picture in x], 1)


STACKS = {
    "stack.npy": np.save,
    "fortran.npy": lambda path, x: np.save(path, np.asfortranarray(x.astype(">f4"))),
    "half.npy": lambda path, x: np.save(path, x.astype(np.float16)),
    "channel.npy": lambda path, x: np.save(path, x[..., None].astype(">i8")),
    "rows.npy": lambda path, x: np.save(path, x.reshape(len(x), -1)),
    "stack.npz": lambda path, x: np.savez(path, x),
    "packed.npz": lambda path, x: np.savez_compressed(path, anything=x, count=len(x)),
    "stack.mat": lambda path, x: savemat(path, {"IMAGES": np.moveaxis(x, 0, 2) * 1.0}),
    "patches.mat": lambda path, x: savemat(path, {"p": columns(x)}, do_compression=True),
    "rows.mat": lambda path, x: savemat(path, {"X": columns(x).T}),
    "stack73.mat": lambda path, x: write_mat73(path, IMAGES=np.moveaxis(x, 0, 2)),
    "patches73.mat": lambda path, x: write_mat73(path, patches=columns(x)),
    "images-idx3-ubyte": write_idx,
    "images-idx3-ubyte.gz": write_idx,
    "floats.idx": lambda path, x: write_idx(path, x.astype(">f4"), 13),
    "table.csv": write_table,
    "table.csv.gz": write_table,
    "pages.tif": write_pages,
    "lzw.TIFF": lambda path, x: write_pages(path, x, compression="tiff_lzw"),
    "appended.tif": lambda path, x: [
        tifffile.imwrite(path, page, append=True, compression="zlib") for page in x
    ],
    "double.tif": lambda path, x: tifffile.imwrite(path, x * 1.0, bigtiff=True, byteorder=">"),
    "imagej.tif": lambda path, x: tifffile.imwrite(
        path, x, imagej=True, truncate=True, metadata={"axes": "ZYX"}
    ),
}


@pytest.mark.parametrize("name", STACKS)
@pytest.mark.parametrize("seed", range(3))
def test_a_stack_reads_back(tmp_path, name, seed):
    count, side = np.random.default_rng(seed).choice([[7, 11, 70], [5, 6, 8]], axis=1)
    x = noise(count, side, side, seed=seed)
    STACKS[name](tmp_path / name, x)
    np.testing.assert_array_equal(upright(tmp_path / name), x)


def saved(mode=None, **options):
    return lambda path, x: Image.fromarray(x).convert(mode).save(path, **options)


def tiff(**options):
    return lambda path, x: tifffile.imwrite(path, x, **options)


def deep_png(path, x):
    path.write_bytes(imagecodecs.png_encode(x))


GREY, COLOUR = noise(9, 14), noise(9, 14, 3)
DEEP, DEEP_COLOUR = (30_000 + noise(*x.shape, top=4096, dtype="u2") for x in (GREY, COLOUR))
PICTURES = {
    **{f"grey.{suffix}": (saved(), GREY) for suffix in ("png", "bmp", "pgm", "tif")},
    **{f"colour.{suffix}": (saved(), COLOUR) for suffix in ("png", "bmp", "ppm", "tif")},
    **{f"deep.{suffix}": (saved(), DEEP) for suffix in ("png", "pgm", "tif")},
    **{f"palette.{suffix}": (saved("P"), GREY) for suffix in ("png", "bmp", "tif")},
    **{f"alpha.{suffix}": (saved("RGBA"), COLOUR) for suffix in ("png", "tif")},
    "grey alpha.png": (saved("LA"), GREY),
    "Été [1] (b).WEBP": (saved(lossless=True), COLOUR),
    "really a png.jpg": (saved(format="PNG"), GREY),
    "cmyk.tif": (saved("CMYK"), COLOUR),
    "float.tif": (saved(), GREY * np.float32(1e-4)),
    "signed.tif": (tiff(), GREY.astype("i2") - 100),
    "deep colour.tif": (tiff(compression="lzw"), DEEP_COLOUR),
    "deep colour.png": (deep_png, DEEP_COLOUR),
    "planes.tif": (
        lambda path, x: tifffile.imwrite(path, x.transpose(2, 0, 1), photometric="rgb"),
        COLOUR,
    ),
    "inverted.tif": (lambda path, x: tifffile.imwrite(path, ~x, photometric="miniswhite"), GREY),
}


@pytest.mark.parametrize("name", PICTURES)
def test_a_picture_reads_back(tmp_path, name):
    write, x = PICTURES[name]
    write(tmp_path / name, x)
    np.testing.assert_array_equal(upright(tmp_path / name), x[None])


@pytest.mark.parametrize("suffix", ["png", "gif", "tif"])
def test_a_palette_gives_its_colours(tmp_path, suffix):
    image = Image.fromarray(COLOUR).quantize(16)
    image.save(tmp_path / f"a.{suffix}")
    np.testing.assert_array_equal(upright(tmp_path / f"a.{suffix}")[0], image.convert("RGB"))


@pytest.mark.parametrize(("ink", "paper"), [(0, 255), (255, 0)])
def test_a_drawing_on_nothing_stays_visible(tmp_path, ink, paper):
    drawn = GREY > 128
    pixels = np.dstack([np.full_like(GREY, ink), drawn * np.uint8(255)])
    Image.fromarray(pixels).save(tmp_path / "a.png")
    np.testing.assert_array_equal(upright(tmp_path / "a.png")[0], np.where(drawn, ink, paper))


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", ["jpg", "png", "tif"])
def test_exif_rotation_agrees_with_pillow(tmp_path, orientation, suffix):
    path, exif = tmp_path / f"a.{suffix}", Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(GREY).save(path, exif=exif)
    with path.open("rb") as file, Image.open(file) as image:
        np.testing.assert_array_equal(upright(path)[0], ImageOps.exif_transpose(image))


@pytest.mark.parametrize("name", [*STACKS, *PICTURES, "photo.jpg"])
def test_a_file_cut_short_gives_our_error_or_all_its_examples(tmp_path, name, capfd):
    path = tmp_path / name
    write, x = PICTURES.get(name) or (STACKS.get(name), noise(7, 5, 5))
    write(path, x) if write else saved()(path, COLOUR)
    data, expected = path.read_bytes(), upright(path)
    ends = np.random.default_rng(0).integers(len(data), size=20)
    for end in (0, 1, 4, *ends, len(data) - 1):
        path = tmp_path / f"{end} {name}"
        path.write_bytes(data[:end])
        try:
            found = upright(path)
        except InputError as error:
            assert path.name in str(error)
        else:
            if name == "table.csv":  # text that ends at or in a row's last value is a whole table
                assert data[end:].split(b"\n")[0].count(b",") in (0, 24) or b"\n" not in data[:end]
            else:
                np.testing.assert_array_equal(found, expected)
    assert capfd.readouterr().err == ""


def write_zip(path, member, shape):
    with zipfile.ZipFile(path, "w") as archive, archive.open(member, "w") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)


def text(content):
    return lambda path: path.write_bytes(content)


REFUSED = {
    "empty.mat": (text(b""), "is empty"),
    "pointer.mat": (text(b"version https://git-lfs.github.com/spec/v1\n"), "git lfs pull"),
    "octave.mat": (text(b"# Created by Octave 7.3.0\n# name: x\n"), "save -v7"),
    "page.npz": (text(b"<!DOCTYPE html><html>"), "web page"),
    "words.png": (text(b"some notes"), "is not a PNG"),
    "words.npy": (text(b"some notes"), "is not a .npy"),
    "words.mat": (text(b"some notes " * 30), "is not a .mat"),
    "zipped.mat": (text(gzip.compress(b"# Created by Octave")), "gzipped"),
    "sheet.xlsx": (lambda path: write_zip(path, "sheet1.xml", (1,)), "as CSV"),
    "notes.docx": (text(b"some notes"), "no kind"),
    "pickle.npy": (text(pickle.dumps([1])), "never loaded"),
    "objects.npy": (lambda path: np.save(path, np.array([{}])), "never loaded"),
    "objects.npz": (lambda path: np.savez(path, x=np.array([{}])), "never loaded"),
    "nan.npy": (lambda path: np.save(path, np.where(GREY > 9, 1, np.nan)[None]), "NaN"),
    "nan.tif": (lambda path: tifffile.imwrite(path, np.where(GREY > 9, 1, np.inf)), "NaN"),
    "complex.npy": (lambda path: np.save(path, GREY[None] * 1j), "complex"),
    "complex.mat": (lambda path: savemat(path, {"x": noise(16, 5) * 1j}), "complex"),
    "none.npy": (lambda path: np.save(path, np.zeros((0, 8, 8))), "no examples"),
    "none.npz": (lambda path: np.savez(path, x_train=np.zeros((0, 64)), y_train=[]), "no "),
    "number.npy": (lambda path: np.save(path, 64), "shape"),
    "blank.npy": (lambda path: np.save(path, np.ones((5, 20, 20))), "blank"),
    "nothing.mat": (lambda path: savemat(path, {"rate": 3, "title": "a"}), "rate, title"),
    "huge.npz": (lambda path: write_zip(path, "x.npy", (10**9, 28, 28)), "would need"),
    "huge.pgm": (text(b"P5 100000 100000 255 "), "178 megapixels"),
    "huge-ubyte": (text(struct.pack(">4I", 0x803, 10**9, 28, 28)), "cut short"),
    "labels-idx1-ubyte": (lambda path: write_idx(path, noise(9)), "labels only"),
    "missing.npy": (lambda path: None, "no file"),
    "folder": (lambda path: path.mkdir(), "empty"),
}


@pytest.mark.parametrize("name", REFUSED)
@pytest.mark.parametrize("recipe", [WHOLE, Recipe("photos", "squash", 8, 100, whiten=True)])
def test_a_bad_file_is_named_with_its_fault(tmp_path, name, recipe):
    write, cause = REFUSED[name]
    write(tmp_path / name)
    with pytest.raises(InputError, match=cause) as caught:
        prepare(Origin(tmp_path / name), recipe, 0)
    assert name in str(caught.value)


@pytest.mark.parametrize("suffix", ["mat", "npz"])
def test_several_variables_are_offered(tmp_path, suffix):
    path, variables = tmp_path / f"a.{suffix}", {"raw": noise(7, 5, 5), "white": noise(9, 6, 6)}
    savemat(path, variables) if suffix == "mat" else np.savez(path, **variables)
    for wrong in (None, "other"):
        with pytest.raises(AmbiguousData, match="--variable white") as caught:
            as_is(path, wrong)
        assert [own["variable"] for _, own in caught.value.readings] == ["raw", "white"]
    np.testing.assert_array_equal(upright(path, "white"), variables["white"])


def test_matlab_colour_patches_are_planes_of_columns(tmp_path):
    x = noise(10_000, 5, 5, 3)
    savemat(tmp_path / "a.mat", {"patches": columns(x)})
    np.testing.assert_array_equal(upright(tmp_path / "a.mat"), x)


def test_a_cell_array_holds_pictures_of_mixed_sizes(tmp_path):
    cells = np.array([noise(20, 30), noise(25, 21)], object)
    savemat(tmp_path / "a.mat", {"scenes": cells})
    dataset = prepare(Origin(tmp_path / "a.mat"), Recipe("photos", "unit", 8, 50), 0)
    assert [picture.shape for picture in dataset.pictures] == [(20, 30), (25, 21)]


def test_idx_finds_its_labels_and_its_test_files(tmp_path):
    for part, count in (("train", 9), ("t10k", 4)):
        write_idx(tmp_path / f"{part}-images.idx3-ubyte", noise(count, 5, 7))
        write_idx(tmp_path / f"{part}-labels-idx1-ubyte.gz", np.arange(count, dtype="u1") % 3)
    dataset = as_is(tmp_path / "train-images.idx3-ubyte")
    assert dataset.layout.shape == (5, 7)
    assert dataset.train.y.tolist() == [0, 1, 2] * 3
    assert dataset.test.y.tolist() == [0, 1, 2, 0]


def test_a_run_remembers_that_its_idx_file_was_transposed(tmp_path):
    write_idx(tmp_path / "images-ubyte", noise(9, 5, 5))
    layout = prepare(Origin(tmp_path / "images-ubyte", transpose=True), WHOLE, 0).layout
    assert layout.stored_axes == (1, 0, 2)


def test_the_original_mnist_files_hold_the_bundled_digits(course_file):
    ours = prepare(Origin(), Recipe("digits", "unit", count=1), 0).test
    theirs = prepare(Origin(course_file("t10k-images-idx3-ubyte.gz")), WHOLE, 0).train
    np.testing.assert_array_equal(theirs.x, ours.x)
    np.testing.assert_array_equal(theirs.y, ours.y)


@pytest.mark.parametrize("suffix", ["gif", "png", "webp"])
def test_each_frame_of_an_animation_is_decoded_once(tmp_path, suffix, monkeypatch):
    write_pages(path := tmp_path / f"a.{suffix}", x := noise(12, 70, 70), lossless=True)
    opened, open_image = [], Image.open
    monkeypatch.setattr(Image, "open", lambda *a, **k: opened.append(1) or open_image(*a, **k))
    np.testing.assert_array_equal(upright(path).reshape(*x.shape, -1)[..., 0], x)
    assert len(opened) == 2


@pytest.mark.parametrize("name", ["stack.npy", "stack73.mat", "imagej.tif", "pages.tif"])
def test_no_file_stays_open_or_mapped_so_windows_can_replace_it(tmp_path, name):
    STACKS[name](tmp_path / name, noise(9, 20, 20).astype("f4"))
    recipes = WHOLE, Recipe("photos", "unit", 8, 50)
    kept = [prepare(Origin(tmp_path / name), recipe, 0) for recipe in recipes]
    process = psutil.Process()
    held = process.open_files() + getattr(process, "memory_maps", list)()
    assert kept and not [file.path for file in held if name in file.path]


def test_the_twins_that_macos_leaves_are_no_data(tmp_path):
    saved()(tmp_path / "a.png", GREY)
    (twin := tmp_path / "._a.png").write_bytes(b"\0\5\x16\7\0\2\0\0Mac OS X")
    for source in (tmp_path, list(tmp_path.glob("*.png"))):
        np.testing.assert_array_equal(upright(source), GREY[None])
    with pytest.raises(InputError, match="macOS's notes"):
        as_is(twin)


def test_variables_of_version_7_3_come_in_one_order(tmp_path):
    write_mat73(tmp_path / "a.mat", **dict.fromkeys("hgfedcba", GREY))
    assert "".join(read_mat(tmp_path / "a.mat")) == "abcdefgh"


def test_a_slow_mat_file_can_be_cancelled(tmp_path, monkeypatch):
    savemat(tmp_path / "a.mat", {"x": GREY})
    control, may_end = progress.Control(), threading.Event()
    monkeypatch.setattr(
        "scipy.io.matlab.loadmat", lambda *_, **__: control.cancel() or may_end.wait(10)
    )
    with progress.controlled_by(control), pytest.raises(Cancelled):
        as_is(tmp_path / "a.mat")
    may_end.set()


@pytest.mark.parametrize("colour", [(), (3,)])
def test_a_volume_in_one_tiff_page_gives_every_slice(tmp_path, colour):
    x = noise(5, 16, 32, *colour, top=65536, dtype=np.uint16)
    photometric = "rgb" if colour else "minisblack"
    tifffile.imwrite(
        tmp_path / "v.tif", x, volumetric=True, tile=(2, 16, 16), photometric=photometric
    )
    np.testing.assert_array_equal(upright(tmp_path / "v.tif"), x)


def test_a_colour_ppm_keeps_its_sixteen_bits(tmp_path):
    x = noise(6, 7, 3, top=300, dtype=np.uint16)
    whole = b"P6\n# linear\n7 6\n65535\n" + x.astype(">u2").tobytes()
    (tmp_path / "dark.ppm").write_bytes(whole)
    np.testing.assert_array_equal(upright(tmp_path / "dark.ppm")[0], x)
    (tmp_path / "dark.ppm").write_bytes(whole[:-10])
    with pytest.raises(InputError, match="dark"):
        upright(tmp_path / "dark.ppm")
