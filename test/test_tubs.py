"""Donkeycar tubs, from import to score."""

import json
import shutil
import struct
import zlib

import numpy as np
import pytest
from bags import query
from rig import inspect, refusal, visuomotor

# The steering at each place of a lap, with right positive.
LAP = [0.0] * 10 + [1.0] * 8 + [0.0] * 10 + [0.5] * 6 + [-1.0] * 6


def png(pixels):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    head = struct.pack(">IIBBBBB", *pixels.shape[::-1], 8, 0, 0, 0, 0)
    rows = zlib.compress(np.pad(pixels, ((0, 0), (1, 0))).tobytes(), 1)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", head) + chunk(b"IDAT", rows) + chunk(b"IEND", b"")


def view(place, noise):
    pixels = np.random.default_rng(place).integers(10, 240, (12, 16)).repeat(6, 0).repeat(6, 1)
    return (pixels + np.random.default_rng(noise).integers(0, 8, pixels.shape)).astype(np.uint8)


def records(count=40, start=0):
    return [
        {
            "_index": index,
            "_session_id": "day_0",
            "_timestamp_ms": 1_700_000_000_000 + 50 * (start + index),
            "cam/image_array": f"{index}_cam_image_array_.jpg",
            "user/angle": LAP[index % len(LAP)],
            "user/throttle": 0.5,
            "user/mode": "user",
        }
        for index in range(count)
    ]


def write_tub(folder, records, deleted=(), track=0, picture=view):
    (folder / "images").mkdir(parents=True)
    paths = []
    for first in range(0, len(records), 25):
        paths.append(f"catalog_{len(paths)}.catalog")
        (folder / paths[-1]).write_text("".join(json.dumps(record) + "\n" for record in records[first : first + 25]))
    for record in records:
        pixels = picture(track + record["_index"] % len(LAP), record["_timestamp_ms"])
        (folder / "images" / f"{record['_index']}_cam_image_array_.jpg").write_bytes(png(pixels))
    contents = {"paths": paths, "current_index": len(records), "max_len": 25, "deleted_indexes": list(deleted)}
    (folder / "manifest.json").write_text("".join(json.dumps(line) + "\n" for line in [[], [], {}, {}, contents]))
    return folder


def steps(run, columns="episode, round(seconds, 4), linear_x, angular_z, chooser"):
    return query(run, f"SELECT {columns} FROM interactions ORDER BY id")


def setting(run, name):
    return json.loads(query(run, f"SELECT * FROM settings WHERE name = '{name}'")[0][1])


def test_each_record_is_a_step_and_the_run_is_made_to_suit(tmp_path):
    driven = records()
    driven[5]["_timestamp_ms"] += 20
    output = visuomotor("import", write_tub(tmp_path / "tub", driven), tmp_path / "run").stdout
    seconds = [0.05] * 4 + [0.07, 0.03] + [0.05] * 33
    assert steps(tmp_path / "run") == [(1, time, 0.125, -1.5 * LAP[at], "person") for at, time in enumerate(seconds)]
    assert setting(tmp_path / "run", "step.duration") == 0.05
    # A JPEG's height and width follow its start-of-frame marker.
    [(jpeg,)] = query(tmp_path / "run", "SELECT jpeg FROM pictures LIMIT 1")
    assert int.from_bytes(jpeg[jpeg.index(b"\xff\xc0") + 7 :][:2], "big") == 96
    assert setting(tmp_path / "run", "actions.names") == ["forward", "left", "right", "hard_left", "hard_right"]
    assert [action for (action,) in steps(tmp_path / "run", "action")] == [
        {0.0: 0, 0.5: 2, -1.0: 3, 1.0: 4}[angle] for angle in LAP[:-1]
    ]
    assert "hard_right  0.125 m/s, -1.500 rad/s" in output and "skipped" not in output


def test_local_features_are_kept_only_briefly_and_while_the_action_and_the_picture_stay(tmp_path):
    def described(name, picture):
        visuomotor("import", write_tub(tmp_path / name, records(21), picture=picture), tmp_path / f"{name}-run")
        own = "SELECT min(id) - 1 FROM frames GROUP BY keypoints, descriptors ORDER BY 1"
        return [record for (record,) in query(tmp_path / f"{name}-run", own)]

    # The steering changes at records 10 and 18, and the last begins no step.
    assert described("slow", lambda _, noise: view(0, noise)) == [0, 4, 8, 10, 14, 18, 20]
    assert described("fast", view) == list(range(21))


def test_parameters_win_over_what_the_tub_suggests(tmp_path):
    given = {"limits.linear": 0.1, "limits.angular": 1.0, "step.duration": 0.5, "features.width": 64}
    options = [f"--set={name}={value}" for name, value in given.items()]
    visuomotor("import", write_tub(tmp_path / "tub", records()), tmp_path / "run", *options)
    assert {name: setting(tmp_path / "run", name) for name in given} == given
    assert steps(tmp_path / "run")[10] == (1, 0.05, 0.05, -1.0, "person")
    visuomotor("import", tmp_path / "tub", tmp_path / "named", "--set", "actions.forward.linear_x=0.2")
    assert setting(tmp_path / "named", "actions.names") == ["forward", "left", "right"]


def test_no_step_spans_a_deletion_a_pause_another_drive_or_a_missing_picture(tmp_path):
    driven = records(60)
    for record in driven[20:]:
        record["_timestamp_ms"] += 4000
    for record in driven[30:]:
        record["_session_id"] = "day_1"
    for record in driven[40:]:
        record["_timestamp_ms"] -= 90_000
    tub = write_tub(tmp_path / "tub", driven, deleted=[10, 11])
    (tub / "images" / "50_cam_image_array_.jpg").unlink()
    (tub / "images" / "55_cam_image_array_.jpg").write_bytes(b"")
    (tub / "images" / "unnamed.jpg").write_bytes(b"")
    with (tub / "catalog_2.catalog").open("a") as catalog:
        catalog.write('{"_index": 60, "_sess\0\0\0')
    output = visuomotor("import", tub, tmp_path / "run").stdout
    counts = query(tmp_path / "run", "SELECT count(*), round(max(seconds), 4) FROM interactions GROUP BY episode")
    assert counts == [(count, 0.05) for count in (9, 7, 9, 9, 15)]
    assert "deleted: 2" in output and "images/50_cam" in output and "catalog_2.catalog, line 11" in output


def test_the_autopilots_records_have_its_commands_and_are_no_demonstrations(tmp_path):
    driven = records(9)
    for record in driven[2:4]:
        record |= {"user/mode": "local_angle", "pilot/angle": 0.5, "pilot/throttle": 1.0}
    for record in driven[4:7]:
        record |= {"user/mode": "local", "user/throttle": 0.0, "pilot/angle": -0.5, "pilot/throttle": 1.0}
    driven[7]["user/mode"] = "local"
    output = visuomotor("import", write_tub(tmp_path / "tub", driven), tmp_path / "run").stdout
    expected = [(0.125, 0.0, "person"), (0.125, -0.75, "other"), (0.25, 0.75, "other")]
    assert steps(tmp_path / "run", "linear_x, angular_z, chooser") == [step for step in expected for _ in range(2)]
    assert "no pilot/angle" in output


def test_a_tub_counts_once_zipped_or_not_and_later_driving_in_it_is_added(tmp_path):
    tub, run = write_tub(tmp_path / "car" / "data", records()), tmp_path / "run"
    zips = [shutil.make_archive(tmp_path / folder.name, "zip", folder) for folder in (tub, tub.parent)]
    assert visuomotor("import", *zips, tub, run).stdout.count("already imported") == 2
    output = visuomotor("import", write_tub(tmp_path / "grown", records(50)), run).stdout
    assert inspect(run)["interactions"] == 49 and "kept only" not in output
    assert "is a tub" in refusal("import", zips[0], tub)


def test_an_import_that_keeps_under_half_says_why_first(tmp_path):
    driven = records()
    for record in driven[10:]:
        record["user/throttle"] = -0.5
    first = visuomotor("import", write_tub(tmp_path / "tub", driven), tmp_path / "run").stdout.splitlines()[0]
    assert "kept only 0.5 s of 2.0 s" in first and "in reverse" in first


def link_outside(tub):
    picture = tub / "images" / "3_cam_image_array_.jpg"
    picture.symlink_to(picture.rename(tub.parent / "private.png"))


def rewrite(name, old, new):
    return lambda tub: (tub / name).write_text((tub / name).read_text().replace(old, new))


DAMAGE = {
    "manifest.json is cut off": rewrite("manifest.json", "{}\n", ""),
    "no manifest.json": lambda tub: (tub / "manifest.json").unlink(),
    "convert_to_tub_v2": lambda tub: (tub / "manifest.json").rename(tub / "meta.json"),
    "catalog_1.catalog is missing": lambda tub: (tub / "catalog_1.catalog").unlink(),
    "15 of its 40 records cannot be read": rewrite("catalog_1.catalog", ": 0.5,", ': "0,5",'),
    "pictures are missing": lambda tub: shutil.rmtree(tub / "images"),
    "line 4: the picture": rewrite("catalog_0.catalog", '"3_cam', '"../../3_cam'),
    "lies outside the tub": rewrite("manifest.json", "catalog_0", "../tub/catalog_0"),
    "leads outside the tub": link_outside,
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_a_damaged_tub_is_refused_with_the_cause_and_adds_nothing(tmp_path, cause):
    tub, sound = write_tub(tmp_path / "tub", records()), write_tub(tmp_path / "sound", records(5))
    DAMAGE[cause](tub)
    assert cause in refusal("import", sound, tub, tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_zip_that_is_cut_off_or_holds_several_tubs_is_refused(tmp_path):
    for name in "ab":
        write_tub(tmp_path / "data" / name, records(5))
    whole = tmp_path / shutil.make_archive(tmp_path / "data", "zip", tmp_path / "data")
    assert "several tubs" in refusal("import", whole, tmp_path / "run")
    whole.write_bytes(whole.read_bytes()[:-200])
    assert "cut off" in refusal("import", whole, tmp_path / "run")


@pytest.mark.parametrize(("level", "cause"), [(3, "nearly black"), (200, "bare or blurred")])
def test_a_recording_with_no_features_is_refused_with_the_cause(tmp_path, level, cause):
    tub = write_tub(tmp_path / "tub", records(), picture=lambda *_: np.full((72, 96), level, np.uint8))
    assert cause in refusal("import", tub, tmp_path / "run")
    assert inspect(tmp_path / "run")["frames"] == 0


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    folder = tmp_path_factory.mktemp("laps")
    visuomotor("import", write_tub(folder / "learn", records(201)), folder / "run")
    write_tub(folder / "later", records(41, start=1000))
    return folder, visuomotor("train", folder / "run").stdout


def score(folder, *arguments):
    return json.loads(visuomotor("score", folder / "run", *arguments, "--json").stdout)


def test_laps_are_imitated_and_scored_beside_a_constant(taught):
    folder, _ = taught
    later = score(folder, folder / "later")
    assert later["steering_rms"] < 0.1 and later["lost_share"] == 0 and later["sources"][0]["seen_share"] == 0
    assert (later["constant"], later["constant_rms"]) == pytest.approx((-np.mean(LAP), np.std(LAP)))
    assert score(folder, write_tub(folder / "elsewhere", records(41), track=500))["lost_share"] > 0.9
    assert "has seen 100%" in visuomotor("score", folder / "run", folder / "learn").stderr
    assert "neither a bag nor a tub" in refusal("score", folder / "run", folder / "later" / "catalog_0.catalog")


def test_the_worst_moment_is_named_and_blending_gains_nothing_from_the_driver(taught):
    folder, _ = taught
    swerving = records(41, start=2000)
    swerving[13]["user/angle"] = -1.0
    tub = write_tub(folder / "swerving", swerving)
    said = "at record 13: the driver steered 1.00 left, the policy 1.00 right"
    assert said in visuomotor("score", folder / "run", tub).stdout.splitlines()[1]
    blended = score(folder, tub, "--set", "actions.blend=true")["sources"][0]["worst"][0]
    assert blended["at"] == "record 13" and -1 < blended["policy"] < -0.8
    held = write_tub(folder / "held", [record | {"user/angle": 0.9} for record in records(10, start=3000)])
    assert score(folder, held, "--set", "actions.blend=true")["steering_rms"] == pytest.approx(0.9, abs=0.05)


def test_train_and_the_report_give_the_same_curve_from_held_out_driving(taught):
    folder, output = taught
    curve = [line.split() for line in output.splitlines() if line.startswith("  after")]
    errors, constant = [float(words[5].rstrip(",")) for words in curve], float(curve[-1][7])
    assert len(errors) == 3 and errors[-1] < 0.1 < errors[0] and constant > 0.3
    visuomotor("report", folder / "run")
    section = (folder / "run" / "report.html").read_text().split('id="held-out"')[1].split("</section>")[0]
    assert "minutes driven" in section and all(f"<td>{error:.3f}</td>" in section for error in errors)
