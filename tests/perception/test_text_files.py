import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dentpick import InputError, read_scan

MILLIMETRES = np.random.default_rng(0).uniform((-300, -300, 700), (300, 300, 1300), (30, 3)).round(2)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("text") / "scan.csv"

    def read(text, encoding="utf-8"):
        path.write_bytes(text.encode(encoding))
        return read_scan(path).points * 1000

    return read


def rows(pattern, points=MILLIMETRES):
    return "".join(pattern.format(x=x, y=y, z=z, i=i) + "\n" for i, (x, y, z) in enumerate(points))


@given(
    marks=st.sampled_from([",.", " .", "\t.", ";.", "|.", ";,", "\t,", " ,"]),
    title=st.sampled_from(["", "Scan of tray 7\n\n", "# exported 2026-03-01 12:00\n", "30\n"]),
    columns=st.sampled_from(["xyz", "ixyz", "xyzi", "xyziii"]),
    header=st.sampled_from([None, "", "//", "# "]),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig"]),
)
def test_any_dialect_gives_the_same_points(read, marks, title, columns, header, ending, encoding):
    separator, decimal = marks
    headings = "" if header is None else header + separator.join(columns.upper()) + "\n"
    body = rows(separator.join(f"{{{column}}}" for column in columns)).replace(".", decimal)
    assert read((title + headings + body).replace("\n", ending), encoding) == pytest.approx(MILLIMETRES)


@pytest.mark.parametrize(
    "text",
    [
        "z,note,x,y\n" + rows('{z},"fine, really",{x},{y}'),
        '"Points:0","Points:1","Points:2"\n' + rows("{x},{y},{z}"),
        ",x,y,z\n" + rows("{i},{x},{y},{z}"),
        "X (cm) Y (cm) Z (cm)\n" + rows("{x} {y} {z}", MILLIMETRES / 10),
        "x;y;z\nin;in;in\n" + rows("{x};{y};{z}", MILLIMETRES / 25.4),
        "x,y,z\n-,-,-\n" + rows("{x},{y},{z}"),
        rows("  {x:12.5e},  {y:12.5e},  {z:12.5e},") + "\n\n",
    ],
    ids=lambda text: text[:12],
)
def test_headings_give_order_and_unit(read, text):
    assert read(text) == pytest.approx(MILLIMETRES)


@pytest.mark.parametrize("missing", [";;", "0;0;0", "NaN;NaN;NaN", "#N/A;#N/A;#N/A"])
def test_an_image_may_start_with_many_missing_points(read, missing):
    points = read(f"{missing}\n" * 2000 + rows("{x};{y};{z}").replace(".", ",") * 100)
    assert np.isnan(points[:2000]).all()
    assert points[2000:] == pytest.approx(np.tile(MILLIMETRES, (100, 1)))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (rows("{x},{y},{z}") + "1.5,2.", "line 31 has 2 columns"),
        (rows("{x},{y},{z}") + "#DIV/0!,1.5,2.5\n", 'line 31: "#DIV/0!"'),
        ("1O.5,1.5,800.5\n" + rows("{x},{y},{z}"), 'line 1: "1O.5"'),
        ("id,x,y,z\n" + rows("{i},{x},{y},{z}") + "Total,1.5,2.5,3.5\n", 'line 32: "Total"'),
        ("price,weight,age\n" + rows("{x},{y},{z}"), "does not name x, y and z"),
        (rows("{i} {i} {x} {y} {z}"), "may be an index"),
        (rows("{x:.0f};{y:.0f};{z:,.0f}"), "decimal or thousands"),
        (rows("{x:.2f},{y:.2f},{z:.2f}", MILLIMETRES / 1000).replace(".", ","), "both decimals and columns"),
        ("x (mm),y (mm),z (m)\n" + rows("{x},{y},{z}"), "different units"),
        (rows("{x},{y}"), "three numbers"),
    ],
    ids=lambda value: value[-16:],
)
def test_a_damaged_or_ambiguous_file_is_refused_with_its_cause(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)
