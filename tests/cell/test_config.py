import re

import pytest

from dentpick import Cell, InputError, load_cell


def test_a_file_changes_only_what_it_names(tmp_path):
    path = tmp_path / "cell.toml"
    path.write_bytes(
        b'\xef\xbb\xbf[gripper]\r\npad_friction = 0.4\r\n\r\n[camera]\r\nsensor = "Structured"\r\n'
    )
    assert load_cell(path) == Cell().replace(gripper={"pad_friction": 0.4}, camera={"sensor": "structured"})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[gripper]\npad_fiction = 1", "gripper.pad_fiction: no such setting"),
        ("[gripper]\nstroke = 85", "gripper.stroke"),
        ("[gripper]\nforce = 20", "below force_alarm"),
        ("[gripper]\nforce = nan", "finite"),
        ("[camera]\nsensor = 'kinect'", "'laser'"),
        ("[camera]\npose = [[1,0,0,0],[0,1,0,0],[0,0,-1,1],[0,0,0,1]]", "rotation"),
        ("[arm]\nhome_deg = [170,0,0,0,0,0]", "between"),
        ("format_version = 2", "format_version"),
        ("[gripper", "TOML"),
    ],
)
def test_a_bad_file_is_refused_in_one_line(tmp_path, text, cause):
    path = tmp_path / "cell.toml"
    path.write_text(text)
    with pytest.raises(InputError, match=re.escape(cause)) as error:
        load_cell(path)
    assert "\n" not in str(error.value)
